"""Limit the time spent on a large table: sample its rows, and process its columns in threads."""

from collections.abc import Callable, Sequence

from lberlib._utils.threads import map_in_threads
from lberlib._utils.types import Array

MAX_SAMPLED_ROWS = 5000
#: Above this many rows, a search starts from a part of the table, and threads pay off.
MAX_SMALL_TABLE_ROWS = 20_000


def take_sample(values: Array, max_size: int = MAX_SAMPLED_ROWS) -> Array:
    """Return at most ``max_size`` evenly spaced elements; all of them if there are no more."""
    stride = -(-len(values) // max_size)
    return values[:: max(stride, 1)]


def map_columns[Column, Result](
    function: Callable[[Column], Result], columns: Sequence[Column], n_rows: int
) -> list[Result]:
    """Return ``function(column)`` for each column, computed in threads if the table is large."""
    apply = map_in_threads if n_rows > MAX_SMALL_TABLE_ROWS else map
    return list(apply(function, columns))
