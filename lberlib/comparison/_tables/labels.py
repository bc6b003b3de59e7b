"""Find the labels of a target that may not be classes: placeholders, sentinels and misspellings."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lberlib._utils.types import Label
from lberlib.comparison._tables.cells import PLACEHOLDER, CategoryKey

# Each pair is a complete outcome, beside which any rare label is suspect.
_BINARY_OUTCOMES: list[set[CategoryKey]] = [
    {0, 1},
    {"no", "yes"},
    {"n", "y"},
    {"f", "t"},
    {"neg", "pos"},
    {"negative", "positive"},
]
_YES_WORDS: set[CategoryKey] = {"y", "yes", 1}
_NO_WORDS: set[CategoryKey] = {"n", "no", 0}
_SENTINEL = re.compile(r"-?9+|-[1-9]|9+[78]|88+|77+")
# Not + or a final -, which distinguish labels such as the blood groups A+ and A-.
_PUNCTUATION = re.compile(r"""[\s.,;:!?*'"()]|[-_](?=[^\W\d])""")
_MAX_RARE_PROPORTION = 0.05


class LabelDoubt(NamedTuple):
    """Why a label may not be a class."""

    reason: str
    #: False for a frequent spelling of another class, whose rows it would bias to leave out.
    may_be_missing: bool = True


def merge_yes_no_keys(keys: list[CategoryKey | None]) -> list[CategoryKey | None]:
    """Give "Y", "yes" and 1 one key, and "N", "no" and 0 another, if there is no other class."""
    class_keys = {key for key in keys if key is not None and not PLACEHOLDER.fullmatch(str(key))}
    if len(class_keys) <= 2 or not class_keys <= _YES_WORDS | _NO_WORDS:
        return keys
    return ["yes" if key in _YES_WORDS else "no" if key in _NO_WORDS else key for key in keys]


def find_doubtful_labels(
    size_by_key: Mapping[CategoryKey, int],
    label_by_key: Mapping[CategoryKey | None, Label],
    min_class_size: int,
) -> dict[CategoryKey, LabelDoubt]:
    """Return why each doubtful label is so. At least two classes remain."""
    keys = sorted(
        size_by_key, key=lambda key: (bool(PLACEHOLDER.fullmatch(str(key))), -size_by_key[key])
    )
    doubt_by_key = {}
    accepted_keys: list[CategoryKey] = []
    for key in keys:
        size = size_by_key[key]
        is_rare = size < _MAX_RARE_PROPORTION * sum(size_by_key.values())
        synonym = next((other for other in accepted_keys if _are_synonyms(key, other)), None)
        if synonym is not None:
            reason = f"may be another spelling of {label_by_key[synonym]!r}"
            doubt_by_key[key] = LabelDoubt(reason, may_be_missing=is_rare or size < min_class_size)
        elif len(keys) - len(doubt_by_key) <= 2:
            accepted_keys.append(key)
        elif _is_placeholder(key, keys):
            doubt_by_key[key] = LabelDoubt("may mean a missing outcome")
        elif len(accepted_keys) >= 2 and size < min_class_size:
            doubt_by_key[key] = LabelDoubt(
                f"has fewer than the {min_class_size} rows that a class needs"
            )
        elif is_rare and isinstance(key, str) and set(accepted_keys) in _BINARY_OUTCOMES:
            doubt_by_key[key] = LabelDoubt("is a rare third value of a two-valued outcome")
        else:
            accepted_keys.append(key)
    return doubt_by_key


def _are_synonyms(key: CategoryKey, other: CategoryKey) -> bool:
    """Return whether two labels differ only in punctuation, or are like "y" and "yes"."""
    if isinstance(key, str) and isinstance(other, str):
        letters = _PUNCTUATION.sub("", key)
        if letters.isalpha() and letters == _PUNCTUATION.sub("", other):
            return True
    return any({key, other} <= words for words in (_YES_WORDS, _NO_WORDS))


def _is_placeholder(key: CategoryKey, keys: list[CategoryKey]) -> bool:
    """Return whether a label is like "unknown", or like 9 or -1 away from the other numbers."""
    if isinstance(key, str):
        # "-" is a result among "+" and "++".
        is_sign = key in ("-", "–") and "+" in keys
        return bool(PLACEHOLDER.fullmatch(key)) and not is_sign
    if not _SENTINEL.fullmatch(str(key)):
        return False
    others = [other for other in keys if not isinstance(other, str) and other != key]
    others = [
        other for other in others if not _SENTINEL.fullmatch(str(other)) or abs(other - key) <= 1
    ]
    if len(others) < 2:
        return True
    gap = min(abs(other - key) for other in others)
    # Evenly spaced labels, such as -2, 0 and 2, are a scale.
    min_step = np.diff(sorted(others)).min()
    return bool(gap > min_step and gap >= max(others) - min(others))
