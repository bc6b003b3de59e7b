"""The scikit-learn estimator of the paper's model."""

from dataclasses import dataclass
from math import inf
from threading import Lock
from typing import Self, override

import numpy as np

from lberlib._utils.chunking import MAX_CACHE_ELEMENTS, split_into_chunks
from lberlib._utils.feature_matrix import FeatureMatrix, check_feature_count, check_feature_names
from lberlib._utils.labels import check_at_least_two_classes, encode_labels, merge_classes
from lberlib._utils.threads import limit_blas_threads, run_in_threads
from lberlib._utils.types import (
    Array,
    ClassProportions,
    FeatureNames,
    FloatArray,
    MatrixLike,
    VectorLike,
)
from lberlib.losses import LossLike, check_loss
from lberlib.models._base import BaseRiskClassifier, PosteriorTransform, flatten_target
from lberlib.models._decision_rule import DecisionRule
from lberlib.models.gaussian._densities import GaussianDensities
from lberlib.models.gaussian._moments import (
    ClassMoments,
    TrainingData,
    check_covariance_size,
    validate_training_data,
)
from lberlib.models.gaussian._shrinkage import (
    Shrinkage,
    ShrinkageSetting,
    compute_shrinkage,
    validate_shrinkage,
)
from lberlib.models.gaussian._shrinkage_search import select_shrinkage
from lberlib.models.gaussian._standardisation import standardise_moments
from lberlib.models.gaussian._wide_moments import WideMoments

_MIN_ROWS_PER_CHUNK = 256
# One lock serves all models: merging moments is fast, and an instance's lock cannot be pickled.
_partial_fit_lock = Lock()


def fit_densities(
    moments: ClassMoments | WideMoments,
    setting: ShrinkageSetting,
    data: TrainingData | None = None,
) -> GaussianDensities:
    """Standardise the moments, set the shrinkage, and return the class densities.

    Under "auto", the shrinkage is selected on ``data`` if that is given and large enough.
    """
    search_data = data if setting == "auto" else None
    n_features = moments.means.shape[-1]
    with limit_blas_threads(inf if search_data else n_features**3):
        standardised = standardise_moments(moments)
        selection = select_shrinkage(search_data, standardised) if search_data else None
        if selection:
            return GaussianDensities(standardised, *selection)
        return GaussianDensities(standardised, compute_shrinkage(standardised, setting))


@dataclass
class _DensityCache:
    """Defers the factorisation to first use, so that each ``partial_fit`` does not repeat it."""

    moments: ClassMoments | WideMoments
    setting: ShrinkageSetting
    densities: GaussianDensities | None = None

    def get_densities(self) -> GaussianDensities:
        """Return the densities, fitting them if this is the first use."""
        if self.densities is None:
            self.densities = fit_densities(self.moments, self.setting)
        return self.densities


class GaussianClassifier(BaseRiskClassifier):
    """Quadratic discriminant analysis that minimises the loss of your choice.

    Parameters
    ----------
    loss : "ber", "zero_one", {label: weight}, Costs or matrix, default "ber"
        What ``predict`` minimises.
    shrinkage : "auto", "moments", None or float from 0 to 1, default "auto"
        How far to pool the class covariances, and to weaken their correlations. "auto" selects
        both amounts by leave-one-out, and calibrates the probabilities on those scores. "moments"
        sets them by a formula, which is what "auto" does where it has no samples (in
        ``partial_fit`` and ``fit_moments``), fewer than 5 distinct ones in a class, or over 100
        classes. None applies no shrinkage, as in the paper. A number fixes both amounts, so that
        1 gives one diagonal covariance for all classes.
    prevalence : {label: proportion}, default None
        The class proportions in deployment, summing to 1. None means those in training.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. Every other attribute has its classes in this order.
    priors_ : ndarray of shape (n_classes,)
        Each class's proportion of the training samples, or of their weight.
    means_ : ndarray of shape (n_classes, n_features)
        Each class's mean.
    covariance_ : ndarray of shape (n_classes, n_features, n_features)
        Each class's covariance after shrinkage; zero for a feature that is ignored.
    shrinkage_ : named tuple of two arrays of shape (n_classes,)
        ``pooling`` is how much of each class's covariance the pooled one replaced, and
        ``decorrelation`` how much of the pooled correlations was dropped. Both are from 0 to 1.
    moments_ : ClassMoments
        The sufficient statistics of the training samples.
    loss_matrix_ : ndarray of shape (n_classes, n_classes)
        The matrix that ``predict`` applies.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features,)
        The feature names. It exists only if X was a data frame.

    Examples
    --------
    For the rare class, 1, the balanced loss gives far fewer false negatives and more false
    positives:

    >>> from lberlib import GaussianClassifier, class_error_rates, datasets
    >>> X, y = datasets.make_gaussians(prevalence=0.1, random_state=0)
    >>> model = GaussianClassifier(loss="zero_one").fit(X[:5000], y[:5000])
    >>> rates = class_error_rates(y[5000:], model.predict(X[5000:]))
    >>> round(rates[1], 2), round(rates[0], 2)
    (0.54, 0.01)
    >>> model = model.set_params(loss="ber")  # needs no refit
    >>> rates = class_error_rates(y[5000:], model.predict(X[5000:]))
    >>> round(rates[1], 2), round(rates[0], 2)
    (0.17, 0.14)
    """

    def __init__(
        self,
        loss: LossLike = "ber",
        shrinkage: ShrinkageSetting = "auto",
        *,
        prevalence: ClassProportions | None = None,
    ) -> None:
        self.loss = loss
        self.shrinkage = shrinkage
        self.prevalence = prevalence

    def fit(self, X: MatrixLike, y: VectorLike, sample_weight: VectorLike | None = None) -> Self:
        """Fit to samples, discarding any earlier fit.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers, as an array or a pandas or polars data frame.
        y : array-like of shape (n_samples,)
            Each sample's label.
        sample_weight : array-like of shape (n_samples,), default None
            Frequency weights: 2 repeats a sample and 0 drops it. None gives each a weight of 1.

        Returns
        -------
        self : GaussianClassifier
            The fitted model.

        Examples
        --------
        >>> from lberlib import GaussianClassifier
        >>> X, y = [[0], [2], [7], [9]], ["well", "well", "ill", "ill"]
        >>> GaussianClassifier().fit(X, y).predict([[3], [6]]).tolist()
        ['well', 'ill']
        """
        data = validate_training_data(X, flatten_target(y), sample_weight)
        return self._fit_from_moments(_compute_moments(data), data)

    def fit_moments(self, moments: ClassMoments) -> Self:
        """Fit to class moments, such as the sum of several sites' moments.

        Parameters
        ----------
        moments : ClassMoments
            The moments of at least two classes.

        Returns
        -------
        self : GaussianClassifier
            The fitted model.

        Examples
        --------
        >>> from lberlib import ClassMoments, GaussianClassifier
        >>> north = ClassMoments.from_data([[0], [7]], ["well", "ill"])
        >>> south = ClassMoments.from_data([[2], [9]], ["well", "ill"])
        >>> model = GaussianClassifier().fit_moments(north + south)
        >>> model.predict([[3], [6]]).tolist()
        ['well', 'ill']
        """
        if not isinstance(moments, ClassMoments):
            raise TypeError(
                f"fit_moments takes ClassMoments, not {type(moments).__name__}. "
                "Use ClassMoments.from_data or ClassMoments.from_json."
            )
        return self._fit_from_moments(moments)

    def partial_fit(
        self,
        X: MatrixLike,
        y: VectorLike,
        classes: VectorLike | None = None,
        sample_weight: VectorLike | None = None,
    ) -> Self:
        """Add samples to those seen so far. If this fails, the model is unchanged.

        A batch may hold a single class or a new one. Several threads may update one model.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers, as an array or a pandas or polars data frame.
        y : array-like of shape (n_samples,)
            Each sample's label.
        classes : array-like of shape (n_classes,), default None
            Every label that may occur. Once it has been given, any other label is an error.
        sample_weight : array-like of shape (n_samples,), default None
            Frequency weights: 2 repeats a sample and 0 drops it. None gives each a weight of 1.

        Returns
        -------
        self : GaussianClassifier
            The model, which can predict once it has seen two classes.

        Examples
        --------
        >>> from lberlib import GaussianClassifier
        >>> model = GaussianClassifier().partial_fit([[0], [2]], ["well"] * 2)
        >>> model = model.partial_fit([[7], [9]], ["ill"] * 2)
        >>> model.predict([[3], [6]]).tolist()
        ['well', 'ill']
        """
        # The loss is checked against the classes only at prediction, when all have been seen.
        check_loss(self.loss)
        setting = validate_shrinkage(self.shrinkage)
        moments = ClassMoments.from_data(X, y, sample_weight)
        declared_classes = None if classes is None else encode_labels(classes, "classes").classes
        with _partial_fit_lock:
            if hasattr(self, "_density_cache"):
                self._check_features(moments.columns, moments.means.shape[1])
                moments = self.moments_ + moments
                if declared_classes is None:
                    declared_classes = self._declared_classes
            if declared_classes is not None:
                _check_declared_classes(moments.classes, declared_classes)
                moments = moments.reindex_classes(declared_classes)
            self._set_fitted_attributes(_DensityCache(moments, setting), declared_classes)
        return self

    @property
    def covariance_(self) -> FloatArray:
        """Each class's covariance after shrinkage; zero for a feature that is ignored."""
        check_covariance_size(self.classes_, self.n_features_in_)
        return self._densities.compute_unscaled_covariances()

    @property
    def shrinkage_(self) -> Shrinkage:
        """The amounts of pooling and of decorrelation for each class."""
        return self._densities.shrinkage

    @property
    def moments_(self) -> ClassMoments:
        """The sufficient statistics of the training samples."""
        moments = self._density_cache.moments
        return moments.to_dense() if isinstance(moments, WideMoments) else moments

    @property
    def _densities(self) -> GaussianDensities:
        return self._density_cache.get_densities()

    def _fit_from_moments(
        self, moments: ClassMoments | WideMoments, data: TrainingData | None = None
    ) -> Self:
        """Validate the parameters against the classes, fit the densities, and store them."""
        check_at_least_two_classes(moments.classes[moments.counts > 0], "Fitting")
        rule = DecisionRule.from_priors(self.loss, moments.classes, moments.counts, self.prevalence)
        rule.check_loss_matrix()
        setting = validate_shrinkage(self.shrinkage)
        densities = fit_densities(moments, setting, data)
        self._set_fitted_attributes(_DensityCache(moments, setting, densities), None)
        return self

    def _set_fitted_attributes(self, cache: _DensityCache, declared_classes: Array | None) -> None:
        """Store a fit. Nothing here can fail, so the model is never left half updated."""
        moments = cache.moments
        self._density_cache = cache
        self._declared_classes = declared_classes
        self.classes_ = moments.classes
        self.priors_ = moments.counts / moments.counts.sum()
        self.means_ = moments.means
        self.n_features_in_ = moments.means.shape[1]
        if moments.columns:
            self.feature_names_in_ = np.array(moments.columns, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    @override
    def _transform_posteriors(self, X: MatrixLike, transform: PosteriorTransform) -> Array:
        features = FeatureMatrix(X)
        self._check_features(features.feature_names, features.n_features)
        kernel = self._densities.kernel
        n_classes = len(self.classes_)
        # Transforming one dummy sample gives the shape and dtype of the output.
        template = transform(np.ones((n_classes, 1)))
        output = np.empty((features.n_samples, *template.shape[1:]), dtype=template.dtype)
        # Temporary arrays larger than X would be allocated afresh by the system for each chunk.
        half_input_size = features.n_samples * features.n_features // 2
        max_elements = min(max(half_input_size, MAX_CACHE_ELEMENTS // 8), MAX_CACHE_ELEMENTS)

        def transform_rows(rows: slice) -> None:
            values = features.read_rows(rows)
            chunks = split_into_chunks(
                len(values), kernel.elements_per_sample, max_elements, _MIN_ROWS_PER_CHUNK
            )
            for chunk in chunks:
                posteriors = kernel.compute_posteriors(values[chunk])
                if np.isnan(posteriors[-1].sum()):
                    features.check_finite(rows)
                output[rows][chunk] = transform(posteriors)

        run_in_threads(transform_rows, features.split_rows(), features.flop_count * (n_classes - 1))
        return output

    @override
    def _get_calibration_size(self) -> float | None:
        return self._densities.calibration_size

    def _check_features(self, feature_names: FeatureNames, n_features: int) -> None:
        """Raise if the features differ from those seen in training."""
        class_name = type(self).__name__
        check_feature_names(self._density_cache.moments.columns, feature_names, class_name)
        check_feature_count(self.n_features_in_, n_features, class_name)


def _compute_moments(data: TrainingData) -> ClassMoments | WideMoments:
    """Return the class moments, in factored form if there are more features than samples."""
    if data.features.n_features > data.features.n_samples:
        values = data.features.read_all_if_bounded()
        if values is not None:
            return WideMoments.from_values(values, data)
    return ClassMoments.from_training_data(data)


def _check_declared_classes(seen_classes: Array, declared_classes: Array) -> None:
    """Raise if a label has been seen that the ``classes`` argument of ``partial_fit`` lacks."""
    all_classes = merge_classes(seen_classes, declared_classes, ("y", "classes"))
    unknown_labels = set(all_classes.tolist()) - set(declared_classes.tolist())
    if unknown_labels:
        raise ValueError(
            f"The labels {sorted(unknown_labels)} are not among the classes, "
            f"{declared_classes.tolist()}."
        )
