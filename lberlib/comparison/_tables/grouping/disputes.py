"""Decide between an identifier that tells rows apart and features that say they are duplicates."""

import numpy as np
import pandas as pd

from lberlib._model_selection.row_patterns import encode_row_patterns
from lberlib._utils.types import Array, BoolArray, IndexArray
from lberlib.comparison._tables import headings
from lberlib.comparison._tables.columns import ParsedColumn
from lberlib.comparison._tables.grouping.duplicates import MergedGroups
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.problems import Findings, Problem
from lberlib.comparison._tables.sources.table import Table

# Merging a smaller proportion of a class than this hardly changes the result.
_MIN_DISPUTED_PROPORTION = 0.1
# Different patients do not agree in a feature with this many values, or one for every two rows.
_MIN_DECISIVE_UNIQUE_VALUES = 200


def resolve_dispute(
    table: Table,
    groups: MergedGroups,
    features: list[Array],
    order: IndexArray,
    identifiers: list[ParsedColumn],
    options: ColumnOptions,
    findings: Findings,
) -> MergedGroups:
    """Undo the merging if the caller's ``groups`` disputes it; ask if another identifier does.

    ``groups`` and ``features`` have the table's rows in ``order``.
    """
    if groups.n_duplicates == 0 or _has_continuous_feature(features):
        return groups
    if options.group is not None:
        if not _is_substantial(groups, _find_disputed_rows(groups, groups.original.group_ids)):
            return groups
        findings.notes.append(
            f"{groups.n_duplicates:,} rows equal another in every predictor. They count as "
            f"independent, because groups={options.group!r} tells them apart."
        )
        return MergedGroups(groups.original, groups.original)

    mask_by_name = {
        column.name: _find_disputed_rows(groups, column.keys[order])
        for column in identifiers
        if column.name not in options.dropped and not headings.is_row_number_name(column.name)
    }
    names = [name for name, mask in mask_by_name.items() if _is_substantial(groups, mask)]
    if names:
        row_indices = np.sort(order[mask_by_name[names[0]]])
        description = (
            f"{len(row_indices):,} rows equal, or nearly equal, another row in every predictor "
            f"({table.format_rows(row_indices)}), but {names[0]!r} tells them apart. If they are "
            "copies or repeated visits, drop that column, and they will share their folds. Only "
            f"if they are different patients, pass groups={names[0]!r} instead."
        )
        findings.problems.append(Problem(description, drop=names))
    return groups


def _has_continuous_feature(features: list[Array]) -> bool:
    """Return whether a feature has so many values that equal rows are no coincidence."""
    n_distinct_rows = encode_row_patterns(features).max() + 1
    min_unique_values = min(_MIN_DECISIVE_UNIQUE_VALUES, n_distinct_rows / 2)
    return any(len(pd.unique(values)) >= min_unique_values for values in features)


def _find_disputed_rows(groups: MergedGroups, keys: Array) -> BoolArray:
    """Return whether each row was merged with an earlier one, but has a key of its own."""
    merged_ids = groups.merged.group_ids
    is_new_key = ~pd.Index(encode_row_patterns([merged_ids, keys])).duplicated()
    is_new_group = ~pd.Index(groups.original.group_ids).duplicated()
    is_merged: BoolArray = pd.Index(merged_ids).duplicated()
    return is_merged & is_new_group & is_new_key


def _is_substantial(groups: MergedGroups, is_disputed: BoolArray) -> bool:
    """Return whether enough of any class is disputed to change the result."""
    labels = groups.original.labels
    disputed_counts = labels.count_classes(is_disputed.astype(float))
    return bool((disputed_counts >= _MIN_DISPUTED_PROPORTION * labels.count_classes()).any())
