"""Resolve the caller's arguments about a table's columns to the table's own column names."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, Self

from lberlib.comparison._tables.sources.table import Table

type ColumnName = str | int
type ColumnNames = str | Collection[ColumnName]
#: The group column; None to detect the groups; False to declare all samples independent.
type GroupsColumn = ColumnName | Literal[False] | None
#: The values that mean "missing" in every column, or by column.
type NaValues = Collection[object] | Mapping[ColumnName, Collection[object]] | None


@dataclass(frozen=True)
class ColumnOptions:
    """The arguments of :func:`lberlib.compare` that concern columns, spelled as in the table."""

    target: str
    group: str | None
    is_independent: bool
    time: str | None
    kept: list[str]
    dropped: list[str]
    #: An entry for every column.
    na_values: dict[str, list[object]]

    @classmethod
    def from_arguments(
        cls,
        table: Table,
        target: ColumnName,
        *,
        groups: GroupsColumn = None,
        time: ColumnName | None = None,
        keep: ColumnNames = (),
        drop: ColumnNames = (),
        na_values: NaValues = None,
    ) -> Self:
        """Look up every named column; raise if one is absent or has conflicting roles."""
        options = cls(
            target=table.get_column_name(target),
            group=_get_optional_column_name(table, groups),
            is_independent=groups is False,
            time=_get_optional_column_name(table, time),
            kept=list(map(table.get_column_name, _wrap_scalar(keep))),
            dropped=list(map(table.get_column_name, _wrap_scalar(drop))),
            na_values=_resolve_na_values(table, na_values),
        )
        conflicting_names = set(options.kept) & set(options.dropped)
        if options.target in {options.group, options.time, *options.dropped}:
            conflicting_names.add(options.target)
        if conflicting_names:
            raise ValueError(
                f"Column {min(conflicting_names)!r} is given two roles that exclude each other."
            )
        return options


def _get_optional_column_name(table: Table, name: GroupsColumn) -> str | None:
    """Look up a column name; return None for None or False."""
    if name is None or name is False:
        return None
    return table.get_column_name(name)


def _resolve_na_values(table: Table, na_values: NaValues) -> dict[str, list[object]]:
    """Return the list of values for each of the table's columns."""
    if not isinstance(na_values, Mapping):
        return dict.fromkeys(table.frame.columns, _wrap_scalar(na_values))
    values_by_name: dict[str, list[object]] = {name: [] for name in table.frame.columns}
    for name, values in na_values.items():
        values_by_name[table.get_column_name(name)] += _wrap_scalar(values)
    return values_by_name


def _wrap_scalar(values: object) -> list[object]:
    """Return a collection as a list, None as an empty list, and a scalar as a list of one."""
    if values is None:
        return []
    if isinstance(values, Collection) and not isinstance(values, str):
        return list(values)
    return [values]
