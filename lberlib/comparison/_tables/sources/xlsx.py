"""Read what calamine does not report about an .xlsx sheet: its extent, and its zero padding."""

import re
from pathlib import PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

from xlsxwriter.utility import xl_cell_to_rowcol

from lberlib.comparison._tables.sources.limits import check_file_size, check_sheet_density

#: A number format that pads with zeros, such as 000000, 000\-00\-0000 or "P"0000.
_PADDING_FORMAT = re.compile(r'("[^"0]*"|\\\D)*0[-0 \\]*0')
# The start tag of a cell that has content: its column letters, its row number, and the whole tag.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]+)(\d+)")([^>]*[^/])>(?!</)')
_STYLE_INDEX = re.compile(rb'\bs="(\d+)"')
_STYLES_PATH = "xl/styles.xml"


def inspect_sheet(
    archive: ZipFile, sheet_name: str, description: str
) -> dict[tuple[int, int], str]:
    """Raise if the sheet is too large; return the padding formats by (row, column) index."""
    member = archive.getinfo(_find_sheet_path(archive, sheet_name))
    check_file_size(member.file_size, description)
    content = archive.read(member)
    format_by_style = _read_padding_formats(archive)
    format_by_position = {}
    column_letters = set()
    n_rows = 0
    n_filled_cells = 0
    for cell in _FILLED_CELL.finditer(content):
        letters, row_number, attributes = cell.groups()
        column_letters.add(letters)
        n_rows = max(n_rows, int(row_number))
        n_filled_cells += 1
        style = _STYLE_INDEX.search(attributes) if format_by_style else None
        if style and int(style[1]) in format_by_style:
            position = xl_cell_to_rowcol((letters + row_number).decode())
            format_by_position[position] = format_by_style[int(style[1])]
    column_indices = [xl_cell_to_rowcol(f"{letters.decode()}1")[1] for letters in column_letters]
    check_sheet_density(n_rows, max(column_indices, default=0) + 1, n_filled_cells, description)
    return format_by_position


def apply_padding_format(number: int, number_format: str) -> str:
    r"""Return a non-negative integer as a spreadsheet shows it.

    >>> apply_padding_format(7, "000000"), apply_padding_format(123456, r'"P"00\-00')
    ('000007', 'P1234-56')
    """
    template = re.sub(r'["\\]', "", number_format)
    n_placeholders = template.count("0")
    digits = str(number).zfill(n_placeholders)
    # The first placeholder takes any digits beyond the format's length.
    n_leading_digits = len(digits) - n_placeholders + 1
    fields = iter([digits[:n_leading_digits], *digits[n_leading_digits:]])
    return re.sub("0", lambda _: next(fields), template)


def _find_sheet_path(archive: ZipFile, sheet_name: str) -> str:
    """Return the archive member that holds a sheet's cells."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == sheet_name)
    relationship_id = next(value for key, value in sheet.items() if key.endswith("}id"))
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target_by_id = {element.get("Id"): element.get("Target", "") for element in relationships}
    return str(PurePosixPath("/xl", target_by_id[relationship_id]).relative_to("/"))


def _read_padding_formats(archive: ZipFile) -> dict[int, str]:
    """Return the number format of each cell style that pads with zeros."""
    if _STYLES_PATH not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read(_STYLES_PATH))
    format_by_id = {
        element.get("numFmtId"): element.get("formatCode", "")
        for element in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = [
        format_by_id.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf")
    ]
    return {index: code for index, code in enumerate(formats) if _PADDING_FORMAT.fullmatch(code)}
