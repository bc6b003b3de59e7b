"""Derive group keys from a column: its whole values, a part of each value, or each day."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pandas as pd

from lberlib._utils.types import FloatArray
from lberlib.comparison._tables import headings
from lberlib.comparison._tables.columns import ParsedColumn
from lberlib.comparison._tables.counting import count_unique
from lberlib.comparison._tables.identifiers import MAX_SERIAL_RANGE_PER_VALUE, NEARLY_ALL
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.parsers.times import SECONDS_PER_DAY
from lberlib.comparison._tables.sampling import take_sample

# Each pattern captures the subject in a compound code.
_COMPOUND_CODES = [
    re.compile(r"(.+)[\W_][^\W_]+"),  # S07_1
    re.compile(r"(.*\d)[^\W\d_]+\d*"),  # S07V1
    re.compile(r"[^\W_]+[\W_](.+)"),  # V1_S07
]
# These remove a visit number of one or two digits: 701 and 702 are subject 7.
_VISIT_NUMBER_DIVISORS = (10, 100)
_N_SAMPLED_VALUES = 100
_MIN_CODE_PROPORTION = 0.8
# Values that recur although most of the possible ones are unused are not equal through rounding.
_MIN_STEPS_BETWEEN_VALUES = 3


class KeySource(Enum):
    """The part of a column's values that identifies the group."""

    WHOLE_VALUE = auto()
    #: The whole value, which is written only in the first row of each group.
    VALUE_ABOVE = auto()
    PARTIAL_VALUE = auto()
    DAY = auto()


@dataclass(frozen=True, eq=False)
class GroupKeys:
    """Each row's group key, which may be NaN, and the column that it was derived from."""

    column: ParsedColumn
    source: KeySource
    values: FloatArray

    @cached_property
    def n_groups(self) -> int:
        """The number of distinct keys."""
        return count_unique(self.values)

    def format_source(self) -> str:
        """Return the origin of the keys as a noun phrase, for a message."""
        name = repr(self.column.name)
        match self.source:
            case KeySource.WHOLE_VALUE:
                return name
            case KeySource.VALUE_ABOVE:
                return f"{name} (where blank, the value above)"
            case KeySource.PARTIAL_VALUE:
                return f"a part of {name}"
            case KeySource.DAY:
                return f"the day of {name}"


def make_group_keys(column: ParsedColumn) -> GroupKeys:
    """Use a column's whole values as keys, filled down if no value returns after another."""
    keys = column.keys
    is_present = ~np.isnan(keys)
    if is_present.any() and not is_present[is_present.argmax() :].all():
        present_keys = keys[is_present]
        n_runs = 1 + np.count_nonzero(np.diff(present_keys))
        if count_unique(present_keys) >= NEARLY_ALL * n_runs:
            return GroupKeys(
                column, KeySource.VALUE_ABOVE, np.asarray(pd.Series(keys).ffill(), float)
            )
    return GroupKeys(column, KeySource.WHOLE_VALUE, keys)


def generate_candidate_keys(column: ParsedColumn) -> Iterator[GroupKeys]:
    """Yield every way in which a column could identify groups."""
    if column.kind is ColumnKind.DATE:
        yield GroupKeys(column, KeySource.DAY, np.floor(column.values / SECONDS_PER_DAY))
    elif column.is_discrete:
        yield make_group_keys(column)
        yield from _generate_partial_keys(column)
    elif column.kind is ColumnKind.NUMBER and _has_exact_repeats(column.values):
        yield GroupKeys(column, KeySource.WHOLE_VALUE, column.values)


def join_name_keys(columns: list[ParsedColumn]) -> GroupKeys | None:
    """Return the keys of a person's name that is split over several columns, or None."""
    name_columns = [
        column
        for column in columns
        if headings.is_person_name(column.name) and not column.kind.is_quantitative
    ]
    if len(name_columns) < 2:
        return None
    keys = pd.DataFrame({column.name: column.keys for column in name_columns})
    joined_keys = keys.groupby(list(keys), dropna=False).ngroup().where(keys.notna().any(axis=1))
    # The surname has the most values, and stands for the whole name in messages.
    main_column = name_columns[int(np.argmax(keys.nunique()))]
    return GroupKeys(main_column, KeySource.WHOLE_VALUE, np.asarray(joined_keys, float))


def has_digit_codes(column: ParsedColumn) -> bool:
    """Return whether most of the first unique values contain a digit."""
    if column.kind.is_quantitative:
        return True
    texts = [str(value) for value in column.cells.raw_values[:_N_SAMPLED_VALUES]]
    n_codes = sum(any(map(str.isdigit, text)) for text in texts)
    return n_codes >= _MIN_CODE_PROPORTION * len(texts)


def _generate_partial_keys(column: ParsedColumn) -> Iterator[GroupKeys]:
    """Yield the subject's part of a number or a code that may also hold a visit number."""
    if column.kind is ColumnKind.NUMBER:
        if _are_sparse_unique_integers(column.values):
            for divisor in _VISIT_NUMBER_DIVISORS:
                yield GroupKeys(column, KeySource.PARTIAL_VALUE, np.floor(column.values / divisor))
    elif has_digit_codes(column):
        raw_values = column.cells.raw_values
        first_values = raw_values[:_N_SAMPLED_VALUES].tolist()
        for pattern in _COMPOUND_CODES:
            if _extract_codes(first_values, pattern).max(initial=-1) < 0:
                continue
            sampled_codes = _extract_codes(
                raw_values[take_sample(np.arange(len(raw_values)))].tolist(), pattern
            )
            # A large column is parsed only if the part varies, and recurs, in a sample.
            if 0 < sampled_codes.max(initial=0) < np.count_nonzero(sampled_codes >= 0) - 1:
                codes = _extract_codes(raw_values.tolist(), pattern)
                keys = column.cells.expand_to_rows(np.where(codes < 0, np.nan, codes))
                yield GroupKeys(column, KeySource.PARTIAL_VALUE, keys)


def _are_sparse_unique_integers(values: FloatArray) -> bool:
    """Return whether the integers are unique, and span too wide a range for serial numbers."""
    is_sparse = np.ptp(values) > MAX_SERIAL_RANGE_PER_VALUE * len(values)
    return bool(is_sparse and count_unique(values) == len(values))


def _has_exact_repeats(values: FloatArray) -> bool:
    """Return whether most values recur, although they are too precise to be equal by chance."""
    # Consecutive rows, because a sample of scattered ones would hold few repeats.
    values = values[: _N_SAMPLED_VALUES * 20]
    unique_values, counts = np.unique_counts(values[~np.isnan(values)])
    if len(unique_values) < 2 or np.mean(counts > 1) < 0.5:
        return False
    steps = np.diff(unique_values)
    return bool(np.median(steps) > _MIN_STEPS_BETWEEN_VALUES * steps.min())


def _extract_codes(values: list[object], pattern: re.Pattern[str]) -> FloatArray:
    """Return the rank of the substring that ``pattern`` captures; -1 if it does not match."""
    matches = [pattern.fullmatch(str(value).strip().casefold()) for value in values]
    parts = np.array([match[1] if match else None for match in matches], dtype=object)
    return pd.factorize(parts, sort=True)[0].astype(float)
