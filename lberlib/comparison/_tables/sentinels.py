"""Detect sentinels: codes such as 999 or -99 that stand for a missing value among numbers."""

from itertools import takewhile

import numpy as np

from lberlib._utils.types import BoolArray, FloatArray, IndexArray
from lberlib.comparison._tables.cells import MAX_NUMBER_DIGITS
from lberlib.comparison._tables.columns import ParsedColumn
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.problems import Problem, cite_cells
from lberlib.comparison._tables.sampling import take_sample
from lberlib.comparison._tables.sources.table import Table

_NINES = np.array([10**n_digits - 1 for n_digits in range(2, MAX_NUMBER_DIGITS)])
# 99, 98, 97, 96, 88, 77, 99.9 and 99.99, each also with more digits.
_MAGNITUDES = np.concatenate(
    [
        *(_NINES - offset for offset in range(4)),
        *(_NINES // 9 * digit for digit in (7, 8)),
        *((_NINES + fraction).round(2) for fraction in (0.9, 0.99)),
    ]
)
_NUMBER_CODES = np.concatenate([_MAGNITUDES, -_MAGNITUDES, np.arange(-9, 0), [0, 8, 9, -999.25]])
# These are improbable as measurements, wherever in a column's range they lie.
_CONSPICUOUS_CODES = np.concatenate([_NINES[1:], -_NINES, _NINES[1:] + 0.9, -_NINES - 0.9])
# Spreadsheets, databases and Unix show a zero or a maximal date as one of these.
_DATES = ["1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01", "9999-12-31"]
_DATE_CODES = np.array(_DATES, dtype="datetime64[s]").astype(float)

# A value is apart only if its distance from the rest is over this many typical steps.
_MIN_GAP_STEPS = 2
# A code such as -1, 9 or 88 is an ordinary value, unless it occurs this often.
_MIN_SHORT_CODE_COUNT = 3
_MIN_UNIQUE_BESIDE_LOW_DIGIT = 10
# Zero is often a real dose or count, so it must be rare, and twice the others' range from them.
_MIN_RELATIVE_GAP_OF_ZERO = 2
_MAX_ZERO_PROPORTION = 0.2
# A spike has this many times the rows of all other values within its relative radius.
_MIN_SPIKE_RATIO = 5
_SPIKE_RADIUS = 0.05
_MIN_UNIQUE_BESIDE_SPIKE = 20


def find_sentinel_problems(table: Table, column: ParsedColumn) -> list[Problem]:
    """Return a problem if a column has a typical sentinel that lies apart from its other values."""
    if not column.kind.is_quantitative or column.kind is ColumnKind.TIME_OF_DAY:
        return []
    codes = _DATE_CODES if column.kind is ColumnKind.DATE else _NUMBER_CODES
    values = column.values
    sample = take_sample(values)
    if len(sample) < len(values):
        # Sorting all the rows is worthwhile only if an extreme or the sample suggests a sentinel.
        has_extreme_code = np.isin(column.extremes, codes).any()
        if not has_extreme_code and len(find_sentinels(sample, codes)) == 0:
            return []
    sentinels = find_sentinels(values, codes)
    if len(sentinels) == 0:
        return []
    na_values, citation = cite_cells(table, column.cells, np.isin(values, sentinels))
    description = (
        f"Column {column.name!r} has {citation}, far from its other values. Such a code usually "
        f"means a missing value. If it is a measurement, add {column.name!r} to keep= instead."
    )
    return [Problem(description, column.name, na_values=na_values)]


def find_sentinels(values: FloatArray, codes: FloatArray = _NUMBER_CODES) -> FloatArray:
    """Return those of ``codes`` that occur in ``values``, apart from the other values."""
    unique_values, counts = np.unique_counts(values[~np.isnan(values)])
    is_code = np.isin(unique_values, codes, kind="sort")
    if not is_code.any():
        return np.empty(0)
    is_sentinel = _find_spikes(unique_values, counts, is_code)
    # The upper end is examined again, because a low sentinel hides the range of the others.
    for direction in 1, -1, 1:
        indices = np.flatnonzero(~is_sentinel)[::direction]
        n_apart = _count_apart(unique_values[indices], counts[indices], is_code[indices])
        is_sentinel[indices[len(indices) - n_apart :]] = True
    return unique_values[is_sentinel]


def is_conspicuous_code(values: FloatArray) -> BoolArray:
    """Return whether each value is one like 999 or -99, which is rarely a measurement."""
    return np.isin(values, _CONSPICUOUS_CODES)


def _count_apart(values: FloatArray, counts: IndexArray, is_code: BoolArray) -> int:
    """Return how many codes at the end of the sorted ``values`` lie apart from all before them."""
    if len(values) == 0 or values[-1] == 8:
        # 8 is a code only as the neighbour of 9.
        return 0
    n_trailing_codes = len(list(takewhile(bool, is_code[::-1])))
    for index in range(max(len(values) - n_trailing_codes, 2), len(values)):
        if _is_apart(values[index], counts[index], values[:index], counts[:index]):
            return len(values) - index
    return 0


def _is_apart(code: float, count: int, others: FloatArray, other_counts: IndexArray) -> bool:
    """Return whether a code is apart from ``others``, which are sorted towards it."""
    is_below = code < others[-1]
    # A positive code is chosen to lie above the measurements.
    if (is_below and code > 0) or (-9 < code < _NINES[0] and count < _MIN_SHORT_CODE_COUNT):
        return False
    gap = abs(code - others[-1])
    has_wide_gap = bool(gap > _MIN_GAP_STEPS * np.median(np.abs(np.diff(others))))
    relative_gap = float(gap / np.ptp(others))
    has_many_values = len(others) >= _MIN_UNIQUE_BESIDE_LOW_DIGIT
    is_only_negative = code < 0 <= others.min()
    if code == 0:
        is_rare = count < _MAX_ZERO_PROPORTION * other_counts.sum()
        return bool(is_rare and has_many_values and relative_gap >= _MIN_RELATIVE_GAP_OF_ZERO)
    if is_only_negative and code <= -10:
        return True
    if is_only_negative and has_many_values:
        # -1 may also continue a scale, such as 0, 1, 2, if it has few rows.
        return has_wide_gap or bool(count > _MIN_SPIKE_RATIO * other_counts[-1])
    # 8 and 9 are only just apart from a scale of 1 to 5.
    return has_wide_gap and relative_gap >= (0.5 if 0 < code < 10 else 1)


def _find_spikes(values: FloatArray, counts: IndexArray, is_code: BoolArray) -> BoolArray:
    """Return whether each value is a code with many rows, where similar values have few."""
    is_spike = np.zeros(len(values), dtype=bool)
    if len(values) < _MIN_UNIQUE_BESIDE_SPIKE:
        return is_spike
    is_candidate = is_code & np.isin(values, _CONSPICUOUS_CODES)
    # 99 is a common measurement, so it counts only as the largest value.
    is_candidate[-1] |= values[-1] == _NINES[0]
    for index in np.flatnonzero(is_candidate):
        is_near = np.abs(values - values[index]) <= _SPIKE_RADIUS * abs(values[index])
        n_neighbours = counts[is_near].sum() - counts[index]
        is_spike[index] = counts[index] >= _MIN_SPIKE_RATIO * max(n_neighbours, 1)
    return is_spike
