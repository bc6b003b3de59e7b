"""Merge duplicate and near-duplicate rows into groups."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lberlib._model_selection.duplicates import merge_duplicate_rows
from lberlib._model_selection.groups import GroupedLabels
from lberlib._model_selection.near_duplicates import MIN_CONTINUOUS_RANK, find_near_duplicates
from lberlib._utils.types import Array, IndexArray
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.sampling import MAX_SMALL_TABLE_ROWS, take_sample

# With more groups per row than this, a group column cannot be what keeps the visits together.
_MAX_GROUPS_PER_ROW = 0.8
# A large table is first searched for near-duplicates within one small region.
_MAX_REGION_ROWS = 2000


class MergedGroups(NamedTuple):
    """The groups before and after duplicates were merged."""

    original: GroupedLabels
    merged: GroupedLabels

    @property
    def n_duplicates(self) -> int:
        """By how many the number of groups fell."""
        return self.original.n_groups - self.merged.n_groups


def merge_duplicates(
    features: list[Array],
    original: GroupedLabels,
    may_have_equal_rows: bool,
    options: ColumnOptions,
) -> MergedGroups:
    """Merge the near-duplicates, unless a group column accounts for them, and the duplicates."""
    if options.is_independent:
        return MergedGroups(original, original)
    merged = original
    n_rows = len(original.group_ids)
    if options.group is None and original.n_groups > _MAX_GROUPS_PER_ROW * n_rows:
        cluster_ids = _find_near_duplicate_clusters(features)
        if cluster_ids is not None:
            group_ids = _join_partitions(original.group_ids, cluster_ids)
            merged = GroupedLabels.from_groups(original.labels, group_ids)
    if may_have_equal_rows:
        merged = merge_duplicate_rows(_rank_features(features, sort=False), merged)
    return MergedGroups(original, merged)


def _find_near_duplicate_clusters(features: list[Array]) -> IndexArray | None:
    """Return an id per row that it shares with its near-duplicates, or None if there are none."""
    searched_features = [features]
    if len(features[0]) > MAX_SMALL_TABLE_ROWS:
        row_indices = _select_region(features)
        searched_features.insert(0, [values[row_indices] for values in features])
    for searched in searched_features:
        cluster_ids = find_near_duplicates(_rank_features(searched))
        if cluster_ids.max() + 1 == len(cluster_ids):
            return None
    return cluster_ids


def _select_region(features: list[Array]) -> IndexArray:
    """Return the rows in a small box, which unlike a random sample keeps neighbours together."""
    continuous_features = [
        values
        for values in features
        if values.dtype != object and len(pd.unique(take_sample(values))) > MIN_CONTINUOUS_RANK
    ]
    row_indices = np.arange(len(features[0]))
    for values in continuous_features * len(row_indices).bit_length():
        if len(row_indices) <= _MAX_REGION_ROWS:
            break
        region_values = values[row_indices]
        sample = take_sample(region_values)
        if not np.isnan(sample).all():
            row_indices = row_indices[region_values >= np.nanmedian(sample)]
    return take_sample(row_indices, MAX_SMALL_TABLE_ROWS)


def _rank_features(features: list[Array], sort: bool = True) -> IndexArray:
    """Return the dense ranks, of shape (n_samples, n_features), with -1 for a missing value."""
    return np.array([pd.factorize(values, sort=sort)[0] for values in features], dtype=np.int32).T


def _join_partitions(first_ids: IndexArray, second_ids: IndexArray) -> IndexArray:
    """Return the finest partition that keeps together the rows that either one does."""
    n_rows = len(first_ids)
    edges = first_ids, n_rows + second_ids
    _, component_ids = connected_components(coo_array((np.ones(n_rows), edges), (2 * n_rows,) * 2))
    joined_ids: IndexArray = component_ids[first_ids]
    return joined_ids
