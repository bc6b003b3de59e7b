"""Find the header among the first rows of a file or sheet, from the expected column names."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

from lberlib.comparison._tables.parsers.number_syntax import is_number
from lberlib.comparison._tables.sources.table import Origin, format_missing_header_hint
from lberlib.comparison._tables.text import make_name_key

#: The cells of one row, with "" for an empty one.
type Row = Sequence[object]

# The header is one of this many first rows, and is scored on the rows below it.
_MAX_HEADER_CANDIDATES = 100
N_SCORED_ROWS = 2 * _MAX_HEADER_CANDIDATES
_MIN_DATA_LIKE_PROPORTION = 0.75


class Header(NamedTuple):
    """A row that may be the header, with the evidence for it."""

    row_index: int
    n_matched_names: int
    #: Its non-empty cells, times the data rows of the same length below it.
    n_data_cells: int

    @property
    def score(self) -> tuple[int, int, int]:
        """A sort key: more matched names win, then more data cells, then the earlier row."""
        return self.n_matched_names, self.n_data_cells, -self.row_index


def find_header(rows: Sequence[Row], name_keys: set[str], min_names: int = 0) -> Header:
    """Return the likeliest header among the rows that have ``min_names`` of the expected names."""
    rows = rows[:N_SCORED_ROWS]
    filled_indices = [index for index, row in enumerate(rows) if row.count("") < len(row)]
    candidates = []
    for position, row_index in enumerate(filled_indices[:_MAX_HEADER_CANDIDATES]):
        # A row with fewer of the names than an earlier header cannot win.
        if sum(make_name_key(cell) in name_keys for cell in rows[row_index]) >= min_names:
            candidates.append(_score_header(rows, filled_indices[position:], name_keys))
            if candidates[-1].n_data_cells:
                min_names = max(min_names, candidates[-1].n_matched_names)
    # Only in a table with no samples may the header be a row with nothing under it.
    candidates = [header for header in candidates if header.n_data_cells] or candidates
    first_row = Header(row_index=0, n_matched_names=0, n_data_cells=0)
    best = max(candidates, key=lambda header: header.score, default=first_row)
    # If exports were appended, the first header counts, so that no row above the best is lost.
    for row_index in filled_indices:
        # The row just above may be the upper half of a two-row header.
        if row_index >= best.row_index - 1 or not best.n_matched_names:
            break
        is_title = rows[row_index].count("") >= len(rows[row_index]) - 1
        if not is_title and share_most_names(rows[row_index], rows[best.row_index]):
            return best._replace(row_index=row_index)
    return best


def share_most_names(first_row: Row, second_row: Row) -> bool:
    """Return whether two rows have the same names, or share several and most of the shorter."""
    first_keys, second_keys = (
        set(map(make_name_key, row)) - {""} for row in (first_row, second_row)
    )
    n_shared = len(first_keys & second_keys)
    min_length = min(len(first_keys), len(second_keys))
    return first_keys == second_keys or n_shared > max(1, min_length / 2)


def check_header(rows: Sequence[Row], origin: Origin) -> None:
    """Raise if ``rows`` is empty, or if its first row resembles the samples under it."""
    if not rows or rows[0].count("") == len(rows[0]):
        raise ValueError(f"{origin.description} is empty.")
    columns = list(zip_longest(*rows[:N_SCORED_ROWS], fillvalue=""))[: len(rows[0])]
    cells = pd.DataFrame(columns, dtype=object).T
    header_numbers = _convert_to_numbers(cells.iloc[0])
    # Columns may be numbered, or be named by year, and then no sample is likely to match.
    if header_numbers.isna().all() or (np.diff(header_numbers.dropna()) == 1).sum() > 1:
        return
    is_data_like = [
        _is_first_cell_typical(column) for _, column in cells.items() if column[0] != ""
    ]
    if np.mean(is_data_like) >= _MIN_DATA_LIKE_PROPORTION:
        hint = format_missing_header_hint(list(rows[0]))
        raise ValueError(f"{origin.description} has no header. {hint}")


def _score_header(rows: Sequence[Row], row_indices: list[int], name_keys: set[str]) -> Header:
    """Count the expected names in the first of these rows, and the data cells in the others."""
    header, *later_rows = (rows[index] for index in row_indices)
    # A title has few cells, or few rows of its length below it. R's row names add one cell.
    data_rows = [row for row in later_rows if len(row) - len(header) in (0, 1) and row != header]
    matched_indices = [i for i, cell in enumerate(header) if make_name_key(cell) in name_keys]
    n_header_cells = len(header) - header.count("")

    def is_recurring(column_index: int) -> bool:
        return any(row[column_index] == header[column_index] for row in data_rows)

    # A name that recurs in its column is a class label, if the rest of its row looks like data.
    if any(map(is_recurring, matched_indices)):
        filled_indices = [index for index, cell in enumerate(header) if cell != ""]
        n_data_like = sum(is_number(header[i]) or is_recurring(i) for i in filled_indices)
        if n_data_like > n_header_cells / 2:
            matched_indices = [index for index in matched_indices if not is_recurring(index)]
    return Header(row_indices[0], len(matched_indices), n_header_cells * len(data_rows))


def _is_first_cell_typical(column: pd.Series) -> bool:
    """Return whether the first cell recurs, or is a number within the range of the others."""
    numbers = _convert_to_numbers(column)
    is_in_range = numbers[1:].min() <= numbers[0] <= numbers[1:].max()
    return bool(is_in_range or (column[1:] == column[0]).sum() > 1)


def _convert_to_numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.map(str), errors="coerce")
