import polars as pl
import pytest

from lberlib.comparison._tables.columns import parse_training_columns
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.sources.files import open_table


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["1", "2", "3"])])
def test_a_polars_categorical_of_digits_is_categorical(dtype):
    digits = ["1", "2", "3"]
    table = open_table(pl.DataFrame({"x": pl.Series(digits, dtype=dtype), "n": digits, "y": 0}), [])
    columns = parse_training_columns(table, ColumnOptions.from_arguments(table, "y"))
    assert [column.kind for column in columns] == [ColumnKind.CATEGORY, ColumnKind.NUMBER]


def test_a_cell_with_several_values_raises(fit_column):
    with pytest.raises(ValueError, match=r"Column 'x'.*one value per cell"):
        fit_column([[1], [2]])
