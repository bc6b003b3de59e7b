"""Score a new table: each row's identifiers, decision, probabilities and note."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from lberlib.comparison._pipeline import TablePipeline
from lberlib.comparison._result_tables import ROW_COLUMN, make_prediction_columns
from lberlib.comparison._tables import headings
from lberlib.comparison._tables.cells import is_long_integer
from lberlib.comparison._tables.new_rows import read_new_rows
from lberlib.comparison._tables.schema import TableSchema
from lberlib.comparison._tables.sources.table import Table
from lberlib.comparison._tables.text import format_cell
from lberlib.comparison._training_rows import TrainingRows

_TRAINING_ROW_NOTE = (
    "Not a new sample: it equals a row of the training data, so its decision is too likely to be "
    "right."
)


def predict_table(table: Table, model: TablePipeline, training_rows: TrainingRows) -> pd.DataFrame:
    """Return the table of :meth:`Comparison.predict`."""
    new_rows = read_new_rows(table, model.schema)
    is_scorable = new_rows.is_scorable
    classifier = model["classify"]
    classes = classifier.classes_
    decisions = classes[:0]
    probabilities = np.empty((0, len(classes)))
    if is_scorable.any():
        X = model["encode"].transform(new_rows.features[is_scorable])
        decisions = classifier.predict(X)
        probabilities = classifier.predict_proba(X)
    if not is_scorable.all():
        # Beside NaN, an integer label would otherwise become a float.
        decisions = decisions.astype(object)
    results = pd.DataFrame(
        make_prediction_columns(classes, decisions, probabilities), np.flatnonzero(is_scorable)
    ).reindex(range(len(is_scorable)))

    new_rows.notes.add(
        training_rows.find_matches(new_rows.features) & is_scorable, _TRAINING_ROW_NOTE
    )
    results["note"] = pd.array(new_rows.notes.join(), dtype=str)
    identifiers = _select_identifiers(table, model.schema, [ROW_COLUMN, *results.columns])
    predictions = pd.concat([identifiers, results], axis=1).set_axis(table.frame.index)
    if table.origin.row_numbers is not None:
        predictions.insert(0, ROW_COLUMN, table.origin.row_numbers)
    return predictions


def format_for_workbook(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return predictions with their identifiers as text, and with a row number from 1 if none."""
    identifiers = (
        predictions.loc[:, :"decision"].iloc[:, :-1].drop(columns=ROW_COLUMN, errors="ignore")
    )
    table = predictions.assign(
        **{str(name): _format_as_text(ids) for name, ids in identifiers.items()}
    )
    if ROW_COLUMN not in table:
        table.insert(0, ROW_COLUMN, np.arange(1, len(table) + 1))
    return table


def _select_identifiers(
    table: Table, schema: TableSchema, reserved_names: Collection[str]
) -> pd.DataFrame:
    """Return the columns that were identifiers in training, or are named like one."""
    training_names = {table.find_column(name) for name in schema.identifier_columns}
    feature_names = {table.find_column(name) for name in schema.column_parsers}
    identifiers = {}
    for label, column in table.frame.reset_index(drop=True).items():
        name = str(label)
        has_id_name = headings.is_id_name(name) or headings.is_person_name(name)
        if name in training_names or (has_id_name and name not in feature_names):
            # A spreadsheet, or a later conversion to float, would round a long integer.
            is_long = column.dtype.kind in "iuO" and any(map(is_long_integer, column.dropna()))
            output_name = f"{name} (input)" if name in reserved_names else name
            identifiers[output_name] = _format_as_text(column) if is_long else column
    return pd.DataFrame(identifiers, pd.RangeIndex(len(table.frame)))


def _format_as_text(column: pd.Series) -> pd.Series:
    return column.astype(object).map(format_cell, na_action="ignore")
