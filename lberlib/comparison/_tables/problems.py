"""The problems of a training table, and the one error that lists them with their remedies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite

import numpy as np
import pandas as pd

from lberlib._utils.types import BoolArray
from lberlib.comparison._tables.cells import FactorizedColumn
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.parsers.base import CellFlag, ParsedValues
from lberlib.comparison._tables.sources.table import Table
from lberlib.comparison._tables.text import format_list, quote_cell

_MAX_VALUES_LISTED = 8
# A column with more unique unreadable values than this is in another format, and not incomplete.
_MAX_NA_VALUES = 100
_NUMBER_LIKE = re.compile(r"\W*\d")
_MAX_STRAY_CELLS = 3
_MAX_STRAY_PROPORTION = 0.05
_DATE_ADVICE = "Write the dates as YYYY-MM-DD"
#: The flags of cells that hold a value, so that to declare them missing would discard it.
_ADVICE_BY_FLAG = {
    CellFlag.AMBIGUOUS_MARK: "Write the numbers with a decimal point and no thousands separator",
    CellFlag.AMBIGUOUS_PERCENTAGE: "Write every value with a percent sign",
    CellFlag.AMBIGUOUS_DATE: _DATE_ADVICE,
    CellFlag.REVERSED_DATE: _DATE_ADVICE,
    CellFlag.DITTO_MARK: "Replace each with the value that it stands for",
}


@dataclass(frozen=True)
class Problem:
    """A fault or a doubt, and the arguments that resolve it without leakage, if any do."""

    description: str
    column_name: str = ""
    #: Values to declare missing in the column.
    na_values: Sequence[object] = ()
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    groups: str | None = None


@dataclass
class Findings:
    """What the steps of reading a table have found so far."""

    problems: list[Problem] = field(default_factory=list)
    #: Sentences about how the table was interpreted.
    notes: list[str] = field(default_factory=list)


def find_cell_problems(
    table: Table, column: FactorizedColumn, parsed: ParsedValues
) -> list[Problem]:
    """Return a problem for each kind of error among a column's cells."""
    problems = []
    for flag, mask in parsed.flags.items():
        if not flag.is_error:
            continue
        values, citation = cite_cells(table, column, mask)
        subject = "this" if len(values) == 1 else "each of these"
        description = f"In column {column.name!r}, {subject} is {flag.value}: {citation}."
        if flag in _ADVICE_BY_FLAG or _is_another_format(values, mask):
            advice = _ADVICE_BY_FLAG.get(flag, "Write the column in one format")
            problems.append(
                Problem(f"{description} {advice}, or drop the column.", drop=[column.name])
            )
        else:
            advice = "Correct any that is a measurement; the rest can be declared missing."
            problems.append(Problem(f"{description} {advice}", column.name, na_values=values))
    return problems


def _is_another_format(unreadable_values: list[object], mask: BoolArray) -> bool:
    """Return whether to declare the values missing would discard a real part of the column."""
    n_number_like = sum(bool(_NUMBER_LIKE.match(str(value))) for value in unreadable_values)
    are_measurements = n_number_like > len(unreadable_values) / 2
    is_frequent = np.count_nonzero(mask) > max(_MAX_STRAY_CELLS, _MAX_STRAY_PROPORTION * len(mask))
    return bool(are_measurements and is_frequent) or len(unreadable_values) > _MAX_NA_VALUES


def cite_cells(table: Table, column: FactorizedColumn, mask: BoolArray) -> tuple[list[object], str]:
    """Return the unique values of the masked cells, and a list of them with their rows."""
    row_indices = np.flatnonzero(mask)
    raw_codes, _ = pd.factorize(column.series.iloc[row_indices])
    first_rows = row_indices[np.unique_all(raw_codes).indices]
    value_codes, unique_values = pd.factorize(np.array(column.get_cells(first_rows), dtype=object))
    codes = value_codes[raw_codes]
    citations = [
        f"{quote_cell(value)} ({table.format_rows(row_indices[codes == code])})"
        for code, value in enumerate(unique_values[:_MAX_VALUES_LISTED])
    ]
    return unique_values.tolist(), format_list(citations, len(unique_values))


def check_problems(problems: list[Problem], table: Table, options: ColumnOptions) -> None:
    """Raise one error that lists every problem, and the arguments that resolve them."""
    if not problems:
        return
    count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
    lines = [f"{table.origin.description} has {count}:"]
    lines += [f"{number}. {problem.description}" for number, problem in enumerate(problems, 1)]
    if arguments := _format_arguments(problems, options):
        lines.append(
            "For what you do not correct in the table, pass these arguments to compare, in place "
            "of any of the same name:"
        )
        lines.append(f"    {', '.join(arguments)}")
    raise ValueError("\n".join(lines))


def _format_arguments(problems: list[Problem], options: ColumnOptions) -> list[str]:
    """Return the caller's arguments with the remedies added; none if there is no remedy."""
    if not any(p.na_values or p.drop or p.keep or p.groups for p in problems):
        return []
    dropped = dict.fromkeys([*options.dropped, *(*problem.drop for problem in problems)])
    kept = dict.fromkeys([*options.kept, *(*problem.keep for problem in problems)])
    arguments = {
        "na_values": _merge_na_values(problems, options),
        "drop": list(dropped),
        "keep": [name for name in kept if name not in dropped],
        "groups": next((problem.groups for problem in problems if problem.groups), options.group),
    }
    return [f"{name}={value!r}" for name, value in arguments.items() if value]


def _merge_na_values(problems: list[Problem], options: ColumnOptions) -> dict[str, list[object]]:
    """Return by column the values that the caller declared, and those of the problems."""
    values_by_name = {name: list(values) for name, values in options.na_values.items() if values}
    for problem in problems:
        if problem.na_values:
            values_by_name.setdefault(problem.column_name, []).extend(problem.na_values)
    return {
        name: list(dict.fromkeys(map(_convert_to_literal, values)))
        for name, values in values_by_name.items()
    }


def _convert_to_literal(value: object) -> object:
    """Return an equivalent of ``value`` whose repr is a Python literal."""
    if isinstance(value, float) and isfinite(value):
        return int(value) if value.is_integer() and abs(value) < 2**53 else float(value)
    return value if type(value) is int else str(value)
