"""Decide whether a column that similar rows share is an identifier, a measurement or in doubt."""

from enum import Enum, auto

import numpy as np

from lberlib._utils.types import FloatArray
from lberlib.comparison._tables import headings
from lberlib.comparison._tables.grouping.keys import GroupKeys, KeySource
from lberlib.comparison._tables.grouping.similarity import MAX_CATEGORY_LEVELS, Similarity
from lberlib.comparison._tables.identifiers import NEARLY_ALL, has_code_format
from lberlib.comparison._tables.kinds import ColumnKind

# Patients are numbered from 0, 1 or at least this; ages start in between.
_MIN_FIRST_SERIAL_NUMBER = 100
_MIN_EQUAL_STEP_PROPORTION = 0.7


class Role(Enum):
    """What the column of the keys is."""

    IDENTIFIER = auto()
    #: A measurement or a date that a patient's rows share. It remains a feature.
    FEATURE = auto()
    DOUBTFUL = auto()


def judge_role(keys: GroupKeys, similarity: Similarity) -> Role:
    """Return what a column is whose values are shared by similar rows."""
    column = keys.column
    name = column.name
    if not column.is_discrete or (column.kind.is_quantitative and headings.is_quantity_name(name)):
        return Role.FEATURE
    is_named = headings.is_id_name(name) or headings.is_personal_detail_name(name)
    if is_named or keys.source is KeySource.PARTIAL_VALUE or has_code_format(column):
        return Role.IDENTIFIER
    # A file is often sorted by patient or by centre, and seldom by one of many measured values.
    if _is_sorted_into_groups(keys):
        return Role.IDENTIFIER
    has_id_format = (
        column.kind is not ColumnKind.NUMBER
        or headings.is_possible_id_name(name)
        or _is_numbered(keys.values)
    )
    return Role.IDENTIFIER if has_id_format and similarity.is_decisive else Role.DOUBTFUL


def _is_sorted_into_groups(keys: GroupKeys) -> bool:
    """Return whether there are many keys, and nearly each fills one run of consecutive rows."""
    steps = np.diff(keys.values[~np.isnan(keys.values)])
    n_runs = 1 + np.count_nonzero(steps)
    # A patient's baseline measurement also fills one run, but does not rise from run to run.
    is_numbered_in_order = np.count_nonzero(steps < 0) <= (1 - NEARLY_ALL) * n_runs
    if keys.column.kind is ColumnKind.NUMBER and not is_numbered_in_order:
        return False
    return bool(keys.n_groups > max(MAX_CATEGORY_LEVELS, NEARLY_ALL * n_runs))


def _is_numbered(values: FloatArray) -> bool:
    """Return whether the distinct integers rise in equal steps, from where a numbering starts."""
    unique_values = np.unique(values[~np.isnan(values)])
    steps = np.diff(unique_values)
    has_equal_steps = np.mean(steps == np.median(steps)) >= _MIN_EQUAL_STEP_PROPORTION
    return bool(has_equal_steps and not 1 < unique_values[0] < _MIN_FIRST_SERIAL_NUMBER)
