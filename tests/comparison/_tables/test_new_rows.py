import numpy as np
import pandas as pd
import pytest

from lberlib.comparison._tables.new_rows import open_new_table, parse_features, read_new_rows
from lberlib.comparison._tables.schema import TableSchema


@pytest.mark.parametrize(
    ("training_values", "new_values", "message"),
    [
        (["13/02/2024"], ["01/02/2024", "02/25/2024"], "'01/02/2024' is a date that may have"),
        (["13/02/2024"], ["12/25/2024", "13/01/2024", "14/01/2024"], "'12/25/2024' is a date with"),
        (["2024-02-13"], ["01/02/2024"], "'01/02/2024' is a date that may have"),
        ([1, 2000], ["1,250"], "'1,250' is either a decimal or"),
        ([0.5, 2000.5], ["1.250", "3,5"], "'1.250' is either a decimal or"),
        (["12%", "15%"], [0.13], "0.13 is either a percentage"),
    ],
)
def test_a_value_that_contradicts_the_schema_is_missing_and_noted(
    read_new_column, training_values, new_values, message
):
    new_rows = read_new_column(training_values, new_values)
    assert np.isnan(new_rows.features.x[0])
    assert f"Column 'x': {message}" in new_rows.notes.join()[0]


def test_an_unreadable_value_raises_where_no_note_can_be_returned(fit_schema):
    with pytest.raises(ValueError, match=r"Column 'x', either a decimal .*'1,250' \(index 1\)"):
        parse_features(pd.DataFrame({"x": ["7", "1,250"]}), fit_schema([1, 2000]))


@pytest.mark.parametrize(
    ("training_values", "new_values", "message"),
    [
        ([*"tf"], ["yes", "no", "no"] * 7, "a category that the training data did not have: 'yes'"),
        ([*"MF"], ["F", "Male"] * 10, "'Male'"),
        ([*range(50)], [None] * 20, "no values, whereas 98% of the training rows had"),
        ([*"tf"] * 20, [None] * 20, "no values"),
        ([1, 2, 3], [1000, 2000, 3000] * 7, "about 2000, and were about 2 "),
        ([1, 2, 3], [0.001, 0.002, 0.003] * 7, "about 0.002"),
        (np.geomspace(0.005, 500, 200), np.geomspace(5, 500_000, 50), "other units"),
    ],
)
def test_a_changed_column_raises_only_from_20_rows(
    fit_schema, training_values, new_values, message
):
    feature = fit_schema(training_values).features["x"]
    other_feature = fit_schema([1, 2, 3]).features["x"]._replace(column_name="other")
    schema = TableSchema({"x": feature, "other": other_feature}, [], None, {}, min_known_columns=1)
    frame = pd.DataFrame({"x": new_values, "other": 2})
    with pytest.raises(ValueError, match=f"Column 'x' has changed.*{message}"):
        parse_features(frame, schema)
    new_rows = read_new_rows(open_new_table(frame.tail(19), schema), schema)
    assert new_rows.is_scorable.tolist() == [True] * 19
    assert new_rows.notes.join()[-1].startswith("Column 'x'")


@pytest.mark.parametrize(
    ("training_values", "new_values"),
    [
        ([*"tf"], ["yes", "no"]),
        ([*"tf"], ["yes"] * 3 + ["t"] * 4),
        ([*range(50)], [None, None]),
        ([*range(50)], [None, None, 4]),
        ([1, 2, *[None] * 8], [None] * 20),
        ([1, 2, 3], [1, 2, 3000]),
        ([1, 2, 3], [20, 20, 20]),
        ([1, 2, 3], [0.2, 0.2, 0.2]),
        ([1, 2, 3], [0, 0, 0]),
        ([1, 1, 1, 50], [100, 100, 100]),
        ([1, 50, 50, 50], [0.5, 0.5, 0.5]),
    ],
)
def test_a_few_unexpected_values_are_accepted(parse_new_values, training_values, new_values):
    assert len(parse_new_values(training_values, new_values)) == len(new_values)


def test_the_header_of_a_new_file_is_found_from_the_schema(fit_schema, tmp_path):
    path = tmp_path / "new.csv"
    path.write_text("a,b,c\nx\n7\n")
    assert parse_features(path, fit_schema([1, 9])).x.tolist() == [7]


def test_new_columns_are_found_by_name(fit_schema):
    feature = fit_schema([1, 2]).features["x"]
    features = {name: feature._replace(column_name=name) for name in ["Age", "b"]}
    schema = TableSchema(features, [], None, {}, min_known_columns=1)
    new_frame = pd.DataFrame({"b": [2], "z": [0], " age": [1]})
    assert parse_features(new_frame, schema).to_numpy().tolist() == [[1, 2]]
    with pytest.raises(ValueError, match=r"lacks the columns \['Age'\]"):
        parse_features(pd.DataFrame({"b": [1]}), schema)
