"""The size limits of a file, which are checked before its cells are loaded."""

MAX_FILE_BYTES = 10**9
# A sheet is loaded as a dense array, from its first row and column to its last.
_MAX_SPARSE_SHEET_CELLS = 2_000_000
_MIN_FILLED_PROPORTION = 0.05


def check_file_size(n_bytes: int, file_name: str) -> None:
    """Raise if a file, or its decompressed content, has more than MAX_FILE_BYTES."""
    if n_bytes > MAX_FILE_BYTES:
        raise ValueError(
            f"{file_name} holds more than the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB. Use a "
            "sample of its rows, or load it yourself and pass the data frame."
        )


def check_sheet_density(n_rows: int, n_columns: int, n_filled_cells: int, description: str) -> None:
    """Raise if a sheet is large only because of cells far from its table."""
    n_cells = n_rows * n_columns
    if n_cells > _MAX_SPARSE_SHEET_CELLS and n_filled_cells < _MIN_FILLED_PROPORTION * n_cells:
        raise ValueError(
            f"{description} extends to row {n_rows:,} and column {n_columns:,}, but has only "
            f"{n_filled_cells:,} values. Delete the stray cells outside the table (Ctrl+End goes "
            "to the last one), or name another sheet with sheet=."
        )
