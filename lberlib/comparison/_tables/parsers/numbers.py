"""Parse numeric columns, and infer their decimal mark, unit and percent scale."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from lberlib._utils.types import BoolArray, FloatArray
from lberlib.comparison._tables.cells import FactorizedColumn
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.parsers.base import CellFlag, ParsedValues
from lberlib.comparison._tables.parsers.number_syntax import (
    NumberCandidates,
    find_unit,
    is_number,
    remove_annotations,
)

# The square of a larger value is close to overflow.
_MAX_MAGNITUDE = 1e150
# A reading is implausible if it is beyond the range of the other values by this factor.
_OUTLIER_FACTOR = 10
# Next to a value of this magnitude, 1.234 may well mean 1234.
_MIN_MAGNITUDE_NEAR_THOUSANDS = 100


class DecimalConvention(NamedTuple):
    """What the rest of a table says about a column's decimal mark."""

    #: The marks of the fully numeric columns.
    observed_marks: set[str]
    #: The marks that are decimal in this type of file when nothing indicates otherwise.
    default_marks: str


@dataclass(frozen=True)
class NumberParser:
    """Parses a numeric column in the format and scale of the training data."""

    kind: ClassVar = ColumnKind.NUMBER
    #: None if the training data did not determine it.
    decimal_mark: str | None = None
    #: A suffix to ignore, such as "kg".
    unit: str = ""
    #: The smallest magnitude that had a percent sign, or None if none had.
    min_percentage: float | None = None
    #: The smallest and largest non-zero magnitudes, or None if they are unknown.
    magnitude_range: tuple[float, float] | None = None

    @property
    def description(self) -> str:
        """The data type and format, for the user."""
        description = "numbers" if self.min_percentage is None else "percentages"
        if self.unit:
            description += f" in {self.unit}"
        return f"{description} with a decimal comma" if self.decimal_mark == "," else description

    def parse(self, column: FactorizedColumn) -> ParsedValues:
        """Return each row's number."""
        if column.has_numeric_dtype:
            values = column.series.to_numpy(dtype=float, na_value=np.nan)
            flags = self._flag_numbers(values, is_percentage=False)
            for mask in flags.values():
                values = np.where(mask, np.nan, values)
            return ParsedValues(values, flags)
        candidates = NumberCandidates.from_values(column.unique_quantities, self.unit)
        values = self._resolve_ambiguous_values(candidates)
        flags = {
            CellFlag.NOT_NUMBER: candidates.is_present & ~candidates.is_number,
            CellFlag.AMBIGUOUS_MARK: candidates.is_ambiguous & np.isnan(values),
            CellFlag.LIMIT: candidates.is_limit & ~np.isnan(values),
            CellFlag.ANNOTATION: candidates.is_annotated & ~np.isnan(values),
            **self._flag_numbers(values, candidates.is_percentage),
        }
        if self.min_percentage is None and self.magnitude_range and self.magnitude_range[1] <= 1:
            # The training data held proportions: a workbook stores 12% as 0.12.
            values = np.where(candidates.is_percentage, values / 100, values)
        return ParsedValues.from_unique(column, values, flags)

    def _flag_numbers(
        self, values: FloatArray, is_percentage: BoolArray | bool
    ) -> dict[CellFlag, BoolArray]:
        """Flag the numbers that are too large, or so small that they may be proportions."""
        flags = {CellFlag.TOO_LARGE: (values > _MAX_MAGNITUDE) | (values < -_MAX_MAGNITUDE)}
        if self.min_percentage is not None:
            magnitudes = np.abs(values)
            is_small: BoolArray = (magnitudes > 0) & (magnitudes < min(1, self.min_percentage / 2))
            flags[CellFlag.AMBIGUOUS_PERCENTAGE] = is_small & np.logical_not(is_percentage)
        return {flag: mask for flag, mask in flags.items() if mask.any()}

    def _resolve_ambiguous_values(self, candidates: NumberCandidates) -> FloatArray:
        """Return the numbers, with NaN for the ambiguous ones that stay unresolved.

        A candidate that is the only one of plausible magnitude wins. Otherwise the fitted decimal
        mark applies, unless another value contradicts it.
        """
        is_mark_consistent = candidates.find_decimal_marks() <= {self.decimal_mark}
        values = candidates.select_values(self.decimal_mark if is_mark_consistent else None)
        if self.magnitude_range is None:
            return values
        minimum, maximum = self.magnitude_range
        magnitudes: FloatArray = np.abs([candidates.point_values, candidates.comma_values])
        is_plausible: BoolArray = magnitudes >= minimum / _OUTLIER_FACTOR
        is_plausible &= magnitudes <= maximum * _OUTLIER_FACTOR
        is_point_plausible, is_comma_plausible = is_plausible
        is_resolved: BoolArray = candidates.is_ambiguous & (is_point_plausible ^ is_comma_plausible)
        plausible_values: FloatArray = np.where(
            is_point_plausible, candidates.point_values, candidates.comma_values
        )
        return np.where(is_resolved, plausible_values, values)


def fit_number_parser(column: FactorizedColumn, convention: DecimalConvention) -> NumberParser:
    """Infer a column's number format and scale."""
    parser = NumberParser(decimal_mark=_get_only_mark(convention.observed_marks))
    if not column.has_numeric_dtype:
        unit = _infer_unit(column.unique_quantities)
        candidates = NumberCandidates.from_values(column.unique_quantities, unit)
        decimal_mark = _infer_decimal_mark(column.unique_quantities, candidates, convention)
        percentages = candidates.select_values(decimal_mark)[candidates.is_percentage]
        percentages = np.abs(percentages[~np.isnan(percentages)])
        min_percentage = float(percentages.min()) if len(percentages) else None
        parser = NumberParser(decimal_mark, unit, min_percentage)
        if candidates.find_decimal_marks() or candidates.is_ambiguous.any():
            return _fit_magnitude_range(parser, column)
    if parser.decimal_mark is None and (parser.parse(column).values % 1 > 0).any():
        # Fractions that arrived as floats are written with a point if they are saved as text.
        parser = replace(parser, decimal_mark=".")
    return _fit_magnitude_range(parser, column)


def _infer_unit(values: list[object]) -> str:
    """Return the unit that every number has, or "". A bare number may be in another unit."""
    bare_values = remove_annotations(values)
    units = {unit for unit in map(find_unit, bare_values) if unit}
    has_bare_number = any(is_number(value) and "<" not in str(value) for value in bare_values)
    return units.pop() if len(units) == 1 and not has_bare_number else ""


def _fit_magnitude_range(parser: NumberParser, column: FactorizedColumn) -> NumberParser:
    """Add the range of magnitudes, unless it would rest on only the unambiguous values."""
    values, flags = parser.parse(column)
    magnitudes = np.abs(values[np.abs(values) > 0])
    if CellFlag.AMBIGUOUS_MARK in flags or len(magnitudes) == 0:
        return parser
    return replace(parser, magnitude_range=(float(magnitudes.min()), float(magnitudes.max())))


def _get_only_mark(marks: set[str]) -> str | None:
    """Return the element of ``marks`` if there is exactly one, and otherwise None."""
    return next(iter(marks)) if len(marks) == 1 else None


def _infer_decimal_mark(
    values: list[object], candidates: NumberCandidates, convention: DecimalConvention
) -> str | None:
    """Return the column's decimal mark, or None if it is unknown or would be a guess."""
    column_marks = candidates.find_decimal_marks()
    decimal_mark = _get_only_mark(column_marks or convention.observed_marks)
    ambiguous_indices = np.flatnonzero(candidates.is_ambiguous)
    if len(ambiguous_indices) == 0:
        return decimal_mark

    magnitudes = np.abs(candidates.select_values(None))
    known_magnitudes = magnitudes[~np.isnan(magnitudes)]
    written_marks = {"," if "," in str(values[index]) else "." for index in ambiguous_indices}
    if decimal_mark is None and not column_marks:
        # 1.234 is an ordinary decimal, unless the column also has values such as 987.
        has_large_values = (known_magnitudes >= _MIN_MAGNITUDE_NEAR_THOUSANDS).any()
        if written_marks <= set(convention.default_marks) and not has_large_values:
            decimal_mark = _get_only_mark(written_marks)
    has_thousands_separator = written_marks != {decimal_mark}
    if has_thousands_separator and _are_thousands_outliers(candidates, known_magnitudes):
        return None
    return decimal_mark


def _are_thousands_outliers(candidates: NumberCandidates, known_magnitudes: FloatArray) -> bool:
    """Return whether the ambiguous values are a minority and, read as thousands, outliers."""
    point_magnitudes = np.abs(candidates.point_values[candidates.is_ambiguous])
    comma_magnitudes = np.abs(candidates.comma_values[candidates.is_ambiguous])
    thousands: FloatArray = np.maximum(point_magnitudes, comma_magnitudes)
    if len(thousands) >= len(known_magnitudes):
        return False
    return bool(thousands.min() > _OUTLIER_FACTOR * known_magnitudes.max())
