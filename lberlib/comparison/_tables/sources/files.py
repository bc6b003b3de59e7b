"""Choose the reader for a data frame or a file."""

from collections.abc import Callable, Collection
from os import PathLike
from pathlib import Path

import narwhals as nw
import numpy as np
import pandas as pd
from narwhals.dependencies import is_polars_dataframe
from narwhals.typing import IntoDataFrame

from lberlib.comparison._tables.sources.delimited import NotTextError, read_delimited_file
from lberlib.comparison._tables.sources.limits import check_file_size
from lberlib.comparison._tables.sources.table import Origin, Table
from lberlib.comparison._tables.sources.workbook import read_workbook
from lberlib.comparison._tables.text import make_name_key

#: A pandas or polars data frame, or the path of a file.
type TableSource = pd.DataFrame | IntoDataFrame | str | PathLike[str]

_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
#: The formats that store their own column names and types.
_TYPED_READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    ".dta": pd.read_stata,
    ".sas7bdat": lambda path: pd.read_sas(path, encoding="infer"),
    ".parquet": pd.read_parquet,
}
# A file with any other suffix is read as delimited text, unless its content is binary.
_UNSUPPORTED_SUFFIXES = {".sav", ".por", ".json", ".jsonl", ".xml", ".html", ".pdf", ".rtf"}
_SUPPORTED_TYPES = (
    "delimited text (.csv, .tsv, .txt, also as .gz, .bz2, .xz or .zst), workbooks (.xlsx, .xlsm, "
    ".xlsb, .xls, .ods), Stata (.dta), SAS (.sas7bdat) and, with pyarrow installed, .parquet"
)


def open_table(
    source: TableSource,
    column_names: Collection[object],
    *,
    sheet: str | None = None,
    numeric_names: Collection[str] | None = None,
) -> Table:
    """Wrap a data frame, or read the table in a file whose header best matches ``column_names``.

    In a text file only the columns in ``numeric_names`` may be converted to numbers, so that the
    others keep their exact text. None allows that for every column, and takes ``column_names`` to
    hold labels.
    """
    path = Path(source).expanduser() if isinstance(source, str | PathLike) else None
    if sheet is not None and (path is None or path.suffix.lower() not in _WORKBOOK_SUFFIXES):
        raise ValueError(f"sheet={sheet!r} applies only to the path of a workbook.")
    if path is not None:
        return _read_file(path, set(map(make_name_key, column_names)), sheet, numeric_names)
    if isinstance(source, pd.DataFrame):
        return Table(source)
    if is_polars_dataframe(source):
        return Table(_convert_to_pandas(source))
    raise TypeError(f"Expected a DataFrame or a file's path; got {type(source).__name__}.")


def _convert_to_pandas(native_frame: IntoDataFrame) -> pd.DataFrame:
    """Convert a data frame through Python lists, because ``to_pandas`` requires pyarrow."""
    columns = {}
    for series in nw.from_native(native_frame, eager_only=True).iter_columns():
        dtype = None
        if isinstance(series.dtype, nw.Categorical | nw.Enum):
            dtype = "category"
        elif series.dtype.is_integer() and series.null_count():
            # pandas would choose float64, which rounds long identifiers.
            dtype = "object"
        columns[series.name] = pd.Series(series.to_list(), dtype=dtype)
    return pd.DataFrame(columns)


def _read_file(
    path: Path, name_keys: set[str], sheet: str | None, numeric_names: Collection[str] | None
) -> Table:
    """Read a file according to its suffix."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path.name!r} in {path.parent.resolve()}.")
    check_file_size(path.stat().st_size, path.name)
    suffix = path.suffix.lower()
    if suffix in _WORKBOOK_SUFFIXES:
        return read_workbook(path, name_keys, sheet)
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise _make_unsupported_type_error(path)
    try:
        if suffix in _TYPED_READERS:
            return _read_typed_file(path, _TYPED_READERS[suffix])
        return read_delimited_file(path, name_keys, numeric_names)
    except (ImportError, NotTextError) as error:
        raise _make_unsupported_type_error(path) from error


def _read_typed_file(path: Path, read_frame: Callable[[Path], pd.DataFrame]) -> Table:
    """Read a file that has no header row, so that its rows are numbered from 1."""
    try:
        frame = read_frame(path)
    except (ValueError, OSError) as error:
        raise ValueError(f"{path.name} cannot be read as a {path.suffix} file: {error}") from error
    # Parquet may store an identifier as the index.
    frame = frame.reset_index(drop=frame.index.names == [None])
    return Table(frame, Origin(path.name, np.arange(1, len(frame) + 1)))


def _make_unsupported_type_error(path: Path) -> ValueError:
    return ValueError(
        f"{path.name} has an unsupported file type. Save it as CSV UTF-8. The supported types are "
        f"{_SUPPORTED_TYPES}."
    )
