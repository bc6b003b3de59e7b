"""Detect the rows that are not samples: descriptions under the header, and totals."""

import re

import numpy as np
import pandas as pd

from lberlib._utils.types import BoolArray, IndexArray
from lberlib.comparison._tables.cells import PLACEHOLDER, is_missing_quantity
from lberlib.comparison._tables.parsers.number_syntax import is_number
from lberlib.comparison._tables.sources.table import Table

_SUMMARY_LABEL = re.compile(
    r"(?i)\s*((grand |sub-? ?)?totals?|sum|mean|average|median|summe|gesamt|totale|suma|totaal)"
    r"\s*(:|\(.*\))?\s*"
)
# Max is also a name, so these count only in the rows after one of those labels.
_OTHER_SUMMARY_LABEL = re.compile(r"(?i)\s*(s\.?d\.?|std|min(imum)?|max(imum)?|count|n)\s*:?\s*")
_MAX_DESCRIPTION_ROWS = 3
_MAX_TRAILING_ROWS = 10
# The rows, after the first few, that show whether a column is numeric.
_N_REFERENCE_ROWS = 30
_MIN_NUMERIC_PROPORTION = 0.8


def find_description_rows(table: Table, target: str) -> IndexArray:
    """Return the first rows if they have words in the numeric columns, and a unique label."""
    labels = table.frame[target]
    rows = table.frame.head(_MAX_DESCRIPTION_ROWS + _N_REFERENCE_ROWS).select_dtypes(
        exclude=np.number
    )
    numeric_columns = [
        column.tolist()
        for _, column in rows.items()
        if _is_numeric(column.iloc[_MAX_DESCRIPTION_ROWS:].dropna().tolist())
    ]
    n_rows = 0
    for cells in list(zip(*numeric_columns, strict=True))[:_MAX_DESCRIPTION_ROWS]:
        label = labels.iloc[n_rows]
        n_words = sum(map(_is_word, cells))
        if n_words < len(cells) / 2 or any(map(is_number, cells)):
            break
        if pd.notna(label) and labels.isin([label]).sum() > 1:
            break
        n_rows += 1
    return np.arange(n_rows)


def find_trailing_summary_rows(table: Table) -> IndexArray:
    """Return the last rows that begin with a word like "Total", if no earlier row does."""
    first_index = max(len(table.frame) - _MAX_TRAILING_ROWS, 0)
    if not has_summary_label(table.frame.iloc[first_index:]).any():
        return np.empty(0, dtype=np.intp)
    has_label = has_summary_label(table.frame)
    # An earlier or a repeated word is a category, as in "total" or "partial".
    if has_label[:first_index].any() or table.frame.iloc[has_label, 0].dropna().duplicated().any():
        return np.empty(0, dtype=np.intp)
    return np.flatnonzero(has_label)


def has_summary_label(frame: pd.DataFrame) -> BoolArray:
    """Return whether each row's first non-empty cell is a word like "Total" or "Mean"."""
    has_label = _match_first_cells(frame, _SUMMARY_LABEL)
    if has_label.any():
        first_index = has_label.argmax()
        has_label[first_index:] |= _match_first_cells(
            frame.iloc[first_index:], _OTHER_SUMMARY_LABEL
        )
    return has_label


def _match_first_cells(frame: pd.DataFrame, pattern: re.Pattern[str]) -> BoolArray:
    """Return whether each row's first non-empty cell matches."""
    has_label = np.zeros(len(frame), dtype=bool)
    row_indices = np.arange(len(frame))
    for _, column in frame.items():
        cells = column.iloc[row_indices]
        is_empty = cells.isna().to_numpy(bool)
        if cells.dtype.kind == "O":
            texts = cells.astype(str)
            has_label[row_indices] = texts.str.fullmatch(pattern.pattern).to_numpy(bool)
            is_empty = is_empty | (texts == "").to_numpy(bool)
        row_indices = row_indices[is_empty]
        if len(row_indices) == 0:
            break
    return has_label


def _is_numeric(cells: list[object]) -> bool:
    cells = [cell for cell in cells if not is_missing_quantity(str(cell))]
    return sum(map(is_number, cells)) >= max(1, _MIN_NUMERIC_PROPORTION * len(cells))


def _is_word(cell: object) -> bool:
    if not isinstance(cell, str) or is_number(cell):
        return False
    return not (is_missing_quantity(cell) or PLACEHOLDER.fullmatch(cell))
