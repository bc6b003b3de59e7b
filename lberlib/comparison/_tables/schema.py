"""What is stored about a training table, in order to read new tables in the same way."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from lberlib._utils.labels import EncodedLabels
from lberlib._utils.types import IndexArray
from lberlib.comparison._tables.columns import ParsedColumn
from lberlib.comparison._tables.kinds import ColumnKind, ExclusionReason
from lberlib.comparison._tables.parsers.base import ColumnParser
from lberlib.comparison._tables.ranges import ValueRange
from lberlib.comparison._tables.sampling import take_sample
from lberlib.comparison._tables.text import format_cell

# A new row may know as few columns as this quantile of the training rows did.
_KNOWN_COUNT_QUANTILE = 0.05


class FeatureSchema(NamedTuple):
    """How to read one feature, and what its training values were like."""

    column_name: str
    parser: ColumnParser
    na_values: tuple[object, ...]
    #: The smoothed proportion of missing values, which is never 0.
    missing_rate: float
    #: None unless the feature is a number or a date.
    value_range: ValueRange | None


@dataclass(frozen=True)
class TableSchema:
    """The features by name, and the columns that identify a row."""

    features: dict[str, FeatureSchema]
    identifier_columns: list[str]
    #: The identifier that a patient's rows share, if there is one.
    group_column: str | None
    #: The value of each column that held one category, such as a unit.
    constant_categories: dict[str, str]
    #: A row with a value in fewer of the feature columns gets no decision.
    min_known_columns: int

    @classmethod
    def from_columns(
        cls,
        all_columns: list[ParsedColumn],
        labels: EncodedLabels,
        excluded_columns: dict[str, ExclusionReason],
    ) -> Self:
        """Summarise the training columns."""
        columns = [column for column in all_columns if column.name not in excluded_columns]
        constant_categories = {
            column.name: format_cell(column.cells.unique_values[0])
            for column in all_columns
            if excluded_columns.get(column.name) is ExclusionReason.CONSTANT
            and column.kind is ColumnKind.CATEGORY
        }
        class_row_indices = [
            take_sample(np.flatnonzero(labels.codes == code)) for code in range(len(labels.classes))
        ]
        features = {
            column.feature_name: _make_feature_schema(column, class_row_indices)
            for column in columns
        }
        is_known_by_name = {column.name: pd.notna(take_sample(column.values)) for column in columns}
        known_counts = np.sum(list(is_known_by_name.values()), axis=0)
        few_known = np.quantile(known_counts, _KNOWN_COUNT_QUANTILE, method="lower")
        min_known_columns = min(ceil(np.median(known_counts) / 2), int(few_known))
        if len(is_known_by_name) > 1:
            min_known_columns = max(min_known_columns, 1)
        identifier_columns = [name for name, r in excluded_columns.items() if r.is_identifier]
        name_by_reason = {reason: name for name, reason in excluded_columns.items()}
        group_column = name_by_reason.get(ExclusionReason.GROUP_COLUMN)
        return cls(
            features, identifier_columns, group_column, constant_categories, min_known_columns
        )

    @property
    def feature_kinds(self) -> dict[str, ColumnKind]:
        """The data type of each feature."""
        return {name: feature.parser.kind for name, feature in self.features.items()}

    @property
    def column_parsers(self) -> dict[str, ColumnParser]:
        """A parser of each column that holds a feature, by the column's name."""
        return {feature.column_name: feature.parser for feature in self.features.values()}


def _make_feature_schema(
    column: ParsedColumn, class_row_indices: list[IndexArray]
) -> FeatureSchema:
    is_missing = pd.isna(take_sample(column.values))
    value_range = None
    if column.kind.is_quantitative and not np.isnan(column.extremes[0]):
        value_range = ValueRange.from_values(column.values, column.extremes, class_row_indices)
    missing_rate = (int(is_missing.sum()) + 1) / (len(is_missing) + 1)
    return FeatureSchema(
        column.name, column.parser, column.cells.na_values, missing_rate, value_range
    )
