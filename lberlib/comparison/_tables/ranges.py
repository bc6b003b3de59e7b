"""Summarise a feature's training values, to recognise a new value or batch that does not fit."""

from typing import NamedTuple, Self

import numpy as np
from scipy.stats import binom

from lberlib._utils.types import BoolArray, FloatArray, IndexArray
from lberlib.comparison._tables.sampling import take_sample

#: A smaller batch is never evidence that a column has changed.
MIN_BATCH_SIZE = 20
#: The probability of the evidence, if nothing has changed, below which a batch is refused.
DRIFT_SIGNIFICANCE = 1e-6
# These quantiles stand in for the range, which one outlier could otherwise widen at will.
_RANGE_QUANTILES = [0.005, 0.995]
_CENTRAL_QUANTILES = [0.05, 0.95]
# Twice the tail probability, since the quantiles are estimates.
_MAX_TAIL_PROBABILITY = 0.1
# Pounds are 2.2 kilograms and inches 2.54 cm; a population rarely differs by this factor.
_MIN_SCALE_FACTOR = 1.5


class ValueRange(NamedTuple):
    """Where a numeric feature's values lie."""

    minimum: float
    maximum: float
    #: A value beyond these is far outside the range: by half its width.
    lower_bound: float
    upper_bound: float
    #: In a feature with no negative value, a smaller one is far below it on a logarithmic scale.
    min_positive: float
    #: The median of the non-zero magnitudes, and the limits of every class's central 90% of them.
    median_magnitude: float
    min_central_magnitude: float
    max_central_magnitude: float

    @classmethod
    def from_values(
        cls, values: FloatArray, extremes: tuple[float, float], class_row_indices: list[IndexArray]
    ) -> Self:
        """Summarise values, given their minimum and maximum and a sample of each class's rows."""
        minimum, maximum = extremes
        sample = np.append(take_sample(values), [minimum, maximum])
        low, high = _compute_quantiles(sample, _RANGE_QUANTILES)
        margin = (high - low if high > low else maximum - minimum) / 2

        magnitudes = _get_nonzero_magnitudes(sample)
        min_positive = 0.0
        if minimum >= 0 < maximum:
            smallest, small, large = _compute_quantiles(magnitudes, [0, *_RANGE_QUANTILES])
            min_positive = min(smallest, small * np.sqrt(small / large))
        median_magnitude, *central_limits = _compute_quantiles(
            magnitudes, [0.5, *_CENTRAL_QUANTILES]
        )
        for row_indices in class_row_indices:
            class_magnitudes = _get_nonzero_magnitudes(values[row_indices])
            if len(class_magnitudes):
                central_limits += _compute_quantiles(class_magnitudes, _CENTRAL_QUANTILES)
        return cls(
            minimum,
            maximum,
            lower_bound=min(minimum, low - margin),
            upper_bound=max(maximum, high + margin),
            min_positive=min_positive,
            median_magnitude=median_magnitude,
            min_central_magnitude=min(central_limits),
            max_central_magnitude=max(central_limits),
        )

    def is_far_outside(self, values: FloatArray) -> BoolArray:
        """Return whether each value is far from all the training values."""
        is_too_small: BoolArray = values < self.min_positive
        if self.minimum <= 0:
            is_too_small &= (values > 0) | ((values < 0) & (self.minimum == 0))
        return is_too_small | (values < self.lower_bound) | (values > self.upper_bound)

    def estimate_scale_change(self, values: FloatArray) -> float | None:
        """Return the factor by which a batch proves that the scale has changed, or None.

        Most of its values must lie beyond the central range of every class, on the same side.
        """
        magnitudes = _get_nonzero_magnitudes(values)
        n_values = len(magnitudes)
        if n_values < MIN_BATCH_SIZE or self.median_magnitude == 0:
            return None
        factor = float(np.median(magnitudes)) / self.median_magnitude
        if factor >= _MIN_SCALE_FACTOR:
            n_beyond = np.count_nonzero(magnitudes > self.max_central_magnitude)
        elif factor <= 1 / _MIN_SCALE_FACTOR:
            n_beyond = np.count_nonzero(magnitudes < self.min_central_magnitude)
        else:
            return None
        p_value = binom.sf(n_beyond - 1, n_values, _MAX_TAIL_PROBABILITY)
        return factor if n_beyond > n_values / 2 and p_value < DRIFT_SIGNIFICANCE else None


def _get_nonzero_magnitudes(values: FloatArray) -> FloatArray:
    """Return the absolute values that are neither zero nor NaN."""
    magnitudes: FloatArray = np.abs(values)
    return magnitudes[magnitudes > 0]


def _compute_quantiles(values: FloatArray, probabilities: list[float]) -> list[float]:
    """Return the nearest-rank quantiles of the values that are not NaN; zeros if there are none."""
    values = np.sort(values[~np.isnan(values)])
    if len(values) == 0:
        return [0.0] * len(probabilities)
    return [float(values[round(p * (len(values) - 1))]) for p in probabilities]
