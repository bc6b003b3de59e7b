"""Read new rows with a training table's schema. Each row stands alone, and has its own notes."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lberlib._utils.types import Array, BoolArray, FloatArray
from lberlib.comparison._tables.annotations import has_summary_label
from lberlib.comparison._tables.cells import FactorizedColumn, make_category_key
from lberlib.comparison._tables.columns import parse_cells
from lberlib.comparison._tables.drift import check_drift, describe_drift
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.parsers.base import CellFlag, ParsedValues
from lberlib.comparison._tables.parsers.dates import SECONDS_PER_YEAR
from lberlib.comparison._tables.problems import cite_cells
from lberlib.comparison._tables.ranges import ValueRange
from lberlib.comparison._tables.schema import FeatureSchema, TableSchema
from lberlib.comparison._tables.sentinels import is_conspicuous_code
from lberlib.comparison._tables.sources.files import TableSource, open_table
from lberlib.comparison._tables.sources.table import Table
from lberlib.comparison._tables.text import format_cell, quote_cell

# A missing value is worth a note only in a column that rarely had one.
_MAX_NOTED_MISSING_RATE = 0.05
# Beyond this multiple of the largest training magnitude, a value is not a measurement.
_MAX_MAGNITUDE_RATIO = 1e6
# New dates are usually later than the training dates, so only one this far from them is noted.
_MIN_DATE_DISTANCE = 10 * SECONDS_PER_YEAR
_MIN_SUMMED_ROWS = 2
_LONG_ROW_CAUSE = "more cells than the header, so the values may be in the wrong columns"
_IGNORED = "and was treated as missing"


class RowNotes:
    """The sentences about each row of a table."""

    def __init__(self, n_rows: int) -> None:
        self._n_rows = n_rows
        # A dict keeps the order, and holds once a sentence that both numbers of a pair give.
        self._sentences_by_row: defaultdict[int, dict[str, None]] = defaultdict(dict)

    def add(self, mask: BoolArray, sentence: str) -> None:
        """Add one sentence to each masked row."""
        for row_index in np.flatnonzero(mask).tolist():
            self._sentences_by_row[row_index][sentence] = None

    def add_about_cells(self, mask: BoolArray, cells: FactorizedColumn, predicate: str) -> None:
        """Add to each masked row a sentence that names its cell's column and value."""
        row_indices = np.flatnonzero(mask)
        for row_index, value in zip(
            row_indices.tolist(), cells.get_cells(row_indices), strict=True
        ):
            sentence = f"Column {cells.name!r}: {quote_cell(value)} {predicate}."
            self._sentences_by_row[row_index][sentence] = None

    def join(self) -> Array:
        """Return each row's sentences as one string, which is empty if there are none."""
        notes = np.full(self._n_rows, "", dtype=object)
        for row_index, sentences in self._sentences_by_row.items():
            notes[row_index] = " ".join(sentences)
        return notes


@dataclass(frozen=True)
class NewRows:
    """A new table's features, with NaN for each unusable value, and the notes on its rows."""

    features: pd.DataFrame
    #: False for a row that is to get no decision.
    is_scorable: BoolArray
    notes: RowNotes
    #: A sentence for each column with unreadable cells.
    errors: list[str]


@dataclass(frozen=True)
class _NewFeature:
    """One feature of a new table."""

    schema: FeatureSchema
    cells: FactorizedColumn
    parsed: ParsedValues
    is_far_outside: BoolArray
    #: The far values that are not measurements, but a sentinel or absurdly large.
    is_discarded: BoolArray

    @property
    def values(self) -> Array:
        """The parsed values, with NaN for the discarded ones."""
        return np.where(self.is_discarded, np.nan, self.parsed.values)


def open_new_table(source: TableSource, schema: TableSchema, sheet: str | None = None) -> Table:
    """Open a table, and raise unless it has every column that holds a feature."""
    parsers = schema.column_parsers
    numeric_names = [name for name, parser in parsers.items() if parser.kind is ColumnKind.NUMBER]
    table = open_table(source, list(parsers), sheet=sheet, numeric_names=numeric_names)
    table.check_has_columns(parsers)
    return table


def parse_features(source: TableSource, schema: TableSchema) -> pd.DataFrame:
    """Return a new table's features; raise for an unreadable cell, since it can have no note."""
    table = open_new_table(source, schema)
    new_rows = read_new_rows(table, schema)
    if new_rows.errors:
        advice = "Correct them, or call result.predict, which scores such rows with a note."
        heading = f"{table.origin.description} has values that cannot be read:"
        raise ValueError("\n".join([heading, *new_rows.errors, advice]))
    return new_rows.features


def read_new_rows(table: Table, schema: TableSchema) -> NewRows:
    """Parse a table's features and write its notes; raise only if a whole column has changed."""
    features = {name: _read_feature(table, feature) for name, feature in schema.features.items()}
    values_by_name = {name: feature.values for name, feature in features.items()}
    is_known_by_column = {
        features[name].schema.column_name: pd.notna(values)
        for name, values in values_by_name.items()
    }
    known_counts = np.sum(list(is_known_by_column.values()), axis=0)
    is_long = table.find_long_rows()
    is_summary = _find_summary_rows(table, list(features.values())) & ~is_long
    is_sample = ~(is_long | is_summary)
    has_too_few = (known_counts < schema.min_known_columns) & is_sample
    _check_features_for_drift(table, schema, list(features.values()), is_sample)

    notes = RowNotes(len(table.frame))
    notes.add(is_long, f"No decision: the row has {_LONG_ROW_CAUSE}.")
    notes.add(is_summary, "No decision: the row is a total or an average, and not a sample.")
    for known_count in np.unique(known_counts[has_too_few]):
        notes.add(
            has_too_few & (known_counts == known_count),
            f"No decision: too few predictors are known ({known_count} of "
            f"{len(is_known_by_column)}; at least {schema.min_known_columns} needed).",
        )
    is_scorable = is_sample & ~has_too_few
    errors = []
    if is_long.any():
        errors.append(f"In {table.format_rows(np.flatnonzero(is_long))}: {_LONG_ROW_CAUSE}.")
    for feature in features.values():
        _add_feature_notes(notes, feature, is_sample, is_scorable)
        errors += _describe_errors(table, feature)
    _add_constant_notes(notes, table, schema, is_scorable)
    return NewRows(pd.DataFrame(values_by_name), is_scorable, notes, list(dict.fromkeys(errors)))


def _check_features_for_drift(
    table: Table, schema: TableSchema, features: list[_NewFeature], is_sample: BoolArray
) -> None:
    """Raise if the first non-blank samples of the groups prove that a column has changed."""
    is_blank = np.all([feature.cells.series.isna() for feature in features], axis=0)
    is_independent = _find_first_rows(table, schema) & is_sample & ~is_blank
    drift_by_name = {}
    for feature in features:
        parsed = feature.parsed._replace(values=feature.values)
        if drift := describe_drift(table, feature.schema, feature.cells, parsed, is_independent):
            drift_by_name[feature.schema.column_name] = drift
    check_drift(drift_by_name, table)


def _read_feature(table: Table, schema: FeatureSchema) -> _NewFeature:
    """Parse one feature, and compare its values with their training range."""
    name = schema.column_name
    cells = FactorizedColumn(name, table.frame[table.get_column_name(name)], schema.na_values)
    parsed = parse_cells(schema.parser, cells)
    is_far_outside = np.zeros(len(table.frame), dtype=bool)
    is_discarded = is_far_outside.copy()
    value_range = schema.value_range
    if value_range is not None and schema.parser.kind is not ColumnKind.TIME_OF_DAY:
        values = parsed.values
        if schema.parser.kind is ColumnKind.DATE:
            distances = np.abs(values - values.clip(value_range.minimum, value_range.maximum))
            is_far_outside = distances > _MIN_DATE_DISTANCE
        else:
            is_far_outside = value_range.is_far_outside(values)
            is_discarded[is_far_outside] = _is_not_measurement(values[is_far_outside], value_range)
    return _NewFeature(schema, cells, parsed, is_far_outside, is_discarded)


def _is_not_measurement(values: FloatArray, value_range: ValueRange) -> BoolArray:
    max_magnitude = _MAX_MAGNITUDE_RATIO * max(-value_range.minimum, value_range.maximum, 1)
    return is_conspicuous_code(values) | (np.abs(values) > max_magnitude)


def _add_feature_notes(
    notes: RowNotes, feature: _NewFeature, is_sample: BoolArray, is_scorable: BoolArray
) -> None:
    """Note the feature's flagged cells, far values and unexpected missing values."""
    cells = feature.cells
    is_missing: BoolArray = pd.isna(feature.parsed.values)
    for flag, mask in feature.parsed.flags.items():
        predicate = f"is {flag.value}"
        if flag.is_error:
            predicate += f", {_IGNORED}"
        # An annotation changes no number, and may be in every row.
        if flag is not CellFlag.ANNOTATION:
            notes.add_about_cells(mask & is_sample, cells, predicate)
        is_missing &= ~mask
    if feature.schema.value_range is not None and feature.is_far_outside.any():
        predicate = f"is far outside the training range ({_format_range(feature.schema)})"
        is_used = feature.is_far_outside & ~feature.is_discarded
        notes.add_about_cells(is_used & is_sample, cells, predicate)
        notes.add_about_cells(feature.is_discarded & is_sample, cells, f"{predicate}, {_IGNORED}")
    if feature.schema.missing_rate < _MAX_NOTED_MISSING_RATE:
        notes.add(is_missing & is_scorable, f"Column {cells.name!r} is missing.")


def _add_constant_notes(
    notes: RowNotes, table: Table, schema: TableSchema, is_scorable: BoolArray
) -> None:
    """Note another value in a column that was constant in training, such as another unit."""
    for name, constant in schema.constant_categories.items():
        if (column_name := table.find_column(name)) is not None:
            cells = FactorizedColumn(name, table.frame[column_name])
            usual_keys = None, make_category_key(constant)
            is_other = cells.expand_mask(
                [key not in usual_keys for key in cells.make_category_keys()]
            )
            predicate = f"differs from {constant!r}, which every training row had"
            notes.add_about_cells(is_other & is_scorable, cells, predicate)


def _describe_errors(table: Table, feature: _NewFeature) -> list[str]:
    """Return a sentence for each kind of unreadable cell in a feature's column."""
    masks = {flag: mask for flag, mask in feature.parsed.flags.items() if flag.is_error}
    return [
        f"Column {feature.cells.name!r}, {flag.value}: {cite_cells(table, feature.cells, mask)[1]}."
        for flag, mask in masks.items()
    ]


def _format_range(schema: FeatureSchema) -> str:
    assert schema.value_range is not None
    limits = schema.value_range.minimum, schema.value_range.maximum
    if schema.parser.kind is ColumnKind.DATE:
        return " to ".join(str(np.datetime64(int(limit), "s").astype("M8[D]")) for limit in limits)
    return " to ".join(format_cell(float(f"{limit:.4g}")) for limit in limits)


def _find_summary_rows(table: Table, features: list[_NewFeature]) -> BoolArray:
    """Return the rows labelled like "Total", and a last row that sums those above it."""
    is_summary = has_summary_label(table.frame)
    for feature in features:
        if feature.schema.parser.kind is ColumnKind.CATEGORY:
            # A row with a known category is a sample, even if that category is "total".
            is_summary &= ~(feature.parsed.values >= 0)
    numbers = [f for f in features if f.schema.parser.kind is ColumnKind.NUMBER]
    if len(is_summary) > _MIN_SUMMED_ROWS and any(f.is_far_outside[-1] for f in numbers):
        last_values = np.array([f.parsed.values[-1] for f in numbers])
        sums = np.array([np.nansum(f.parsed.values[:-1]) for f in numbers])
        n_sums = np.count_nonzero(np.isclose(last_values, sums, rtol=1e-3))
        is_summary[-1] |= n_sums > np.count_nonzero(~np.isnan(last_values)) / 2
    return is_summary


def _find_first_rows(table: Table, schema: TableSchema) -> BoolArray:
    """Return whether each row is the first of its group; all are if the groups are unknown."""
    name = table.find_column(schema.group_column) if schema.group_column else None
    if name is None:
        return np.ones(len(table.frame), dtype=bool)
    keys = table.frame[name]
    return (keys.isna() | ~keys.duplicated()).to_numpy(bool)
