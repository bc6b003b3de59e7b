"""Normalize the text of cells and column names, and format lists of them for messages."""

import unicodedata
from collections.abc import Sequence

# A str.translate table that deletes NUL, the zero-width space and the byte order mark.
_DELETE_INVISIBLE = dict.fromkeys([0x0000, 0x200B, 0xFEFF])
_MAX_ITEMS_LISTED = 10
_MAX_QUOTED_LENGTH = 40


def normalize_whitespace(value: object) -> str:
    """Return ``value`` as a stripped string with single spaces and no invisible characters."""
    text = str(value)
    if not text.isprintable():
        text = text.translate(_DELETE_INVISIBLE)
    return " ".join(text.split())


def fold_case(text: str) -> str:
    """Case-fold ``text`` after NFKC normalization, which unifies forms such as full-width ones."""
    return unicodedata.normalize("NFKC", text).casefold()


def make_name_key(name: object) -> str:
    """Return a lookup key for a column name that ignores letter case and extra whitespace."""
    return fold_case(normalize_whitespace(name))


def format_cell(value: object) -> str:
    """Return a cell's value as text. An integer that was stored as a float has no ".0"."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)


def quote_cell(value: object) -> str:
    """Return a cell's value for a message: a string quoted and truncated, and any other as is."""
    if not isinstance(value, str):
        return format_cell(value)
    if len(value) > _MAX_QUOTED_LENGTH:
        return repr(f"{value[:_MAX_QUOTED_LENGTH]}…")
    return repr(value)


def format_list(
    items: Sequence[str], n_items: int | None = None, max_items: int = _MAX_ITEMS_LISTED
) -> str:
    """Join the first ``max_items`` with commas, and count the rest of ``n_items`` (None: all)."""
    listed_items = items[:max_items]
    n_omitted = (len(items) if n_items is None else n_items) - len(listed_items)
    text = ", ".join(listed_items)
    return f"{text} and {n_omitted:,} more" if n_omitted else text
