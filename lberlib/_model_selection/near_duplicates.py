"""Cluster near-duplicate samples, such as one patient's visits when no column identifies them."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from lberlib._utils.types import BoolArray, FloatArray, IndexArray

_MAX_NEAR_DUPLICATES = 20
#: Discrete features form clusters by themselves, so only those that reach this rank are used.
MIN_CONTINUOUS_RANK = 20
_MIN_CONTINUOUS_FEATURES = 3
# Element k - 1 is the ratio of the distances to neighbours k + 1 and k above which the first k
# are near-duplicates. Among independent samples in m dimensions that ratio exceeds r with
# probability r ** (-m * k), so the limit can decrease with k.
_DISTANCE_RATIO_LIMITS = np.clip(8 ** (1 / np.arange(1, _MAX_NEAR_DUPLICATES + 1)), 1.5, 3)
_MIN_CLUSTERED_PROPORTION = 0.5
_MAX_SCREENED_POINTS = 300


def find_near_duplicates(ranks: IndexArray) -> IndexArray:
    """Return an id for each sample, which it shares with its near-duplicates.

    ``ranks`` has shape (n_samples, n_features), and holds each feature's dense ranks from 0.
    Unless at least half of the distinct samples have a near-duplicate, all ids differ.
    """
    distinct_ids = np.arange(len(ranks))
    continuous_ranks = ranks[:, ranks.max(axis=0) >= MIN_CONTINUOUS_RANK]
    if continuous_ranks.shape[1] < _MIN_CONTINUOUS_FEATURES:
        return distinct_ids
    scaled_ranks = continuous_ranks / continuous_ranks.max(axis=0)
    points, point_indices = np.unique(scaled_ranks, return_inverse=True, axis=0)
    # The search also returns the point itself, and one neighbour beyond the near-duplicates.
    n_neighbours = min(_MAX_NEAR_DUPLICATES + 2, len(points))
    search = NearestNeighbors(n_neighbors=n_neighbours).fit(points)

    # A subsample is queried first, because it rules out most data sets cheaply.
    stride = len(points) // _MAX_SCREENED_POINTS + 1
    for query_points in points[::stride], points:
        distances, neighbour_indices = search.kneighbors(query_points)
        is_jump = _detect_distance_jumps(distances[:, 1:])
        if is_jump.any(axis=1).mean() < _MIN_CLUSTERED_PROPORTION:
            return distinct_ids
    cluster_ids = _label_clusters(neighbour_indices[:, 1:], is_jump)
    return cluster_ids[point_indices.ravel()]


def _detect_distance_jumps(distances: FloatArray) -> BoolArray:
    """Return, for each neighbour but the last, whether the next one is much farther away."""
    ratio_limits = _DISTANCE_RATIO_LIMITS[: distances.shape[1] - 1]
    is_jump: BoolArray = distances[:, 1:] > ratio_limits * distances[:, :-1]
    return is_jump


def _label_clusters(neighbour_indices: IndexArray, is_jump: BoolArray) -> IndexArray:
    """Link each point to the neighbours before its last jump, and return the component ids."""
    n_points = len(neighbour_indices)
    n_later_jumps: IndexArray = np.cumsum(is_jump[:, ::-1], axis=1)[:, ::-1]
    sources, neighbour_ranks = np.nonzero(n_later_jumps)
    targets = neighbour_indices[sources, neighbour_ranks]
    adjacency = coo_array((np.ones(len(sources)), (sources, targets)), (n_points, n_points))
    cluster_ids: IndexArray
    _, cluster_ids = connected_components(adjacency)
    return cluster_ids
