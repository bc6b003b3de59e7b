"""Read the text of a number both with a decimal point and with a decimal comma."""

import re
from math import isnan
from operator import ne
from typing import NamedTuple

import numpy as np

from lberlib._utils.types import BoolArray, FloatArray
from lberlib.comparison._tables.cells import BOOLEAN_STRINGS, NumericScalar
from lberlib.comparison._tables.text import fold_case

_NUMBER_TEMPLATE = (
    r"[+-]?(?=[{decimal}]?\d)"
    r"(\d*|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    r"([{decimal}]\d*)?(e[+-]?\d+)?"
)
_POINT_NUMBER = re.compile(_NUMBER_TEMPLATE.format(decimal=".", thousands=","))
_COMMA_NUMBER = re.compile(_NUMBER_TEMPLATE.format(decimal=",", thousands="."))
# Currency and percent signs, and spaces or apostrophes that separate thousands.
_IGNORED_SYMBOLS = re.compile(r"\s?[$€£¥%]\s?|(?<=\d)[ '’](?=\d{3}(?!\d))")
_LIMIT_SIGN = re.compile(r"[<>≤≥]=? ?")
# A laboratory's flag, or a remark in brackets, after a number: "53.1 H", "4.2*", "12.3 [0-10]".
_ANNOTATION = re.compile(r"(?<=[^\s(\[])( (HH?|LL)| ?([*↑↓!]+|\([^()]*\)|\[[^\[\]]*\]))$")
# "2 L" may also be two litres, so it is a flag only beside an "H".
_LOW_FLAG = " L"
_HIGH_FLAG = " H"
# A measurement with a unit, such as "12 kg"; not a code such as "E880".
_NUMBER_WITH_UNIT = re.compile(
    r"(?:[<>≤≥]=? ?)?-?[\d.,]+ ?(?P<unit>(?:[^\W\d_]|°)[^\s\d_]*(?:/\S+)?)"
)


class NumberCandidates(NamedTuple):
    """Some values, each parsed with both decimal marks. NaN where missing or invalid."""

    point_values: FloatArray
    comma_values: FloatArray
    is_present: BoolArray
    is_percentage: BoolArray
    #: Whether the value is a limit, such as "<5".
    is_limit: BoolArray
    #: Whether an annotation after the number was ignored.
    is_annotated: BoolArray

    @classmethod
    def from_values(cls, values: list[object], unit: str = "") -> NumberCandidates:
        """Parse values of any type, of which None is missing. Strings may end in ``unit``."""
        bare_values = remove_annotations(values)
        pairs = [_parse_with_both_marks(value, unit) for value in bare_values]
        point_values, comma_values = np.reshape(pairs, (-1, 2)).T
        texts = [value if isinstance(value, str) else "" for value in bare_values]
        return cls(
            point_values,
            comma_values,
            is_present=np.array([value is not None for value in values], dtype=bool),
            is_percentage=np.array(["%" in text for text in texts], dtype=bool),
            is_limit=np.array([bool(_LIMIT_SIGN.match(text)) for text in texts], dtype=bool),
            is_annotated=np.array(list(map(ne, values, bare_values, strict=True)), dtype=bool),
        )

    @property
    def is_number(self) -> BoolArray:
        """Whether each value is valid with either decimal mark."""
        return ~np.isnan(self._merge_candidates())

    @property
    def is_ambiguous(self) -> BoolArray:
        """Whether the two decimal marks give different numbers, as for "1,234"."""
        is_smaller: BoolArray = self.point_values < self.comma_values
        return is_smaller | (self.point_values > self.comma_values)

    def find_decimal_marks(self) -> set[str]:
        """Return each decimal mark that is the only valid one for some value."""
        is_valid_with_point = ~np.isnan(self.point_values)
        is_valid_with_comma = ~np.isnan(self.comma_values)
        decimal_marks = set()
        if (is_valid_with_point & ~is_valid_with_comma).any():
            decimal_marks.add(".")
        if (is_valid_with_comma & ~is_valid_with_point).any():
            decimal_marks.add(",")
        return decimal_marks

    def has_fractions(self) -> bool:
        """Return whether any value may have a fractional part."""
        values = self._merge_candidates()
        return bool((values > np.floor(values)).any())

    def select_values(self, decimal_mark: str | None) -> FloatArray:
        """Return the numbers, reading the ambiguous ones with ``decimal_mark`` (None: as NaN)."""
        values = self._merge_candidates()
        if decimal_mark is None:
            return np.where(self.is_ambiguous, np.nan, values)
        marked_values = self.point_values if decimal_mark == "." else self.comma_values
        return np.where(self.is_ambiguous, marked_values, values)

    def _merge_candidates(self) -> FloatArray:
        """Return each value's only valid candidate, the smaller of two, or NaN if it has none."""
        values: FloatArray = np.fmin(self.point_values, self.comma_values)
        return values


def is_number(value: object) -> bool:
    """Return whether one value is a number with either decimal mark."""
    return not all(map(isnan, _parse_with_both_marks(value, unit="")))


def remove_annotations(values: list[object]) -> list[object]:
    """Return the values without any flag or bracketed remark at the end of a string."""
    has_high_flag = any(isinstance(value, str) and value.endswith(_HIGH_FLAG) for value in values)
    low_flag = _LOW_FLAG if has_high_flag else ""
    return [
        _ANNOTATION.sub("", value).removesuffix(low_flag) if isinstance(value, str) else value
        for value in values
    ]


def find_unit(value: object) -> str | None:
    """Return the case-folded unit of a string such as "12 kg", or None."""
    match = _NUMBER_WITH_UNIT.fullmatch(fold_case(value)) if isinstance(value, str) else None
    return match["unit"] if match and not is_number(value) else None


def _parse_with_both_marks(value: object, unit: str) -> tuple[float, float]:
    """Return ``value`` read with a decimal point and with a decimal comma; NaN where invalid."""
    if not isinstance(value, str):
        number = float(value) if isinstance(value, NumericScalar) else np.nan
        return number, number
    text = fold_case(value).removesuffix(unit).rstrip()
    text = _IGNORED_SYMBOLS.sub("", text).replace("−", "-")
    if limit_sign := _LIMIT_SIGN.match(text):
        text = text[limit_sign.end() :]
    if text.startswith("(") and text.endswith(")"):
        # Accounting notation for a negative number.
        text = f"-{text[1:-1]}"
    if text in BOOLEAN_STRINGS:
        return BOOLEAN_STRINGS[text], BOOLEAN_STRINGS[text]
    point_value = np.nan
    if _POINT_NUMBER.fullmatch(text):
        point_value = float(text.replace(",", ""))
    comma_value = np.nan
    if _COMMA_NUMBER.fullmatch(text):
        comma_value = float(text.replace(".", "").replace(",", "."))
    return point_value, comma_value
