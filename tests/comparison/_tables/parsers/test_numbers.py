import numpy as np
import pandas as pd
import pytest

from lberlib.comparison._tables.parsers.base import CellFlag

NAN = np.nan


@pytest.mark.parametrize(
    ("raw_values", "expected"),
    [
        (["1.5", "?", " 2 ", "", "N/A", "-", "unknown", None], [1.5, NAN, 2, *[NAN] * 5]),
        (["1,5", "1,234", "-0,25"], [1.5, 1.234, -0.25]),
        (["1,234.5", "1,234", "7"], [1234.5, 1234, 7]),
        (["1.234,5", "1.234", "1 234,5", "1\u00a0234"], [1234.5, 1234, 1234.5, 1234]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["0.001", "0.002"], [0.001, 0.002]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["$3", "€ 4.5", "(2)", "−1", "1E-3", ".5"], [3, 4.5, -2, -1, 0.001, 0.5]),
        (["７３．８", "1\u200b"], [73.8, 1]),
        (["12 %", "15", "13%"], [12, 15, 13]),
        ([1, "2,5", 3.5, "?"], [1, 2.5, 3.5, NAN]),
        ([1.008, "1,5", "2,25"], [1.008, 1.5, 2.25]),
        (["0", "12,500", "31,000", "0.5"], [0, 12500, 31000, 0.5]),
        (["0", "0", "?"], [0, 0, NAN]),
        (["01.5", "02.5", "03"], [1.5, 2.5, 3]),
        (["7", "?"], [7, NAN]),
        ([f"{n:02}" for n in range(41)], range(41)),
        (pd.to_timedelta([1, 2], "min"), [60, 120]),
        (pd.array([1, None], dtype="Int64"), [1, NAN]),
    ],
)
def test_numbers_are_parsed_identically_in_training_and_new_data(
    fit_column, parse_new_values, raw_values, expected
):
    np.testing.assert_allclose(fit_column(raw_values).values, expected)
    np.testing.assert_allclose(parse_new_values(raw_values, raw_values), expected)


def test_another_column_or_the_separator_determine_the_decimal_mark(fit_column):
    assert fit_column(["1,234", "987"], other=["0,5", "1"]).values.tolist() == [1.234, 987]
    assert fit_column(["1.234", "987"], other=["0,5", "1"]).values.tolist() == [1234, 987]
    assert fit_column(["1,234", "987"], other=["0.5", "1"]).values.tolist() == [1234, 987]
    assert fit_column(["1,234", "0,5"], other=["0.5", "1"]).values.tolist() == [1.234, 0.5]
    assert fit_column(["1,015", "1,020"], separator=";").values.tolist() == [
        1.015,
        1.02,
    ]
    assert fit_column(["1,234", "987"], other=["0.5", "1"], text=[*"ab"]).values[0] == 1234


@pytest.mark.parametrize(
    ("training_values", "value", "expected"),
    [
        (["1,015", "1,02"], 1.008, 1.008),
        ([1.015, 1.008], "1,015", 1.015),
        (["1,25", "2,5"], "1.250", 1.25),
        ([900, 2000], "1,250", 1250),
        ([900, 2000], "1.250", 1250),
        ([0.5, 2000.5], "1.250", 1.25),
        (["0,5", "2000"], "1,250", 1.25),
        (["0,5", "2000"], "1.250", 1250),
        (["12%", "15%"], 13, 13),
        (["12%", "15%"], "0", 0),
        (["12%", "15%"], 1, 1),
        ([12, 15], "13 %", 13),
        ([0.12, 1], "13%", 0.13),
        ([0.5, 1.5], "13%", 13),
        (["0.4%", "15%"], 0.3, 0.3),
        ([0, 1], "TRUE", 1),
        ([0, 1], True, 1),
        ([1, 2, 3], 5000, 5000),
        ([1, 2, 3], None, NAN),
    ],
)
def test_a_new_number_is_parsed_in_the_training_format_and_scale(
    parse_new_values, training_values, value, expected
):
    np.testing.assert_allclose(parse_new_values(training_values, [value]), [expected])


@pytest.mark.parametrize(
    ("raw_values", "flag", "expected"),
    [
        (["1,234", "987"], CellFlag.AMBIGUOUS_MARK, ["1,234"]),
        (["1.234", "100"], CellFlag.AMBIGUOUS_MARK, ["1.234"]),
        (["1,015", "1,020"], CellFlag.AMBIGUOUS_MARK, ["1,015", "1,020"]),
        (["1.5", "2,5", "1.234"], CellFlag.AMBIGUOUS_MARK, ["1.234"]),
        (["70.5", "66,125", "81.2"], CellFlag.AMBIGUOUS_MARK, ["66,125"]),
        (["12%", "0.15", "13%"], CellFlag.AMBIGUOUS_PERCENTAGE, ["0.15"]),
        ([*"123456", "12 kg"], CellFlag.NOT_NUMBER, ["12 kg"]),
        ([1, np.inf], CellFlag.TOO_LARGE, [np.inf]),
    ],
)
def test_an_ambiguous_or_invalid_number_is_flagged(fit_column, raw_values, flag, expected):
    values, flags = fit_column(raw_values).parsed
    assert list(flags) == [flag]
    assert np.array(raw_values)[flags[flag]].tolist() == expected
    np.testing.assert_array_equal(np.isnan(values), flags[flag])


@pytest.mark.parametrize(
    ("raw_values", "expected", "limit_indices"),
    [
        ([*"12345", "<0.1"], [1, 2, 3, 4, 5, 0.1], [5]),
        (
            [f"{'<' if n % 5 == 0 else ''}{80 + n / 10}" for n in range(100)],
            80 + np.arange(100) / 10,
            range(0, 100, 5),
        ),
    ],
)
def test_a_bound_is_read_as_its_limit(fit_column, raw_values, expected, limit_indices):
    values, flags = fit_column(raw_values).parsed
    np.testing.assert_allclose(values, expected)
    assert list(flags) == [CellFlag.LIMIT]
    assert np.flatnonzero(flags[CellFlag.LIMIT]).tolist() == list(limit_indices)


def test_a_unit_that_every_value_has_is_removed_and_reported(fit_column):
    column = fit_column([f"{n}kg" for n in range(11)])
    assert column.values.tolist() == list(range(11))
    assert column.parser.description == "numbers in kg"
