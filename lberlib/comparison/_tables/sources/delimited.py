"""Read a delimited text file: find its layout in a preview, and let pandas read the rest."""

import csv
import warnings
from collections.abc import Collection, Iterator
from compression import bz2, gzip, lzma, zstd
from contextlib import contextmanager
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import numpy as np
import pandas as pd

from lberlib.comparison._tables.sources import limits
from lberlib.comparison._tables.sources.column_types import ColumnTypes, infer_column_types
from lberlib.comparison._tables.sources.header import (
    N_SCORED_ROWS,
    Header,
    check_header,
    find_header,
    share_most_names,
)
from lberlib.comparison._tables.sources.table import (
    Origin,
    Table,
    make_file_table,
    make_second_header_error,
)
from lberlib.comparison._tables.text import make_name_key

_DECOMPRESSORS = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}
# The encodings that Excel and R write for "CSV UTF-8", "Unicode text" and plain "CSV".
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ",;\t| "
# If the preview shows no decimal mark, a later "1.000" must stay text, so that a parser judges it.
_NO_DECIMAL_MARK = "\x1f"
_N_SNIFFED_CHARACTERS = 4096
_MAX_CONTROL_CHARACTER_PROPORTION = 0.02
# A quoted cell with this many complete rows inside it has absorbed them.
_MIN_ABSORBED_ROWS = 3


class NotTextError(ValueError):
    """The content of a file is binary."""


class _TextFile(NamedTuple):
    """Encoded text, in a file or in memory."""

    name: str
    #: pandas reads a path in parallel, but not a buffer.
    content: Path | bytes
    encoding: str
    has_quotes: bool
    #: The first few thousand characters.
    start: str

    @contextmanager
    def open_rows(self, separator: str) -> Iterator[Iterator[list[str]]]:
        """Iterate over the rows, which unlike those of pandas may differ in length."""
        stream = (
            BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")
        )
        previous_limit = csv.field_size_limit(limits.MAX_FILE_BYTES)
        try:
            with TextIOWrapper(stream, self.encoding, newline="") as lines:
                yield csv.reader(lines, delimiter=separator, skipinitialspace=True)
        finally:
            csv.field_size_limit(previous_limit)


class _Layout(NamedTuple):
    """Where the table is in a text file."""

    separator: str
    header_row_index: int
    header: list[str]
    #: The first rows under the header.
    preview: list[list[str]]


def read_delimited_file(
    path: Path, name_keys: set[str], numeric_names: Collection[str] | None
) -> Table:
    """Read a text file, detecting its encoding, separator and header row."""
    file = _open_text_file(path)
    layout = _detect_layout(file, name_keys)
    keys = pd.Index([make_name_key(name) for name in layout.header])
    is_label = keys.isin(name_keys if numeric_names is None else [])
    is_numeric = keys.isin(keys if numeric_names is None else [*map(make_name_key, numeric_names)])
    column_types = infer_column_types(
        layout.preview,
        layout.header,
        set(np.flatnonzero(is_numeric)),
        set(np.flatnonzero(is_label)),
    )

    frame = _read_cells(file, layout, column_types)
    if contradicted_indices := column_types.find_contradicted(frame):
        frame = _read_cells(file, layout, column_types.remove(contradicted_indices))
    n_columns = len(layout.header)
    long_row_indices = np.flatnonzero(frame.iloc[:, n_columns:].notna().any(axis=1))
    if len(long_row_indices) or (file.has_quotes and _has_line_breaks(frame)):
        _scan_rows(file, layout)
    origin = Origin(path.name, separator=layout.separator, decimal_mark=column_types.decimal_mark)
    if file.encoding == "cp1252":
        note = f"{path.name} was read as Windows-1252. If letters look wrong, save it as CSV UTF-8."
        origin = origin._replace(notes=(note,))
    frame = frame.iloc[:, :n_columns].set_axis(layout.header, axis=1)
    return make_file_table(frame, layout.header_row_index, origin, long_row_indices)


def _open_text_file(path: Path) -> _TextFile:
    """Decompress the file if its suffix says so, and choose the most plausible encoding."""
    decompressor = _DECOMPRESSORS.get(path.suffix.lower())
    content = _decompress_file(path) if decompressor else path.read_bytes()
    # The rest of an ASCII file adds no evidence.
    evidence = content[:_N_SNIFFED_CHARACTERS] if content.isascii() else content
    matches = charset_normalizer.from_bytes(evidence, cp_isolation=_ENCODINGS, threshold=1)
    # Text in another encoding is almost never valid UTF-8, however plausible it reads.
    is_utf_8 = any("utf_8" in match.could_be_from_charset for match in matches)
    encoding = "utf_8_sig" if is_utf_8 else next((match.encoding for match in matches), None)
    start = content[:_N_SNIFFED_CHARACTERS].decode(encoding or "latin_1", errors="ignore")
    n_control_characters = sum(character < "\t" for character in start)
    if n_control_characters > max(1, _MAX_CONTROL_CHARACTER_PROPORTION * len(start)):
        raise NotTextError
    if encoding is None:
        raise ValueError(f"The encoding of {path.name} is unknown. Save it as CSV UTF-8.")
    return _TextFile(path.name, content if decompressor else path, encoding, b'"' in content, start)


def _decompress_file(path: Path) -> bytes:
    """Return the decompressed content; raise as soon as it exceeds the size limit."""
    try:
        with _DECOMPRESSORS[path.suffix.lower()].open(path) as stream:
            content: bytes = stream.read(limits.MAX_FILE_BYTES + 1)
    except (OSError, EOFError, lzma.LZMAError, zstd.ZstdError) as error:
        raise ValueError(f"{path.name} cannot be decompressed: {error}.") from error
    limits.check_file_size(len(content), path.name)
    return content


def _detect_layout(file: _TextFile, name_keys: set[str]) -> _Layout:
    """Return the layout for the separator that gives the best header."""
    candidates: list[tuple[Header, str, list[list[str]]]] = []
    for separator in _SEPARATORS:
        with file.open_rows(separator) as row_iterator:
            rows = list(islice(row_iterator, N_SCORED_ROWS))
        if not candidates or any(len(row) > 1 for row in rows):
            min_names = max((header.n_matched_names for header, _, _ in candidates), default=0)
            candidates.append((find_header(rows, name_keys, min_names), separator, rows))
    header, separator, rows = max(candidates, key=lambda candidate: candidate[0].score)
    check_header(rows[header.row_index :], Origin(file.name))
    header_row, *preview = rows[header.row_index :]
    if _has_unnamed_index(header_row, preview):
        header_row = ["", *header_row]
    return _Layout(separator, header.row_index, header_row, preview)


def _has_unnamed_index(header: list[str], rows: list[list[str]]) -> bool:
    """Return whether each row starts with a row name that has no header cell, as R writes it."""
    data_rows = [row for row in rows if any(row) and row != header]
    has_extra_cell = all(len(row) == len(header) + 1 for row in data_rows)
    # A trailing separator also adds a cell, but an empty one.
    return has_extra_cell and any(row[-1] for row in data_rows)


def _read_cells(file: _TextFile, layout: _Layout, column_types: ColumnTypes) -> pd.DataFrame:
    """Return every row under the header, with as many columns as the longest has cells."""
    n_columns = max(map(len, [layout.header, *layout.preview]))
    try:
        return _call_pandas(file, layout, column_types, n_columns)
    except pd.errors.ParserError:
        n_columns = _scan_rows(file, layout)
    try:
        return _call_pandas(file, layout, column_types, n_columns)
    except pd.errors.ParserError as error:
        raise ValueError(f"{file.name} cannot be read as delimited text: {error}") from error


def _call_pandas(
    file: _TextFile, layout: _Layout, column_types: ColumnTypes, n_columns: int
) -> pd.DataFrame:
    """Read plain numbers as such and all other columns as text, with NaN for an empty cell."""
    column_indices = range(n_columns)
    na_values: Any = {index: column_types.na_values.get(index, [""]) for index in column_indices}
    # A column of mixed types is read again as text.
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            BytesIO(file.content) if isinstance(file.content, bytes) else file.content,
            sep=layout.separator,
            encoding=file.encoding,
            compression=None,
            skiprows=layout.header_row_index + 1,
            header=None,
            names=list(column_indices),
            dtype={index: str for index in column_indices if not column_types.is_inferred(index)},
            na_values=na_values,
            keep_default_na=False,
            decimal=column_types.decimal_mark or _NO_DECIMAL_MARK,
            skip_blank_lines=False,
            # This option is slow, and the parsers ignore an occasional space anyway.
            skipinitialspace=f"{layout.separator} " in file.start or layout.separator == " ",
        )


def _has_line_breaks(frame: pd.DataFrame) -> bool:
    """Return whether any cell spans several lines."""
    return any(
        column.str.contains(line_break, regex=False).any()
        for _, column in frame.select_dtypes(exclude=np.number).items()
        for line_break in "\n\r"
    )


def _scan_rows(file: _TextFile, layout: _Layout) -> int:
    """Raise for an unclosed quote or a second header; return the length of the longest row."""
    n_columns = len(layout.header)
    max_length = n_columns
    with file.open_rows(layout.separator) as rows:
        for row_number, row in islice(enumerate(rows, 1), layout.header_row_index + 1, None):
            if _has_absorbed_rows(row, layout.separator, n_columns):
                raise ValueError(
                    f"In {file.name}, row {row_number} has a quotation mark that is not closed in "
                    "its cell, so the rows after it would be lost. Delete it or, if it is a ditto "
                    "mark, replace each such mark with the value that it stands for."
                )
            if any(row[n_columns:]) and share_most_names(row, layout.header):
                raise make_second_header_error(file.name, f"row {row_number}")
            max_length = max(max_length, len(row))
    return max_length


def _has_absorbed_rows(row: list[str], separator: str, n_columns: int) -> bool:
    """Return whether a multi-line cell consists of table rows, and not of text."""
    for cell in row:
        if "\n" not in cell and "\r" not in cell:
            continue
        if len(row) < n_columns and cell is row[-1]:
            return True
        lines = cell.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        separator_counts = [line.count(separator) for line in lines]
        n_complete_rows = separator_counts[1:-1].count(n_columns - 1)
        if n_complete_rows >= max(_MIN_ABSORBED_ROWS, len(lines) / 2):
            return True
        # A ditto mark stands alone between separators, or at an end of its line.
        has_ditto_marks = {lines[0][:1], lines[-1].rstrip(" ")[-1:]} <= {"", separator}
        if has_ditto_marks and (sum(separator_counts) >= n_columns - 1 or len(row) != n_columns):
            return True
    return False
