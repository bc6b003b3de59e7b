"""Convert a table to the features, labels and groups that ``compare`` fits its models on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from lberlib._model_selection.groups import GroupedLabels, GroupsLike
from lberlib._utils.labels import EncodedLabels
from lberlib._utils.types import FloatArray, IndexArray
from lberlib.comparison._tables.cells import MAX_NUMBER_DIGITS
from lberlib.comparison._tables.columns import (
    ParsedColumn,
    parse_training_columns,
    sort_by_resolution,
)
from lberlib.comparison._tables.counting import find_unique_rows
from lberlib.comparison._tables.features import (
    find_excluded_columns,
    find_time_problems,
    find_unlabelled_value_problems,
    inspect_features,
)
from lberlib.comparison._tables.grouping.detection import find_grouping
from lberlib.comparison._tables.grouping.disputes import resolve_dispute
from lberlib.comparison._tables.grouping.duplicates import merge_duplicates
from lberlib.comparison._tables.kinds import ColumnKind, ExclusionReason
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.ordering import sort_by_content
from lberlib.comparison._tables.problems import Findings, check_problems
from lberlib.comparison._tables.samples import select_samples
from lberlib.comparison._tables.sampling import map_columns
from lberlib.comparison._tables.schema import TableSchema
from lberlib.comparison._tables.sources.table import Table

_IDENTIFIER_REASONS = ExclusionReason.IDENTIFIER, ExclusionReason.GROUP_COLUMN


@dataclass(frozen=True)
class PreparedDataset:
    """A table's labelled rows, sorted by content so that their original order has no effect."""

    features: pd.DataFrame
    grouped_labels: GroupedLabels
    schema: TableSchema
    excluded_columns: dict[str, ExclusionReason]
    #: Each sample's row index in the original table.
    row_indices: IndexArray
    #: The indices of the other rows, which have no label or are not samples.
    dropped_row_indices: IndexArray
    #: Each sample's value in the time column, if there is one.
    times: FloatArray | None
    #: The column that identifies the groups, whether given or detected.
    group_column: str | None
    #: By how many the number of groups fell when duplicates and near-duplicates were merged.
    n_duplicates: int
    #: Messages for the user about how the table was interpreted.
    notes: list[str]

    @property
    def column_kinds(self) -> dict[str, ColumnKind]:
        """The data type of each column of ``features``."""
        return self.schema.feature_kinds


def prepare_dataset(table: Table, options: ColumnOptions, min_class_size: int) -> PreparedDataset:
    """Parse the labelled rows of ``table``, find their groups and select the features.

    Every step runs even if an earlier one found a problem, so that one error lists them all.
    """
    findings = Findings(notes=list(table.origin.notes))
    labels, row_indices = select_samples(table, options, min_class_size, findings)
    samples = table.take_rows(row_indices)
    columns = parse_training_columns(samples, options)

    unique_rows = _find_unique_rows(columns, labels)
    grouping = find_grouping(samples, columns, labels, unique_rows, options)
    group_keys: IndexArray = np.zeros(len(row_indices), dtype=np.int64)
    if grouping is not None:
        group_keys = _encode_group_keys(grouping.keys.values)
        findings.problems += grouping.problems
        if options.group is None:
            findings.notes.append(grouping.format_note())

    def take_grouped_labels(indices: IndexArray) -> GroupedLabels:
        groups: GroupsLike = False if grouping is None else group_keys[indices]
        return GroupedLabels.from_groups(labels.take_rows(indices), groups)

    excluded_columns = find_excluded_columns(
        columns, grouping, take_grouped_labels(unique_rows), unique_rows, options, findings
    )
    dropped_rows = np.delete(np.arange(len(table.frame)), row_indices)
    findings.problems += find_unlabelled_value_problems(
        table, dropped_rows, excluded_columns, options
    )
    feature_columns = [column for column in columns if column.name not in excluded_columns]
    inspect_features(samples, feature_columns, options, findings)
    time_columns = [column for column in columns if column.name == options.time][:1]
    for column in time_columns:
        findings.problems += find_time_problems(samples, column)
    if not feature_columns:
        check_problems(findings.problems, table, options)
        reasons = {name: reason.value for name, reason in excluded_columns.items()}
        raise ValueError(f"No column is left to use as a feature. Excluded: {reasons}.")

    tie_breakers = [labels.codes, *(column.values for column in time_columns), group_keys]
    order, may_have_equal_rows = sort_by_content(feature_columns, tie_breakers)
    features = map_columns(lambda column: column.values.take(order), feature_columns, len(order))
    groups = merge_duplicates(features, take_grouped_labels(order), may_have_equal_rows, options)
    identifiers = [c for c in columns if excluded_columns.get(c.name) in _IDENTIFIER_REASONS]
    groups = resolve_dispute(samples, groups, features, order, identifiers, options, findings)
    check_problems(findings.problems, table, options)

    feature_names = [column.feature_name for column in feature_columns]
    return PreparedDataset(
        features=pd.DataFrame(dict(zip(feature_names, features, strict=True)), copy=False),
        grouped_labels=groups.merged,
        schema=TableSchema.from_columns(columns, labels, excluded_columns),
        excluded_columns=excluded_columns,
        row_indices=row_indices[order],
        dropped_row_indices=dropped_rows,
        times=time_columns[0].values[order] if time_columns else None,
        group_column=None if grouping is None else grouping.keys.column.name,
        n_duplicates=groups.n_duplicates,
        notes=findings.notes,
    )


def _find_unique_rows(columns: list[ParsedColumn], labels: EncodedLabels) -> IndexArray:
    """Return the index of the first occurrence of each distinct row."""
    if any(column.has_distinct_texts() for column in columns):
        return np.arange(len(labels.codes))
    values = [column.comparable_values for column in sort_by_resolution(columns)]
    return find_unique_rows(values, labels.codes)


def _encode_group_keys(keys: FloatArray) -> IndexArray:
    """Return an integer per row in the keys' order; a missing key gets a lower one of its own."""
    if (keys > np.floor(keys)).any() or (np.abs(keys) >= 10**MAX_NUMBER_DIGITS).any():
        keys = rankdata(keys, "dense", nan_policy="omit")
    is_missing = np.isnan(keys)
    if is_missing.any():
        min_key = np.min(keys[~is_missing], initial=0)
        keys = np.where(is_missing, min_key - 1 - np.arange(len(keys)), keys)
    return keys.astype(np.int64)
