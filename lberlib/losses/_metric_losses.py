"""Losses defined by a metric of the confusion matrix that is not a mean over the samples."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NoReturn, Self, override

import numpy as np

from lberlib._utils.types import Array, ClassProportions, FloatArray, Label
from lberlib.losses._base import BaseLoss, ValidationData
from lberlib.losses._bayes_rule import minimise_conditional_risk
from lberlib.losses._label_shift import LabelShift, replace_zeros_with_infinity
from lberlib.losses._matrix_losses import (
    BalancedErrorLoss,
    compute_ber_matrix,
    reweight_to_prevalence,
)
from lberlib.losses._threshold_search import ThresholdSearch
from lberlib.metrics._confusion import ConfusionMatrix

_N_FRANK_WOLFE_STEPS = 30


class MetricLoss(BaseLoss):
    """One minus a score of the confusion matrix. Its loss matrix is fitted on validation data."""

    needs_validation_data: ClassVar[bool] = True

    @abstractmethod
    def compute_score(self, confusion: ConfusionMatrix) -> FloatArray:
        """Return the score, which is at most 1; higher is better."""

    @abstractmethod
    def compute_marginal_costs(self, confusion: ConfusionMatrix) -> FloatArray:
        """Return the decrease in score per added error in each cell, up to a positive factor.

        This is :meth:`compute_gradient` without label shift.
        """

    @override
    def compute_matrix(self, classes: Array, class_sizes: FloatArray) -> FloatArray:
        self._raise_missing_validation_data()

    @override
    def compute_risk(
        self, confusion: ConfusionMatrix, prevalence: ClassProportions | None = None
    ) -> float:
        return 1 - float(self.compute_score(reweight_to_prevalence(confusion, prevalence)))

    @override
    def compute_gradient(self, confusion: ConfusionMatrix, label_shift: LabelShift) -> FloatArray:
        shifted_confusion = confusion.scale_classes(label_shift.ratios)
        return label_shift.ratios[:, None] * self.compute_marginal_costs(shifted_confusion)

    @override
    def compute_decision_matrix(
        self, label_shift: LabelShift, validation_data: ValidationData | None = None
    ) -> FloatArray:
        if validation_data is None:
            self._raise_missing_validation_data()
        cache_key = self, label_shift.ratios.tobytes()
        if cache_key not in validation_data.matrix_cache:
            validation_data.matrix_cache[cache_key] = self._fit_matrix(label_shift, validation_data)
        return validation_data.matrix_cache[cache_key].copy()

    @override
    def select_threshold(self, search: ThresholdSearch, label_shift: LabelShift) -> float:
        def compute_risks(false_negatives: Array, true_negatives: Array) -> FloatArray:
            confusions = search.make_confusions(false_negatives, true_negatives)
            if label_shift.prevalence is not None:
                confusions = confusions.scale_classes(label_shift.ratios)
            return -self.compute_score(confusions)

        return search.minimise_risk(compute_risks)

    @override
    def adapt_to_fold(self, classes: Array, effective_sizes: FloatArray | None) -> BaseLoss:
        # L_BER is the starting point of the search in _fit_matrix.
        return BalancedErrorLoss() if effective_sizes is None else self

    def _fit_matrix(self, label_shift: LabelShift, validation_data: ValidationData) -> FloatArray:
        """Return the best-scoring loss matrix that the Frank-Wolfe algorithm visits.

        Each step decides with the current matrix, updates a running average of the confusion
        matrices, and takes the linearised score at that average as the next matrix.
        """
        labels = validation_data.labels
        sample_weight = validation_data.sample_weight
        posteriors = validation_data.compute_calibrated_posteriors()
        matrix = compute_ber_matrix(labels.count_classes(sample_weight))
        best_matrix = matrix
        best_score = -np.inf
        mean_counts = np.zeros(matrix.shape)
        for step in range(_N_FRANK_WOLFE_STEPS):
            decisions = minimise_conditional_risk(posteriors, matrix)
            confusion = ConfusionMatrix.from_codes(labels, decisions, sample_weight)
            confusion = confusion.scale_classes(label_shift.ratios)
            score = float(self.compute_score(confusion))
            if score > best_score:
                best_score = score
                best_matrix = matrix
            mean_counts += (confusion.counts - mean_counts) * 2 / (step + 2)
            mean_confusion = ConfusionMatrix(labels.classes, mean_counts)
            matrix = label_shift.ratios[:, None] * self.compute_marginal_costs(mean_confusion)
        return validation_data.convert_to_model_matrix(best_matrix)

    def _raise_missing_validation_data(self) -> NoReturn:
        raise ValueError(
            f"The loss matrix of {self} depends on out-of-fold posteriors, not only on the class "
            "sizes. Use MinimumRiskClassifier(estimator, loss=...); if that was fitted with "
            "calibrate=False under another loss, refit it. For a DecisionRule, call "
            "fit(scores, y) under this loss."
        )


@dataclass(frozen=True)
class FMeasure(MetricLoss):
    r"""The F-measure of one class, as a ``loss``.

    .. math::

        F_\beta = \frac{(1+\beta^2)\mathrm{TP}}
        {(1+\beta^2)\mathrm{TP} + \beta^2\mathrm{FN} + \mathrm{FP}}

    Parameters
    ----------
    positive : label
        The positive class. All others count as negative.
    beta : float, default 1.0
        Above 1 favours recall, and between 0 and 1 favours precision.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from lberlib import FMeasure, MinimumRiskClassifier, datasets
    >>> X, y = datasets.make_gaussians(random_state=0)
    >>> model = MinimumRiskClassifier(LogisticRegression(), FMeasure(1))
    >>> model = model.fit(X[:5000], y[:5000])
    >>> round(model.score(X[5000:], y[5000:]), 2)  # the F1 of class 1
    0.65
    """

    positive: Label
    beta: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.beta < np.inf:
            raise ValueError(f"beta must be a positive number; got {self.beta!r}.")

    @override
    def compute_score(self, confusion: ConfusionMatrix) -> FloatArray:
        positive_index = self._get_positive_index(confusion)
        true_positives = confusion.counts[..., positive_index, positive_index]
        n_positives = confusion.counts[..., positive_index, :].sum(axis=-1)
        n_predicted_positives = confusion.counts[..., positive_index].sum(axis=-1)
        denominator = self.beta**2 * n_positives + n_predicted_positives
        return np.asarray((1 + self.beta**2) * true_positives / denominator)

    @override
    def compute_marginal_costs(self, confusion: ConfusionMatrix) -> FloatArray:
        positive_index = self._get_positive_index(confusion)
        score = self.compute_score(confusion)
        # Errors between negative classes do not change the score. A tiny cost for them makes the
        # rule predict the most probable negative class.
        matrix: FloatArray = np.full(confusion.counts.shape, 1e-9)
        matrix[positive_index, :] = 1 + self.beta**2 - score
        matrix[:, positive_index] = score
        np.fill_diagonal(matrix, 0)
        return matrix

    @override
    def map_labels(self, map_label: Callable[[Label], Label]) -> Self:
        return replace(self, positive=map_label(self.positive))

    def _get_positive_index(self, confusion: ConfusionMatrix) -> int:
        """Return the index of the positive class; raise if it has no samples."""
        present_labels = confusion.present_classes.tolist()
        if self.positive not in present_labels:
            raise ValueError(f"The positive class {self.positive!r} is not among {present_labels}.")
        return int(confusion.classes.tolist().index(self.positive))


@dataclass(frozen=True)
class GMean(MetricLoss):
    r"""The geometric mean of the classes' recalls, as a ``loss``.

    .. math:: G = \prod_k (1 - \mathrm{ERR}_k)^{1/K}

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from lberlib import GMean, MinimumRiskClassifier, datasets
    >>> X, y = datasets.make_gaussians(random_state=0)
    >>> model = MinimumRiskClassifier(LogisticRegression(), GMean())
    >>> model = model.fit(X[:5000], y[:5000])
    >>> round(model.score(X[5000:], y[5000:]), 2)  # the G-mean
    0.84
    """

    @override
    def compute_score(self, confusion: ConfusionMatrix) -> FloatArray:
        recalls = 1 - confusion.compute_class_error_rates("G-mean")
        n_classes = recalls.shape[-1]
        return np.asarray(np.prod(recalls ** (1 / n_classes), axis=-1))

    @override
    def compute_marginal_costs(self, confusion: ConfusionMatrix) -> FloatArray:
        # A minimum recall of 0.01 keeps the cost finite for a class that is never predicted.
        n_correct = np.maximum(np.diag(confusion.counts), 0.01 * confusion.class_sizes)
        error_costs = confusion.counts.sum() / replace_zeros_with_infinity(n_correct)
        matrix: FloatArray = error_costs[:, None] * (1 - np.eye(len(n_correct)))
        return matrix
