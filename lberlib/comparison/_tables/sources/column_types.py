"""Choose, from a preview, the columns of a text file whose type pandas may infer while it reads.

This is only a fast path: such a column must give the values that its text would give. One whose
later rows contradict the preview is read again as text. Only zero padding that starts after the
preview goes unnoticed, which changes no number.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from lberlib.comparison._tables.cells import MAX_NUMBER_DIGITS, is_missing_quantity

# No zero padding, no thousands separator, and no more digits than a float holds.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})((?P<mark>[.,])\d+)?([eE][+-]?\d+)?")
_MAY_HAVE_THOUSANDS_SEPARATOR = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
# This may also be a list of ticked boxes.
_SHORT_COMMA_LIST = re.compile(r"\d\d?(,\d\d?)?")
_MAX_LIST_VALUES = 40
_MAY_BE_CONVERTED = re.compile(r"[+-]?[\d.,\s]*(e[+-]?\d+)?|true|false", re.IGNORECASE)
_COMMON_MARKERS = ["", "NA"]


class ColumnTypes(NamedTuple):
    """The indices of the columns of each type. Any other column is read as text."""

    #: For each column of plain numbers, the strings to read as NaN.
    na_values: dict[int, list[str]]
    #: The columns of plain numbers that have no fraction.
    integer_indices: set[int]
    #: The columns that pandas infers to be text, which is much faster than requesting text.
    word_indices: set[int]
    decimal_mark: str | None

    def is_inferred(self, column_index: int) -> bool:
        """Return whether pandas may choose the column's type."""
        return column_index in self.na_values or column_index in self.word_indices

    def find_contradicted(self, frame: pd.DataFrame) -> set[int]:
        """Return the columns whose later rows show that their text must be requested."""
        indices = {i for i in self.na_values if not self._has_plain_numbers(i, frame[i])}
        indices |= {i for i in self.word_indices if not isinstance(frame[i].dtype, pd.StringDtype)}
        if len(self.na_values) == frame.shape[1] and _has_interior_null_row(frame):
            # Only text tells a blank row, which is skipped, from a sample with no known value.
            indices.add(0)
        return indices

    def remove(self, column_indices: set[int]) -> ColumnTypes:
        """Return a copy in which these columns are read as text."""
        na_values = {i: values for i, values in self.na_values.items() if i not in column_indices}
        return self._replace(na_values=na_values, word_indices=self.word_indices - column_indices)

    def _has_plain_numbers(self, column_index: int, column: pd.Series) -> bool:
        """Return whether the column is numeric, and still exact integers if it began so."""
        if column.dtype.kind != "f":
            return column.dtype.kind in "iu"
        if column_index not in self.integer_indices:
            return True
        magnitudes = np.abs(column.to_numpy())
        has_fractions = (magnitudes > np.floor(magnitudes)).any()
        return not (has_fractions or (magnitudes >= 10**MAX_NUMBER_DIGITS).any())


def infer_column_types(
    preview: list[list[str]],
    header: list[str],
    numeric_indices: Collection[int],
    label_indices: Collection[int],
) -> ColumnTypes:
    """Find the columns of words, and those of plain numbers with one decimal mark for them all.

    Only ``numeric_indices`` may be numbers, and of those ``label_indices`` only integers.
    """
    na_values = {}
    mark_by_index = {}
    word_indices = set()
    for index, name in enumerate(header):
        cells = {row[index] for row in preview if index < len(row)} - {name}
        markers = {""} if index in label_indices else set(filter(is_missing_quantity, cells))
        mark = _find_decimal_mark(cells - markers) if index in numeric_indices else None
        if mark is None or (mark and index in label_indices):
            if not all(map(_MAY_BE_CONVERTED.fullmatch, cells)):
                word_indices.add(index)
            continue
        mark_by_index[index] = mark
        na_values[index] = list(markers)
        if index not in label_indices:
            # The column's name is read as NaN, so that a repeated header is a blank row.
            na_values[index] += [
                *_COMMON_MARKERS,
                *([] if _PLAIN_NUMBER.fullmatch(name) else [name]),
            ]
    decimal_mark = next((mark for mark in ".," if mark in mark_by_index.values()), None)
    other_indices = {i for i, mark in mark_by_index.items() if mark not in ("", decimal_mark)}
    integer_indices = {index for index, mark in mark_by_index.items() if not mark}
    return ColumnTypes(na_values, integer_indices, word_indices, decimal_mark).remove(other_indices)


def _find_decimal_mark(cells: set[str]) -> str | None:
    """Return the decimal mark of plain numbers; "" for integers; None if they need a parser."""
    matches = [_PLAIN_NUMBER.fullmatch(cell) for cell in cells]
    if not matches or not all(matches):
        return None
    fractions = [match for match in matches if match and match["mark"]]
    marks: set[str] = {match["mark"] for match in fractions}
    if not marks:
        return ""
    is_ambiguous = all(_MAY_HAVE_THOUSANDS_SEPARATOR.fullmatch(match[0]) for match in fractions)
    may_be_lists = len(cells) <= _MAX_LIST_VALUES and all(map(_SHORT_COMMA_LIST.fullmatch, cells))
    return None if len(marks) > 1 or is_ambiguous or may_be_lists else marks.pop()


def _has_interior_null_row(frame: pd.DataFrame) -> bool:
    """Return whether a row of NaN comes before the last row with a value."""
    is_null = np.ones(len(frame), dtype=bool)
    for _, column in frame.items():
        is_null &= column.isna().to_numpy()
        if not is_null.any():
            return False
    return bool((is_null[:-1] & ~is_null[1:]).any())
