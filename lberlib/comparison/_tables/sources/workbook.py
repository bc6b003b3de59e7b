"""Read the one sheet of a workbook that holds the table, with its cells as they are shown."""

from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from lberlib.comparison._tables.sources.header import (
    Header,
    check_header,
    find_header,
    share_most_names,
)
from lberlib.comparison._tables.sources.table import Origin, Table, make_file_table
from lberlib.comparison._tables.sources.xlsx import apply_padding_format, inspect_sheet
from lberlib.comparison._tables.text import format_cell, make_name_key

_XML_SUFFIXES = {".xlsx", ".xlsm"}
# A larger float is not an exact integer.
_MAX_EXACT_INTEGER = 2**53


class _Sheet(NamedTuple):
    """A sheet's header, and its rows from the header on."""

    name: str
    header: Header
    rows: list[list[object]]

    def has_same_columns(self, other: _Sheet) -> bool:
        """Return whether both have an expected name, and share most of the shorter header."""
        have_names = self.header.n_matched_names > 0 and other.header.n_matched_names > 0
        return have_names and share_most_names(self.rows[0], other.rows[0])


def read_workbook(path: Path, name_keys: set[str], sheet_name: str | None) -> Table:
    """Read the named sheet, or else the one with the best header; raise if several qualify."""
    sheets = []
    for name, rows in read_sheets(path, sheet_name).items():
        header = find_header(rows, name_keys)
        sheets.append(_Sheet(name, header, rows[header.row_index :]))
    sheet = max(sheets, key=lambda sheet: sheet.header.score)
    matching_names = [other.name for other in sheets if other.has_same_columns(sheet)]
    if len(matching_names) > 1:
        raise ValueError(
            f"The sheets {matching_names} of {path.name} have the same columns, or nearly. Choose "
            f"one, as in sheet={matching_names[-1]!r}, or put all the rows on one sheet."
        )
    origin = Origin(_describe_sheet(path, sheet.name))
    if sum(bool(other.rows) for other in sheets) > 1:
        origin = origin._replace(notes=(f"{origin.description} was read; sheet= names another.",))
    check_header(sheet.rows, origin)
    header_row, *data_rows = sheet.rows
    frame = pd.DataFrame(data_rows, columns=range(len(header_row)), dtype=object)
    frame = frame.mask(frame == "").set_axis(list(map(format_cell, header_row)), axis=1)
    return make_file_table(frame, sheet.header.row_index, origin)


def read_sheets(path: Path, sheet_name: str | None = None) -> dict[str, list[list[object]]]:
    """Return the rows of the named sheet, or of every sheet, from cell A1 on."""
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            metadata = workbook.sheets_metadata
            names = [sheet.name for sheet in metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            if sheet_name is not None:
                names = [_match_sheet_name(sheet_name, names, path)]
            return {name: _read_rows(workbook, path, name) for name in names}
    except (CalamineError, BadZipFile, ParseError) as error:
        raise ValueError(f"{path.name} cannot be opened as a workbook: {error}.") from error


def _match_sheet_name(sheet_name: str, names: list[str], path: Path) -> str:
    """Return the name that equals ``sheet_name``, ignoring case; raise if there is none."""
    for name in names:
        if make_name_key(name) == make_name_key(sheet_name):
            return name
    raise ValueError(f"{path.name} has no sheet {sheet_name!r}. Its sheets are {names}.")


def _read_rows(workbook: CalamineWorkbook, path: Path, name: str) -> list[list[object]]:
    """Return a sheet's rows, with zero-padded numbers as text and merged cells filled down."""
    suffix = path.suffix.lower()
    format_by_position = {}
    if suffix in _XML_SUFFIXES:
        with ZipFile(path) as archive:
            format_by_position = inspect_sheet(archive, name, _describe_sheet(path, name))
    has_merged_cells = suffix != ".ods"
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merged_cells)
    rows = [list(map(_restore_integer, row)) for row in sheet.to_python(skip_empty_area=False)]
    n_columns = len(rows[0]) if rows else 0

    for (row_index, column_index), number_format in format_by_position.items():
        if row_index < len(rows) and column_index < n_columns:
            value = rows[row_index][column_index]
            if type(value) is int and value >= 0:
                rows[row_index][column_index] = apply_padding_format(value, number_format)
    merged_ranges = sheet.merged_cell_ranges if has_merged_cells else []
    for (first_row_index, column_index), (last_row_index, _) in merged_ranges:
        if column_index < n_columns:
            for row in rows[first_row_index + 1 : last_row_index + 1]:
                row[column_index] = rows[first_row_index][column_index]
    return rows


def _restore_integer(value: object) -> object:
    """Return an integral float as an int, because a workbook stores every number as a float."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _MAX_EXACT_INTEGER:
        return int(value)
    return value


def _describe_sheet(path: Path, name: str) -> str:
    return f"Sheet {name!r} of {path.name}"
