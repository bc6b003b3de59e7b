"""Measure the time and memory to read a CSV file of 100 MB, against pandas' own reader."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from lberbook.experiments.recorded import RESULTS_DIRECTORY
from lberlib.comparison._cross_validation import N_FOLDS
from lberlib.comparison._tables.dataset import prepare_dataset
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.sources.files import open_table

type Columns = dict[str, object]

_FILE_BYTES = 10**8
_N_PILOT_ROWS = 5000
_N_REPEATS = 5
# ru_maxrss is in bytes on macOS, and in kibibytes on Linux.
_RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


def make_measurements(rng: np.random.Generator, n_rows: int) -> Columns:
    """Return 25 measurements with two decimals."""
    return {f"x{index}": rng.normal(50, 10, n_rows).round(2) for index in range(25)}


def make_counts(rng: np.random.Generator, n_rows: int) -> Columns:
    """Return 25 columns of integers, each of which may be a group column."""
    return {f"x{index}": rng.poisson(20 * (index + 1), n_rows) for index in range(25)}


def make_records(rng: np.random.Generator, n_rows: int) -> Columns:
    """Return an identifier, an age, two categories, a date and 15 incomplete measurements."""
    days = pd.date_range("2015", periods=3000).strftime("%d/%m/%Y")
    columns: Columns = {
        "patient_id": [f"P{index:07}" for index in range(n_rows)],
        "age": rng.integers(18, 95, n_rows),
        "sex": rng.choice(["F", "M"], n_rows),
        "ward": rng.choice([f"ward {index}" for index in range(12)], n_rows),
        "admitted": rng.choice(days, n_rows),
    }
    for index in range(15):
        is_missing = rng.random(n_rows) < 0.05
        columns[f"x{index}"] = np.where(is_missing, np.nan, rng.normal(50, 10, n_rows).round(2))
    return columns


def make_untidy_visits(rng: np.random.Generator, n_rows: int) -> Columns:
    """Return the records with four visits per patient, and a column in which some are "<5"."""
    crp = rng.lognormal(2.5, 1, n_rows).round(1)
    return make_records(rng, n_rows) | {
        "patient_id": [f"P{index // 4:07}" for index in range(n_rows)],
        "crp": np.where(crp < 5, "<5", crp.astype(str)),
    }


LAYOUTS = {
    "measurements": make_measurements,
    "counts": make_counts,
    "patient records": make_records,
    "repeated visits, with bounds": make_untidy_visits,
}


def write_file(layout_name: str, path: Path) -> None:
    """Write a table of this layout with about ``_FILE_BYTES``, and a label "y"."""
    rng = np.random.default_rng(0)
    n_rows = _N_PILOT_ROWS
    for _ in "pilot", "full size":
        columns = LAYOUTS[layout_name](rng, n_rows)
        columns["y"] = np.where(rng.random(n_rows) < 0.1, "ill", "well")
        pd.DataFrame(columns).to_csv(path, index=False)
        n_rows = n_rows * _FILE_BYTES // path.stat().st_size


def read_with_lberlib(path: Path) -> object:
    """Do all that ``compare`` does with a file before it makes the folds."""
    table = open_table(path, ["y"])
    return prepare_dataset(table, ColumnOptions.from_arguments(table, "y"), N_FOLDS)


def measure_reader(read_file: Callable[[Path], object], path: Path) -> tuple[float, float]:
    """Return the minimum seconds, and by how many megabytes the first call raised the peak RSS."""
    peak_sizes = []
    durations = []
    for _ in range(_N_REPEATS):
        peak_sizes.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        start_time = time.perf_counter()
        read_file(path)
        durations.append(time.perf_counter() - start_time)
    return min(durations), (peak_sizes[1] - peak_sizes[0]) * _RSS_UNIT_BYTES / 1e6


def main() -> None:
    """Measure both readers on each layout, and record the results."""
    rows = []
    # Each task has a new process, whose peak memory is its own.
    with TemporaryDirectory() as directory, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        path = Path(directory, "table.csv")
        for layout_name in LAYOUTS:
            pool.submit(write_file, layout_name, path).result()
            measurements = [
                pool.submit(measure_reader, read_file, path).result()
                for read_file in (read_with_lberlib, pd.read_csv)
            ]
            rows.append((layout_name, *measurements[0], *measurements[1]))
    columns = ["case", "seconds", "megabytes", "peer_seconds", "peer_megabytes"]
    results = pd.DataFrame(rows, columns=columns)
    print(results.to_string(index=False))
    results.to_csv(RESULTS_DIRECTORY / "reading.csv", index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
