"""The metrics of a diagnostic accuracy study, each with its confidence interval."""

from collections.abc import Sequence
from numbers import Real

import numpy as np
import pandas as pd

from lberlib._model_selection.groups import GroupsLike
from lberlib._utils.labels import EncodedLabels, encode_labels, get_binary_class_index
from lberlib._utils.types import (
    Array,
    BoolArray,
    ClassProportions,
    FloatArray,
    IndexArray,
    Label,
    VectorLike,
)
from lberlib._utils.validation import validate_positive_prevalence
from lberlib.evaluation._effective_size import (
    compute_joint_effective_sizes,
    encode_repeated_groups,
)
from lberlib.evaluation.result import Report
from lberlib.metrics._confusion import ConfusionMatrix
from lberlib.metrics._intervals import (
    IntervalEstimate,
    compute_clopper_pearson_interval,
    compute_effective_size,
    estimate_ber,
    estimate_ratio,
)
from lberlib.metrics._ranking import ClassScores, estimate_auc, validate_scores

# The probability beyond each limit of a 95% interval.
_TAIL_PROBABILITY = 0.025
# Every pair of per-class values in this module is ordered (negative, positive).
_BINARY_CLASSES = np.array([False, True])
# These are built once, because copying an Index is much faster than constructing one.
_METRIC_NAMES = pd.Index(
    ["sensitivity", "specificity", "ppv", "npv", "lr_positive", "lr_negative", "ber", "auc"]
)
_ADJUSTED_METRIC_NAMES = pd.Index(["ppv", "npv"])
_COLUMN_NAMES = pd.Index(IntervalEstimate._fields)


def report(
    y_true: VectorLike,
    scores: VectorLike,
    positive: Label,
    threshold: float,
    *,
    groups: GroupsLike = None,
    prevalence: float | ClassProportions | None = None,
) -> Report:
    """Evaluate the rule that predicts ``positive`` above a threshold, with 95% intervals.

    The intervals are valid for samples that were used neither to fit the score nor to select the
    threshold.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels, of two classes.
    scores : array-like of shape (n_samples,)
        Finite numbers that increase with the probability of ``positive``. Numbers from 0 to 1,
        unless all are integers, are plotted as probabilities.
    positive : label
        The positive class.
    threshold : float
        A sample is predicted positive if its score is above this, and otherwise negative.
    groups : array-like of shape (n_samples,), default None
        Each sample's group, such as its patient. The metrics still count samples, but the
        intervals allow for perfectly correlated errors within a group. None treats the samples as
        independent.
    prevalence : float or {label: proportion}, default None
        The proportion of ``positive`` where the rule will be used, between 0 and 1. It adds the
        adjusted PPV and NPV, and changes no counted metric.

    Returns
    -------
    result : :class:`~lberlib.evaluation.result.Report`
        The counts, a table of metrics, and their plot.

    Examples
    --------
    >>> from lberlib import report
    >>> y_true = ["ill"] * 40 + ["well"] * 160
    >>> points = [1] * 4 + [3] * 16 + [5] * 20 + [1] * 128 + [3] * 28 + [5] * 4
    >>> report(y_true, points, "ill", threshold=2, prevalence=0.02)
    Above 2, the rule finds 36 of the 40 rows of 'ill', and raises a
    false alarm for 32 of the 160 others.
    Counted, with 95% intervals:
                  value     low    high
    sensitivity   0.900   0.763   0.972
    specificity   0.800   0.730   0.859
    ppv           0.529   0.404   0.652
    npv           0.970   0.924   0.992
    lr_positive   4.500   3.186   6.431
    lr_negative   0.125   0.035   0.298
    ber           0.150   0.098   0.227
    auc           0.889   0.817   0.940
    Adjusted to a prevalence of 2%, not counted:
                  value     low    high
    ppv           0.084   0.061   0.116
    npv           0.997   0.994   0.999
    """
    classes, codes = encode_labels(y_true, "y_true")
    positive_index = get_binary_class_index(positive, classes, "report")
    score_values = validate_scores(scores, len(codes))
    if not isinstance(threshold, Real) or np.isnan(threshold):
        raise ValueError(f"threshold must be a number on the scores' scale; got {threshold!r}.")
    positive_prevalence = validate_positive_prevalence(prevalence, classes, positive_index)
    return compute_report(
        is_positive=codes == positive_index,
        is_predicted_positive=score_values > float(threshold),
        scores=score_values,
        positive=classes.tolist()[positive_index],
        threshold=float(threshold),
        groups=groups,
        prevalence=positive_prevalence,
    )


def compute_report(
    is_positive: BoolArray,
    is_predicted_positive: BoolArray,
    scores: Array,
    *,
    positive: Label,
    threshold: float | None,
    groups: GroupsLike,
    prevalence: float | None,
) -> Report:
    """Return the :func:`report` of given predictions, which need not come from one threshold."""
    labels = EncodedLabels(_BINARY_CLASSES, is_positive.view(np.uint8))
    confusion = ConfusionMatrix.from_codes(labels, is_predicted_positive.view(np.uint8))
    grouped_labels = encode_repeated_groups(labels, groups)
    if grouped_labels is None:
        group_ids = None
        n_groups = len(scores)
        class_sizes = confusion.class_sizes
        prediction_sizes = confusion.counts.sum(axis=0)
        joint_sizes = class_sizes
    else:
        group_ids = grouped_labels.group_ids
        n_groups = grouped_labels.n_groups
        class_sizes = _compute_binary_effective_sizes(is_positive, group_ids)
        prediction_sizes = _compute_binary_effective_sizes(is_predicted_positive, group_ids)
        is_error = is_positive != is_predicted_positive
        joint_sizes = compute_joint_effective_sizes(grouped_labels, is_error)

    error_rates = confusion.compute_class_error_rates("BER")
    recalls = 1 - error_rates
    specificity, sensitivity = _estimate_proportions(recalls, class_sizes)
    npv, ppv = _estimate_proportions(_compute_predictive_values(confusion), prediction_sizes)
    lr_positive, lr_negative = _estimate_likelihood_ratios(recalls, joint_sizes)
    ber = estimate_ber(error_rates, joint_sizes)
    negatives, positives = _sort_scores_by_class(scores, is_positive, group_ids)
    auc = estimate_auc(negatives, positives, _TAIL_PROBABILITY)

    estimates = [sensitivity, specificity, ppv, npv, lr_positive, lr_negative, ber, auc]
    adjusted = None
    if prevalence is not None:
        adjusted = _adjust_predictive_values(lr_positive, lr_negative, prevalence)
    (tn, fp), (fn, tp) = confusion.counts.astype(int).tolist()
    return Report(
        table=_make_table(estimates, _METRIC_NAMES),
        counts={"tp": tp, "fn": fn, "fp": fp, "tn": tn},
        adjusted=adjusted,
        positive=positive,
        threshold=threshold,
        prevalence=prevalence,
        n_cases=n_groups,
        _negative_scores=negatives.scores,
        _positive_scores=positives.scores,
    )


def _compute_binary_effective_sizes(mask: BoolArray, group_ids: IndexArray) -> FloatArray:
    """Return the effective sizes of the samples where ``mask`` is False, and where it is True."""
    false_size = compute_effective_size(group_ids.compress(~mask))
    true_size = compute_effective_size(group_ids.compress(mask))
    return np.array([false_size, true_size])


def _compute_predictive_values(confusion: ConfusionMatrix) -> FloatArray:
    """Return the NPV and the PPV. Either is NaN if its class is never predicted."""
    # The predictive values are the recalls of the transposed confusion matrix.
    transposed = ConfusionMatrix(confusion.classes, confusion.counts.T)
    predictive_values = np.full(2, np.nan)
    predictive_values[transposed.is_present] = 1 - transposed.compute_class_error_rates()
    return predictive_values


def _estimate_proportions(
    proportions: FloatArray, sample_sizes: FloatArray
) -> list[IntervalEstimate]:
    """Return each proportion with its Clopper-Pearson interval."""
    lows, highs = compute_clopper_pearson_interval(proportions, sample_sizes, _TAIL_PROBABILITY)
    return list(map(IntervalEstimate, proportions, lows, highs, strict=True))


def _estimate_likelihood_ratios(
    recalls: FloatArray, sample_sizes: FloatArray
) -> tuple[IntervalEstimate, IntervalEstimate]:
    """Return the likelihood ratios of a positive prediction and of a negative one."""
    specificity, sensitivity = _estimate_proportions(recalls, sample_sizes)
    lr_positive = estimate_ratio(sensitivity, specificity.compute_complement())
    lr_negative = estimate_ratio(sensitivity.compute_complement(), specificity)
    return lr_positive, lr_negative


def _sort_scores_by_class(
    scores: Array, is_positive: BoolArray, group_ids: IndexArray | None
) -> tuple[ClassScores, ClassScores]:
    """Return the sorted scores of the negatives and of the positives, with their group ids."""
    if group_ids is None:
        negative_scores = np.sort(scores.compress(~is_positive))
        positive_scores = np.sort(scores.compress(is_positive))
        return ClassScores(negative_scores), ClassScores(positive_scores)
    sort_order = scores.argsort()
    sorted_is_positive = is_positive[sort_order]
    negative_rows = sort_order.compress(~sorted_is_positive)
    positive_rows = sort_order.compress(sorted_is_positive)
    return (
        ClassScores(scores[negative_rows], group_ids[negative_rows]),
        ClassScores(scores[positive_rows], group_ids[positive_rows]),
    )


def _adjust_predictive_values(
    lr_positive: IntervalEstimate, lr_negative: IntervalEstimate, prevalence: float
) -> pd.DataFrame:
    """Return the table of the PPV and the NPV at ``prevalence``, by Bayes' theorem."""

    def estimate_negative_probability(likelihood_ratio: IntervalEstimate) -> IntervalEstimate:
        posterior_odds = np.array(likelihood_ratio) * prevalence / (1 - prevalence)
        # The probability decreases with the odds, so the limits swap.
        value, high, low = 1 / (1 + posterior_odds)
        return IntervalEstimate(value, low, high)

    ppv = estimate_negative_probability(lr_positive).compute_complement()
    npv = estimate_negative_probability(lr_negative)
    return _make_table([ppv, npv], _ADJUSTED_METRIC_NAMES)


def _make_table(estimates: Sequence[IntervalEstimate], metric_names: pd.Index) -> pd.DataFrame:
    """Return a DataFrame with a row per estimate, and the columns value, low and high."""
    return pd.DataFrame(np.array(estimates), metric_names.copy(), _COLUMN_NAMES.copy())
