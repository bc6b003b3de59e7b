"""A clinical table, and ways to read it without fitting a model."""

import ast

import numpy as np
import pandas as pd
import pytest

from lberlib.comparison._tables.dataset import prepare_dataset
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.sources.files import open_table


@pytest.fixture(scope="session")
def make_cohort():
    """Return a factory of independent patients, of whom the ill have higher measurements."""

    def make(n_patients=300, seed=0):
        rng = np.random.default_rng(seed)
        is_ill = rng.random(n_patients) < 0.25
        return pd.DataFrame(
            {
                "age": rng.integers(25, 85, n_patients),
                "sex": rng.choice(["F", "M"], n_patients),
                "weight": rng.normal(75 + 10 * is_ill, 12).round(1),
                "glucose": rng.lognormal(4.6 + 0.3 * is_ill, 0.15).round(0),
                "crp": rng.lognormal(1 + is_ill, 0.6).round(2),
                "bmi": rng.normal(27, 4, n_patients).round(1),
                "outcome": np.where(is_ill, "ill", "well"),
            }
        )

    return make


@pytest.fixture(scope="session")
def prepare():
    """Return a function that reads a table as ``compare`` does."""

    def prepare_source(source, target="outcome", sheet=None, **arguments):
        table = open_table(source, [target], sheet=sheet)
        return prepare_dataset(table, ColumnOptions.from_arguments(table, target, **arguments), 5)

    return prepare_source


@pytest.fixture(scope="session")
def get_error(prepare):
    """Return a function that gives a table's error message, and the arguments in its last line."""

    def get(source, **arguments):
        with pytest.raises(ValueError, match=r"has \d+ problem") as exception_info:
            prepare(source, **arguments)
        message = str(exception_info.value)
        if "pass these arguments" not in message:
            return message, {}
        call = ast.parse(f"compare({message.splitlines()[-1]})", mode="eval").body
        return message, {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}

    return get


@pytest.fixture
def save_table(tmp_path):
    """Return a function that saves a frame as a CSV file or a workbook, and returns the path."""

    def save(frame, file_name="patients.csv", **options):
        path = tmp_path / file_name
        write = frame.to_excel if path.suffix == ".xlsx" else frame.to_csv
        write(path, index=False, **options)
        return path

    return save
