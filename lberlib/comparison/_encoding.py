"""Encode parsed columns as a scaled matrix without missing values. It is fitted in each fold."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.utils.extmath import randomized_svd

from lberlib._utils.types import FloatArray
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.parsers.times import SECONDS_PER_DAY
from lberlib.comparison._tables.sampling import take_sample

_N_TEXT_COMPONENTS = 20
# Its n-grams mark a missing text, and keep the vocabulary of a fold with no text from being empty.
_MISSING_TEXT = "?"


class _ArrayPipeline(Pipeline):  # type: ignore[misc]
    """A pipeline that returns arrays, whatever scikit-learn's global ``transform_output`` is."""

    def fit_transform(self, X: pd.DataFrame, y: object = None, **params: object) -> FloatArray:
        with config_context(transform_output="default"):
            return np.asarray(super().fit_transform(X, y, **params))

    def transform(self, X: pd.DataFrame, **params: object) -> FloatArray:
        with config_context(transform_output="default"):
            return np.asarray(super().transform(X, **params))


class _TextEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Latent semantic analysis of one text column's character n-grams."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit(self, texts: pd.Series, y: object = None) -> Self:
        """Find the main components in a sample of the rows."""
        self.vectorizer_ = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4))
        weights = self.vectorizer_.fit_transform(take_sample(_fill_missing_texts(texts).to_numpy()))
        n_components = min(_N_TEXT_COMPONENTS, *weights.shape)
        _, _, self.components_ = randomized_svd(weights, n_components, random_state=self.seed)
        return self

    def transform(self, texts: pd.Series) -> FloatArray:
        """Return each row's components, computed once per unique text."""
        codes, unique_texts = pd.factorize(_fill_missing_texts(texts))
        components: FloatArray = self.vectorizer_.transform(unique_texts) @ self.components_.T
        return components[codes]


def make_encoder(column_kinds: Mapping[str, ColumnKind], seed: int) -> Pipeline:
    """Return an unfitted pipeline that encodes each column by its kind, imputes and scales."""
    transformer_by_kind = {
        ColumnKind.NUMBER: "passthrough",
        ColumnKind.NUMBER_PAIR: "passthrough",
        ColumnKind.CATEGORY: OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        ColumnKind.DATE: FunctionTransformer(_expand_timestamps),
        ColumnKind.TIME_OF_DAY: FunctionTransformer(_expand_times_of_day),
    }
    transformers: list[tuple[str, object, str | list[str]]] = []
    for kind, transformer in transformer_by_kind.items():
        names = [name for name, column_kind in column_kinds.items() if column_kind is kind]
        transformers.append((kind.value, transformer, names))
    for column_index, (name, kind) in enumerate(column_kinds.items()):
        if kind is ColumnKind.TEXT:
            transformers.append((f"text {column_index}", _TextEncoder(seed), name))
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    pipeline = make_pipeline(ColumnTransformer(transformers), imputer, StandardScaler())
    return _ArrayPipeline(pipeline.steps)


def _fill_missing_texts(texts: pd.Series) -> pd.Series:
    return texts.astype(object).fillna(_MISSING_TEXT)


def _expand_timestamps(unix_seconds: pd.DataFrame) -> FloatArray:
    """Return the timestamps, followed by the month, weekday and hour of each column."""
    calendar_features = []
    for _, column in unix_seconds.items():
        timestamps = pd.DatetimeIndex(np.floor(column.to_numpy()).astype("datetime64[s]"))
        calendar_features += [timestamps.month, timestamps.day_of_week, timestamps.hour]
    return np.column_stack([unix_seconds, *calendar_features]).astype(float)


def _expand_times_of_day(seconds: pd.DataFrame) -> FloatArray:
    """Return the times, and their positions on a circle, on which 23:59 is next to 00:00."""
    angles = 2 * np.pi * seconds.to_numpy() / SECONDS_PER_DAY
    return np.column_stack([seconds, np.sin(angles), np.cos(angles)])
