"""A table of raw cells, whose columns are found by name and whose rows are cited as in its file."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np
import pandas as pd

from lberlib._utils.types import BoolArray, IndexArray
from lberlib.comparison._tables.text import format_list, make_name_key, normalize_whitespace

_MAX_ROWS_SEARCHED = 10_000
_MAX_NAMES_LISTED = 30
_MAX_ROWS_LISTED = 5
# A header with a larger proportion of names without letters is taken for a row of data.
_MAX_NUMERIC_NAME_PROPORTION = 1 / 3


class Origin(NamedTuple):
    """What is known about a table from the file that it was read from."""

    #: The subject of a message, such as "Sheet 'new' of patients.xlsx".
    description: str = "The table"
    #: Each row's number as a spreadsheet shows it; None for a data frame.
    row_numbers: IndexArray | None = None
    #: The delimiter, if it is a text file.
    separator: str | None = None
    #: The decimal mark of the columns that were converted to numbers while reading.
    decimal_mark: str | None = None
    #: The numbers of the rows that have more cells than the header, so that theirs are shifted.
    long_row_numbers: tuple[int, ...] = ()
    #: Sentences on the choices that were made in reading it.
    notes: tuple[str, ...] = ()


_FRAME_ORIGIN = Origin()


class Table:
    """A data frame with normalized, unique column names, and its origin."""

    def __init__(self, frame: pd.DataFrame, origin: Origin = _FRAME_ORIGIN) -> None:
        names = _validate_column_names(frame.columns, origin)
        self.frame = frame.set_axis(names, axis=1)
        self.origin = origin
        keys = pd.Index([make_name_key(name) for name in names])
        has_unique_key = ~keys.duplicated(keep=False)
        self._name_by_key = dict(zip(keys[has_unique_key], names[has_unique_key], strict=True))

    def take_rows(self, row_indices: IndexArray) -> Table:
        """Return the rows at these increasing positions, with their original numbers."""
        if len(row_indices) == len(self.frame):
            return self
        origin = self.origin
        if origin.row_numbers is not None:
            origin = origin._replace(row_numbers=origin.row_numbers[row_indices])
        return Table(self.frame.iloc[row_indices], origin)

    def find_long_rows(self) -> BoolArray:
        """Return whether each row has more cells in its file than the header."""
        if self.origin.row_numbers is None or not self.origin.long_row_numbers:
            return np.zeros(len(self.frame), dtype=bool)
        return np.isin(self.origin.row_numbers, self.origin.long_row_numbers)

    def format_rows(self, row_indices: IndexArray) -> str:
        """Cite rows by their numbers in the file, or by their labels in the frame's index."""
        listed_indices = row_indices[:_MAX_ROWS_LISTED]
        if self.origin.row_numbers is None:
            noun = "index"
            references = self.frame.index[listed_indices].tolist()
        else:
            noun = "row" if len(row_indices) == 1 else "rows"
            references = self.origin.row_numbers[listed_indices].tolist()
        return f"{noun} {format_list(list(map(str, references)), len(row_indices))}"

    def find_column(self, name: object) -> str | None:
        """Return the column name that matches exactly, or else uniquely ignoring case, or None."""
        normalized_name = normalize_whitespace(name)
        if normalized_name in self.frame:
            return normalized_name
        return self._name_by_key.get(make_name_key(name))

    def get_column_name(self, name: object) -> str:
        """Return the column name that :meth:`find_column` finds; raise with a hint if none."""
        if not isinstance(name, str | Integral):
            raise TypeError(f"Expected the name of a column; got a {type(name).__name__}.")
        column_name = self.find_column(name)
        if column_name is None:
            hint = self._format_missing_column_hint(make_name_key(name))
            raise ValueError(f"{self.origin.description} has no column {name!r}. {hint}")
        return column_name

    def check_has_columns(self, names: Collection[str]) -> None:
        """Raise unless the table has every column that a model was fitted on."""
        absent_names = [name for name in names if self.find_column(name) is None]
        if absent_names:
            hint = self._format_missing_column_hint(make_name_key(absent_names[0]))
            raise ValueError(
                f"{self.origin.description} lacks the columns {absent_names}, which the model was "
                f"fitted on. {hint}"
            )

    def _format_missing_column_hint(self, key: str) -> str:
        """Return the most likely reason why no column name has this key."""
        match_counts = self.frame.head(_MAX_ROWS_SEARCHED).map(make_name_key).eq(key).sum()
        if match_counts.max() > 1:
            column_name = match_counts.idxmax()
            return f"That is a value in the column {column_name!r}; give the column's name."
        is_in_unsplit_header = any(key in name.split(";") for name in self._name_by_key)
        if match_counts.any() or is_in_unsplit_header:
            return (
                "The name occurs inside a row. Each row must be one sample; to have the header "
                "and separator detected, give the file's path."
            )
        names = self.frame.columns
        if _is_data_row(names):
            return format_missing_header_hint(names.tolist())
        close_keys = difflib.get_close_matches(key, self._name_by_key)
        if close_keys:
            close_names = [self._name_by_key[close_key] for close_key in close_keys]
            return f"The nearest names are {close_names}."
        return f"It has {list(names[:_MAX_NAMES_LISTED])}."


def make_file_table(
    frame: pd.DataFrame, header_row_index: int, origin: Origin, long_row_indices: Iterable[int] = ()
) -> Table:
    """Number the rows under a file's header, and omit blank rows and repetitions of the header."""
    skipped_indices = np.arange(len(frame))
    for name, column in frame.items():
        cells = column if len(skipped_indices) == len(frame) else column.iloc[skipped_indices]
        is_skipped = cells.isna() | (cells == name)
        skipped_indices = skipped_indices[is_skipped.to_numpy(bool)]
        if len(skipped_indices) == 0:
            break
    row_indices = np.delete(np.arange(len(frame)), skipped_indices)
    if len(skipped_indices) > 0:
        frame = frame.iloc[row_indices].reset_index(drop=True)
    first_row_number = header_row_index + 2
    long_row_numbers = tuple(first_row_number + int(index) for index in long_row_indices)
    origin = origin._replace(
        row_numbers=first_row_number + row_indices, long_row_numbers=long_row_numbers
    )
    table = Table(frame, origin)
    header_indices = _find_other_headers(frame)
    if len(header_indices):
        raise make_second_header_error(origin.description, table.format_rows(header_indices))
    return table


def make_second_header_error(description: str, rows: str) -> ValueError:
    """Return the error for a header, among the data, that differs from the first."""
    return ValueError(
        f"{description} has another header, with other columns or in another order ({rows}). "
        "Move the values under it into the columns of the first header, and delete it."
    )


def format_missing_header_hint(first_row: Sequence[object]) -> str:
    """Return the advice for a table whose first row is a sample."""
    return f"Its first row, {first_row[:5]}, holds values. Add a row of column names above it."


def _find_other_headers(frame: pd.DataFrame) -> IndexArray:
    """Return the rows in which several cells, and most of the non-empty ones, are column names."""
    names = [str(name) for name in frame.columns if name != ""]
    spellings = {*(name, name.lower(), name.upper()) for name in names}
    # In a column that is still numeric, a header's cell was read as NaN.
    is_candidate = np.ones(len(frame), dtype=bool)
    for _, column in frame.items():
        if column.dtype.kind in "iuf" and is_candidate.any():
            is_candidate &= column.isna().to_numpy()
    row_indices = np.flatnonzero(is_candidate)
    if len(row_indices) == 0:
        return row_indices
    rows = frame.iloc[row_indices]
    name_counts = rows.isin(spellings).sum(axis=1).to_numpy()
    is_header: BoolArray = name_counts > np.maximum(1, rows.count(axis=1).to_numpy() / 2)
    return row_indices[is_header]


def _validate_column_names(raw_names: pd.Index, origin: Origin) -> pd.Index:
    """Return normalized names, with pandas' placeholder for an empty one; raise on duplicates."""
    names = pd.Index(
        [normalize_whitespace(name) or f"Unnamed: {index}" for index, name in enumerate(raw_names)]
    )
    if not names.has_duplicates:
        return names
    if _is_data_row(names):
        hint = format_missing_header_hint(names.tolist())
        raise ValueError(f"{origin.description} has no header. {hint}")
    duplicate_names = format_list([repr(name) for name in names[names.duplicated()].unique()])
    raise ValueError(
        f"{origin.description} has several columns named {duplicate_names}. Give each its own name."
    )


def _is_data_row(names: pd.Index) -> bool:
    """Return whether so many names have no letters that the table seems to lack a header."""
    return bool(
        names.astype(object).str.fullmatch(r"[\d\W]+").mean() > _MAX_NUMERIC_NAME_PROPORTION
    )
