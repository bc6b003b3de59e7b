"""Parse categorical columns, and text columns, which have too many unique values for that."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lberlib.comparison._tables.cells import (
    DITTO_MARKS,
    CategoryKey,
    FactorizedColumn,
    is_case_significant,
)
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.parsers.base import CellFlag, ParsedValues

MAX_CATEGORIES = 40
_UNKNOWN_CODE = -1


@dataclass(frozen=True)
class CategoryParser:
    """Encodes a column as indices into the categories of the training data."""

    kind: ClassVar = ColumnKind.CATEGORY
    description: ClassVar = "categories"
    categories: tuple[CategoryKey, ...]
    case_sensitive: bool

    def parse(self, column: FactorizedColumn) -> ParsedValues:
        """Return each row's category index: -1 for an unknown category, and NaN if missing."""
        code_by_key = {key: code for code, key in enumerate(self.categories)}
        keys = column.make_category_keys(self.case_sensitive)
        codes = np.array([np.nan if k is None else code_by_key.get(k, _UNKNOWN_CODE) for k in keys])
        is_ditto = np.array([key in DITTO_MARKS for key in keys], dtype=bool)
        flags = {
            CellFlag.DITTO_MARK: is_ditto,
            CellFlag.UNKNOWN_CATEGORY: (codes == _UNKNOWN_CODE) & ~is_ditto,
        }
        return ParsedValues.from_unique(column, codes, flags)


@dataclass(frozen=True)
class TextParser:
    """Normalizes a column of free text or high-cardinality codes."""

    kind: ClassVar = ColumnKind.TEXT
    description: ClassVar = "text, by its spelling"

    def parse(self, column: FactorizedColumn) -> ParsedValues:
        """Return each row's normalized string, or NaN if it is missing."""
        texts = [np.nan if key is None else str(key) for key in column.make_category_keys()]
        flags = {CellFlag.DITTO_MARK: [text in DITTO_MARKS for text in texts]}
        return ParsedValues.from_unique(column, np.array(texts, dtype=object), flags)


def fit_categorical_parser(column: FactorizedColumn) -> CategoryParser | TextParser:
    """Return a parser of any column as categories, or as text above MAX_CATEGORIES."""
    if len(set(column.sample.make_category_keys()) - {None}) > MAX_CATEGORIES:
        return TextParser()
    case_sensitive = is_case_significant(column.unique_values)
    keys = {key for key in column.make_category_keys(case_sensitive) if key is not None}
    return CategoryParser(tuple(sorted(keys - DITTO_MARKS, key=str)), case_sensitive)
