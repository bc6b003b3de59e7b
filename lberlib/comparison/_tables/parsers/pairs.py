"""Parse two numbers in one cell, such as the blood pressure 120/80 or the gestation 38+2."""

import re
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lberlib.comparison._tables.cells import FactorizedColumn
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.parsers.base import CellFlag, ParsedValues

# A longer number makes it a code or a month, such as 1234/19 or 03/2024.
_NUMBER = r"(\d{1,3}(?:\.\d+)?)"
_PAIR = re.compile(rf"""{_NUMBER} ?[/+'] ?{_NUMBER}(?:"|''| ?mm ?hg)?""", re.IGNORECASE)


@dataclass(frozen=True)
class PairParser:
    """Parses one of the two numbers. A column of pairs has a parser, and a feature, for each."""

    kind: ClassVar = ColumnKind.NUMBER_PAIR
    description: ClassVar = "two numbers each"
    #: 1 for the number before the separator, and 2 for the one after it.
    position: int

    def parse(self, column: FactorizedColumn) -> ParsedValues:
        """Return each row's number at ``position``."""
        return ParsedValues.from_results(
            column, list(map(self._parse_value, column.unique_quantities))
        )

    def _parse_value(self, value: object) -> float | CellFlag:
        if value is None:
            return np.nan
        match = _PAIR.fullmatch(str(value))
        return float(match[self.position]) if match else CellFlag.NOT_PAIR


def is_pair(value: object) -> bool:
    """Return whether ``value`` is two numbers with a separator between them."""
    return isinstance(value, str) and bool(_PAIR.fullmatch(value))
