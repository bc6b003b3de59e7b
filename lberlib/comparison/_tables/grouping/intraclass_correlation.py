"""Estimate how much of each variable's variance lies between groups."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lberlib._utils.types import FloatArray, IndexArray

# The within-group variance is inflated by this many copies of the most extreme row and this many
# standard errors, so that chance agreement within small groups does not count.
_N_EXTREME_ROWS = 3
_N_STANDARD_ERRORS = 3
# A cap, so that a few large groups do not dominate the weighted mean.
_MAX_PAIR_WEIGHT = 3


class IntraclassCorrelations(NamedTuple):
    """Conservative estimates in [0, 1], one per variable."""

    #: Without any smooth trend over the group codes.
    detrended: FloatArray
    #: With the trend: one minus the within-group variance.
    total: FloatArray


def estimate_intraclass_correlations(
    group_codes: IndexArray, X: FloatArray
) -> IntraclassCorrelations:
    """Estimate the intraclass correlation of each standardised column of ``X``.

    The detrended estimate is half the mean squared successive difference of the group means (von
    Neumann's variance estimator), less the part that the within-group variance explains. There must
    be at least two groups, and more rows than groups.
    """
    group_sizes = np.bincount(group_codes)
    row_indices = np.arange(len(group_codes))
    averaging_matrix = csr_array((1 / group_sizes[group_codes], (group_codes, row_indices)))
    group_means: FloatArray = averaging_matrix @ X
    within_variances = _estimate_within_variances(X, group_means, group_sizes)

    # Sampling adds this multiple of the within-group variance to each squared difference.
    noise_factors: FloatArray = 1 / group_sizes[1:] + 1 / group_sizes[:-1]
    squared_differences: FloatArray = np.diff(group_means, axis=0) ** 2
    excess_differences: FloatArray = squared_differences - noise_factors[:, None] * within_variances
    pair_weights: FloatArray = np.minimum(1 / noise_factors, _MAX_PAIR_WEIGHT)
    between_variances: FloatArray = np.average(excess_differences, axis=0, weights=pair_weights) / 2
    return IntraclassCorrelations(
        detrended=between_variances.clip(0, 1), total=1 - within_variances.clip(max=1)
    )


def _estimate_within_variances(
    X: FloatArray, group_means: FloatArray, group_sizes: IndexArray
) -> FloatArray:
    """Return an upper confidence bound on each column's pooled within-group variance."""
    squares: FloatArray = X**2
    degrees_of_freedom = len(X) - len(group_sizes)
    sums_of_squares: FloatArray = squares.sum(axis=0) - group_sizes @ group_means**2
    sums_of_squares += _N_EXTREME_ROWS * squares.max(axis=0)
    relative_standard_error: float = np.sqrt(2 / degrees_of_freedom)
    inflation = 1 + _N_STANDARD_ERRORS * relative_standard_error
    return sums_of_squares * (inflation / degrees_of_freedom)
