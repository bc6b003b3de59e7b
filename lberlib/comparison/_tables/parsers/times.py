"""Parse times of day and durations, both to seconds."""

import re
from dataclasses import dataclass
from datetime import time, timedelta
from math import isfinite

import numpy as np

from lberlib.comparison._tables.cells import FactorizedColumn, NumericScalar
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.parsers.base import CellFlag, ParsedValues

SECONDS_PER_DAY = 86_400
_HOURS_PER_HALF_DAY = 12
_CLOCK = re.compile(
    r"(?:(?P<days>\d+) days?,? )?(?P<hours>\d+)[:h](?P<minutes>[0-5]\d(?:\.\d+)?)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TimeParser:
    """Parses hours, minutes and seconds."""

    is_duration: bool

    @property
    def kind(self) -> ColumnKind:
        """A duration is a plain number; a time of day is periodic."""
        return ColumnKind.NUMBER if self.is_duration else ColumnKind.TIME_OF_DAY

    @property
    def description(self) -> str:
        """The data type, for the user."""
        return "durations, in seconds" if self.is_duration else "times of day"

    def parse(self, column: FactorizedColumn) -> ParsedValues:
        """Return each row's seconds."""
        return ParsedValues.from_results(
            column, list(map(self._parse_value, column.unique_quantities))
        )

    def _parse_value(self, value: object) -> float | CellFlag:
        if value is None:
            return np.nan
        if self.is_duration and isinstance(value, NumericScalar):
            return float(value) if isfinite(value) else CellFlag.TOO_LARGE
        seconds = parse_seconds(value)
        if seconds is None or (seconds > SECONDS_PER_DAY and not self.is_duration):
            return CellFlag.NOT_TIME
        return seconds


def fit_time_parser(column: FactorizedColumn) -> TimeParser:
    """Return a parser of durations if a value is typed as one or exceeds a day, else of times."""
    is_duration = any(
        isinstance(value, timedelta) or (parse_seconds(value) or 0) > SECONDS_PER_DAY
        for value in column.unique_quantities
    )
    return TimeParser(is_duration)


def parse_seconds(value: object) -> float | None:
    """Return the seconds in a time, a duration or a string such as "2:35 pm"; otherwise None."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    match = _CLOCK.fullmatch(str(value)) if isinstance(value, str | time) else None
    if match is None:
        return None
    fields = match.groupdict("0")
    hours = float(fields["hours"])
    if match["half"]:
        hours %= _HOURS_PER_HALF_DAY
        if match["half"].lower() == "p":
            hours += _HOURS_PER_HALF_DAY
    seconds = 3600 * hours + 60 * float(fields["minutes"]) + float(fields["seconds"])
    return SECONDS_PER_DAY * float(fields["days"]) + seconds
