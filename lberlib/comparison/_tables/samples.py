"""Select the rows of a training table that are labelled samples."""

from typing import NamedTuple

import numpy as np

from lberlib._utils.labels import EncodedLabels
from lberlib._utils.types import IndexArray
from lberlib.comparison._tables.annotations import find_description_rows, find_trailing_summary_rows
from lberlib.comparison._tables.cells import FactorizedColumn
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.problems import Findings, Problem, check_problems
from lberlib.comparison._tables.sources.table import Table
from lberlib.comparison._tables.target import parse_target


class Samples(NamedTuple):
    """The labels, and the indices of their rows in the table."""

    labels: EncodedLabels
    row_indices: IndexArray


def select_samples(
    table: Table, options: ColumnOptions, min_class_size: int, findings: Findings
) -> Samples:
    """Skip the descriptions, the totals and the rows with no label, and encode the labels."""
    if table.frame.empty:
        raise ValueError(f"{table.origin.description} is empty: it has no rows under its header.")
    description_indices = find_description_rows(table, options.target)
    findings.problems += _find_description_problems(table, description_indices, options)
    summary_indices = find_trailing_summary_rows(table)
    if len(summary_indices):
        findings.notes.append(
            f"A total or an average was left out ({table.format_rows(summary_indices)})."
        )
    is_sample = ~table.find_long_rows()
    if not is_sample.all():
        findings.problems.append(_make_long_row_problem(table, np.flatnonzero(~is_sample)))
    if is_sample.mean() < 0.5:
        # Too few rows are left to find any other problem in.
        check_problems(findings.problems, table, options)
    is_sample[description_indices] = False
    is_sample[summary_indices] = False
    row_indices = np.flatnonzero(is_sample)
    target = parse_target(table.take_rows(row_indices), options, min_class_size)
    findings.problems += target.problems
    findings.notes += target.notes
    return Samples(target.labels, row_indices[target.row_indices])


def _find_description_problems(
    table: Table, row_indices: IndexArray, options: ColumnOptions
) -> list[Problem]:
    """Report the rows of descriptions, except those with no label, which are left out anyway."""
    name = options.target
    cells = FactorizedColumn(name, table.frame[name].iloc[row_indices], options.na_values[name])
    is_labelled = cells.expand_mask([value is not None for value in cells.unique_values])
    if not is_labelled.any():
        return []
    rows = table.format_rows(row_indices[is_labelled])
    description = (
        f"Descriptions or units stand under the header ({rows}). Delete each such row, or declare "
        "its outcome missing."
    )
    return [Problem(description, name, na_values=cells.get_cells(np.flatnonzero(is_labelled)))]


def _make_long_row_problem(table: Table, row_indices: IndexArray) -> Problem:
    return Problem(
        f"There are more cells than the header has names in {table.format_rows(row_indices)}. Put "
        f"quotation marks around any value that contains {table.origin.separator!r}."
    )
