"""Type aliases and protocols for the library's signatures."""

from collections.abc import Hashable, Mapping
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

#: An array whose dtype the caller chose, such as labels or an unconverted feature matrix.
type Array = NDArray[Any]
type FloatArray = NDArray[np.float64]
#: Row indices, or class codes (indices into the sorted classes).
type IndexArray = NDArray[np.integer[Any]]
type BoolArray = NDArray[np.bool_]

#: An array, data frame or nested list of shape (n_samples, n_features).
type MatrixLike = ArrayLike
#: A list, array or series of shape (n_samples,).
type VectorLike = ArrayLike

#: The column names of a data frame; None for an array.
type FeatureNames = tuple[str, ...] | None
type Label = Hashable
#: {label: proportion}, summing to 1.
type ClassProportions = Mapping[Any, float] | pd.Series
#: Keyword arguments for an estimator's ``fit``.
type FitParams = Mapping[str, Any]
type Seed = int | np.random.Generator | np.random.RandomState | None


class FittedClassifier(Protocol):
    """A fitted model that predicts class probabilities."""

    classes_: Array

    def predict_proba(self, X: MatrixLike) -> FloatArray: ...


class Classifier(FittedClassifier, Protocol):
    """The methods that the library calls on a scikit-learn classifier or pipeline."""

    def fit(self, X: MatrixLike, y: VectorLike, **fit_params: object) -> Self: ...
    def predict(self, X: MatrixLike) -> Array: ...
    def get_params(self, deep: bool = True) -> dict[str, Any]: ...
    def set_params(self, **params: object) -> Self: ...
