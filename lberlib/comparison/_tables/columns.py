"""A training column with its fitted parser. Its values are parsed when they are first needed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lberlib._utils.types import Array, FloatArray
from lberlib.comparison._tables.cells import FactorizedColumn
from lberlib.comparison._tables.codes import encode_codes
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.parsers.base import ColumnParser, ParsedValues
from lberlib.comparison._tables.parsers.inference import fit_parsers, infer_decimal_convention
from lberlib.comparison._tables.sampling import map_columns
from lberlib.comparison._tables.sources.table import Table

_N_SCREENED_VALUES = 100


@dataclass(frozen=True, eq=False)
class ParsedColumn:
    """One feature that a column holds. A column of pairs holds two, and any other column one."""

    cells: FactorizedColumn
    parser: ColumnParser
    feature_name: str

    @property
    def name(self) -> str:
        """The name of the table's column."""
        return self.cells.name

    @property
    def kind(self) -> ColumnKind:
        """The inferred data type."""
        return self.parser.kind

    @cached_property
    def parsed(self) -> ParsedValues:
        """The values, and the flags on cells."""
        return parse_cells(self.parser, self.cells)

    @property
    def values(self) -> Array:
        """One value per row: a string for a text column, and otherwise a float. NaN is missing."""
        return self.parsed.values

    @cached_property
    def keys(self) -> FloatArray:
        """A number per row that is equal for equal values, and follows their order; or NaN."""
        if self.kind.is_quantitative and not self.has_errors():
            return self.values
        return encode_codes(self.cells)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The smallest and the largest of ``comparable_values``; NaN if all are missing."""
        values = self.comparable_values
        return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it holds categories, text or integers, as an identifier would."""
        if self.kind is not ColumnKind.NUMBER:
            return not self.kind.is_quantitative
        if self.cells.series.dtype.kind in "iu":
            return True
        # The first values rule out nearly every column that has fractions.
        chunks = self.values[:_N_SCREENED_VALUES], self.values
        return not any((values > np.floor(values)).any() for values in chunks)

    @property
    def comparable_values(self) -> FloatArray:
        """The values or, for text, the keys: one float per row in either case."""
        return self.keys if self.kind is ColumnKind.TEXT else self.values

    def has_distinct_texts(self) -> bool:
        """Return whether it is text with no value twice, which is cheaper to know than its keys."""
        return self.kind is ColumnKind.TEXT and len(self.cells.raw_values) == len(self.cells.codes)

    def has_errors(self) -> bool:
        """Return whether any cell could not be read."""
        return any(flag.is_error for flag in self.parsed.flags)


def parse_training_columns(table: Table, options: ColumnOptions) -> list[ParsedColumn]:
    """Fit the parsers of every column except the target."""
    all_cells = [
        FactorizedColumn(name, table.frame[name], options.na_values[name])
        for name in table.frame.columns
        if name != options.target
    ]
    samples = map_columns(lambda cells: cells.sample, all_cells, len(table.frame))
    convention = infer_decimal_convention(samples, table.origin)
    columns = []
    for cells in all_cells:
        parsers = fit_parsers(cells, convention)
        for position, parser in enumerate(parsers, 1):
            feature_name = cells.name if len(parsers) == 1 else f"{cells.name} [{position}]"
            columns.append(ParsedColumn(cells, parser, feature_name))
    # This fills the caches that every later step reads.
    map_columns(lambda column: column.extremes, columns, len(table.frame))
    return columns


def sort_by_resolution(columns: list[ParsedColumn]) -> list[ParsedColumn]:
    """Return the columns with fractions first, since few of those suffice to tell rows apart."""
    return sorted(columns, key=lambda c: c.is_discrete or c.kind is not ColumnKind.NUMBER)


def parse_cells(parser: ColumnParser, cells: FactorizedColumn) -> ParsedValues:
    """Parse a column, in which a declared number or date is missing however it is written."""
    parsed = parser.parse(cells)
    if not cells.na_values or parser.kind not in (ColumnKind.NUMBER, ColumnKind.DATE):
        return parsed
    declared = parser.parse(FactorizedColumn(cells.name, pd.Series(cells.na_values, dtype=object)))
    # Declaring "<5" missing says nothing about 5.
    is_flagged = np.any([np.zeros(len(declared.values), bool), *declared.flags.values()], axis=0)
    missing_values = declared.values[~is_flagged]
    is_declared = np.isin(parsed.values, missing_values)
    return parsed._replace(values=np.where(is_declared, np.nan, parsed.values))
