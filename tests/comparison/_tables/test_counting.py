import numpy as np
import pandas as pd
import pytest

from lberlib.comparison._tables.counting import count_unique, find_unique_rows


@pytest.mark.parametrize("n_values", [0, 1, 2, 5, 100])
def test_the_unique_count_equals_that_of_pandas(n_values):
    rng = np.random.default_rng(0)
    for _ in range(30):
        values = rng.choice([np.nan, -np.inf, -1.5, -0.0, 0, 2, np.inf], n_values)
        assert count_unique(values) == pd.Series(values).nunique()


@pytest.mark.parametrize("n_columns", [1, 3, 4, 8, 12])
@pytest.mark.parametrize("n_levels", [2, 1000])
@pytest.mark.parametrize("n_copies", [0, 1, 50])
def test_the_unique_rows_equal_those_of_pandas(n_columns, n_levels, n_copies):
    rng = np.random.default_rng(0)
    X = rng.integers(n_levels, size=(100, n_columns)) / 2
    X[rng.random(X.shape) < 0.1] = np.nan
    frame = pd.DataFrame(X).assign(y=rng.integers(2, size=100))
    frame = pd.concat([frame, frame.head(n_copies)]).sample(frac=1, random_state=0)
    columns = (frame[index].to_numpy() for index in range(n_columns))
    row_indices = find_unique_rows(columns, frame.y.to_numpy())
    np.testing.assert_array_equal(row_indices, np.flatnonzero(~frame.duplicated()))


def test_rows_that_differ_only_in_the_label_or_a_late_column_are_distinct():
    columns = [np.zeros(4)] * 11 + [np.array([0.0, 1, 0, 0])]
    assert find_unique_rows(columns, np.array([0, 0, 0, 1])).tolist() == [0, 1, 3]


@pytest.mark.parametrize("n_columns", [3, 4])
@pytest.mark.parametrize("value", [0.0, np.nan])
def test_the_sign_of_zero_or_nan_does_not_distinguish_rows(n_columns, value):
    columns = [np.array([value, -value])] + [np.ones(2)] * (n_columns - 1)
    assert find_unique_rows(columns, np.array([0, 0])).tolist() == [0]
