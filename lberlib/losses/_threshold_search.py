"""Search the thresholds on the scores of a binary problem. Scores above one predict positive."""

from collections.abc import Callable

import numpy as np

from lberlib._utils.labels import EncodedLabels
from lberlib._utils.types import Array, FloatArray, IndexArray
from lberlib.metrics._confusion import ConfusionMatrix

#: Maps the false negatives and the true negatives, as counts or total weights, to risks, up to an
#: increasing function.
type RiskFunction = Callable[[Array, Array], FloatArray]

# This many thresholds are evaluated first, to prune most of the ranges between them.
_MAX_COARSE_THRESHOLDS = 2000


class ThresholdSearch:
    """The sorted scores of a binary problem, and the thresholds that can be optimal on them.

    Raising a threshold adds no false negative until it passes a positive's score. So there is one
    candidate just below each distinct positive score, identified by its false negative count.
    Each ``sample_weight`` must be above 0.
    """

    def __init__(
        self,
        labels: EncodedLabels,
        scores: Array,
        positive_index: int,
        sample_weight: FloatArray | None = None,
    ) -> None:
        self.classes = labels.classes
        self.positive_index = positive_index
        self._scores = scores
        self._is_positive = labels.codes == positive_index
        # Two plain sorts are several times as fast as one argsort that carries the labels along.
        self._sorted_scores = np.sort(scores)
        self._positive_scores = np.sort(scores.compress(self._is_positive))
        self._n_positives = len(self._positive_scores)
        self._n_negatives = len(scores) - self._n_positives
        self.class_counts = np.full(2, self._n_negatives)
        self.class_counts[positive_index] = self._n_positives
        #: Each class's total weight.
        self.class_sizes = self.class_counts.astype(float)
        # Both lists have an array per class, in order of ascending score; none without weights.
        self._sorted_weights: list[FloatArray] = []
        self._cumulative_weights: list[FloatArray] = []
        if sample_weight is not None:
            sort_order = np.argsort(scores)
            for class_index in range(2):
                weights = sample_weight[sort_order[labels.codes[sort_order] == class_index]]
                self._sorted_weights.append(weights)
                self._cumulative_weights.append(np.cumulative_sum(weights, include_initial=True))
            self.class_sizes = np.array([totals[-1] for totals in self._cumulative_weights])

        is_distinct = self._positive_scores[1:] != self._positive_scores[:-1]
        self._candidates = np.flatnonzero(np.concatenate([[True], is_distinct]))
        self._stride = len(self._candidates) // _MAX_COARSE_THRESHOLDS + 1
        self._coarse_counts = self._count_predicted_negatives(self._candidates[:: self._stride])

    def check_orientation(self) -> None:
        """Raise if the AUC is below 0.5, which means that the scores are lower for positives."""
        false_negatives, true_negatives = self._convert_to_weights(*self._coarse_counts)
        min_concordant_pairs = true_negatives[:-1] @ np.diff(false_negatives)
        if 2.0 * min_concordant_pairs >= self.class_sizes.prod():
            return
        auc = self._compute_auc()
        if auc < 0.5 - 1e-12:
            positive = self.classes.tolist()[self.positive_index]
            raise ValueError(
                f"scores must increase with the probability of {positive!r}, but tend to be lower "
                f"for it (AUC {auc:.3f}). Negate them, or name the other class as positive."
            )

    def minimise_risk(self, compute_risks: RiskFunction) -> float:
        """Return the highest threshold of minimum risk, by branch and bound."""

        def compute_weighted_risks(
            false_negatives: IndexArray, true_negatives: IndexArray
        ) -> FloatArray:
            return compute_risks(*self._convert_to_weights(false_negatives, true_negatives))

        false_negatives, true_negatives = self._coarse_counts
        if self._stride > 1:
            # No candidate in a range has fewer false negatives than the range's start, or more
            # true negatives than its end.
            lower_bounds = compute_weighted_risks(false_negatives[:-1], true_negatives[1:])
            upper_bound = compute_weighted_risks(false_negatives, true_negatives).min()
            may_be_optimal = lower_bounds <= upper_bound
            is_candidate = may_be_optimal.repeat(self._stride)[: len(self._candidates)]
            false_negatives, true_negatives = self._count_predicted_negatives(
                self._candidates[is_candidate]
            )
        # The threshold -inf predicts no negative.
        false_negatives = np.append(0, false_negatives)
        true_negatives = np.append(0, true_negatives)
        risks = compute_weighted_risks(false_negatives, true_negatives)
        tolerance = 4 * np.spacing(np.abs(risks).max())
        best_index = np.flatnonzero(risks <= risks.min() + tolerance)[-1]
        return self._compute_midpoint(false_negatives[best_index] + true_negatives[best_index])

    def find_threshold_with_errors(self, class_index: int, max_errors: int) -> float:
        """Return the best threshold for the other class, given ``max_errors`` on this one."""
        if class_index == self.positive_index:
            lowest_correct = self._positive_scores[max_errors]
            return self._compute_midpoint(self._sorted_scores.searchsorted(lowest_correct))
        highest_correct = self._sort_negative_scores()[-1 - max_errors]
        return self._compute_midpoint(self._sorted_scores.searchsorted(highest_correct, "right"))

    def get_error_weights(self, class_index: int) -> FloatArray | None:
        """Return a class's sample weights, starting with the sample that is misclassified first."""
        if not self._sorted_weights:
            return None
        weights = self._sorted_weights[class_index]
        return weights if class_index == self.positive_index else weights[::-1]

    def make_confusions(self, false_negatives: Array, true_negatives: Array) -> ConfusionMatrix:
        """Return the stack of confusion matrices that have these counts or total weights."""
        negative_index = 1 - self.positive_index
        counts = np.empty((2, 2, len(false_negatives)))
        counts[self.positive_index, negative_index] = false_negatives
        counts[negative_index, negative_index] = true_negatives
        counts[:, self.positive_index] = self.class_sizes[:, None] - counts[:, negative_index]
        return ConfusionMatrix(self.classes, counts.transpose(2, 0, 1))

    def _count_predicted_negatives(self, candidates: IndexArray) -> tuple[IndexArray, IndexArray]:
        """Return the false and the true negatives at each candidate, and then at +inf."""
        n_below = self._sorted_scores.searchsorted(self._positive_scores[candidates])
        false_negatives = np.append(candidates, self._n_positives)
        true_negatives = np.append(n_below - candidates, self._n_negatives)
        return false_negatives, true_negatives

    def _convert_to_weights(
        self, false_negatives: IndexArray, true_negatives: IndexArray
    ) -> tuple[Array, Array]:
        """Return the total weights of so many lowest positives, and of so many lowest negatives."""
        if not self._cumulative_weights:
            return false_negatives, true_negatives
        positive_totals = self._cumulative_weights[self.positive_index]
        negative_totals = self._cumulative_weights[1 - self.positive_index]
        return positive_totals[false_negatives], negative_totals[true_negatives]

    def _compute_auc(self) -> float:
        """Return the weighted AUC, in which a tie counts one half."""
        negative_scores = self._sort_negative_scores()
        ranks = np.arange(self._n_positives + 1)
        concordant_pairs = 0.0
        for side in "left", "right":
            n_below = negative_scores.searchsorted(self._positive_scores, side)
            positive_totals, negative_totals = self._convert_to_weights(ranks, n_below)
            concordant_pairs += np.diff(positive_totals) @ negative_totals / 2
        return float(concordant_pairs / self.class_sizes.prod())

    def _sort_negative_scores(self) -> Array:
        return np.sort(self._scores.compress(~self._is_positive))

    def _compute_midpoint(self, n_below: int | np.intp) -> float:
        """Return the threshold midway between the ``n_below`` lowest scores and the others."""
        if n_below == 0:
            return -np.inf
        if n_below == len(self._sorted_scores):
            return np.inf
        lower = self._sorted_scores[n_below - 1]
        upper = self._sorted_scores[n_below]
        midpoint = lower / 2 + upper / 2
        # Adjacent floats have no value strictly between them.
        return float(midpoint if lower <= midpoint < upper else lower)
