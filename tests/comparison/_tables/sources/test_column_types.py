"""A CSV file whose later rows contradict its preview is read like a frame of the same strings."""

import numpy as np
import pandas as pd
import pytest

from lberlib.comparison._tables.columns import parse_training_columns
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.sources.files import open_table
from lberlib.comparison._tables.sources.header import N_SCORED_ROWS

INTEGERS = [str(number) for number in range(100, 150)]
FRACTIONS = [f"{number}.5" for number in range(100, 150)]
WORDS = ["north", "south"]
LONG_INTEGERS = ["1234567890123451001", "", "1234567890123451002"]
#: The values that are repeated in the first rows, and those that are repeated in the later rows.
CASES = {
    "zero-padded codes after words": (WORDS, ["007", "010", "7"]),
    "booleans after words": (WORDS, ["True", "False"]),
    "zero-padded codes after blanks": ([""], ["007", "010"]),
    "fraction after integers": (INTEGERS, ["2.5"]),
    "ambiguous mark after integers": (INTEGERS, ["1.234"]),
    "ambiguous thousand after integers": (INTEGERS, ["1.000"]),
    "decimal comma after fractions": (FRACTIONS, ["2,5"]),
    "bound after integers": (INTEGERS, ["<5"]),
    "bound after fractions": (FRACTIONS, ["<5"]),
    "missing markers after fractions": (FRACTIONS, ["NA", "?", "nan", ""]),
    "long integers after integers": (INTEGERS, LONG_INTEGERS[::2]),
    "long integers with blanks after integers": (INTEGERS, LONG_INTEGERS),
    "long integers with blanks after blanks": ([""], LONG_INTEGERS),
    "booleans after integers": (["0", "1"], ["True", "False"]),
    "booleans after blanks": ([""], ["True", "False"]),
    "integers after booleans": (["True", "False"], ["1", "0", ""]),
}


def make_cells(case_name, n_first_rows, n_later_rows):
    first_values, later_values = CASES[case_name]
    return np.concatenate(
        [np.resize(first_values, n_first_rows), np.resize(later_values, n_later_rows)]
    )


def parse_columns(source):
    table = open_table(source, ["y"])
    return parse_training_columns(table, ColumnOptions.from_arguments(table, "y"))


def assert_file_equals_frame(frame, path):
    """Save ``frame``, and assert that its columns have equal types, values, flags and keys."""
    frame = frame.assign(y=np.resize(["ill", "well"], len(frame)))
    frame.to_csv(path, index=False)
    for column, expected in zip(parse_columns(path), parse_columns(frame), strict=True):
        assert (column.name, column.kind) == (expected.name, expected.kind)
        pd.testing.assert_series_equal(
            pd.Series(column.values), pd.Series(expected.values), check_exact=True, obj=column.name
        )
        np.testing.assert_equal(dict(column.parsed.flags), dict(expected.parsed.flags), column.name)
        np.testing.assert_array_equal(column.keys, expected.keys, column.name)


@pytest.mark.parametrize("case_name", CASES)
def test_rows_after_the_preview_are_read_like_strings(tmp_path, case_name):
    frame = pd.DataFrame({"x": make_cells(case_name, N_SCORED_ROWS + 50, 30)})
    assert_file_equals_frame(frame, tmp_path / "table.csv")


@pytest.mark.parametrize(
    "case_names",
    [
        [
            "fraction after integers",
            "ambiguous mark after integers",
            "long integers with blanks after integers",
        ],
        [
            "zero-padded codes after words",
            "booleans after words",
            "bound after integers",
            "booleans after integers",
        ],
    ],
    ids=["chunk types that pandas merges", "chunk types that make pandas read again"],
)
def test_a_file_that_is_read_in_chunks_is_read_like_strings(tmp_path, case_names):
    # Most chunks hold only later rows, so that their inferred types differ from the first one's.
    frame = pd.DataFrame({name: make_cells(name, 1000, 59_000) for name in case_names})
    path = tmp_path / "table.csv"
    assert_file_equals_frame(frame.assign(padding="x" * 170), path)
    assert path.stat().st_size > 10 * 2**20


def test_plain_numbers_are_converted_while_reading(tmp_path):
    path = tmp_path / "table.csv"
    pd.DataFrame({"a": INTEGERS, "b": FRACTIONS, "y": WORDS * 25}).to_csv(path, index=False)
    assert [dtype.kind for dtype in open_table(path, ["y"]).frame.dtypes] == ["i", "f", "O"]
