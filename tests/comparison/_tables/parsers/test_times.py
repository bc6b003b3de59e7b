from datetime import datetime, time, timedelta

import numpy as np
import pytest

from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.parsers.base import CellFlag
from lberlib.comparison._tables.parsers.times import parse_seconds


@pytest.mark.parametrize(
    ("time_format", "resolution"),
    [("%H:%M", 60), ("%H:%M:%S", 1), ("%I:%M %p", 60), ("%I:%M:%S%p", 1)],
)
def test_formatted_times_are_parsed_to_their_seconds(fit_column, time_format, resolution):
    seconds = np.r_[0, 43_200, 86_399, np.random.default_rng(0).integers(86_400, size=200)]
    texts = [(datetime.min + timedelta(seconds=n)).strftime(time_format) for n in seconds.tolist()]
    column = fit_column(texts)
    assert column.kind is ColumnKind.TIME_OF_DAY
    np.testing.assert_array_equal(column.values, seconds - seconds % resolution)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (time(14, 35, 7, 500_000), timedelta(hours=14, minutes=35, seconds=7.5)),
        ("2:35 p.m.", timedelta(hours=14, minutes=35)),
        ("100:05:00", timedelta(hours=100, minutes=5)),
        ("1 day, 2:03:04", timedelta(days=1, hours=2, minutes=3, seconds=4)),
        ("3 days 00:00:01", timedelta(days=3, seconds=1)),
        (timedelta(days=2), timedelta(days=2)),
    ],
)
def test_times_and_durations_are_converted_to_seconds(value, expected):
    assert parse_seconds(value) == expected.total_seconds()


@pytest.mark.parametrize("value", ["1:160", "12:60", "12:30:60", "1:2", "noon", "", 1435, None])
def test_other_values_are_not_times(value):
    assert parse_seconds(value) is None


@pytest.mark.parametrize("value", ["25:00", timedelta(hours=25)])
def test_a_value_above_a_day_makes_the_column_a_duration(fit_column, parse_new_values, value):
    assert fit_column(["1:30", value]).kind is ColumnKind.NUMBER
    assert parse_new_values(["1:30", value], ["25:00", 5400]).tolist() == [90_000, 5400]


def test_an_invalid_time_of_day_is_flagged_and_a_missing_one_is_not(fit_column):
    values, flags = fit_column(["08:00"]).parser.parse(
        fit_column(["09:30", "25:00", "late", "-", None]).cells
    )
    np.testing.assert_array_equal(values, [34_200, *[np.nan] * 4])
    np.testing.assert_equal(flags, {CellFlag.NOT_TIME: [False, True, True, False, False]})
