"""Factorize a column into its unique cell values, and recognize the missing ones."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real

import numpy as np
import pandas as pd

from lberlib._utils.types import Array, BoolArray, IndexArray, VectorLike
from lberlib.comparison._tables.text import fold_case, normalize_whitespace

#: The spellings of one category share one key; see :func:`make_category_key`.
type CategoryKey = str | float

#: Strings that mean a missing value in any column.
MISSING_MARKERS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
#: Strings that mean a missing value among numbers or dates, but are valid categories.
_QUANTITY_MISSING_MARKERS = {"-", "--", "–", "—", ".", "none", "missing", "unknown", "nd", "n.d."}
#: Strings that probably mean a missing value. They are reported, but not assumed to.
PLACEHOLDER = re.compile(
    r"[-–—.?*_/#]+|empty|blank|nill?|missing|unk(nown)?|pending|awaited|tb[acd]|n[/.]?[dkr]\.?"
    r"|not (known|done|available|recorded|measured|applicable|assessed|stated)|no data"
    r"|lost( to follow.?up)?|ltfu",
    re.IGNORECASE,
)
DITTO_MARKS = {'"', "''", "“", "”", "〃"}
BOOLEAN_STRINGS = {"false": 0, "true": 1}
#: A longer integer is a code: neither a float nor a workbook's cell holds all its digits.
MAX_NUMBER_DIGITS = 15
NumericScalar = Real | Decimal | np.bool_

_PLAIN_NUMBER = re.compile(r"[+-]?\d{1,30}(\.\d+)?")
_MAX_SAMPLED_VALUES = 400


class FactorizedColumn:
    """A column's unique values and each row's index into them, so each value is parsed once.

    Both are computed on first use, which a column of numbers may never need.
    """

    def __init__(
        self,
        name: str,
        series: pd.Series,
        na_values: Collection[object] = (),
        missing_markers: Collection[str] = MISSING_MARKERS,
    ) -> None:
        self.name = name
        self.series = _convert_dtype(series)
        #: The values that the caller declared missing.
        self.na_values = tuple(na_values)
        self.has_numeric_dtype = self.series.dtype.kind in "iuf"
        if self.has_numeric_dtype and na_values:
            na_numbers = pd.to_numeric(pd.Series(list(map(str, na_values))), errors="coerce")
            self.series = self.series.mask(self.series.isin(na_numbers))
        self.has_categorical_dtype = isinstance(series.dtype, pd.CategoricalDtype)
        self._missing_markers = missing_markers
        self._na_keys = {make_category_key(_normalize_string(value)) for value in na_values}

    @property
    def codes(self) -> IndexArray:
        """Each row's index into the unique values, or -1 for a null."""
        return self._factorization[0]

    @property
    def raw_values(self) -> pd.Index:
        """The unique values, before normalization."""
        return self._factorization[1]

    @cached_property
    def unique_values(self) -> list[object]:
        """The unique values, with whitespace normalized and None for a missing value."""
        return self.normalize_values(self.raw_values.tolist())

    @cached_property
    def unique_quantities(self) -> list[object]:
        """``unique_values``, with None also for the missing-value markers of numbers and dates."""
        return mask_missing_quantities(self.unique_values)

    @cached_property
    def sample(self) -> FactorizedColumn:
        """The column itself or, if it has very many unique values, evenly spaced ones."""
        values = self.series if self.has_numeric_dtype else pd.Series(self.raw_values)
        stride = len(values) // _MAX_SAMPLED_VALUES
        if stride <= 1:
            return self
        if values.iloc[::stride].count() < _MAX_SAMPLED_VALUES / 2:
            values = values.dropna()
            stride = len(values) // _MAX_SAMPLED_VALUES + 1
        return FactorizedColumn(self.name, values.iloc[::stride], self.na_values)

    def normalize_values(self, raw_values: Iterable[object]) -> list[object]:
        """Normalize the whitespace of strings, and replace each missing value with None."""
        values = map(_normalize_string, raw_values)
        return [None if self._is_missing(value) else value for value in values]

    def make_category_keys(self, case_sensitive: bool = False) -> list[CategoryKey | None]:
        """Return the category key of each unique value, or None where it is missing."""
        make_key = str if case_sensitive else make_category_key
        return [None if value is None else make_key(value) for value in self.unique_values]

    def count_rows(self) -> IndexArray:
        """Return the number of rows with each unique value."""
        return np.bincount(self.codes + 1, minlength=len(self.raw_values) + 1)[1:]

    def get_cells(self, row_indices: IndexArray) -> list[object]:
        """Return the values of some rows, with whitespace normalized."""
        return list(map(_normalize_string, self.series.iloc[row_indices].tolist()))

    def expand_to_rows(self, unique_results: VectorLike) -> Array:
        """Convert one result per unique value to one per row, with NaN for a null."""
        # The code -1 selects the appended element.
        results: Array = np.append(unique_results, np.nan)
        return results[self.codes]

    def expand_mask(self, unique_mask: VectorLike) -> BoolArray:
        """Convert one boolean per unique value to one per row, with False for a null."""
        mask: BoolArray = np.append(np.asarray(unique_mask, dtype=bool), False)
        return mask[self.codes]

    @cached_property
    def _factorization(self) -> tuple[IndexArray, pd.Index]:
        try:
            return pd.factorize(self.series)
        except TypeError as error:
            message = f"Column {self.name!r} must hold one value per cell: {error}."
            raise ValueError(message) from error

    def _is_missing(self, value: object) -> bool:
        markers = self._missing_markers
        if isinstance(value, str) and (value in markers or value.casefold() in markers):
            return True
        return bool(self._na_keys) and make_category_key(value) in self._na_keys


def make_category_key(value: object) -> CategoryKey:
    """Return the key that all spellings of a category share: 1 for 1, "01", 1.0 and "TRUE"."""
    if not isinstance(value, NumericScalar) or value in (np.inf, -np.inf):
        text = fold_case(str(value))
        if not _PLAIN_NUMBER.fullmatch(text):
            return BOOLEAN_STRINGS.get(text, text)
        value = Decimal(text)
    return int(value) if float(value).is_integer() else float(value)  # type: ignore[arg-type]


def is_case_significant(values: list[object]) -> bool:
    """Return whether the values differ in letter case alone, like the genotypes AA, Aa and aa."""
    present_values = set(values) - {None}
    if len(present_values) < 2:
        return False
    return len({fold_case(str(value)) for value in present_values}) == 1


def is_missing_quantity(text: str) -> bool:
    """Return whether a string means a missing value among numbers or dates."""
    key = text.casefold()
    return key in MISSING_MARKERS or key in _QUANTITY_MISSING_MARKERS


def mask_missing_quantities(values: list[object]) -> list[object]:
    """Replace the missing-value markers of numbers and dates with None."""
    return [None if isinstance(v, str) and is_missing_quantity(v) else v for v in values]


def is_long_integer(value: object) -> bool:
    """Return whether an integer, or a string of digits, has more than MAX_NUMBER_DIGITS."""
    if isinstance(value, Integral):
        value = str(value)
    return isinstance(value, str) and len(value) > MAX_NUMBER_DIGITS and value.isdecimal()


def _normalize_string(value: object) -> object:
    return normalize_whitespace(value) if isinstance(value, str) else value


def _convert_dtype(series: pd.Series) -> pd.Series:
    """Return durations as seconds, and integers too long for a float as Python objects."""
    if series.dtype.kind == "m":
        return pd.to_timedelta(series).dt.total_seconds()
    if series.dtype.kind in "iu" and is_long_integer(series.max()):
        return series.astype(object)
    return series
