"""Match the spellings of an identifier, so that P-007, p007 and P7 are one patient."""

import re

import numpy as np
import pandas as pd

from lberlib._utils.types import FloatArray
from lberlib.comparison._tables.cells import DITTO_MARKS, PLACEHOLDER, FactorizedColumn

# Separators and leading zeros.
_PADDING = re.compile(r"(?<!\d)[\W_0]+")
_MAX_ABBREVIATION_LENGTH = 3
_DIGITS = re.compile(r"[0-9]+")


def encode_codes(cells: FactorizedColumn) -> FloatArray:
    """Return each row's index into the sorted, normalized codes; NaN for a missing code."""
    if cells.sample is not cells and not cells.na_values and _has_uniform_format(cells):
        # No two values can be spellings of one code, so none has to be normalized.
        if len(cells.raw_values) == len(cells.codes):
            # The order of codes that never recur is not used.
            return cells.codes.astype(float)
        return cells.expand_to_rows(cells.raw_values.argsort().argsort())
    codes = np.array(list(map(_normalize_code, cells.make_category_keys())), dtype=object)
    ranks, _ = pd.factorize(codes, sort=True)
    return cells.expand_to_rows(np.where(ranks < 0, np.nan, ranks))


def _normalize_code(key: object) -> str | None:
    """Return a code without its padding, or None if the cell does not identify anything."""
    text = str(key)
    # An abbreviation such as "ND" may be a real code.
    is_abbreviation = text.isalpha() and len(text) <= _MAX_ABBREVIATION_LENGTH
    if key is None or text in DITTO_MARKS or (PLACEHOLDER.fullmatch(text) and not is_abbreviation):
        return None
    return _PADDING.sub("", text)


def _has_uniform_format(cells: FactorizedColumn) -> bool:
    """Return whether the values differ only in digits, which are all padded alike or unpadded."""
    if not isinstance(cells.raw_values.dtype, pd.StringDtype):
        return False
    template = re.escape(cells.raw_values[0])
    patterns = [
        _DIGITS.sub(lambda digits: f"[0-9]{{{len(digits[0])}}}", template),
        _DIGITS.sub("(?:0|[1-9][0-9]*)", template),
        # A UUID or a hash.
        re.sub("[0-9a-f]", "[0-9a-f]", template),
    ]
    return any(
        all(column.raw_values.str.fullmatch(pattern).all() for column in (cells.sample, cells))
        for pattern in patterns
    )
