import datetime

import numpy as np
import pandas as pd
import pytest

from lberlib.comparison._tables.cells import FactorizedColumn
from lberlib.comparison._tables.columns import parse_cells
from lberlib.comparison._tables.parsers.base import CellFlag
from lberlib.comparison._tables.parsers.dates import DateParser, fit_date_parser


def format_timestamps(timestamps):
    return pd.to_datetime(timestamps, unit="s").strftime("%F %H").tolist()


@pytest.mark.parametrize(
    "raw_values",
    [
        ["2024-02-01", "2024-03-15"],
        ["01/02/2024", "15/03/2024"],
        ["2/1/24", "3/15/24"],
        ["01.02.2024", "15.03.2024"],
        ["1 Feb 2024", "March 15, 2024"],
        ["2024-02-01T01:00:00+01:00", "15/03/2024 00:00"],
        [datetime.date(2024, 2, 1), datetime.date(2024, 3, 15)],
        pd.to_datetime(["2024-02-01", "2024-03-15"]),
    ],
)
def test_dates_are_parsed_in_any_common_format(fit_column, raw_values):
    assert format_timestamps(fit_column(raw_values).values) == ["2024-02-01 00", "2024-03-15 00"]


@pytest.mark.parametrize("template", ["15/03/{}", "15-Mar-{}"])
def test_two_digit_years_are_in_the_past_or_near_the_training_median(
    fit_column, parse_new_values, template
):
    def format_dates(*years):
        return [template.format(year) for year in years]

    birth_dates = fit_column([*format_dates(48, 61, 95, "04"), "unknown"]).values
    birth_years = [text[:4] for text in format_timestamps(birth_dates[:4])]
    assert birth_years == ["1948", "1961", "1995", "2004"]
    assert np.isnan(birth_dates[4])
    future_dates = parse_new_values(format_dates(23, 24), format_dates(48))
    assert format_timestamps(future_dates) == ["2048-03-15 00"]
    past_dates = parse_new_values(format_dates(23, 23), format_dates(49))
    assert format_timestamps(past_dates) == ["1949-03-15 00"]


def test_new_dates_use_the_training_field_order_independently_of_each_other(parse_new_values):
    timestamps = parse_new_values(["13/02/2024"], ["01/02/2024", "12/01/2024"])
    assert format_timestamps(timestamps) == ["2024-02-01 00", "2024-01-12 00"]
    timestamps = parse_new_values(["2024-01-01"], ["13/02/2024", "02/13/2024", "02/02/2024"])
    assert format_timestamps(timestamps) == ["2024-02-13 00", "2024-02-13 00", "2024-02-02 00"]


@pytest.mark.parametrize(
    ("raw_values", "flag", "expected"),
    [
        (["01/02/2024", "03/04/2024"], CellFlag.AMBIGUOUS_DATE, ["01/02/2024", "03/04/2024"]),
        (["13/02/2024", "02/13/2024"], CellFlag.REVERSED_DATE, ["02/13/2024"]),
        (["02/13/2024", "13/02/2024"], CellFlag.REVERSED_DATE, ["13/02/2024"]),
        (["2024-01-01", "2024-02-31"], CellFlag.NOT_DATE, ["2024-02-31"]),
        ([f"2024-01-0{n}" for n in range(1, 5)] + ["soon"], CellFlag.NOT_DATE, ["soon"]),
    ],
)
def test_an_ambiguous_or_invalid_date_is_flagged(fit_column, raw_values, flag, expected):
    values, flags = fit_column(raw_values).parsed
    assert list(flags) == [flag]
    assert np.array(raw_values)[flags[flag]].tolist() == expected
    np.testing.assert_array_equal(np.isnan(values), flags[flag])


def test_a_new_date_with_one_valid_reading_is_read_in_either_order(parse_new_values):
    assert format_timestamps(parse_new_values(["13/02/2024"], ["12/25/2024"])) == ["2024-12-25 00"]


def test_a_new_column_determines_the_order_if_the_training_column_did_not(parse_new_values):
    timestamps = parse_new_values(["2024-02-13"], ["01/02/2024", "25/02/2024"])
    assert format_timestamps(timestamps) == ["2024-02-01 00", "2024-02-25 00"]


def test_a_new_serial_number_is_a_date(parse_new_values):
    assert format_timestamps(parse_new_values(["2024-02-13"], [45335])) == ["2024-02-13 00"]


def parse_without_bulk_path(parser, cells, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            DateParser,
            "_parse_uniform_dates",
            lambda _, column: np.full(len(column.raw_values), np.nan),
        )
        return parser.parse(cells)


@pytest.mark.parametrize("time_format", ["", " %H:%M", " %H:%M:%S", "T%H:%M:%S"])
@pytest.mark.parametrize(
    "date_format", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m-%d-%Y"]
)
def test_the_bulk_path_equals_the_per_value_path(monkeypatch, date_format, time_format):
    seconds = np.random.default_rng(0).integers(-(10**9), 2 * 10**9, 100)
    text_format = date_format + time_format
    texts = pd.to_datetime(seconds, unit="s").strftime(text_format).tolist()
    expected = [
        datetime.datetime.strptime(text, text_format).replace(tzinfo=datetime.UTC).timestamp()
        for text in texts
    ]
    irregular_texts = [f" {texts[0]} ", "1 Feb 2024", "13/02/2024", "02/13/2024", "3/4/2024"]
    irregular_texts += ["13/02/24", "2024-02-31", "31/02/2024", "2024-1-2", "45335", "?", "", None]
    cells = FactorizedColumn("x", pd.Series(texts + irregular_texts))
    parser = fit_date_parser(cells)
    np.testing.assert_array_equal(parser._parse_uniform_dates(cells)[:90], expected[:90])

    parsed = parser.parse(cells)
    reference = parse_without_bulk_path(parser, cells, monkeypatch)
    np.testing.assert_array_equal(parsed.values[:100], expected)
    np.testing.assert_array_equal(parsed.values, reference.values)
    np.testing.assert_equal(parsed.flags, reference.flags)


@pytest.mark.parametrize("text", ["now", "today"])
def test_a_relative_date_is_not_read_from_the_clock(fit_column, text):
    values, flags = fit_column([f"2024-01-0{n}" for n in range(1, 10)] + [text]).parsed
    assert np.isnan(values[-1])
    assert np.flatnonzero(flags[CellFlag.NOT_DATE]).tolist() == [9]


def test_the_bulk_path_treats_a_declared_value_as_missing():
    cells = FactorizedColumn("x", pd.Series(["2024-01-01", "1900-01-01"]), ["1900-01-01"])
    values, flags = parse_cells(fit_date_parser(cells), cells)
    np.testing.assert_array_equal(values, [pd.Timestamp("2024-01-01").timestamp(), np.nan])
    assert not flags
