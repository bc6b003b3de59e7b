"""Choose the parser for a training column, from a sample of its unique values."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from lberlib.comparison._tables import headings
from lberlib.comparison._tables.cells import (
    BOOLEAN_STRINGS,
    PLACEHOLDER,
    FactorizedColumn,
    is_long_integer,
)
from lberlib.comparison._tables.parsers import dates
from lberlib.comparison._tables.parsers.base import ColumnParser
from lberlib.comparison._tables.parsers.categorical import MAX_CATEGORIES, fit_categorical_parser
from lberlib.comparison._tables.parsers.number_syntax import (
    NumberCandidates,
    find_unit,
    is_number,
    remove_annotations,
)
from lberlib.comparison._tables.parsers.numbers import DecimalConvention, fit_number_parser
from lberlib.comparison._tables.parsers.pairs import PairParser, is_pair
from lberlib.comparison._tables.parsers.times import fit_time_parser, parse_seconds
from lberlib.comparison._tables.sources.table import Origin
from lberlib.comparison._tables.text import format_cell

# A column has a type if this proportion of its unique values has it. The rest are errors.
_MIN_TYPED_PROPORTION = 0.8
# A column is numeric if it has this many unique numbers for each unique non-number.
_MIN_NUMBERS_PER_NON_NUMBER = 5
# Up to this many unique values may be category names, such as "<18", "3+" and "1:160".
_MAX_NUMBER_LIKE_CATEGORIES = 10
_N_SCREENED_VALUES = 20
_MIN_COMPACT_DATES = 20

_ZERO_PADDED_CODE = re.compile(r"0\d+")
_LONG_ZERO_PADDED_CODE = re.compile(r"0\d{4,}")
# Capitals and digits, like "E880" or "PC 17599"; not a remark, like "see note 2".
_ALPHANUMERIC_CODE = re.compile(r"(?=.*\d)(?=.*[A-Z])[^a-z]+")
# A few of these make a column of numbers a classification, as "V45" does "250.01" in ICD-9.
_PREFIXED_CODE = re.compile(r"[A-Z]{1,3}\d+(\.\d+)?")
_MIN_PREFIXED_CODES = 3
_CHOICE_LIST = re.compile(r"\d\d?(, ?[1-9]\d?)*")


def infer_decimal_convention(
    columns: Iterable[FactorizedColumn], origin: Origin
) -> DecimalConvention:
    """Collect the decimal marks of the fully numeric columns."""
    marks = {origin.decimal_mark} if origin.decimal_mark else set()
    for column in columns:
        if column.has_numeric_dtype or _has_choice_lists(column, marks=set()):
            continue
        values = _get_present_values(column)
        if all(map(is_number, values)):
            marks |= NumberCandidates.from_values(values).find_decimal_marks()
    # Locales with a decimal comma use the semicolon as separator.
    return DecimalConvention(marks, default_marks=".," if origin.separator == ";" else ".")


def fit_parsers(column: FactorizedColumn, convention: DecimalConvention) -> list[ColumnParser]:
    """Return the parser of each feature that the column holds: two for pairs, and otherwise one."""
    sample = column.sample
    if column.has_categorical_dtype:
        return [fit_categorical_parser(column)]
    if _has_dates(sample):
        return [dates.fit_date_parser(sample)]
    if column.has_numeric_dtype:
        return [fit_number_parser(sample, convention)]
    if _has_numbers(sample) and not _has_codes(sample, convention):
        return [fit_number_parser(sample, convention)]
    if _has_type(sample, lambda value: parse_seconds(value) is not None):
        return [fit_time_parser(sample)]
    # A few pairs, such as the genotypes 0/1 and 1/1, are categories.
    has_many_values = len(sample.raw_values) > _MAX_NUMBER_LIKE_CATEGORIES
    if (
        has_many_values
        and _has_type(sample, is_pair)
        and not headings.is_possible_id_name(column.name)
    ):
        return [PairParser(1), PairParser(2)]
    return [fit_categorical_parser(column)]


def _has_type(column: FactorizedColumn, is_valid: Callable[[object], bool]) -> bool:
    """Return whether nearly all unique values are valid, or all if there are only a few."""
    values = [v for v in _get_present_values(column) if not PLACEHOLDER.fullmatch(str(v))]
    n_valid = sum(map(is_valid, values))
    if len(values) <= _MAX_NUMBER_LIKE_CATEGORIES:
        return 0 < n_valid == len(values)
    return n_valid >= _MIN_TYPED_PROPORTION * len(values)


def _has_dates(column: FactorizedColumn) -> bool:
    """Return whether the values are dates, as such or as numbers under a date's heading."""
    has_date_name = headings.is_date_name(column.name)
    if column.has_numeric_dtype and not has_date_name:
        # The first values rule out nearly every column, without factorizing it.
        first_values = column.series.dropna().head(_N_SCREENED_VALUES).tolist()
        if not all(map(dates.is_compact_date, first_values)):
            return False
    values = _get_present_values(column)
    n_dates = sum(map(dates.is_date, values))
    if has_date_name or n_dates > len(values) / 2:
        n_dates += sum(map(dates.is_serial_number, values))
    may_be_codes = len(values) < _MIN_COMPACT_DATES or headings.is_possible_id_name(column.name)
    if has_date_name or not may_be_codes:
        n_dates += sum(map(dates.is_compact_date, values))
    n_placeholders = sum(bool(PLACEHOLDER.fullmatch(str(value))) for value in values)
    return n_dates >= max(1, _MIN_TYPED_PROPORTION * (len(values) - n_placeholders))


def _has_numbers(column: FactorizedColumn) -> bool:
    """Return whether any non-numbers are data errors, not categories as in "0, 1, 2, 3+"."""
    values = column.unique_quantities
    candidates = NumberCandidates.from_values(values)
    is_plain = candidates.is_number & ~(candidates.is_limit | candidates.is_annotated)
    n_plain = int(is_plain.sum())
    other_indices = np.flatnonzero(candidates.is_present & ~is_plain)
    others = [index for index in other_indices if not PLACEHOLDER.fullmatch(str(values[index]))]
    if n_plain >= max(1, _MIN_NUMBERS_PER_NON_NUMBER * len(others)):
        # With one number, as in "1" and "*", the placeholder may be a category of its own.
        return n_plain > 1 or len(other_indices) == 0

    bare_values = remove_annotations(values)
    words = [i for i in others if not (candidates.is_number[i] or find_unit(bare_values[i]))]
    n_numeric = n_plain + len(others) - len(words)
    if n_numeric <= _MAX_NUMBER_LIKE_CATEGORIES:
        return False
    if n_numeric > _MIN_NUMBERS_PER_NON_NUMBER * len(words):
        return True
    # Each remark among measurements may be unique, so the rows are counted as well.
    n_codes = sum(bool(_ALPHANUMERIC_CODE.fullmatch(str(values[index]))) for index in words)
    row_counts = column.count_rows()
    has_numeric_majority = row_counts[is_plain].sum() > row_counts[words].sum()
    n_remarks = sum(not str(values[index])[0].isdigit() for index in words)
    return n_codes < len(words) / 2 and (
        bool(has_numeric_majority) or n_plain > max(n_remarks, _MAX_NUMBER_LIKE_CATEGORIES)
    )


def _has_codes(column: FactorizedColumn, convention: DecimalConvention) -> bool:
    """Return whether values that parse as numbers are codes, booleans or lists of choices."""
    values = _get_present_values(column)
    if any(map(is_long_integer, values)) or _has_choice_lists(column, convention.observed_marks):
        return True
    if sum(bool(_PREFIXED_CODE.fullmatch(str(value))) for value in values) >= _MIN_PREFIXED_CODES:
        return True
    if NumberCandidates.from_values(values).has_fractions():
        return False
    texts = [str(value).casefold() for value in values]
    if len(texts) > MAX_CATEGORIES:
        return any(map(_LONG_ZERO_PADDED_CODE.fullmatch, texts))
    return any(text in BOOLEAN_STRINGS or _ZERO_PADDED_CODE.fullmatch(text) for text in texts)


def _has_choice_lists(column: FactorizedColumn, marks: set[str]) -> bool:
    """Return whether "1,2" lists ticked boxes: if other columns have points, or 1 and 2 occur."""
    texts = list(map(format_cell, _get_present_values(column)))
    if not all(map(_CHOICE_LIST.fullmatch, texts)):
        return False
    choice_lists = [text.replace(" ", "").split(",") for text in texts if "," in text]
    if not choice_lists or any(len(set(choices)) < len(choices) for choices in choice_lists):
        return False
    if any(len(choices) > 2 for choices in choice_lists):
        return True
    listed_choices = {*choices for choices in choice_lists}
    return len(texts) <= MAX_CATEGORIES and ("." in marks or listed_choices <= set(texts))


def _get_present_values(column: FactorizedColumn) -> list[object]:
    return [value for value in column.unique_quantities if value is not None]
