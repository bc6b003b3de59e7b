"""The searches for groups, on tables so large that they examine only a part of the rows."""

import numpy as np
import pandas as pd
import pytest

from lberlib._model_selection.groups import GroupedLabels
from lberlib._utils.labels import encode_labels
from lberlib.comparison._tables.columns import parse_training_columns
from lberlib.comparison._tables.grouping.duplicates import merge_duplicates
from lberlib.comparison._tables.grouping.keys import make_group_keys
from lberlib.comparison._tables.grouping.similarity import SimilarityScorer
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.sampling import MAX_SMALL_TABLE_ROWS
from lberlib.comparison._tables.sources.table import Table

N_ROWS = MAX_SMALL_TABLE_ROWS + 4000


def measure_similarity(frame, keys):
    table = Table(frame.assign(key=keys))
    columns = parse_training_columns(table, ColumnOptions.from_arguments(table, "y"))
    scorer = SimilarityScorer(columns, encode_labels(frame.y), np.arange(len(frame)))
    return scorer.measure_similarity(make_group_keys(columns[-1]))


def find_group_ids(frame):
    options = ColumnOptions.from_arguments(Table(frame), "y")
    features = [column.to_numpy() for _, column in frame.drop(columns="y").items()]
    ungrouped_labels = GroupedLabels.from_groups(encode_labels(frame.y), False)
    return merge_duplicates(features, ungrouped_labels, False, options).merged.group_ids


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("n_visits", [2, 6, 40, 400])
def test_the_scorer_accepts_patients_and_rejects_random_keys(make_visits, n_visits, is_shuffled):
    frame, patient_ids = make_visits(N_ROWS // n_visits, n_visits, jitter=0.5)
    rng = np.random.default_rng(1)
    # With a random label, the features are the only evidence.
    frame["y"] = rng.random(N_ROWS) < 0.3
    order = rng.permutation(N_ROWS) if is_shuffled else np.arange(N_ROWS)
    similarity = measure_similarity(frame.iloc[order], patient_ids[order])
    assert similarity is not None
    assert similarity.is_decisive
    assert measure_similarity(frame.iloc[order], rng.permutation(patient_ids)) is None


@pytest.mark.parametrize("n_visits", [2, 6])
def test_near_duplicates_are_merged(make_visits, n_visits):
    frame, patient_ids = make_visits(N_ROWS // n_visits, n_visits, jitter=0.001)
    group_ids = pd.Series(find_group_ids(frame))
    assert (group_ids.groupby(patient_ids).nunique() == 1).all()
    # Neighbouring patients may also be merged, as in a small table.
    assert group_ids.nunique() > 0.8 * N_ROWS / n_visits


def test_noise_has_no_near_duplicates(make_noise):
    assert len(np.unique(find_group_ids(make_noise(N_ROWS)))) == N_ROWS
