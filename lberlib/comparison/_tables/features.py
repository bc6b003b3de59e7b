"""Choose the columns that are features, and check their values and those of the time column."""

import numpy as np

from lberlib._model_selection.groups import GroupedLabels
from lberlib._utils.types import IndexArray
from lberlib.comparison._tables.cells import FactorizedColumn
from lberlib.comparison._tables.columns import ParsedColumn
from lberlib.comparison._tables.grouping.detection import Grouping
from lberlib.comparison._tables.grouping.roles import Role
from lberlib.comparison._tables.identifiers import Doubt, Verdict, judge_column
from lberlib.comparison._tables.kinds import ExclusionReason
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.problems import Findings, Problem, cite_cells, find_cell_problems
from lberlib.comparison._tables.sentinels import find_sentinel_problems
from lberlib.comparison._tables.sources.table import Table

_MIN_UNLABELLED_VALUES = 10
_MIN_UNLABELLED_PROPORTION = 0.2


def find_excluded_columns(
    columns: list[ParsedColumn],
    grouping: Grouping | None,
    grouped_labels: GroupedLabels,
    row_indices: IndexArray,
    options: ColumnOptions,
    findings: Findings,
) -> dict[str, ExclusionReason]:
    """Return the columns that are not features, in table order, each with its reason.

    ``grouped_labels`` describes the distinct rows, whose indices are ``row_indices``.
    """
    excluded_columns = {}
    for column in columns:
        name = column.name
        verdict: Verdict
        if name in options.kept:
            continue
        if name == options.time:
            verdict = ExclusionReason.TIME_COLUMN
        elif grouping is not None and column is grouping.keys.column:
            verdict = ExclusionReason.GROUP_COLUMN if grouping.role is Role.IDENTIFIER else None
        else:
            verdict = judge_column(column, grouped_labels, row_indices)
        if isinstance(verdict, Doubt):
            excluded_columns[name] = ExclusionReason.IDENTIFIER
            if name not in options.dropped:
                findings.problems.append(_make_identifier_problem(name))
        elif verdict is not None:
            excluded_columns[name] = verdict
        elif name in options.dropped:
            excluded_columns[name] = ExclusionReason.REQUESTED
    return excluded_columns


def inspect_features(
    table: Table, columns: list[ParsedColumn], options: ColumnOptions, findings: Findings
) -> None:
    """Report each feature's unreadable cells and sentinels, and note the simplified cells."""
    problems = []
    for column in columns:
        problems += find_cell_problems(table, column.cells, column.parsed)
        if column.name not in options.kept:
            problems += find_sentinel_problems(table, column)
        for flag, mask in column.parsed.flags.items():
            if flag.is_simplification:
                _, citation = cite_cells(table, column.cells, mask)
                findings.notes.append(
                    f"In {column.name!r}, each of these was {flag.value}: {citation}."
                )
    # The two numbers of a pair have the same problems.
    findings.problems += {problem.description: problem for problem in problems}.values()


def find_unlabelled_value_problems(
    table: Table,
    dropped_row_indices: IndexArray,
    excluded_columns: dict[str, ExclusionReason],
    options: ColumnOptions,
) -> list[Problem]:
    """Report the columns that are empty only because their many values are in unlabelled rows."""
    n_samples = len(table.frame) - len(dropped_row_indices)
    min_values = max(_MIN_UNLABELLED_VALUES, _MIN_UNLABELLED_PROPORTION * n_samples)
    names = []
    for name, reason in excluded_columns.items():
        if reason is ExclusionReason.EMPTY and name not in options.dropped:
            cells = FactorizedColumn(name, table.frame[name].iloc[dropped_row_indices])
            is_present = np.array([value is not None for value in cells.unique_values], dtype=bool)
            if cells.count_rows()[is_present].sum() >= min_values:
                names.append(name)
    if not names:
        return []
    description = (
        f"The columns {names} have values only in rows with no outcome "
        f"({table.format_rows(dropped_row_indices)}). Put a patient's outcome and predictors in "
        "the same row, or drop these columns."
    )
    return [Problem(description, drop=names)]


def find_time_problems(table: Table, column: ParsedColumn) -> list[Problem]:
    """Return a problem unless every row has a date or a number. No argument can resolve it."""
    requirement = f"time= needs a date or a number in every row of {column.name!r}"
    if not column.kind.is_quantitative:
        return [Problem(f"{requirement}, which holds {column.parser.description}.")]
    is_unknown = np.isnan(column.values)
    if not is_unknown.any():
        return []
    causes = [
        f"{cite_cells(table, column.cells, mask)[1]}: {flag.value}"
        for flag, mask in column.parsed.flags.items()
        if flag.is_error
    ]
    causes = causes or [table.format_rows(np.flatnonzero(is_unknown))]
    return [Problem(f"{requirement}. Correct or delete {'; '.join(causes)}.")]


def _make_identifier_problem(name: str) -> Problem:
    description = (
        f"Column {name!r} looks like an identifier, but is associated with the outcome. Drop it "
        "if it is one, since its order would give the outcome away. Only if it is a measurement, "
        "add it to keep= instead."
    )
    return Problem(description, drop=[name])
