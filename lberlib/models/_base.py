"""The base class of the library's classifiers: their prediction methods, through a DecisionRule."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import column_or_1d

from lberlib._utils.labels import check_at_least_two_classes
from lberlib._utils.threads import limit_blas_threads
from lberlib._utils.types import Array, ClassProportions, FloatArray, Label, MatrixLike, VectorLike
from lberlib.losses import LossLike, check_loss
from lberlib.metrics._confusion import ConfusionMatrix
from lberlib.models._decision_rule import DecisionRule
from lberlib.models._out_of_fold import OutOfFoldPosteriors
from lberlib.models._prevalence import estimate_class_proportions, has_label_shift

#: Maps unnormalised posteriors (n_classes, n_samples) to an array with samples along axis 0.
type PosteriorTransform = Callable[[FloatArray], Array]


class BaseRiskClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A classifier that passes a subclass's posteriors to a :class:`DecisionRule`.

    The rule is made for each call, so ``set_params(loss=..., prevalence=...)`` takes effect on a
    fitted model with no refit.
    """

    loss: LossLike
    prevalence: ClassProportions | None
    classes_: Array
    priors_: FloatArray
    _out_of_fold: OutOfFoldPosteriors | None = None
    # Under scikit-learn's metadata routing, sample weights are requested by default.
    __metadata_request__fit: ClassVar = {"sample_weight": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    @abstractmethod
    def _transform_posteriors(self, X: MatrixLike, transform: PosteriorTransform) -> Array:
        """Apply ``transform`` to the posteriors of X at the training priors, whole or in chunks."""

    @abstractmethod
    def _get_calibration_size(self) -> float | None:
        """Return the effective size of the calibration sample; None if there is no calibration."""

    def predict(self, X: MatrixLike) -> Array:
        """Return the label of minimum conditional risk under the loss (eq. 16).

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Samples with the features that the model was fitted on.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Each sample's decision, which need not be its most probable class. Between two
            classes, an exact tie in risk goes to the more probable.

        Examples
        --------
        >>> from lberlib import GaussianClassifier, datasets
        >>> X, y = datasets.make_gaussians(prevalence=0.1, random_state=0)
        >>> model = GaussianClassifier().fit(X, y)
        >>> model.predict([[0, 0.8], [0, 1.2]])
        array([1, 0])
        """
        return self._transform_posteriors(X, self._make_decision_rule().predict_labels)

    def threshold(self, label: Label) -> float:
        """Return the probability of one of two classes above which ``predict`` returns it.

        ``predict`` returns ``label`` for exactly those samples where its column of
        ``predict_proba`` is above this. Only a threshold within a millionth of 1 may be too fine
        for a float to represent; the other class's threshold is exact then.

        Parameters
        ----------
        label : label
            The class.

        Returns
        -------
        threshold : float
            It follows the current ``loss`` and ``prevalence``. It is ``-inf`` if the class is
            predicted even where its probability is 0.

        Examples
        --------
        The BER is minimised by predicting the rare class above its prevalence:

        >>> from lberlib import Costs, GaussianClassifier, datasets
        >>> X, y = datasets.make_gaussians(prevalence=0.1, random_state=0)
        >>> model = GaussianClassifier().fit(X, y)
        >>> round(model.threshold(1), 3)
        0.1
        >>> model.set_params(loss=Costs(1, miss=3)).threshold(1)
        0.25
        """
        return self._make_decision_rule().compute_threshold(label)

    def predict_proba(self, X: MatrixLike) -> FloatArray:
        """Return each class's probability, at the training prevalence unless ``prevalence`` is set.

        The loss never changes it.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Samples with the features that the model was fitted on.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            Columns are in the order of ``classes_``, and each row sums to 1.

        Examples
        --------
        >>> from lberlib import GaussianClassifier, datasets
        >>> X, y = datasets.make_gaussians(prevalence=0.1, random_state=0)
        >>> model = GaussianClassifier().fit(X, y)
        >>> model.predict_proba([[0, 0.8], [0, 1.2]]).round(2)
        array([[0.86, 0.14],
               [0.93, 0.07]])
        """
        return self._transform_posteriors(X, self._make_decision_rule().compute_probabilities)

    def decision_function(self, X: MatrixLike) -> FloatArray:
        """Return minus the log conditional risk of each decision; ``predict`` takes the largest.

        Each row of the loss matrix first has its minimum subtracted.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Samples with the features that the model was fitted on.

        Returns
        -------
        scores : ndarray of shape (n_samples, n_classes) or (n_samples,)
            With two classes it is one number, the second score minus the first, which is positive
            where ``classes_[1]`` has the lower risk.

        Examples
        --------
        >>> from lberlib import GaussianClassifier, datasets
        >>> X, y = datasets.make_gaussians(prevalence=0.1, random_state=0)
        >>> model = GaussianClassifier().fit(X, y)
        >>> model.decision_function([[0, 0.8], [0, 1.2]]).round(1)
        array([ 0.4, -0.4])
        """
        return self._transform_posteriors(X, self._make_decision_rule().compute_decision_scores)

    def score(self, X: MatrixLike, y: VectorLike, sample_weight: VectorLike | None = None) -> float:
        """Return one minus the empirical risk under the model's own loss.

        With ``prevalence`` set, the classes are reweighted to those proportions. To compare
        models whose ``loss`` or ``prevalence`` differs, use :func:`~lberlib.make_risk_scorer`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Samples with the features that the model was fitted on.
        y : array-like of shape (n_samples,)
            The true labels.
        sample_weight : array-like of shape (n_samples,), default None
            The weight of each sample. None gives each a weight of 1.

        Returns
        -------
        score : float
            Higher is better. It is the balanced accuracy under ``"ber"``, and the accuracy under
            ``"zero_one"``. Under costs it can be negative. Under ``Sensitivity`` it is the
            specificity, or negative if these samples miss the target.

        Examples
        --------
        >>> from lberlib import GaussianClassifier, datasets
        >>> X, y = datasets.make_gaussians(prevalence=0.1, random_state=0)
        >>> model = GaussianClassifier().fit(X, y)
        >>> X_new, y_new = datasets.make_gaussians(random_state=1)
        >>> round(model.score(X_new, y_new), 2)
        0.84
        """
        y_pred = self._transform_posteriors(X, self._make_decision_rule().predict_labels)
        confusion = ConfusionMatrix.from_predictions(y, y_pred, sample_weight, self.classes_)
        return 1 - check_loss(self.loss).compute_risk(confusion, self.prevalence)

    def estimate_prevalence(self, X: MatrixLike) -> dict[Label, float]:
        """Estimate the class proportions of unlabelled samples.

        It assumes label shift: each class has the same feature distribution as in training, and
        only the proportions changed. It returns their maximum-likelihood estimate, whose variance
        is large where classes overlap. So a calibrated model returns the training proportions
        unless the mean predicted probabilities differ from them at the 95% level. The estimate is
        no more precise than the calibration, which for ``GaussianClassifier`` uses at most 20,000
        samples.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Samples with the features that the model was fitted on.

        Returns
        -------
        proportions : dict of {label: float}
            They sum to 1, and can be given as ``prevalence``.

        Examples
        --------
        >>> from lberlib import GaussianClassifier, datasets
        >>> X, y = datasets.make_gaussians(prevalence=0.1, random_state=0)
        >>> model = GaussianClassifier().fit(X, y)
        >>> X_new, _ = datasets.make_gaussians(prevalence=0.3, random_state=1)
        >>> round(model.estimate_prevalence(X_new)[1], 2)
        0.3
        """
        rule = self._make_decision_rule()
        posteriors = rule.calibrate(self._transform_posteriors(X, np.transpose).T)
        calibration_size = self._get_calibration_size()
        with limit_blas_threads(posteriors.size):
            if calibration_size and not has_label_shift(posteriors, self.priors_, calibration_size):
                proportions = self.priors_
            else:
                proportions = estimate_class_proportions(posteriors, self.priors_)
        return dict(zip(self.classes_.tolist(), proportions.tolist(), strict=True))

    @property
    def loss_matrix_(self) -> FloatArray:
        """The matrix that ``predict`` applies to posteriors at the training prevalence.

        An array of shape (n_classes, n_classes), with true classes in rows and decisions in
        columns. It follows the current ``loss`` and ``prevalence``.

        >>> from lberlib import GaussianClassifier, datasets
        >>> X, y = datasets.make_gaussians(prevalence=0.1, random_state=0)
        >>> model = GaussianClassifier().fit(X, y)
        >>> model.loss_matrix_.round(2)
        array([[0.  , 0.56],
               [5.  , 0.  ]])
        """
        try:
            return self._make_decision_rule().loss_matrix
        except ValueError as error:
            # After partial_fit a class may be missing; hasattr and the HTML repr must not fail.
            raise NotFittedError(str(error)) from error

    def _make_decision_rule(self) -> DecisionRule:
        """Return the rule for the current ``loss`` and ``prevalence``; raise if not fitted."""
        if not hasattr(self, "priors_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        check_at_least_two_classes(self.classes_[self.priors_ > 0], "Prediction")
        return DecisionRule.from_priors(
            self.loss, self.classes_, self.priors_, self.prevalence, self._out_of_fold
        )


def flatten_target(y: VectorLike) -> VectorLike:
    """Return a one-column ``y`` as a vector, with scikit-learn's DataConversionWarning."""
    if getattr(y, "ndim", 1) == 2:
        return np.asarray(column_or_1d(y, warn=True))
    return y
