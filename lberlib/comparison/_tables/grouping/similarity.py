"""Measure whether the rows that share a key resemble each other, as one patient's visits do.

The evidence is the intraclass correlation of the other columns, or of the label. A real category
affects the label but little else, and a measurement affects the other columns smoothly, which the
detrended correlation ignores.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from lberlib._model_selection.row_patterns import encode_row_patterns
from lberlib._utils.labels import EncodedLabels
from lberlib._utils.types import BoolArray, FloatArray, IndexArray
from lberlib.comparison._tables.columns import ParsedColumn
from lberlib.comparison._tables.counting import count_unique, find_unique_rows
from lberlib.comparison._tables.grouping.intraclass_correlation import (
    IntraclassCorrelations,
    estimate_intraclass_correlations,
)
from lberlib.comparison._tables.grouping.keys import GroupKeys, has_digit_codes
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.sampling import MAX_SMALL_TABLE_ROWS, take_sample

#: Up to this many values, a column that affects only the label is taken for a real category.
MAX_CATEGORY_LEVELS = 25
#: The proportion of rows that must have a key.
MIN_KEY_COVERAGE = 0.9
_MIN_INTRACLASS_CORRELATION = 0.3
_MIN_DECISIVE_CORRELATION = 0.5
_MAX_REFERENCE_COLUMNS = 50
# Groups have similar sizes, whereas a count variable has a few very frequent values.
_MIN_EFFECTIVE_GROUPS = 9
_MAX_GROUPS_PER_EFFECTIVE_GROUP = 3
# Random assignment gives Poisson group sizes, whose mean equals their variance.
_MIN_SCHEDULED_MEAN_TO_VARIANCE = 2.5
_MIN_SCHEDULED_MEAN_SIZE = 2
# Scheduled visits are evidence in themselves, so the label's correlation is scaled up by this.
_SCHEDULED_LABEL_WEIGHT = 3
# Candidates that partition the rows identically must tie despite rounding errors.
_SCORE_DECIMALS = 9
# A large table is scored on some groups with consecutive keys, and some of their rows.
_MAX_SAMPLED_GROUPS = 200
_MAX_SAMPLED_ROWS = 1500


class Similarity(NamedTuple):
    """The evidence that rows with one key form a group."""

    explained_variance: float
    #: Whether no real category is likely to look like this.
    is_decisive: bool


class _Partition(NamedTuple):
    """The groups that a candidate's keys form."""

    #: Each row's index into the sorted keys, or -1 if it has no key.
    codes: IndexArray
    has_key: BoolArray
    sizes: IndexArray

    @classmethod
    def from_keys(cls, keys: FloatArray) -> Self:
        """Group the rows by key."""
        codes, _ = pd.factorize(keys, sort=True)
        has_key = codes >= 0
        return cls(codes, has_key, np.bincount(codes[has_key]))

    @property
    def n_groups(self) -> int:
        """The number of distinct keys."""
        return len(self.sizes)

    def has_similar_sizes(self) -> bool:
        """Return whether keys recur, and the effective number of groups (1 / Simpson) is large."""
        n_rows = self.sizes.sum()
        min_effective_groups = max(
            _MIN_EFFECTIVE_GROUPS, self.n_groups / _MAX_GROUPS_PER_EFFECTIVE_GROUP
        )
        has_enough_groups = n_rows**2 >= min_effective_groups * (self.sizes @ self.sizes)
        return bool(self.n_groups < n_rows and has_enough_groups)

    def has_scheduled_sizes(self) -> bool:
        """Return whether the sizes are too uniform for chance, as with scheduled visits."""
        min_mean = max(_MIN_SCHEDULED_MEAN_SIZE, _MIN_SCHEDULED_MEAN_TO_VARIANCE * self.sizes.var())
        return bool(self.sizes.mean() >= min_mean)


class SimilarityScorer:
    """Scores candidate keys by the intraclass correlation of the reference columns and the label.

    Only the rows in ``row_indices`` count, so that duplicates do not look like groups.
    """

    def __init__(
        self, columns: list[ParsedColumn], labels: EncodedLabels, row_indices: IndexArray
    ) -> None:
        self._reference_columns = columns[:: len(columns) // _MAX_REFERENCE_COLUMNS + 1]
        self._labels = labels
        self._row_indices = row_indices
        self._reference_slice = slice(len(self._reference_columns))
        self._label_slice = slice(len(self._reference_columns), None)
        # Many candidates are scored on the same rows.
        self._variables_by_rows: dict[bytes, FloatArray] = {}

    def measure_similarity(self, candidate: GroupKeys) -> Similarity | None:
        """Return the evidence for a candidate, or None if its groups are not similar enough."""
        column = candidate.column
        if np.isnan(take_sample(candidate.values)).mean() > 1 - MIN_KEY_COVERAGE:
            return None
        row_indices = self._select_rows(candidate.values)
        partition = _Partition.from_keys(candidate.values[row_indices])
        if not partition.has_similar_sizes():
            return None
        variables = self._get_variables(row_indices)
        has_key = partition.has_key
        correlations = estimate_intraclass_correlations(
            partition.codes[has_key], variables[has_key]
        )

        is_other = variables[:, self._reference_slice].any(axis=0)
        is_other &= [other.name != column.name for other in self._reference_columns]
        feature_correlations = correlations.detrended[self._reference_slice][is_other]
        feature_correlation = float(feature_correlations.mean()) if is_other.any() else 0.0
        class_codes = self._labels.codes[row_indices][has_key]
        n_key_label_pairs = encode_row_patterns([partition.codes[has_key], class_codes]).max() + 1
        has_constant_labels = bool(n_key_label_pairs == partition.n_groups)
        has_many_levels = partition.n_groups > MAX_CATEGORY_LEVELS
        is_coded = has_digit_codes(column)
        label_correlation = 0.0
        # A few codes with one label each may be patients, and grouping them is the safe error.
        if has_many_levels or (has_constant_labels and is_coded):
            label_correlation = self._compute_label_correlation(partition, correlations)
        if max(feature_correlation, label_correlation) < _MIN_INTRACLASS_CORRELATION:
            return None

        # Small groups explain variance trivially, with one mean for every few rows.
        explained_variance = correlations.total.mean() * (1 - 1 / partition.sizes.mean())
        is_decisive = (
            has_constant_labels
            or (has_many_levels and partition.has_scheduled_sizes())
            or ((has_many_levels or is_coded) and feature_correlation >= _MIN_DECISIVE_CORRELATION)
        )
        # Fractions also recur where a subgroup's values were rounded, so they need more evidence.
        is_fractional = column.kind is ColumnKind.NUMBER and not column.is_discrete
        if is_fractional and not (is_decisive and has_many_levels):
            return None
        return Similarity(round(explained_variance, _SCORE_DECIMALS), is_decisive)

    @cached_property
    def without_duplicates(self) -> SimilarityScorer:
        """A scorer that also ignores the rows that differ only in a row number or the like."""
        n_rows = len(self._labels.codes)
        values = (
            column.comparable_values
            for column in self._reference_columns
            if not (column.is_discrete and count_unique(column.comparable_values) == n_rows)
        )
        row_indices = find_unique_rows(values, self._labels.codes)
        return SimilarityScorer(self._reference_columns, self._labels, row_indices)

    def _compute_label_correlation(
        self, partition: _Partition, correlations: IntraclassCorrelations
    ) -> float:
        if partition.n_groups > MAX_CATEGORY_LEVELS and partition.has_scheduled_sizes():
            # The patients may have been numbered by outcome, which detrending would remove.
            return _SCHEDULED_LABEL_WEIGHT * float(correlations.total[self._label_slice].mean())
        return float(correlations.detrended[self._label_slice].mean())

    def _select_rows(self, keys: FloatArray) -> IndexArray:
        """Return all the rows or, in a large table, rows of some groups with consecutive keys."""
        if len(self._row_indices) <= MAX_SMALL_TABLE_ROWS:
            return self._row_indices
        sampled_indices = take_sample(self._row_indices, _MAX_SAMPLED_ROWS)
        sampled_keys = np.unique(keys[sampled_indices])
        sampled_keys = sampled_keys[~np.isnan(sampled_keys)]
        if len(sampled_keys) <= _MAX_SAMPLED_GROUPS:
            return sampled_indices
        first_index = (len(sampled_keys) - _MAX_SAMPLED_GROUPS) // 2
        low = sampled_keys[first_index]
        high = sampled_keys[first_index + _MAX_SAMPLED_GROUPS - 1]
        is_selected: BoolArray = (keys >= low) & (keys <= high)
        row_indices = self._row_indices[is_selected[self._row_indices]]
        selected_keys = keys[row_indices]
        last_key = np.unique(selected_keys)[:_MAX_SAMPLED_GROUPS][-1]
        return take_sample(row_indices[selected_keys <= last_key], _MAX_SAMPLED_ROWS)

    def _get_variables(self, row_indices: IndexArray) -> FloatArray:
        """Return the standardised ranks of the reference columns, then the one-hot labels."""
        cache_key = b"" if row_indices is self._row_indices else row_indices.tobytes()
        if cache_key not in self._variables_by_rows:
            values = [column.comparable_values[row_indices] for column in self._reference_columns]
            # Missing values rank first.
            ranks = rankdata(np.nan_to_num(values, nan=-np.inf), axis=1).T
            one_hot_labels = np.eye(len(self._labels.classes))[self._labels.codes[row_indices]]
            variables: FloatArray = np.column_stack([ranks, one_hot_labels])
            variables -= variables.mean(axis=0)
            deviations = variables.std(axis=0)
            self._variables_by_rows[cache_key] = variables / np.where(deviations > 0, deviations, 1)
        return self._variables_by_rows[cache_key]
