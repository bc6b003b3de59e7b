"""A meta-estimator that gives any classifier with scores a loss to minimise."""

from collections.abc import Callable
from numbers import Integral
from typing import ClassVar, Self, override

import numpy as np
from sklearn import clone
from sklearn.base import MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import BaseCrossValidator, check_cv
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter

from lberlib._model_selection.duplicates import merge_duplicate_rows
from lberlib._model_selection.folds import Folds, make_stratified_folds
from lberlib._model_selection.groups import GroupedLabels, GroupsLike
from lberlib._model_selection.resampling import draw_seed
from lberlib._utils.estimators import RowIndexer, fit_estimator, predict_posteriors
from lberlib._utils.fit_params import make_fit_router, route_fit_params
from lberlib._utils.labels import EncodedLabels, check_at_least_two_classes, encode_labels
from lberlib._utils.types import (
    Array,
    Classifier,
    ClassProportions,
    FloatArray,
    MatrixLike,
    Seed,
    VectorLike,
)
from lberlib._utils.validation import validate_sample_weight
from lberlib.losses import LossLike, check_loss
from lberlib.models._base import BaseRiskClassifier, PosteriorTransform, flatten_target
from lberlib.models._decision_rule import DecisionRule, estimate_priors
from lberlib.models._estimator_scores import (
    compute_logit_scale,
    convert_logits,
    predict_scores,
    select_input_type,
)
from lberlib.models._fold_scores import TrainingSet, cross_validate_scores
from lberlib.models._out_of_fold import OutOfFoldPosteriors
from lberlib.models._scores import InputType


class MinimumRiskClassifier(MetaEstimatorMixin, BaseRiskClassifier):  # type: ignore[misc]
    """Make any scikit-learn classifier or pipeline minimise the loss of your choice.

    So that ``set_params`` can change to ``Sensitivity``, ``FMeasure`` or ``GMean`` with no refit,
    a pickle holds each class's out-of-fold scores, their sample weights and, for two classes,
    which of them share a group. The scores are sorted, so the order of the rows is not stored, nor
    are features or group names, beyond what ``estimator_`` and ``cv`` themselves hold. With
    ``calibrate=False`` and any other loss, it holds no scores.

    Parameters
    ----------
    estimator : classifier
        It is cloned and fitted. To keep one that is fitted already, wrap it in scikit-learn's
        ``FrozenEstimator`` and call ``fit`` with samples that it was not trained on. Its scores
        are those of ``predict_proba``, or else of ``decision_function``.
    loss : loss, default "ber"
        What ``predict`` minimises: "ber", "zero_one", {label: weight}, a matrix, ``Costs``,
        ``Sensitivity``, ``FMeasure`` or ``GMean``.
    prevalence : {label: proportion}, default None
        The class proportions in deployment, summing to 1. None means those given to ``fit``.
    calibrate : bool, default True
        Calibrate the posteriors on out-of-fold predictions, which undoes overconfidence, class
        weights and resampling. False is correct only for a calibrated model. It saves those fits,
        unless the loss is ``Sensitivity``, ``FMeasure`` or ``GMean``, which need them at ``fit``.
        An estimator with no ``predict_proba`` needs True.
    cv : int, splitter or list of splits, default 3
        The folds for calibration. A number makes stratified folds in which the samples of a
        group, and duplicate samples, stay together. A splitter is given ``groups`` unchanged;
        inside ``cross_validate``, pass them on with ``params={"groups": groups}``.
    random_state : int, Generator, RandomState or None, default 0
        Shuffles the folds where ``cv`` is a number. It does not seed the estimator.
    n_jobs : int, default None
        The number of joblib workers that fit the folds; None is one, and -1 is one per core.

    Attributes
    ----------
    estimator_ : classifier
        The clone, fitted on all samples.
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. Every other attribute has its classes in this order.
    priors_ : ndarray of shape (n_classes,)
        Each class's proportion of the samples, or of their weight. With calibration these are the
        test samples of ``cv``, which by default is all of them.
    calibration_ : named tuple or None
        Temperature scaling with a bias per class. Each posterior is clipped to at least ``floor``,
        raised to the power ``sharpness`` and multiplied by the exponential of its class's entry
        in ``offsets``. The posteriors of a ``decision_function`` are the softmax of its values,
        divided by their largest out-of-fold margin. None if ``calibrate`` is False.
    loss_matrix_ : ndarray of shape (n_classes, n_classes)
        The matrix that ``predict`` applies.
    n_features_in_ : int
        The number of features. It exists only if ``estimator_`` has it.
    feature_names_in_ : ndarray of shape (n_features,)
        The feature names. It exists only if ``estimator_`` has it.

    Examples
    --------
    The rare class, 1, is predicted where its probability exceeds its prevalence:

    >>> from sklearn.linear_model import LogisticRegression
    >>> from lberlib import MinimumRiskClassifier, datasets
    >>> X, y = datasets.make_gaussians(prevalence=0.1, random_state=0)
    >>> model = MinimumRiskClassifier(LogisticRegression()).fit(X, y)
    >>> model.predict_proba([[0, 0.8], [0, 1.2]])[:, 1].round(2)
    array([0.14, 0.07])
    >>> model.predict([[0, 0.8], [0, 1.2]])
    array([1, 0])
    """

    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}

    def __init__(
        self,
        estimator: Classifier,
        loss: LossLike = "ber",
        *,
        prevalence: ClassProportions | None = None,
        calibrate: bool = True,
        cv: int | BaseCrossValidator | Folds = 3,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.loss = loss
        self.prevalence = prevalence
        self.calibrate = calibrate
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: MatrixLike,
        y: VectorLike,
        sample_weight: VectorLike | None = None,
        groups: GroupsLike = None,
        **fit_params: object,
    ) -> Self:
        """Fit the estimator on all samples, and its calibration on out-of-fold predictions.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples, in any form that the estimator takes.
        y : array-like of shape (n_samples,)
            Each sample's label.
        sample_weight : array-like of shape (n_samples,), default None
            Each sample's weight. It applies to the priors, the calibration and the estimator,
            which need not request it under metadata routing.
        groups : array-like of shape (n_samples,) or False, default None
            Each sample's group, such as its patient. None keeps only duplicate samples together,
            and False declares the samples independent. With metadata routing enabled, the
            estimator gets the groups too if it requests them, as a search with ``GroupKFold`` does.
        **fit_params : dict
            Passed to every fit of the estimator, such as ``X_val`` and ``y_val`` or ``eval_set``.
            An array with a row per sample is split with the folds. With metadata routing enabled,
            the estimator must request them.

        Returns
        -------
        self : MinimumRiskClassifier
            The fitted model.

        Examples
        --------
        >>> from sklearn.naive_bayes import GaussianNB
        >>> from lberlib import MinimumRiskClassifier, datasets
        >>> X, y = datasets.make_gaussians(1000, random_state=0)
        >>> patients = [row // 4 for row in range(1000)]
        >>> model = MinimumRiskClassifier(GaussianNB())
        >>> model.fit(X, y, groups=patients).priors_
        array([0.9, 0.1])
        """
        if self.calibrate not in (True, False):
            raise ValueError(
                f"calibrate must be True or False; got {self.calibrate!r}. For another method, "
                "wrap the estimator in scikit-learn's CalibratedClassifierCV and pass False."
            )
        input_type = select_input_type(self.estimator, self.calibrate)
        loss = check_loss(self.loss)
        labels = encode_labels(flatten_target(y))
        rows = RowIndexer(X, len(labels.codes))
        check_at_least_two_classes(labels.classes, "Fitting")
        weights = validate_sample_weight(sample_weight, len(labels.codes))
        class_sizes = labels.count_classes(weights)
        if not class_sizes.all():
            label = labels.classes.tolist()[class_sizes.argmin()]
            raise ValueError(f"The class {label!r} has a total sample_weight of zero.")
        if not loss.needs_validation_data:
            # Fail before the fits if the loss does not suit the classes.
            rule = DecisionRule.from_priors(loss, labels.classes, class_sizes, self.prevalence)
            rule.check_loss_matrix()

        user_groups = None if groups is False else groups
        params = route_fit_params(self, self.estimator, fit_params, user_groups)
        name = type(self.estimator).__name__
        estimator = fit_estimator(
            clone(self.estimator), rows.X, labels.decode(), name, weights, params
        )
        out_of_fold = None
        logit_scale = None
        if self.calibrate or loss.needs_validation_data:
            data = TrainingSet(rows, labels, weights, params)
            out_of_fold, logit_scale = self._predict_out_of_fold(data, groups, input_type)
        self._set_fitted_attributes(
            estimator, labels.classes, class_sizes, out_of_fold, logit_scale
        )
        return self

    def fit_with_posteriors(
        self,
        X: MatrixLike,
        labels: EncodedLabels,
        out_of_fold: OutOfFoldPosteriors,
        clone_estimator: Callable[[Classifier], Classifier] = clone,
    ) -> Self:
        """Fit the estimator, unweighted, and take the calibration from ``out_of_fold``.

        This saves the cross-validation of :meth:`fit`, so ``cv`` and ``calibrate`` are not used.
        ``clone_estimator`` makes the copy of ``estimator`` that is fitted, and may seed it.
        """
        name = type(self.estimator).__name__
        estimator = fit_estimator(clone_estimator(self.estimator), X, labels.decode(), name)
        self._set_fitted_attributes(estimator, labels.classes, labels.count_classes(), out_of_fold)
        return self

    def get_metadata_routing(self) -> MetadataRouter:
        """Return this model's own requests, and the route from its ``fit`` to the estimator's."""
        return make_fit_router(self, self.estimator).add_self_request(self)

    @property
    def n_features_in_(self) -> int:
        """The number of features, if ``estimator_`` has it."""
        return int(self.estimator_.n_features_in_)  # type: ignore[attr-defined]

    @property
    def feature_names_in_(self) -> Array:
        """The feature names, if ``estimator_`` has them."""
        return np.asarray(self.estimator_.feature_names_in_)  # type: ignore[attr-defined]

    def _set_fitted_attributes(
        self,
        estimator: Classifier,
        classes: Array,
        class_sizes: FloatArray,
        out_of_fold: OutOfFoldPosteriors | None,
        logit_scale: float | None = None,
    ) -> None:
        """Fit the decision rule and store the results. If that fails, the model is unchanged."""
        priors = estimate_priors(class_sizes, out_of_fold)
        rule = DecisionRule.from_priors(self.loss, classes, priors, self.prevalence, out_of_fold)
        rule.check_loss_matrix()
        self.estimator_ = estimator
        self.classes_ = classes
        self.priors_ = priors
        self.calibration_ = rule.calibration_
        self._out_of_fold = out_of_fold
        self._logit_scale = logit_scale

    def _predict_out_of_fold(
        self, data: TrainingSet, groups: GroupsLike, input_type: InputType
    ) -> tuple[OutOfFoldPosteriors, float | None]:
        """Return the posteriors of the test samples, and the scale if they come from logits."""
        grouped_labels = GroupedLabels.from_groups(data.labels, groups)
        if groups is not False:
            grouped_labels = merge_duplicate_rows(data.rows.X, grouped_labels)
        folds = self._make_folds(data.rows.X, grouped_labels, groups)
        scores, tested_rows = cross_validate_scores(
            self.estimator, data, folds, input_type, self.n_jobs
        )
        logit_scale = None
        if input_type is InputType.LOGIT:
            logit_scale = compute_logit_scale(scores)
            scores = convert_logits(scores, logit_scale)
        tested_weights = None if data.sample_weight is None else data.sample_weight[tested_rows]
        out_of_fold = OutOfFoldPosteriors(
            scores, grouped_labels.take_rows(tested_rows), tested_weights, calibrate=self.calibrate
        )
        return out_of_fold, logit_scale

    def _make_folds(
        self, X: MatrixLike, grouped_labels: GroupedLabels, groups: GroupsLike
    ) -> Folds:
        """Return the folds that ``cv`` describes; for a frozen estimator, one of all samples."""
        codes = grouped_labels.labels.codes
        if isinstance(self.estimator, FrozenEstimator):
            all_rows = np.arange(len(codes))
            return [(all_rows, all_rows)]
        if not isinstance(self.cv, Integral):
            splitter = check_cv(self.cv, codes, classifier=True)
            splits = splitter.split(X, codes, None if groups is False else groups)
            return [(np.asarray(train), np.asarray(test)) for train, test in splits]
        grouped_labels.check_class_sizes(2, "calibration on out-of-fold predictions")
        n_folds = min(int(self.cv), grouped_labels.count_min_class_groups())
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = draw_seed(seed)
        return make_stratified_folds(grouped_labels, n_folds, int(seed))

    @override
    def _transform_posteriors(self, X: MatrixLike, transform: PosteriorTransform) -> Array:
        if self._logit_scale is None:
            return transform(predict_posteriors(self.estimator_, X, self.classes_))
        logits = predict_scores(self.estimator_, X, self.classes_, InputType.LOGIT)
        return transform(convert_logits(logits, self._logit_scale))

    @override
    def _get_calibration_size(self) -> float | None:
        if self._out_of_fold is None or self.calibration_ is None:
            return None
        return self._out_of_fold.effective_size

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        tags.input_tags.pairwise = False
        return tags
