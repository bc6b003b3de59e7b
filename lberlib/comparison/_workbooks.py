"""Write a table as an .xlsx workbook without risk to an existing file."""

import shutil
from pathlib import Path
from secrets import token_hex

import pandas as pd

_SHEET_NAME = "lberlib decisions"
# Cell text such as "=1+1" or "http://..." must not become a formula or a link.
_WRITER_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False}


def check_output_path(path: Path, input_path: Path | None, *, overwrite: bool) -> None:
    """Raise unless ``path`` is an .xlsx file in an existing directory that may be written."""
    if path.suffix.lower() != ".xlsx":
        raise ValueError(
            f"The output file must be a workbook, such as {path.stem}.xlsx; got {path.name!r}. "
            "Other formats do not keep text identifiers as text."
        )
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The output directory {path.parent} does not exist.")
    if input_path and path.exists() and path.samefile(input_path):
        raise FileExistsError(f"{path.name} is the input file. Use another file name.")
    if path.exists() and not overwrite:
        raise FileExistsError(
            f"{path.name} already exists. Use another file name, or pass overwrite=True to "
            "replace the file and everything in it."
        )


def write_workbook(table: pd.DataFrame, path: Path, *, overwrite: bool) -> None:
    """Write ``table`` atomically: after a failure, ``path`` is unchanged or still absent."""
    path = path.resolve()  # replace the target of a symbolic link, not the link
    temporary_path = path.with_name(f".{token_hex(8)}.xlsx")
    try:
        temporary_path.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, temporary_path)
        table.to_excel(
            temporary_path,
            sheet_name=_SHEET_NAME,
            index=False,
            engine="xlsxwriter",
            engine_kwargs={"options": _WRITER_OPTIONS},
        )
        if not overwrite:
            # Exclusive creation fails if another process created the file during the write.
            path.touch(exist_ok=False)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
