"""The interface of a parser: the values that it could read, and flags on the other cells."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple, Protocol, Self

import numpy as np

from lberlib._utils.types import Array, BoolArray, VectorLike
from lberlib.comparison._tables.cells import FactorizedColumn
from lberlib.comparison._tables.kinds import ColumnKind


class CellFlag(Enum):
    """Why a cell was not read as it stands. The value describes the cell in a message."""

    NOT_NUMBER = "not a number"
    NOT_PAIR = "not two numbers like 120/80"
    NOT_DATE = "not a date"
    NOT_TIME = "not a time"
    TOO_LARGE = "infinite or too large"
    AMBIGUOUS_MARK = "either a decimal or a number with a thousands separator"
    AMBIGUOUS_PERCENTAGE = "either a percentage, like the other values, or a proportion"
    AMBIGUOUS_DATE = "a date that may have the day or the month first"
    REVERSED_DATE = "a date with day and month in the opposite order to the other dates"
    DITTO_MARK = "a ditto mark"
    UNKNOWN_CATEGORY = "a category that the training data did not have"
    LIMIT = "read as the limit"
    ANNOTATION = "read without its annotation"

    @property
    def is_error(self) -> bool:
        """Whether the cell's value is unusable, and was replaced with NaN."""
        return not (self.is_simplification or self is CellFlag.UNKNOWN_CATEGORY)

    @property
    def is_simplification(self) -> bool:
        """Whether the cell's number was read, and the rest of the cell ignored."""
        return self in (CellFlag.LIMIT, CellFlag.ANNOTATION)


class ParsedValues(NamedTuple):
    """A column's values, and the rows that have each flag."""

    #: One per row: strings for a text column, and otherwise floats. NaN is a missing value.
    values: Array
    #: Only the flags that occur.
    flags: Mapping[CellFlag, BoolArray] = frozendict()

    @classmethod
    def from_unique(
        cls,
        column: FactorizedColumn,
        unique_values: VectorLike,
        unique_flags: Mapping[CellFlag, VectorLike],
    ) -> Self:
        """Expand the results for a column's unique values to its rows, with NaN for each error."""
        values = column.expand_to_rows(unique_values)
        flags = {
            flag: column.expand_mask(mask) for flag, mask in unique_flags.items() if np.any(mask)
        }
        for flag, mask in flags.items():
            if flag.is_error:
                values[mask] = np.nan
        return cls(values, flags)

    @classmethod
    def from_results(cls, column: FactorizedColumn, results: list[float | CellFlag]) -> Self:
        """Expand a number or a flag per unique value to the column's rows."""
        flags = {result for result in results if isinstance(result, CellFlag)}
        numbers = [np.nan if isinstance(result, CellFlag) else result for result in results]
        masks = {flag: [r is flag for r in results] for flag in CellFlag if flag in flags}
        return cls.from_unique(column, numbers, masks)


class ColumnParser(Protocol):
    """Reads any column in the format that was inferred from the training data."""

    @property
    def kind(self) -> ColumnKind:
        """The data type."""

    @property
    def description(self) -> str:
        """The data type and format, for the user, such as "dates with the day first"."""

    def parse(self, column: FactorizedColumn) -> ParsedValues:
        """Return each row's value, and flag the cells that cannot be read."""
