"""Parse dates, written day-first, month-first or as numbers, to Unix timestamps in seconds."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import ClassVar

import numpy as np
import pandas as pd

from lberlib._utils.types import FloatArray
from lberlib.comparison._tables.cells import FactorizedColumn, mask_missing_quantities
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.parsers.base import CellFlag, ParsedValues
from lberlib.comparison._tables.parsers.times import SECONDS_PER_DAY
from lberlib.comparison._tables.text import format_cell

SECONDS_PER_YEAR = 365.25 * SECONDS_PER_DAY
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC").as_unit("s")
_MONTHS_PER_YEAR = 12
_MIN_SWAPPED_MONTHS = 3
_YEARS_PER_CENTURY = 100
# A two-digit year may be in the future if it is at most this long after the column's median.
_MAX_YEARS_AFTER_MEDIAN = 25
# A spreadsheet's serial numbers for 1970-01-01, and for the years 1910 to 2099.
_EPOCH_SERIAL_NUMBER = 25_569
_SERIAL_NUMBER_RANGE = 3654, 73_050

# The day and the month in either order, then the year.
_YEAR_LAST_DATE = re.compile(
    r"^(?P<first>\d{1,2})(?P<mark>[./-])(?P<second>\d{1,2})[./-](?P<year>\d{4}|\d{2})(?![\d./-])"
)
_YEAR_FIRST_PATTERN = r"\d{4}[./-]\d\d?[./-]\d\d?(?![\d./-])"
_MONTH_NAME = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NAMED_MONTH_PATTERN = (
    rf"([a-z]+,? )?(\d\d?\.?[ -]{_MONTH_NAME}|{_MONTH_NAME} \d\d?(st|nd|rd|th)?),?[ -]\d\d"
    rf"|\d\d?{_MONTH_NAME}\d\d(\d\d)?$"
)
_ANY_DATE = re.compile(
    f"{_YEAR_LAST_DATE.pattern}|{_YEAR_FIRST_PATTERN}|{_NAMED_MONTH_PATTERN}", re.IGNORECASE
)
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_DECIMAL_NUMBER = re.compile(r"\d+([.,]\d+)?")
_FOUR_DIGIT_YEAR = re.compile(r"(?<![+\d])\d{4}")
_TIME_FORMATS = ["", " %H:%M", " %H:%M:%S"]


@dataclass(frozen=True)
class DateParser:
    """Parses a date column with the field order and the century of the training data."""

    kind: ClassVar = ColumnKind.DATE
    #: None if no training value determined the order.
    day_first: bool | None
    #: A two-digit year is this year or one of the 99 before it.
    max_year: int

    @property
    def description(self) -> str:
        """The data type and field order, for the user."""
        if self.day_first is None:
            return "dates"
        return f"dates with the {'day' if self.day_first else 'month'} first"

    def parse(self, column: FactorizedColumn) -> ParsedValues:
        """Return each row's timestamp."""
        if column.series.dtype.kind == "M":
            return ParsedValues(_convert_to_seconds(pd.to_datetime(column.series, utc=True)))
        parser = self._adapt_order(column.sample.unique_quantities)
        timestamps = parser._parse_uniform_dates(column)
        other_indices = np.flatnonzero(np.isnan(timestamps))
        other_values = column.normalize_values(column.raw_values[other_indices].tolist())
        flags = {}
        for index, value in zip(other_indices, mask_missing_quantities(other_values), strict=True):
            result = parser._parse_value(value)
            if isinstance(result, CellFlag):
                if result not in flags:
                    flags[result] = np.zeros(len(timestamps), dtype=bool)
                flags[result][index] = True
            else:
                timestamps[index] = result
        return ParsedValues.from_unique(column, timestamps, flags)

    def _adapt_order(self, values: list[object]) -> DateParser:
        """Adopt a column's only order if none was fitted; drop one that its dates contradict."""
        order_counts = _count_orders(values)
        if self.day_first is None:
            return (
                replace(self, day_first=next(iter(order_counts)))
                if len(order_counts) == 1
                else self
            )
        is_contradicted = order_counts[not self.day_first] > order_counts[self.day_first]
        if is_contradicted or (not order_counts and _has_few_days(values, self.day_first)):
            return replace(self, day_first=None)
        return self

    def _parse_uniform_dates(self, column: FactorizedColumn) -> FloatArray:
        """Parse at once the unique values in the format of the first; NaN for all the others."""
        first_value = next(filter(is_date, column.sample.unique_quantities), None)
        date_format = self._infer_format(first_value) if isinstance(first_value, str) else None
        if date_format is None:
            return np.full(len(column.raw_values), np.nan)
        texts = column.raw_values.astype(str)
        # pandas reads these from the clock, whatever the format.
        texts = texts.where(~texts.isin(["now", "today"]))
        return _convert_to_seconds(
            pd.to_datetime(texts, format=date_format, errors="coerce", utc=True)
        )

    def _infer_format(self, text: str) -> str | None:
        """Return the strptime format of a numeric date with a four-digit year, or None."""
        date_format = "%Y-%m-%d"
        match = _YEAR_LAST_DATE.match(text)
        if match and self.day_first is not None:
            fields = ["%d", "%m", "%Y"] if self.day_first else ["%m", "%d", "%Y"]
            date_format = match["mark"].join(fields)
        for time_format in [*_TIME_FORMATS, "T%H:%M:%S"]:
            if pd.notna(pd.to_datetime(text, format=date_format + time_format, errors="coerce")):
                return date_format + time_format
        return None

    def _parse_value(self, value: object) -> float | CellFlag:
        """Return one timestamp, or NaN for None."""
        if value is None:
            return np.nan
        if is_serial_number(value):
            days = float(str(value).replace(",", ".")) - _EPOCH_SERIAL_NUMBER
            return float(round(days * SECONDS_PER_DAY))
        try:
            if isinstance(value, date):
                return pd.Timestamp(value).timestamp()
            if is_date(value) or is_compact_date(value):
                return self._parse_text(format_cell(value))
        except ValueError, OverflowError:
            pass
        return CellFlag.NOT_DATE

    def _parse_text(self, text: str) -> float | CellFlag:
        """Parse a date string, placing a two-digit year in the century up to ``max_year``."""
        day_first = _infer_day_first(text)
        if self.day_first is not None:
            if day_first not in (self.day_first, None):
                return CellFlag.REVERSED_DATE
            day_first = self.day_first
        match = _YEAR_LAST_DATE.match(text)
        if match:
            if day_first is None and int(match["first"]) != int(match["second"]):
                return CellFlag.AMBIGUOUS_DATE
            month, day = (
                match.group("second", "first") if day_first else match.group("first", "second")
            )
            if int(month) > _MONTHS_PER_YEAR:
                return CellFlag.NOT_DATE
            text = f"{month}/{day}/{match['year']}{text[match.end() :]}"
        parsed = pd.Timestamp(text)
        if not _FOUR_DIGIT_YEAR.search(text):
            years_before_max = (self.max_year - parsed.year) % _YEARS_PER_CENTURY
            parsed = parsed.replace(year=self.max_year - years_before_max)
        return parsed.timestamp()


def fit_date_parser(column: FactorizedColumn) -> DateParser:
    """Infer a column's field order, by majority, and its century.

    Two-digit years are in the past, or soon after the median date.
    """
    current_year = date.today().year
    order_counts = _count_orders(column.unique_quantities)
    day_first = max(order_counts, key=order_counts.__getitem__, default=None)
    parser = DateParser(day_first, current_year)
    timestamps = parser.parse(column).values
    if np.isnan(timestamps).all():
        return parser
    median_year = _EPOCH.year + np.nanmedian(timestamps) / SECONDS_PER_YEAR
    return replace(parser, max_year=max(current_year, round(median_year) + _MAX_YEARS_AFTER_MEDIAN))


def is_date(value: object) -> bool:
    """Return whether ``value`` is a date object, or a string that starts with a date."""
    if isinstance(value, str):
        return bool(_ANY_DATE.match(value))
    return isinstance(value, date)


def is_compact_date(value: object) -> bool:
    """Return whether ``value`` is a number or a string of the form YYYYMMDD."""
    return bool(_COMPACT_DATE.fullmatch(format_cell(value)))


def is_serial_number(value: object) -> bool:
    """Return whether ``value`` may be a spreadsheet's day number."""
    text = str(value)
    minimum, maximum = _SERIAL_NUMBER_RANGE
    return (
        bool(_DECIMAL_NUMBER.fullmatch(text))
        and minimum <= float(text.replace(",", ".")) <= maximum
    )


def _convert_to_seconds(timestamps: pd.Series | pd.DatetimeIndex) -> FloatArray:
    return np.array((pd.DatetimeIndex(timestamps) - _EPOCH).total_seconds(), dtype=float)


def _count_orders(values: Iterable[object]) -> Counter[bool]:
    """Count the dates that must have the day first (True), and the month first (False)."""
    return Counter(order for order in map(_infer_day_first, values) if order is not None)


def _has_few_days(values: list[object], day_first: bool) -> bool:
    """Return whether, in this order, the dates have fewer days than months, as if swapped."""
    matches = [match for value in values if (match := _YEAR_LAST_DATE.match(str(value)))]
    day_field, month_field = ("first", "second") if day_first else ("second", "first")
    n_days = len({int(match[day_field]) for match in matches})
    n_months = len({int(match[month_field]) for match in matches})
    return n_months >= max(_MIN_SWAPPED_MONTHS, 2 * n_days)


def _infer_day_first(value: object) -> bool | None:
    """Return whether a date string has its day first, or None if it does not show the order."""
    match = _YEAR_LAST_DATE.match(value) if isinstance(value, str) else None
    if match is None:
        return None
    is_first_a_day = int(match["first"]) > _MONTHS_PER_YEAR
    is_second_a_day = int(match["second"]) > _MONTHS_PER_YEAR
    return None if is_first_a_day == is_second_a_day else is_first_a_day
