"""The Neyman-Pearson loss: minimum false positive rate, subject to a minimum sensitivity."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from math import ceil, log
from typing import Self, SupportsFloat, override

import numpy as np

from lberlib._utils.labels import EncodedLabels, get_binary_class_index
from lberlib._utils.types import Array, ClassProportions, FloatArray, IndexArray, Label
from lberlib._utils.validation import check_proportion
from lberlib.losses._base import BaseLoss, ValidationData
from lberlib.losses._costs import make_binary_cost_matrix
from lberlib.losses._label_shift import LabelShift
from lberlib.losses._matrix_losses import CostMatrix
from lberlib.losses._metric_losses import MetricLoss
from lberlib.losses._threshold_search import ThresholdSearch
from lberlib.metrics._confusion import ConfusionMatrix
from lberlib.metrics._intervals import compute_clopper_pearson_interval, compute_effective_size

# A rate that equals its target must not miss it through rounding.
_RATE_TOLERANCE = 1e-12
# A threshold below this probability cannot be represented in a loss matrix.
_MIN_THRESHOLD = 1e-290


@dataclass(frozen=True)
class Sensitivity(MetricLoss):
    """The minimum false positive rate subject to a minimum sensitivity, as a ``loss``.

    The threshold lies just below the highest out-of-fold positive score for which the one-sided
    Clopper-Pearson limit of the sensitivity still reaches the target. That is the Neyman-Pearson
    order statistic of Tong, Feng and Li (2018). Its guarantee is exact for a fixed score, such as
    a ``FrozenEstimator``'s, and approximate for a model that is then refitted on all samples. Ties
    make it conservative. Groups and unequal weights reduce the effective number of positives.

    As a risk, it is the false positive rate of predictions that reach the target. Predictions that
    miss the target have a risk above 1, and so rank after all others: 1 plus the false positive
    rate at which they would reach it if random negative predictions were changed to positive.

    Parameters
    ----------
    positive : label
        The positive class, of two.
    at_least : float
        The minimum sensitivity on new samples, between 0 and 1.
    confidence : float, default 0.95
        The probability, over training sets, that the target is reached. With 95% confidence, a
        sensitivity of 90% needs 29 independent positives, and one of 95% needs 59.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from lberlib import MinimumRiskClassifier, Sensitivity, datasets
    >>> X, y = datasets.make_gaussians(random_state=0)
    >>> model = MinimumRiskClassifier(LogisticRegression(), Sensitivity(1, 0.9))
    >>> model = model.fit(X[:5000], y[:5000])
    >>> y_pred = model.predict(X[5000:])
    >>> round(float(y_pred[y[5000:] == 1].mean()), 2)  # the sensitivity
    0.91
    >>> round(model.score(X[5000:], y[5000:]), 2)  # the specificity
    0.76
    """

    positive: Label
    at_least: float
    _: KW_ONLY
    confidence: float = 0.95

    def __post_init__(self) -> None:
        check_proportion(self.at_least, "at_least", 0.9)
        check_proportion(self.confidence, "confidence", 0.95)

    @property
    def min_positives(self) -> int:
        """The fewest independent positives that can demonstrate the target, with no error."""
        return max(ceil(log(1 - self.confidence) / log(self.at_least) - 1e-9), 1)

    @override
    def compute_score(self, confusion: ConfusionMatrix) -> FloatArray:
        penalty = 1 if self.misses_target(confusion) else 0
        return np.asarray(1 - self.compute_unpenalised_risk(confusion) - penalty)

    @override
    def compute_unpenalised_risk(
        self, confusion: ConfusionMatrix, prevalence: ClassProportions | None = None
    ) -> float:
        """Return the false positive rate, after randomising predictions to reach the target."""
        false_negative_rate, false_positive_rate = self._compute_error_rates(confusion)
        allowed_rate = 1 - self.at_least
        return 1 - (1 - false_positive_rate) * allowed_rate / max(false_negative_rate, allowed_rate)

    @override
    def misses_target(self, confusion: ConfusionMatrix) -> bool:
        false_negative_rate, _ = self._compute_error_rates(confusion)
        return 1 - false_negative_rate < self.at_least - _RATE_TOLERANCE

    @override
    def format_target(self) -> str:
        return f"a sensitivity of {self.at_least:g}"

    @override
    def compute_marginal_costs(self, confusion: ConfusionMatrix) -> FloatArray:
        false_negative_rate, false_positive_rate = self._compute_error_rates(confusion)
        false_negative_cost = 0.0
        if self.misses_target(confusion):
            false_negative_cost = (1 - false_positive_rate) / false_negative_rate
        positive_index = self._get_positive_index(confusion.classes)
        rate_costs = make_binary_cost_matrix(positive_index, false_negative_cost, 1)
        return rate_costs / confusion.class_sizes[:, None]

    @override
    def compute_gradient(self, confusion: ConfusionMatrix, label_shift: LabelShift) -> FloatArray:
        # Sensitivity and specificity do not depend on the class proportions.
        return self.compute_marginal_costs(confusion)

    @override
    def select_threshold(self, search: ThresholdSearch, label_shift: LabelShift) -> float:
        class_index = self._get_positive_index(search.classes)
        n_positives = int(search.class_counts[class_index])
        weights = search.get_error_weights(class_index)
        n_errors = self._count_allowed_false_negatives(n_positives, weights=weights)
        return search.find_threshold_with_errors(class_index, n_errors)

    @override
    def map_labels(self, map_label: Callable[[Label], Label]) -> Self:
        return replace(self, positive=map_label(self.positive))

    @override
    def check_validation_size(self, labels: EncodedLabels, effective_sizes: FloatArray) -> None:
        positive_index = self._get_positive_index(labels.classes)
        n_positives = int(labels.count_classes()[positive_index])
        self._check_positive_count(n_positives, effective_sizes[positive_index])

    @override
    def adapt_to_fold(self, classes: Array, effective_sizes: FloatArray | None) -> BaseLoss:
        """Lower the confidence to what the fold allows; with no data, always predict positive."""
        positive_index = self._get_positive_index(classes)
        if effective_sizes is None:
            return CostMatrix(make_constant_decision_matrix(positive_index))
        max_confidence = 1 - self.at_least ** effective_sizes[positive_index]
        return replace(self, confidence=min(self.confidence, max_confidence))

    @override
    def _fit_matrix(self, label_shift: LabelShift, validation_data: ValidationData) -> FloatArray:
        """Return the loss matrix whose threshold is the Neyman-Pearson order statistic."""
        positive_index = self._get_positive_index(validation_data.labels.classes)
        negative_index = 1 - positive_index
        row_indices = np.flatnonzero(validation_data.labels.codes == positive_index)
        # The model's own output is ranked, because calibration ties the lowest posteriors.
        posteriors = validation_data.compute_model_posteriors(row_indices)
        with np.errstate(divide="ignore", over="ignore"):
            sort_order = np.argsort(posteriors[positive_index] / posteriors[negative_index])
        sorted_rows = row_indices[sort_order]
        weights = validation_data.sample_weight
        group_ids = validation_data.group_ids
        n_allowed = self._count_allowed_false_negatives(
            len(sorted_rows),
            None if group_ids is None else group_ids[sorted_rows],
            None if weights is None else weights[sorted_rows],
        )
        boundary = posteriors[:, sort_order[n_allowed]]
        boundary = boundary / boundary.sum()
        if boundary[positive_index] < _MIN_THRESHOLD:
            return make_constant_decision_matrix(positive_index)
        # The margins keep the boundary sample, and its ties, positive despite rounding.
        return make_binary_cost_matrix(
            positive_index,
            false_negative_cost=boundary[negative_index] + 1e-12,
            false_positive_cost=boundary[positive_index] * (1 - 1e-8),
        )

    def _count_allowed_false_negatives(
        self,
        n_positives: int,
        group_ids: IndexArray | None = None,
        weights: FloatArray | None = None,
    ) -> int:
        """Return how many positives, taken in order of ascending score, may be false negatives."""
        effective_size: float = n_positives
        if group_ids is None and weights is not None:
            group_ids = np.arange(n_positives)
        if group_ids is not None:
            effective_size = compute_effective_size(group_ids, weights)
        self._check_positive_count(n_positives, effective_size)
        cumulative_weights = np.arange(1, n_positives + 1) if weights is None else weights.cumsum()

        def is_above_limit(error_weight: SupportsFloat) -> bool:
            error_rate = float(error_weight) / cumulative_weights[-1]
            return not self._is_guaranteed(error_rate, effective_size)

        return bisect_left(cumulative_weights, True, key=is_above_limit)

    def _check_positive_count(self, n_positives: int, effective_size: float) -> None:
        """Raise if even a sample with no false negative could not demonstrate the target."""
        if self._is_guaranteed(0, effective_size):
            return
        actual = f"{n_positives}"
        if effective_size <= n_positives - 0.05:
            actual += f", whose groups and weights give an effective size of {effective_size:.1f}"
        raise ValueError(
            f"A sensitivity of at least {self.at_least:g} with confidence {self.confidence:g} "
            f"needs {self.min_positives} independent samples of {self.positive!r}, but there are "
            f"{actual}. Lower at_least or confidence."
        )

    def _is_guaranteed(self, false_negative_rate: float, effective_size: float) -> bool:
        """Return whether the upper confidence limit of this observed rate meets the target."""
        _, upper_limit = compute_clopper_pearson_interval(
            false_negative_rate, effective_size, 1 - self.confidence
        )
        return bool(upper_limit <= 1 - self.at_least + _RATE_TOLERANCE)

    def _compute_error_rates(self, confusion: ConfusionMatrix) -> tuple[float, float]:
        """Return the false negative rate and the false positive rate."""
        positive_index = self._get_positive_index(confusion.classes)
        error_rates = confusion.compute_class_error_rates("Sensitivity loss")
        return float(error_rates[positive_index]), float(error_rates[1 - positive_index])

    def _get_positive_index(self, classes: Array) -> int:
        return get_binary_class_index(self.positive, classes, "Sensitivity")


def make_constant_decision_matrix(decision_index: int) -> FloatArray:
    """Return a 2 × 2 loss matrix under which this decision is best for any posteriors."""
    matrix = np.ones((2, 2))
    matrix[:, decision_index] = 0
    return matrix
