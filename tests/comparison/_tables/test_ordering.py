from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.ordering import sort_by_content
from lberlib.comparison._tables.sampling import MAX_SMALL_TABLE_ROWS


def make_column(rng, n_rows):
    """Return floats or strings, with a random number of distinct values and of NaN."""
    n_values = rng.choice([1, 2, 5, 1000])
    values = rng.integers(n_values, size=n_rows) - n_values / 2
    if rng.random() < 0.3:
        values = np.array([f"word {value}" for value in values], dtype=object)
    values[rng.random(n_rows) < rng.choice([0, 0.2, 1], p=[0.5, 0.4, 0.1])] = np.nan
    return values


def wrap_columns(features):
    """Return stand-ins for parsed columns, of which the strings are discrete."""
    return [
        SimpleNamespace(values=values, kind=ColumnKind.NUMBER, is_discrete=values.dtype == object)
        for values in features
    ]


def make_sort_key(values):
    """Return an array that ``np.lexsort`` accepts, in which the missing values are smallest."""
    if values.dtype == object:
        return np.where(pd.isna(values), "", values).astype(str)
    return np.where(np.isnan(values), -np.inf, values)


@pytest.mark.parametrize("n_rows", [1, 2, 7, 60, 500])
def test_the_order_of_a_small_table_equals_lexsort(n_rows):
    rng = np.random.default_rng(n_rows)
    for _ in range(60):
        row_indices = rng.integers(n_rows, size=n_rows) if rng.random() < 0.5 else slice(None)
        features = [make_column(rng, n_rows)[row_indices] for _ in range(rng.integers(1, 15))]
        tie_breakers = [make_column(rng, n_rows) for _ in range(rng.integers(3))]
        keys = list(map(make_sort_key, features + tie_breakers))
        order = sort_by_content(wrap_columns(features), tie_breakers)
        np.testing.assert_array_equal(order.row_indices, np.lexsort(keys[::-1]))


@pytest.mark.parametrize("has_equal_rows", [False, True])
def test_the_sorted_content_of_a_large_table_does_not_depend_on_its_order(has_equal_rows):
    rng = np.random.default_rng(0)
    n_rows = MAX_SMALL_TABLE_ROWS + 1
    row_indices = rng.integers(n_rows, size=n_rows) if has_equal_rows else slice(None)
    features = [make_column(rng, n_rows) for _ in range(5)] + [rng.normal(size=n_rows)]
    columns = [values[row_indices] for values in features] + [rng.integers(2, size=n_rows)]
    sorted_tables = []
    for permutation in np.arange(n_rows), rng.permutation(n_rows):
        *shuffled_features, labels = (values[permutation] for values in columns)
        order = sort_by_content(wrap_columns(shuffled_features), [labels])
        assert order.may_have_equal_rows == has_equal_rows
        sorted_tables.append(
            pd.DataFrame(dict(enumerate([*shuffled_features, labels]))).take(order.row_indices)
        )
    pd.testing.assert_frame_equal(*(table.reset_index(drop=True) for table in sorted_tables))
