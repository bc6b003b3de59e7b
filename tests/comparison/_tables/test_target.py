from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest

from lberlib import FMeasure
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.sources.table import Origin, Table
from lberlib.comparison._tables.target import match_label, match_prevalence_labels, parse_target
from lberlib.losses import check_loss

COMPOSED = normalize("NFC", "Sí")
DECOMPOSED = normalize("NFD", "Sí")


def parse_target_column(raw_values, separator=None):
    """Parse the target "t" of a frame or, given a ``separator``, of a text file."""
    table = Table(pd.DataFrame({"t": raw_values}), Origin(separator=separator))
    return parse_target(table, ColumnOptions.from_arguments(table, "t"), min_class_size=1)


def parse_labels(raw_values, **options):
    """Return ``{row index: label}`` for the rows that have a label."""
    target = parse_target_column(raw_values, **options)
    return dict(zip(target.row_indices.tolist(), target.labels.decode().tolist(), strict=True))


def match_loss_labels(loss, classes):
    return check_loss(loss).map_labels(lambda label: match_label(label, classes))


@pytest.mark.parametrize(
    ("raw_values", "expected"),
    [
        (["a", " a ", "None", "?", ""], {0: "a", 1: "a", 2: "None"}),
        ([1.0, np.nan, 0.0], {0: 1, 2: 0}),
        (["1", "0"], {0: "1", 1: "0"}),
        (["1", "", "0"], {0: "1", 2: "0"}),
        (["1", "1.0", "1", "0"], {0: "1", 1: "1", 2: "1", 3: "0"}),
        ([1, "1", "0", 1], {0: 1, 1: 1, 2: 0, 3: 1}),
        ([1, "3+"], {0: "1", 1: "3+"}),
        ([True, None, False], {0: True, 2: False}),
        (["NA", "EU", "AS", "n/a"], {0: "NA", 1: "EU", 2: "AS"}),
        (["Na", "CL", "MG"], {0: "Na", 1: "CL", 2: "MG"}),
        (["a", "A", "a ", "A", " a", "b"], {**dict.fromkeys(range(5), "a"), 5: "b"}),
        (["Na", "K"], {0: "Na", 1: "K"}),
        (["Na", "K", "NA"], {0: "Na", 1: "K"}),
        (["yes", "NA", "no"], {0: "yes", 2: "no"}),
        (["Y", "NA", "N"], {0: "Y", 2: "N"}),
        (["G1", "NA", "G2"], {0: "G1", 2: "G2"}),
        (["YES", "yes", "Yes ", "yes", "no"], {**dict.fromkeys(range(4), "yes"), 4: "no"}),
        ([COMPOSED, DECOMPOSED, COMPOSED, "No"], {**dict.fromkeys(range(3), COMPOSED), 3: "No"}),
        (["AA", "Aa", "aa"], {0: "AA", 1: "Aa", 2: "aa"}),
        (pd.Categorical([2, 1], categories=[1, 2, 3]), {0: 2, 1: 1}),
    ],
)
def test_labels_are_normalized_and_keep_their_type(raw_values, expected):
    assert repr(parse_labels(raw_values)) == repr(expected)


@pytest.mark.parametrize("codes", [[250.1, 401.9], ["250.1", "401.9"]])
def test_diagnosis_codes_are_classes(codes):
    assert set(parse_labels(codes * 5).values()) == {"250.1", "401.9"}


def test_integer_and_boolean_labels_in_a_text_file_are_converted():
    assert repr(parse_labels(["1", "", "0.0"], separator=",")) == repr({0: 1, 2: 0})
    assert repr(parse_labels(["TRUE", "FALSE"], separator=",")) == repr({0: True, 1: False})


def test_merged_spellings_and_missing_labels_are_noted():
    target = parse_target_column(["yes", "YES", "yes", "no", "NA", "?", ""])
    assert target.notes == [
        "The labels ['YES', 'yes'] were merged into one class, 'yes'.",
        "In 't', '?' was treated as a missing label.",
        "In 't', 'NA' was treated as a missing label.",
    ]
    assert parse_target_column(["yes", "no", ""]).notes == []


@pytest.mark.parametrize(
    ("raw_values", "message"),
    [
        ([0.5, 1.5] * 4, "continuous"),
        (["0,5", "1,5"], "continuous"),
        (list(range(21)) * 4, "continuous"),
        (["a", "a"], "1 class"),
        ([f"c{n}" for n in range(101)], "101 class"),
        ([None, "?"], "empty"),
        (pd.to_datetime(["2020-01-01", "2021-01-01"]), "dates"),
    ],
)
def test_an_invalid_target_raises(raw_values, message):
    with pytest.raises(ValueError, match=f"target 't'.*{message}"):
        parse_labels(raw_values)


@pytest.mark.parametrize("raw_values", [range(20), list(range(100)) * 5])
def test_many_numbered_classes_are_not_continuous(raw_values):
    assert list(parse_labels(raw_values).values()) == list(raw_values)


def test_the_labels_of_a_loss_are_matched_to_the_classes():
    text_classes = np.array(["0", "1"], dtype=object)
    integer_classes = np.array([0, 1])
    weighted_loss = match_loss_labels({0: 0.2, 1: 0.8}, text_classes)
    assert weighted_loss.class_weights == {"0": 0.2, "1": 0.8}
    weighted_loss = match_loss_labels(pd.Series({"0": 0.2, "7": 0.8}), integer_classes)
    assert weighted_loss.class_weights == {0: 0.2, "7": 0.8}
    assert match_loss_labels(FMeasure(1, beta=2), text_classes) == FMeasure("1", beta=2)
    assert match_loss_labels(FMeasure("aa"), np.array(["AA", "aa"])) == FMeasure("aa")
    assert match_loss_labels("ber", text_classes) == check_loss("ber")
    cost_matrix = match_loss_labels(pd.DataFrame([[0, 1], [9, 0]]), text_classes)
    assert cost_matrix.costs.loc["1", "0"] == 9


def test_the_labels_of_a_prevalence_are_matched_to_the_classes():
    prevalence = pd.Series({"0": 0.2, "7": 0.8})
    assert match_prevalence_labels(prevalence, np.array([0, 1])) == {0: 0.2, "7": 0.8}
