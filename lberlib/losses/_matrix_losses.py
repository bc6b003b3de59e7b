"""Losses whose risk is the mean of a loss matrix, including the paper's L_BER and L_WER."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import override

import numpy as np
import pandas as pd

from lberlib._utils.labels import check_at_least_two_classes
from lberlib._utils.types import Array, ClassProportions, FloatArray, Label
from lberlib._utils.validation import validate_class_proportions
from lberlib.losses._base import BaseLoss, ValidationData
from lberlib.losses._bayes_rule import compute_error_costs
from lberlib.losses._label_shift import LabelShift, replace_zeros_with_infinity
from lberlib.losses._threshold_search import ThresholdSearch
from lberlib.metrics._confusion import ConfusionMatrix


def compute_ber_matrix(n: FloatArray) -> FloatArray:
    """Return L_BER, eq. 14, for K classes of sizes n."""
    N = n.sum()
    K = np.count_nonzero(n)
    n_y = replace_zeros_with_infinity(n)[:, None]
    delta = np.eye(len(n))
    L: FloatArray = N / (n_y * K) * (1 - delta)
    return L


def compute_wer_matrix(n: FloatArray, w: FloatArray) -> FloatArray:
    """Return L_WER, eq. 17, for classes of sizes n and weights w."""
    N = n.sum()
    w_y = w[:, None]
    n_y = replace_zeros_with_infinity(n)[:, None]
    delta = np.eye(len(n))
    L: FloatArray = w_y * N / n_y * (1 - delta)
    return L


def compute_mean_loss(n: FloatArray, L: FloatArray) -> float:
    """Return the empirical risk, eq. 9, in which n[y, ŷ] samples each have the loss L[y, ŷ]."""
    return float((n * L).sum() / n.sum())


class MatrixLoss(BaseLoss):
    """A loss that assigns a cost to each pair of a true class and a decision."""

    @override
    def compute_risk(
        self, confusion: ConfusionMatrix, prevalence: ClassProportions | None = None
    ) -> float:
        confusion = reweight_to_prevalence(confusion, prevalence)
        matrix = self.compute_matrix(confusion.classes, confusion.class_sizes)
        return compute_mean_loss(confusion.counts, matrix)

    @override
    def compute_gradient(self, confusion: ConfusionMatrix, label_shift: LabelShift) -> FloatArray:
        return self.compute_decision_matrix(label_shift)

    @override
    def compute_decision_matrix(
        self, label_shift: LabelShift, validation_data: ValidationData | None = None
    ) -> FloatArray:
        matrix = self.compute_matrix(label_shift.classes, label_shift.priors)
        return label_shift.ratios[:, None] * matrix

    @override
    def compute_deployment_matrix(
        self, label_shift: LabelShift, validation_data: ValidationData | None = None
    ) -> FloatArray:
        # Multiplying the costs by the ratios and dividing again would round them.
        return self.compute_matrix(label_shift.classes, label_shift.priors)

    @override
    def select_threshold(self, search: ThresholdSearch, label_shift: LabelShift) -> float:
        error_costs = compute_error_costs(self.compute_decision_matrix(label_shift))
        false_negative_cost = error_costs[search.positive_index]
        false_positive_cost = error_costs[1 - search.positive_index]

        def compute_risks(false_negatives: Array, true_negatives: Array) -> FloatArray:
            # Up to a constant, each true negative is one false positive less.
            return np.asarray(
                false_negative_cost * false_negatives - false_positive_cost * true_negatives
            )

        return search.minimise_risk(compute_risks)


@dataclass(frozen=True)
class ZeroOneLoss(MatrixLoss):
    """A cost of 1 for every error. Its risk is the error rate."""

    @property
    @override
    def display_name(self) -> str:
        return "0-1 loss"

    @override
    def compute_matrix(self, classes: Array, class_sizes: FloatArray) -> FloatArray:
        return 1 - np.eye(len(classes))


@dataclass(frozen=True, eq=False)
class CostMatrix(MatrixLoss):
    """A matrix of costs: an array in sorted label order, or a DataFrame indexed by label."""

    costs: FloatArray | pd.DataFrame

    @property
    @override
    def display_name(self) -> str:
        return "cost matrix"

    @override
    def compute_matrix(self, classes: Array, class_sizes: FloatArray) -> FloatArray:
        labels = classes.tolist()
        costs = self.costs
        if isinstance(costs, pd.DataFrame):
            if set(costs.index) != set(labels) or set(costs.columns) != set(labels):
                raise ValueError(
                    f"The index and the columns of the loss DataFrame must be the classes, "
                    f"{labels}; got {list(costs.index)} and {list(costs.columns)}."
                )
            costs = costs.reindex(index=labels, columns=labels)
        if costs.shape != (len(labels), len(labels)):
            raise ValueError(
                f"The loss matrix has shape {costs.shape}, but there are {len(labels)} classes, "
                f"{labels}. It needs a row and a column for each."
            )
        return np.array(costs, dtype=float)

    @override
    def map_labels(self, map_label: Callable[[Label], Label]) -> BaseLoss:
        if isinstance(self.costs, pd.DataFrame):
            return CostMatrix(self.costs.rename(index=map_label, columns=map_label))
        return self


class ClassRateLoss(MatrixLoss):
    """A loss whose risk is a weighted mean of the class error rates.

    Those rates do not depend on the class proportions, so label shift changes neither the risk
    nor the decisions, even for a class whose prevalence is 0.
    """

    @abstractmethod
    def _compute_rate_matrix(self, classes: Array, class_sizes: FloatArray) -> FloatArray:
        """Return the loss matrix, given that at least two classes have samples."""

    @override
    def compute_matrix(self, classes: Array, class_sizes: FloatArray) -> FloatArray:
        check_at_least_two_classes(classes[class_sizes > 0], f"The loss {self.display_name}")
        return self._compute_rate_matrix(classes, class_sizes)

    @override
    def compute_risk(
        self, confusion: ConfusionMatrix, prevalence: ClassProportions | None = None
    ) -> float:
        return super().compute_risk(confusion)

    @override
    def compute_decision_matrix(
        self, label_shift: LabelShift, validation_data: ValidationData | None = None
    ) -> FloatArray:
        return self.compute_matrix(label_shift.classes, label_shift.priors)

    @override
    def compute_deployment_matrix(
        self, label_shift: LabelShift, validation_data: ValidationData | None = None
    ) -> FloatArray:
        return self.compute_decision_matrix(label_shift) / label_shift.ratios[:, None]

    @override
    def divides_by_priors(self, label_shift: LabelShift) -> bool:
        return True


@dataclass(frozen=True)
class BalancedErrorLoss(ClassRateLoss):
    """L_BER, whose risk is the balanced error rate."""

    @property
    @override
    def display_name(self) -> str:
        return "L_BER"

    @override
    def _compute_rate_matrix(self, classes: Array, class_sizes: FloatArray) -> FloatArray:
        return compute_ber_matrix(class_sizes)


@dataclass(frozen=True)
class WeightedErrorLoss(ClassRateLoss):
    """L_WER, whose risk is the weighted error rate."""

    class_weights: Mapping[Label, float]

    @property
    @override
    def display_name(self) -> str:
        return "L_WER"

    @override
    def _compute_rate_matrix(self, classes: Array, class_sizes: FloatArray) -> FloatArray:
        is_present = class_sizes > 0
        weights = validate_class_proportions(self.class_weights, classes, "loss", is_present)
        empty_classes = classes[~is_present & (weights > 0)].tolist()
        if empty_classes:
            raise ValueError(f"Class {empty_classes[0]!r} has a weight in loss but no samples.")
        return compute_wer_matrix(class_sizes, weights)

    @override
    def map_labels(self, map_label: Callable[[Label], Label]) -> BaseLoss:
        return WeightedErrorLoss(
            {map_label(label): weight for label, weight in self.class_weights.items()}
        )


def reweight_to_prevalence(
    confusion: ConfusionMatrix, prevalence: ClassProportions | None
) -> ConfusionMatrix:
    """Return the same class error rates with the classes in the proportions of ``prevalence``."""
    if prevalence is None:
        return confusion
    label_shift = LabelShift(confusion.classes, confusion.class_sizes, prevalence)
    return confusion.scale_classes(label_shift.ratios)
