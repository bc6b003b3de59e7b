import numpy as np
import pandas as pd
import pytest

from lberlib.comparison._tables.kinds import ColumnKind

NAN = np.nan


@pytest.mark.parametrize(
    ("raw_values", "expected"),
    [
        (["Yes", " yes", "NO ", "?"], ("no", "yes")),
        (["0", "1", "2", "3+"], (0, 1, 2, "3+")),
        (["<18", "18-65", ">65"], ("18-65", "<18", ">65")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["T", "t"], ("T", "t")),
        (["none", "mild"], ("mild", "none")),
        ([True, "TRUE", False], (0, 1)),
        (["01", "02", "10"], (1, 10, 2)),
        (pd.Categorical([1.0, 2.5, NAN]), (1, 2.5)),
        (pd.Categorical([*map(str, range(40))]), tuple(sorted(range(40), key=str))),
        (pd.Categorical(["2024-01-01", "2024-01-02"]), ("2024-01-01", "2024-01-02")),
    ],
)
def test_categories_are_normalized(fit_column, raw_values, expected):
    assert fit_column(raw_values).parser.categories == expected


@pytest.mark.parametrize(
    ("training_values", "new_values"),
    [
        (["01", "02", "03", "04"], [1, 2, 3, 4]),
        (["01", "02", None], [1.0, 2.0, NAN]),
        ([True, False, True], [1, 0, 1]),
        (["True", "False", "True"], ["1", "0", "1.0"]),
        (["AA", "Aa", "aa"], ["AA ", "Aa", "aa"]),
        ([f"Town {n}" for n in range(41)], [f"TOWN  {n}" for n in range(41)]),
    ],
)
def test_a_category_matches_in_any_spelling(
    fit_column, parse_new_values, training_values, new_values
):
    np.testing.assert_array_equal(
        parse_new_values(training_values, new_values), fit_column(training_values).values
    )


def test_case_sensitivity_applies_to_new_values(parse_new_values):
    assert parse_new_values(["AA", "Aa", "aa"], ["aa", "AA"]).tolist() == [2, 0]


def test_a_high_cardinality_column_is_text_with_missing_values(fit_column):
    column = fit_column([f"Town {index}" for index in range(41)] + ["?"])
    assert column.kind is ColumnKind.TEXT
    assert column.values[0] == "town 0"
    assert pd.isna(column.values[-1])


def test_an_unknown_category_differs_from_known_and_missing_ones(parse_new_values):
    np.testing.assert_array_equal(parse_new_values(["a", "b"], ["b", "c", None]), [1, -1, NAN])
