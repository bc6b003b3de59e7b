"""Refuse a batch of new rows that is large enough to prove that a column has changed."""

import numpy as np
import pandas as pd

from lberlib._utils.types import BoolArray
from lberlib.comparison._tables.cells import FactorizedColumn
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.parsers.base import ParsedValues
from lberlib.comparison._tables.problems import cite_cells
from lberlib.comparison._tables.ranges import DRIFT_SIGNIFICANCE, MIN_BATCH_SIZE
from lberlib.comparison._tables.schema import FeatureSchema
from lberlib.comparison._tables.sources.table import Table


def describe_drift(
    table: Table,
    feature: FeatureSchema,
    cells: FactorizedColumn,
    parsed: ParsedValues,
    is_independent: BoolArray,
) -> str | None:
    """Return how a column has changed, or None. Only the rows in ``is_independent`` count."""
    n_rows = int(np.count_nonzero(is_independent))
    if n_rows < MIN_BATCH_SIZE:
        return None
    is_known: BoolArray = pd.notna(parsed.values) & is_independent
    for flag, mask in parsed.flags.items():
        n_flagged = int(np.count_nonzero(mask & is_independent))
        n_others = int(np.count_nonzero(is_known & ~mask))
        if not flag.is_simplification and n_flagged >= max(MIN_BATCH_SIZE / 2, n_others):
            _, citation = cite_cells(table, cells, mask)
            return f"In half or more of the rows, its value is {flag.value}: {citation}."
    if not is_known.any() and feature.missing_rate**n_rows < DRIFT_SIGNIFICANCE:
        return f"It has no values, whereas {1 - feature.missing_rate:.0%} of the training rows had."
    value_range = feature.value_range
    if value_range is None or feature.parser.kind in (ColumnKind.DATE, ColumnKind.TIME_OF_DAY):
        return None
    factor = value_range.estimate_scale_change(parsed.values[is_known])
    if factor is None:
        return None
    median = value_range.median_magnitude
    return (
        f"Its values are about {factor * median:.4g}, and were about {median:.4g} in the training "
        f"data. A factor of {factor:.3g} suggests other units."
    )


def check_drift(description_by_name: dict[str, str], table: Table) -> None:
    """Raise one error that lists every changed column."""
    if description_by_name:
        lines = [
            f"{table.origin.description} differs from the training data, so no row was scored:"
        ]
        lines += [
            f"Column {name!r} has changed. {text}" for name, text in description_by_name.items()
        ]
        lines.append(
            "Use the format and units of the training data, or run compare again with "
            f"{list(description_by_name)!r} in drop=."
        )
        raise ValueError("\n".join(lines))
