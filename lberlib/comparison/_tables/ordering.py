"""Sort a table's rows by their content, so that their original order has no effect on a result."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lberlib._utils.types import Array, IndexArray
from lberlib.comparison._tables.columns import ParsedColumn, sort_by_resolution
from lberlib.comparison._tables.counting import RowHasher
from lberlib.comparison._tables.sampling import MAX_SMALL_TABLE_ROWS


class RowOrder(NamedTuple):
    """The row indices in sorted order."""

    row_indices: IndexArray
    #: False if it is known that no two rows have equal features.
    may_have_equal_rows: bool


def sort_by_content(columns: list[ParsedColumn], tie_breakers: list[Array]) -> RowOrder:
    """Sort by each feature in turn, and then by each tie-breaker, with missing values first.

    A large table is sorted by a hash of the same columns, which is several times as fast.
    """
    features = [column.values for column in columns]
    n_rows = len(features[0])
    if n_rows <= MAX_SMALL_TABLE_ROWS:
        ranks = [pd.factorize(values, sort=True)[0] for values in features + tie_breakers]
        # The primary key of lexsort is the last one.
        return RowOrder(np.lexsort(ranks[::-1]), may_have_equal_rows=True)
    hasher = RowHasher(n_rows)
    all_rows_differ = hasher.add_until_distinct(c.values for c in sort_by_resolution(columns))
    if not all_rows_differ:
        hasher.add_until_distinct(tie_breakers)
    return RowOrder(np.argsort(hasher.hashes), may_have_equal_rows=not all_rows_differ)
