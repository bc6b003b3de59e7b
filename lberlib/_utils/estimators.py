"""Clone, fit and query scikit-learn estimators on subsets of the samples."""

import numpy as np
import pandas as pd
from sklearn import clone, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import indexable

from lberlib._utils.labels import encode_labels
from lberlib._utils.types import (
    Array,
    Classifier,
    FitParams,
    FittedClassifier,
    FloatArray,
    IndexArray,
    MatrixLike,
)


def clone_with_seed(estimator: Classifier, seed: int) -> Classifier:
    """Clone ``estimator``, setting every nested ``random_state`` that is None to ``seed``."""
    cloned: Classifier = clone(estimator)
    seeds = {
        name: seed
        for name, value in cloned.get_params().items()
        if value is None and name.rpartition("__")[2] == "random_state"
    }
    return cloned.set_params(**seeds)


def fit_estimator(
    estimator: Classifier,
    X: MatrixLike,
    y: Array,
    estimator_name: str,
    sample_weight: FloatArray | None = None,
    fit_params: FitParams = frozendict(),
) -> Classifier:
    """Fit ``estimator``, adding the size of the smallest class to any ValueError.

    That size is the usual cause of a failure, and samplers such as SMOTE do not report it.
    """
    if sample_weight is not None:
        fit_params = {_get_sample_weight_keyword(estimator): sample_weight, **fit_params}
    try:
        return estimator.fit(X, y, **fit_params)
    except ValueError as error:
        label, class_size = encode_labels(y).find_smallest_class()
        raise ValueError(
            f"{estimator_name} could not be fitted on {len(y)} samples, of which the smallest "
            f"class, {label!r}, has {class_size}: {error}"
        ) from error


def predict_posteriors(estimator: FittedClassifier, X: MatrixLike, classes: Array) -> FloatArray:
    """Return ``predict_proba`` with shape (n_classes, n_samples), in the order of ``classes``."""
    probabilities = np.asarray(estimator.predict_proba(X), dtype=float)
    return order_by_class(probabilities, estimator, classes, "predict_proba")


def order_by_class(
    scores: FloatArray, estimator: FittedClassifier, classes: Array, method_name: str
) -> FloatArray:
    """Return the output of an estimator's method with a row for each of ``classes``."""
    estimator_classes = np.asarray(estimator.classes_).tolist()
    if sorted(estimator_classes) != classes.tolist():
        raise ValueError(
            f"The estimator was fitted on the classes {estimator_classes}, but y has "
            f"{classes.tolist()}."
        )
    ordered_scores = np.stack([scores[:, column] for column in np.argsort(estimator_classes)])
    if not np.isfinite(ordered_scores.sum()):
        raise ValueError(f"{type(estimator).__name__}.{method_name} returned NaN or infinity.")
    return ordered_scores


def _get_sample_weight_keyword(estimator: object) -> str:
    """Return the ``fit`` keyword that passes sample weights to an estimator's final step."""
    if not isinstance(estimator, Pipeline) or get_config()["enable_metadata_routing"]:
        return "sample_weight"
    step_name, final_step = estimator.steps[-1]
    return f"{step_name}__{_get_sample_weight_keyword(final_step)}"


class RowIndexer:
    """Positional row indexing of an array, sparse matrix, data frame or list."""

    def __init__(self, X: MatrixLike, n_labels: int) -> None:
        if X is None:
            raise ValueError("X is None; expected an array-like with one row per label.")
        (self.X,) = indexable(X)
        n_samples = self.X.shape[0] if hasattr(self.X, "shape") else len(self.X)
        if n_samples != n_labels:
            raise ValueError(f"X has {n_samples} rows but y has {n_labels}.")

    def __getitem__(self, row_indices: IndexArray) -> MatrixLike:
        if isinstance(self.X, pd.DataFrame | pd.Series):
            return self.X.iloc[row_indices]
        if hasattr(self.X, "shape"):
            rows: MatrixLike = self.X[row_indices]
            return rows
        return [self.X[row_index] for row_index in row_indices]
