import numpy as np
import pandas as pd
import pytest

from lberlib.comparison._tables.cells import FactorizedColumn
from lberlib.comparison._tables.parsers.base import CellFlag
from lberlib.comparison._tables.parsers.pairs import PairParser, is_pair


@pytest.mark.parametrize("template", ["{}/{}", "{} / {}", "{}/{} mmHg", " {}/{}mm hg"])
def test_a_column_of_pairs_gives_two_features(prepare_table, template):
    pairs = np.random.default_rng(0).integers([180, 100], [360, 220], (40, 2)) / 2
    texts = [template.format(*(f"{number:g}" for number in pair)) for pair in pairs]
    dataset = prepare_table(pd.DataFrame({"bp": texts, "y": [0, 1] * 20}))
    assert dataset.features.columns.tolist() == ["bp [1]", "bp [2]"]
    np.testing.assert_array_equal(dataset.features, pairs[dataset.row_indices])


@pytest.mark.parametrize("value", ["1234/19", "03/2024", "1/2/24", "120/", "120", "a/b", 1.5, None])
def test_codes_dates_and_single_numbers_are_not_pairs(value):
    assert not is_pair(value)


@pytest.mark.parametrize(("position", "expected"), [(1, 120), (2, 80)])
def test_an_invalid_pair_is_flagged_and_a_missing_one_is_not(position, expected):
    cells = FactorizedColumn("bp", pd.Series(["120/80", "120/", 120, "n/a", None]))
    values, flags = PairParser(position).parse(cells)
    np.testing.assert_array_equal(values, [expected, *[np.nan] * 4])
    np.testing.assert_equal(flags, {CellFlag.NOT_PAIR: [False, True, True, False, False]})
