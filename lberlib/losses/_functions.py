"""``check_loss``, and the public functions that take a ``loss`` in any accepted form."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from lberlib._utils.labels import encode_labels, get_binary_class_index
from lberlib._utils.types import Array, ClassProportions, FloatArray, Label, VectorLike
from lberlib._utils.validation import validate_positive_prevalence, validate_sample_weight
from lberlib.losses._base import BaseLoss
from lberlib.losses._bayes_rule import check_finite_matrix
from lberlib.losses._label_shift import LabelShift
from lberlib.losses._matrix_losses import (
    BalancedErrorLoss,
    CostMatrix,
    WeightedErrorLoss,
    ZeroOneLoss,
)
from lberlib.losses._threshold_search import ThresholdSearch
from lberlib.metrics._confusion import ConfusionMatrix
from lberlib.metrics._ranking import validate_scores

#: Every accepted form of the ``loss`` parameter.
type LossLike = (
    Literal["ber", "zero_one"]
    | ClassProportions
    | FloatArray
    | list[list[float]]
    | pd.DataFrame
    | BaseLoss
)

_NAMED_LOSSES = frozendict(ber=BalancedErrorLoss(), zero_one=ZeroOneLoss())


def check_loss(loss: LossLike) -> BaseLoss:
    """Convert any accepted form of the ``loss`` parameter to a :class:`BaseLoss`.

    >>> check_loss("ber")
    BalancedErrorLoss()
    >>> check_loss({"ill": 0.8, "well": 0.2}).display_name
    'L_WER'
    """
    if isinstance(loss, str) and loss in _NAMED_LOSSES:
        return _NAMED_LOSSES[loss]
    if isinstance(loss, BaseLoss):
        return loss
    if isinstance(loss, Mapping | pd.Series):
        return WeightedErrorLoss(dict(loss.items()))
    try:
        costs = np.array(loss, dtype=float)
    except TypeError, ValueError:
        costs = np.empty(0)
    if costs.ndim != 2:
        raise ValueError(
            'loss must be "ber", "zero_one", Costs(...), {label: weight} or a square matrix; '
            f"got {loss!r}."
        )
    check_finite_matrix(costs)
    return CostMatrix(loss if isinstance(loss, pd.DataFrame) else costs)


def loss_matrix(y: VectorLike, loss: LossLike = "ber") -> FloatArray:
    """Return the cost of each decision for each true class.

    For an error on class :math:`y`, ``"ber"`` charges :math:`N / (K n_y)` (eq. 14), weights
    charge :math:`w_y N / n_y` (eq. 17), and ``"zero_one"`` charges 1.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        The labels, which give the classes and their sizes.
    loss : "ber", "zero_one", {label: weight}, matrix or Costs, default "ber"
        The loss. A matrix is validated, and a DataFrame is put in sorted label order.

    Returns
    -------
    matrix : ndarray of shape (n_classes, n_classes)
        True classes in rows and decisions in columns, in sorted label order.

    Examples
    --------
    >>> from lberlib import loss_matrix
    >>> loss_matrix(["ill", "well", "well", "well", "well"])
    array([[0.   , 2.5  ],
           [0.625, 0.   ]])
    """
    labels = encode_labels(y)
    return check_loss(loss).compute_matrix(labels.classes, labels.count_classes())


def empirical_risk(y_true: VectorLike, y_pred: VectorLike, loss: LossLike = "ber") -> float:
    r"""Return the mean loss, :math:`\frac1N \sum_i L(y_i, \hat y_i)` (eq. 9).

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels.
    y_pred : array-like of shape (n_samples,)
        The predicted labels.
    loss : loss, default "ber"
        "ber", "zero_one", {label: weight}, a matrix, ``Costs``, ``Sensitivity``, ``FMeasure`` or
        ``GMean``. A matrix must cover the sorted labels of ``y_true`` and ``y_pred`` together.

    Returns
    -------
    risk : float
        The BER under ``"ber"``, the ERR under ``"zero_one"``, the WER under weights, and the mean
        cost under a matrix or :class:`Costs`. For :class:`FMeasure` and :class:`GMean` it is one
        minus the metric. For :class:`Sensitivity` it is the false positive rate, or above 1 if
        the target is missed.

    Examples
    --------
    >>> from lberlib import empirical_risk
    >>> y_true = ["ill", "ill", "well", "well", "well"]
    >>> y_pred = ["ill", "well", "well", "well", "well"]
    >>> empirical_risk(y_true, y_pred, loss="ber")
    0.25
    >>> empirical_risk(y_true, y_pred, loss=[[0, 10], [1, 0]])
    2.0
    """
    return check_loss(loss).compute_risk(ConfusionMatrix.from_predictions(y_true, y_pred))


def best_threshold(
    y_true: VectorLike,
    scores: VectorLike,
    positive: Label,
    loss: LossLike = "ber",
    *,
    prevalence: float | ClassProportions | None = None,
    sample_weight: VectorLike | None = None,
) -> float:
    """Return the threshold of minimum risk, for a rule that predicts ``positive`` above it.

    Every threshold is considered, and of equally good ones the highest is returned. Its
    performance is overestimated on the samples that selected it, so evaluate it on others. Scores
    with an AUC below 0.5 raise an error.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels of independent samples, of two classes.
    scores : array-like of shape (n_samples,)
        Finite numbers that increase with the probability of ``positive``, such as a biomarker, a
        points score or a predicted probability.
    positive : label
        The positive class.
    loss : loss, default "ber"
        What to minimise: "ber", "zero_one", {label: weight}, a matrix, ``Costs``, ``FMeasure``
        or ``GMean``. ``Sensitivity`` gives the highest threshold that guarantees its target.
    prevalence : float or {label: proportion}, default None
        The proportion of ``positive`` where the rule will be used, between 0 and 1. None means
        that of these samples. It does not affect a loss of class error rates alone: "ber",
        {label: weight}, ``GMean`` or ``Sensitivity``.
    sample_weight : array-like of shape (n_samples,), default None
        The weight of each sample. None gives each a weight of 1, and 0 drops a sample. Under
        ``Sensitivity``, unequal weights reduce the effective number of positives.

    Returns
    -------
    threshold : float
        On the scale of the scores, midway between two adjacent scores. It is ``-inf`` if it is
        best to predict every sample as positive, and ``inf`` if none.

    Examples
    --------
    >>> from lberlib import Costs, best_threshold
    >>> y_true = ["well", "well", "ill", "well", "well", "well", "ill", "ill"]
    >>> points = [0, 1, 2, 2, 3, 3, 4, 6]
    >>> best_threshold(y_true, points, "ill")
    3.5
    >>> best_threshold(y_true, points, "ill", Costs("ill", miss=7))
    1.5
    >>> best_threshold(y_true, points, "ill", Costs("ill", miss=7), prevalence=0.02)
    3.5
    """
    labels = encode_labels(y_true, "y_true")
    positive_index = get_binary_class_index(positive, labels.classes, "best_threshold")
    score_values = validate_scores(scores, len(labels.codes))
    weights = validate_sample_weight(sample_weight, len(labels.codes))
    if weights is not None:
        weighted_rows = np.flatnonzero(weights)
        labels = labels.take_rows(weighted_rows)
        labels.check_class_sizes(1, "best_threshold", "non-zero sample_weight")
        score_values = score_values[weighted_rows]
        weights = weights[weighted_rows]
    search = ThresholdSearch(labels, score_values, positive_index, weights)
    search.check_orientation()
    proportions = _convert_to_proportions(prevalence, labels.classes, positive_index)
    label_shift = LabelShift(labels.classes, search.class_sizes, proportions)
    return check_loss(loss).select_threshold(search, label_shift)


def _convert_to_proportions(
    prevalence: float | ClassProportions | None, classes: Array, positive_index: int
) -> ClassProportions | None:
    """Return the prevalence of a binary problem as ``{label: proportion}``."""
    proportion = validate_positive_prevalence(prevalence, classes, positive_index)
    if proportion is None:
        return None
    labels = classes.tolist()
    return {labels[positive_index]: proportion, labels[1 - positive_index]: 1 - proportion}
