"""Count distinct values and rows by sorting, which for floats is much faster than a hash table."""

from collections.abc import Iterable
from itertools import batched

import numpy as np
import pandas as pd

from lberlib._utils.types import Array, FloatArray, IndexArray

_N_COLUMNS_PER_CHECK = 4
# Once fewer rows than this are tied, it pays to find them and to hash only those.
_MAX_TIED_PROPORTION = 0.05
# 2**64 divided by the golden ratio, as in Fibonacci hashing.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class RowHasher:
    """A 64-bit hash of each row, which covers just enough columns to tell it from the others."""

    def __init__(self, n_rows: int) -> None:
        self.hashes = np.zeros(n_rows, dtype=np.uint64)
        self._tied_rows: IndexArray | slice = slice(None)

    def add_until_distinct(self, columns: Iterable[Array]) -> bool:
        """Add columns until all rows differ, as a few usually show; return whether they do."""
        for batch in batched(columns, _N_COLUMNS_PER_CHECK, strict=False):
            hashes = self.hashes[self._tied_rows]
            for values in batch:
                _mix_column(hashes, values[self._tied_rows])
            self.hashes[self._tied_rows] = hashes
            sorted_hashes = np.sort(hashes)
            tied_hashes = sorted_hashes[1:][sorted_hashes[1:] == sorted_hashes[:-1]]
            if len(tied_hashes) == 0:
                return True
            if len(tied_hashes) < len(hashes) * _MAX_TIED_PROPORTION:
                self._tied_rows = np.flatnonzero(
                    pd.Index(self.hashes, copy=False).isin(tied_hashes)
                )
        return False


def count_unique(values: FloatArray) -> int:
    """Return the number of distinct values other than NaN."""
    sorted_values = np.sort(values)
    has_values = len(values) > 0 and not np.isnan(sorted_values[0])
    return int(np.count_nonzero(sorted_values[1:] > sorted_values[:-1])) + has_values


def find_unique_rows(columns: Iterable[FloatArray], class_codes: IndexArray) -> IndexArray:
    """Return the index of the first occurrence of each distinct row of ``columns`` and label."""
    hasher = RowHasher(len(class_codes))
    if hasher.add_until_distinct(columns) or hasher.add_until_distinct([class_codes]):
        return np.arange(len(class_codes))
    return np.flatnonzero(~pd.Index(hasher.hashes).duplicated())


def _mix_column(hashes: Array, values: Array) -> None:
    """Update each row's hash in place with its value."""
    if values.dtype == np.float64:
        # The shift drops the sign bit, which does not distinguish two zeros or two NaNs.
        bits = values.view(np.uint64) << 1
        bits |= values < 0
    else:
        bits = pd.util.hash_array(values)
    hashes ^= bits
    # Each step is invertible, and together they spread the high bits over the whole hash.
    for _ in range(2):
        hashes ^= np.right_shift(hashes, 32, out=bits)
        hashes *= _HASH_MULTIPLIER
