import numpy as np
import pandas as pd
import pytest

from lberlib._utils.labels import encode_labels
from lberlib.comparison._tables.columns import parse_training_columns
from lberlib.comparison._tables.dataset import prepare_dataset
from lberlib.comparison._tables.new_rows import open_new_table, read_new_rows
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.schema import TableSchema
from lberlib.comparison._tables.sources.files import open_table
from lberlib.comparison._tables.sources.table import Origin, Table


@pytest.fixture
def prepare_table():
    """Return a function that prepares a frame or file whose target is "y"."""

    def prepare(source, **arguments):
        table = open_table(source, ["y"])
        options = ColumnOptions.from_arguments(table, "y", **arguments)
        return prepare_dataset(table, options, min_class_size=5)

    return prepare


@pytest.fixture
def fit_column():
    """Return a function that parses ``values`` as the training column "x"."""

    def fit(values, separator=None, **other_columns):
        frame = pd.DataFrame({"x": values, **other_columns, "y": 0})
        table = Table(frame, Origin(separator=separator))
        return parse_training_columns(table, ColumnOptions.from_arguments(table, "y"))[0]

    return fit


@pytest.fixture
def fit_schema(fit_column):
    """Return a function that infers the schema of a table with one feature, "x"."""

    def fit(values):
        labels = encode_labels(np.arange(len(values) + 1) % 2).take_rows(np.arange(len(values)))
        return TableSchema.from_columns([fit_column(values)], labels, {})

    return fit


@pytest.fixture
def read_new_column(fit_schema):
    """Return a function that reads ``new_values`` with the schema of ``training_values``."""

    def read(training_values, new_values):
        schema = fit_schema(training_values)
        return read_new_rows(open_new_table(pd.DataFrame({"x": new_values}), schema), schema)

    return read


@pytest.fixture
def parse_new_values(read_new_column):
    """Return a function like ``read_new_column`` that returns only the parsed values."""

    def parse(training_values, new_values):
        return read_new_column(training_values, new_values).features.x.to_numpy()

    return parse
