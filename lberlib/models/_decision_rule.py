"""The decision rule: from a model's posteriors and a loss to probabilities and predictions."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from lberlib._model_selection.groups import GroupedLabels
from lberlib._utils.chunking import MAX_CACHE_ELEMENTS, split_into_chunks
from lberlib._utils.labels import (
    EncodedLabels,
    check_at_least_two_classes,
    encode_labels,
    get_binary_class_index,
)
from lberlib._utils.threads import run_in_threads
from lberlib._utils.types import (
    Array,
    ClassProportions,
    FloatArray,
    IndexArray,
    Label,
    MatrixLike,
    VectorLike,
)
from lberlib._utils.validation import validate_class_counts
from lberlib.calibration._scaling import Calibration
from lberlib.losses import LossLike, check_loss
from lberlib.losses._bayes_rule import minimise_conditional_risk
from lberlib.losses._label_shift import LabelShift
from lberlib.models._binary_rule import BinaryRule, make_complementary
from lberlib.models._logit_adjustment import LogitAdjustment
from lberlib.models._out_of_fold import OutOfFoldPosteriors
from lberlib.models._scores import (
    SMALLEST_NORMAL,
    InputType,
    check_score_values,
    convert_to_posteriors,
    validate_input_type,
    validate_score_matrix,
)
from lberlib.models._validation_calibration import fit_calibration_at_priors

_CACHED_PROPERTIES = "loss_matrix", "_label_shift", "_binary_rule", "_logit_adjustment"


class DecisionRule(BaseEstimator):  # type: ignore[misc]
    """Turn any model's probabilities or logits into the decisions of minimum risk (eq. 16).

    With the BER and no calibration it is logit adjustment: the argmax of the logits less the log
    of ``class_counts``. That takes one addition per score, as does any loss under which the cost
    of an error depends on the true class alone. ``set_params`` changes ``loss`` or ``prevalence``
    with no refit.

    Parameters
    ----------
    loss : loss, default "ber"
        What ``predict`` minimises: "ber", "zero_one", {label: weight}, a matrix, ``Costs``,
        ``Sensitivity``, ``FMeasure`` or ``GMean``. The last three need validation scores of every
        class, which the rule retains only if it is fitted under one of them.
    prevalence : {label: proportion}, default None
        The class proportions in deployment, summing to 1. None means ``priors_``.
    class_counts : {label: count}, default None
        The number of training samples in each class, above 0. None takes the classes and their
        proportions from the ``y`` given to ``fit``, which must then hold every class.
    input_type : "probability" or "logit", default "probability"
        What the scores are. Log probabilities are logits.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. The columns of the scores are in this order.
    priors_ : ndarray of shape (n_classes,)
        Each class's proportion of ``class_counts``, or else of ``y``.
    calibration_ : named tuple or None
        As in :class:`MinimumRiskClassifier`. None if ``fit`` was given no scores.

    Examples
    --------
    The first sample is most probably a cat, but is far more like a lynx than most samples are:

    >>> from lberlib import DecisionRule
    >>> class_counts = {"cat": 900, "dog": 90, "lynx": 10}
    >>> logits = [[3.0, 0.0, 1.0], [6.0, 0.0, 0.0]]
    >>> rule = DecisionRule(class_counts=class_counts, input_type="logit").fit()
    >>> rule.predict(logits).tolist()
    ['lynx', 'cat']
    >>> rule.set_params(loss="zero_one").predict(logits).tolist()
    ['cat', 'cat']
    """

    def __init__(
        self,
        loss: LossLike = "ber",
        *,
        prevalence: ClassProportions | None = None,
        class_counts: Mapping[Any, float] | pd.Series | None = None,
        input_type: Literal["probability", "logit"] = "probability",
    ) -> None:
        self.loss = loss
        self.prevalence = prevalence
        self.class_counts = class_counts
        self.input_type = input_type

    def fit(self, scores: MatrixLike | None = None, y: VectorLike | None = None) -> Self:
        """Calibrate on validation scores; with none, take the model as calibrated.

        The calibration is temperature scaling with an offset per class. If a class has fewer than
        10 validation samples, or there are over 100 classes, the offsets are one fitted multiple
        of the log priors. That still undoes balanced class weights and resampling, and extends to
        classes that ``y`` lacks. The class proportions of ``y`` may differ from ``class_counts``.

        Parameters
        ----------
        scores : array-like of shape (n_samples, n_classes), default None
            The model's output for independent samples that it was not trained on.
        y : array-like of shape (n_samples,), default None
            Their labels, of at least two classes.

        Returns
        -------
        self : DecisionRule
            The fitted rule.

        Examples
        --------
        These logits are twice as large as they should be, and class 3 has no validation sample:

        >>> import numpy as np
        >>> from lberlib import DecisionRule
        >>> counts = np.array([900, 90, 9, 1])
        >>> y = np.repeat([0, 1, 2], 1000)
        >>> noise = np.random.default_rng(0).normal(size=(3000, 4))
        >>> logits = 2 * (np.eye(4)[y] + noise + np.log(counts))
        >>> rule = DecisionRule(class_counts=dict(enumerate(counts)), input_type="logit")
        >>> round(rule.fit(logits, y).calibration_.sharpness, 1)
        0.5
        """
        input_type = validate_input_type(self.input_type)
        if scores is not None and y is not None:
            return self._fit_validation_scores(scores, encode_labels(y), input_type)
        if scores is not None or y is not None:
            raise ValueError("fit takes both scores and y, or neither; got only one of them.")
        if self.class_counts is None:
            raise ValueError("fit needs scores and y if class_counts is None.")
        classes, priors = validate_class_counts(self.class_counts)
        self._set_fitted_attributes(classes, priors, input_type, None, None)
        self.check_loss_matrix()
        return self

    def predict(self, scores: MatrixLike) -> Array:
        """Return the label of minimum conditional risk under the loss (eq. 16).

        Parameters
        ----------
        scores : array-like of shape (n_samples, n_classes)
            The model's output, with the columns in sorted label order. A pandas data frame whose
            columns are the labels is matched by label. A logit of ``-inf`` is a probability of 0.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Each sample's decision. Between two classes, an exact tie in risk goes to the more
            probable.

        Examples
        --------
        >>> from lberlib import DecisionRule
        >>> rule = DecisionRule(class_counts={"ill": 10, "well": 90}).fit()
        >>> rule.predict([[0.15, 0.85], [0.05, 0.95]]).tolist()
        ['ill', 'well']
        """
        check_is_fitted(self)
        values = validate_score_matrix(scores, self.classes_)
        adjustment = self._logit_adjustment
        codes = np.empty(len(values), dtype=np.intp)

        def predict_rows(rows: slice) -> None:
            if adjustment is None:
                codes[rows] = self.predict_codes(self._read_posteriors(values, rows))
            else:
                codes[rows] = adjustment.predict_codes(values, rows, self._input_type)

        _run_on_chunks(predict_rows, values)
        return self.classes_.take(codes)

    def predict_proba(self, scores: MatrixLike) -> FloatArray:
        """Return each class's probability, at ``priors_`` unless ``prevalence`` is set.

        The loss never changes it.

        Parameters
        ----------
        scores : array-like of shape (n_samples, n_classes)
            The model's output, as for :meth:`predict`.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            Columns are in the order of ``classes_``, and each row sums to 1.

        Examples
        --------
        A model that was trained on equal classes, used where 1 in 10 is ill:

        >>> from lberlib import DecisionRule
        >>> rule = DecisionRule(class_counts={"ill": 50, "well": 50}).fit()
        >>> rule = rule.set_params(prevalence={"ill": 0.1, "well": 0.9})
        >>> rule.predict_proba([[0.75, 0.25]]).round(2)
        array([[0.25, 0.75]])
        """
        check_is_fitted(self)
        values = validate_score_matrix(scores, self.classes_)
        probabilities = np.empty(values.shape)

        def predict_rows(rows: slice) -> None:
            probabilities[rows] = self.compute_probabilities(self._read_posteriors(values, rows))

        _run_on_chunks(predict_rows, values)
        return probabilities

    def set_params(self, **params: object) -> Self:
        """Set parameters. A new ``loss`` or ``prevalence`` applies at once, others at ``fit``."""
        self._clear_cache()
        super().set_params(**params)
        return self

    # The rest is for the library's own models. It takes their raw posteriors at the training
    # priors, with shape (n_classes, n_samples). They need not be normalised, and may be
    # overwritten.

    @classmethod
    def from_priors(
        cls,
        loss: LossLike,
        classes: Array,
        priors: FloatArray,
        prevalence: ClassProportions | None = None,
        out_of_fold: OutOfFoldPosteriors | None = None,
    ) -> Self:
        """Return a fitted rule. ``out_of_fold`` supplies the calibration and validation data."""
        rule = cls(check_loss(loss), prevalence=prevalence)
        calibration = out_of_fold.model_calibration if out_of_fold else None
        rule._set_fitted_attributes(
            classes, priors, InputType.PROBABILITY, calibration, out_of_fold
        )
        return rule

    @cached_property
    def loss_matrix(self) -> FloatArray:
        """The matrix that is applied to calibrated posteriors at the training priors."""
        return check_loss(self.loss).compute_decision_matrix(self._label_shift, self._out_of_fold)

    def check_loss_matrix(self) -> None:
        """Compute the loss matrix now, and so raise if the loss does not suit the classes."""
        _ = self.loss_matrix

    def calibrate(self, posteriors: FloatArray) -> FloatArray:
        """Return calibrated, unnormalised posteriors at the training priors."""
        if self.calibration_ is None:
            return posteriors
        return self.calibration_.apply_to_posteriors(posteriors)

    def compute_probabilities(self, posteriors: FloatArray) -> FloatArray:
        """Return the probabilities at the prevalence, with shape (n_samples, n_classes)."""
        probabilities = self.calibrate(posteriors)
        if self._label_shift.prevalence is not None:
            # The offset keeps the sum positive if only a class of prevalence 0 has any posterior.
            probabilities = (probabilities + SMALLEST_NORMAL) * self._label_shift.ratios[:, None]
        probabilities /= probabilities.sum(axis=0)
        if len(probabilities) == 2:
            make_complementary(probabilities)
        return probabilities.T

    def predict_codes(self, posteriors: FloatArray) -> IndexArray:
        """Return each sample's decision, as an index into ``classes``."""
        if self._binary_rule is None:
            return minimise_conditional_risk(self.calibrate(posteriors), self.loss_matrix)
        # Deciding on the returned probabilities makes compute_threshold exact to the last bit.
        return self._binary_rule.predict_codes(self.compute_probabilities(posteriors).T)

    def predict_labels(self, posteriors: FloatArray) -> Array:
        """Return each sample's label of minimum conditional risk."""
        return self.classes_.take(self.predict_codes(posteriors))

    def compute_decision_scores(self, posteriors: FloatArray) -> FloatArray:
        """Return minus the log conditional risk of each decision; for two, their difference.

        The risk is taken under the regrets: the loss matrix less each row's minimum.
        """
        probabilities = self.calibrate(posteriors)
        probabilities /= probabilities.sum(axis=0)
        regrets = self.loss_matrix - self.loss_matrix.min(axis=1, keepdims=True)
        conditional_regrets: FloatArray = np.maximum(regrets.T @ probabilities, SMALLEST_NORMAL)
        scores: FloatArray = -np.log(conditional_regrets)
        return scores[1] - scores[0] if len(scores) == 2 else scores.T

    def compute_threshold(self, label: Label) -> float:
        """Return the probability of one of two classes above which it is predicted."""
        class_index = get_binary_class_index(label, self.classes_, "threshold")
        if self._binary_rule is None:
            raise ValueError(
                "There is no threshold at a prevalence of 0: all samples get the same probability."
            )
        return self._binary_rule.compute_threshold(class_index)

    @cached_property
    def _label_shift(self) -> LabelShift:
        return LabelShift(self.classes_, self.priors_, self.prevalence)

    @cached_property
    def _binary_rule(self) -> BinaryRule | None:
        """The rule on shifted probabilities; None unless there are two classes, both possible."""
        if len(self.classes_) > 2 or not self._label_shift.ratios.all():
            return None
        loss = check_loss(self.loss)
        return BinaryRule(loss.compute_deployment_matrix(self._label_shift, self._out_of_fold))

    @cached_property
    def _logit_adjustment(self) -> LogitAdjustment | None:
        """The form of eq. 16 with no matrix product, if the loss has one and it saves time."""
        if self._binary_rule is not None:
            return None
        return LogitAdjustment.from_loss_matrix(self.loss_matrix, self.calibration_)

    def _fit_validation_scores(
        self, scores: MatrixLike, labels: EncodedLabels, input_type: InputType
    ) -> Self:
        """Fit the calibration, and the loss matrix if that needs validation data."""
        check_at_least_two_classes(labels.classes, "Calibration")
        if self.class_counts is None:
            priors = estimate_priors(labels.count_classes(), None)
            _check_has_every_class(scores, labels)
        else:
            classes, priors = validate_class_counts(self.class_counts)
            labels = labels.reindex_classes(classes, "class_counts")
        values = validate_score_matrix(scores, labels.classes)
        if len(values) != len(labels.codes):
            raise ValueError(f"scores has {len(values)} rows but y has {len(labels.codes)}.")
        check_score_values(values, slice(0, len(values)), input_type)
        posteriors = convert_to_posteriors(values, input_type)
        calibration = fit_calibration_at_priors(posteriors, labels, priors, input_type)

        loss = check_loss(self.loss)
        out_of_fold = None
        if loss.needs_validation_data:
            labels.check_class_sizes(1, f"fitting {loss.display_name} on y")
            # The weights give the validation samples the proportions that the calibration has.
            class_weights = priors / labels.count_classes()
            out_of_fold = OutOfFoldPosteriors(
                posteriors,
                GroupedLabels.from_groups(labels, groups=False),
                None if self.class_counts is None else class_weights[labels.codes],
                calibration=calibration,
            )
        self._set_fitted_attributes(labels.classes, priors, input_type, calibration, out_of_fold)
        self.check_loss_matrix()
        return self

    def _set_fitted_attributes(
        self,
        classes: Array,
        priors: FloatArray,
        input_type: InputType,
        calibration: Calibration | None,
        out_of_fold: OutOfFoldPosteriors | None,
    ) -> None:
        self._clear_cache()
        self.classes_ = classes
        self.priors_ = priors
        self.calibration_ = calibration
        self._input_type = input_type
        self._out_of_fold = out_of_fold

    def _clear_cache(self) -> None:
        for name in _CACHED_PROPERTIES:
            self.__dict__.pop(name, None)

    def _read_posteriors(self, scores: Array, rows: slice) -> FloatArray:
        """Return the posteriors of some rows of ``scores``; raise if their values are invalid."""
        check_score_values(scores, rows, self._input_type)
        return convert_to_posteriors(scores[rows], self._input_type)


def estimate_priors(class_sizes: FloatArray, out_of_fold: OutOfFoldPosteriors | None) -> FloatArray:
    """Return the class proportions that the posteriors refer to.

    They are those of the calibration samples if there are any, and else of the training samples.
    """
    if out_of_fold and out_of_fold.model_calibration:
        class_sizes = out_of_fold.labels.count_classes(out_of_fold.sample_weight)
    priors: FloatArray = class_sizes / class_sizes.sum()
    return priors


def _check_has_every_class(scores: MatrixLike, labels: EncodedLabels) -> None:
    """Raise if ``scores`` has more columns than ``labels`` has classes."""
    shape = np.shape(scores)
    if len(shape) == 2 and shape[1] > len(labels.classes):
        raise ValueError(
            f"scores has {shape[1]} columns but y has {len(labels.classes)} classes. If y lacks "
            "some classes, name them all in class_counts."
        )


def _run_on_chunks(function: Callable[[slice], None], scores: Array) -> None:
    """Call ``function`` on slices of the rows whose temporary arrays fit in the cache."""
    n_samples, n_classes = scores.shape
    chunks = split_into_chunks(n_samples, n_classes, MAX_CACHE_ELEMENTS)
    run_in_threads(function, chunks, scores.size)
