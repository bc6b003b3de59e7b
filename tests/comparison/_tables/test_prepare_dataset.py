"""Feature selection and group detection, before any model is fitted."""

from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest

from lberlib import datasets
from lberlib.comparison._tables.kinds import ExclusionReason

NAMES = np.array([f"{consonant}{vowel}an" for consonant in "BDFGHJKLMN" for vowel in "aeiouy"])
#: For each column name, a function from a patient ID and a visit number to the cell value.
ID_FORMATS = {
    "patient_id": lambda patient_id, visit: f"P{patient_id:03}",
    "subject": lambda patient_id, visit: patient_id,
    "Pacjent": lambda patient_id, visit: 1000 + 37 * patient_id,
    "患者": lambda patient_id, visit: str(NAMES[patient_id]),
    "code": lambda patient_id, visit: f"S{patient_id:02}_{visit}",
    "scan": lambda patient_id, visit: f"S{patient_id:02}V{visit}",
    "sample": lambda patient_id, visit: f"V{visit}-{patient_id}",
    "record": lambda patient_id, visit: 100 * (patient_id + 1) + visit,
}


def format_ids(column_name, patient_ids):
    format_id = ID_FORMATS[column_name]
    return [format_id(patient_id, index % 6) for index, patient_id in enumerate(patient_ids)]


def assert_groups_equal(dataset, expected_ids):
    """Assert that the groups are the same partition of the rows as ``expected_ids``."""
    sorted_ids = np.asarray(expected_ids)[dataset.row_indices]
    id_pairs = set(zip(dataset.grouped_labels.group_ids, sorted_ids, strict=True))
    assert len(id_pairs) == dataset.grouped_labels.n_groups == len(set(expected_ids))


def assert_all_columns_are_features(dataset):
    assert dataset.group_column is None
    assert dataset.excluded_columns == {}


@pytest.mark.parametrize("n_patients", [60, 30, 15])
@pytest.mark.parametrize("jitter", [0.05, 0.7])
@pytest.mark.parametrize("name", ID_FORMATS)
def test_the_group_column_is_detected_in_any_format(
    prepare_table, make_visits, name, n_patients, jitter
):
    frame, patient_ids = make_visits(n_patients, jitter=jitter)
    frame[name] = format_ids(name, patient_ids)
    dataset = prepare_table(frame.assign(visit=np.arange(len(frame)) % 6))
    assert_groups_equal(dataset, patient_ids)
    assert dataset.excluded_columns == {name: ExclusionReason.GROUP_COLUMN}
    assert f"{name!r} were treated as one group" in dataset.notes[0]


@pytest.mark.parametrize(("name", "n_patients"), [("患者", 60), ("Pacjent", 20), ("subject", 6)])
def test_groups_are_detected_from_the_label_alone(prepare_table, make_visits, name, n_patients):
    frame, patient_ids = make_visits(n_patients, n_visits=12, jitter=100)
    frame[name] = format_ids(name, patient_ids)
    assert_groups_equal(prepare_table(frame), patient_ids)


def test_groups_numbered_by_outcome_are_detected_from_uniform_sizes(prepare_table, make_visits):
    frame, patient_ids = make_visits(200, 4, jitter=100)
    frame["y"] = np.random.default_rng(0).random(800) < (patient_ids / 200) ** 3
    assert_groups_equal(prepare_table(frame.assign(Kind=patient_ids)), patient_ids)


def test_groups_are_detected_from_the_features_alone(prepare_table, make_visits):
    frame, patient_ids = make_visits()
    frame["y"] = np.random.default_rng(1).random(len(frame)) < 0.3
    assert_groups_equal(prepare_table(frame.assign(Pacjent=patient_ids)), patient_ids)


def test_the_identifier_is_preferred_to_features_that_are_constant_per_group(
    prepare_table, make_visits
):
    frame, patient_ids = make_visits(100)
    rng = np.random.default_rng(1)
    frame["age"], frame["income"] = rng.integers([20, 0], [80, 10**6], (100, 2))[patient_ids].T
    text_ids = [f"Q{patient_id}" for patient_id in patient_ids]
    for name, values in {"患者": text_ids, "Pacjent": patient_ids, "subject": patient_ids}.items():
        dataset = prepare_table(frame.assign(**{name: values}))
        assert dataset.excluded_columns == {name: ExclusionReason.GROUP_COLUMN}


def test_inconsistently_formatted_ids_form_one_group(prepare_table, make_visits):
    frame, patient_ids = make_visits(jitter=1)
    templates = ["P{:03}", "p{:03} ", "P-{:03}", "P{}"]
    frame["patient"] = [
        templates[index % 4].format(patient_id) for index, patient_id in enumerate(patient_ids)
    ]
    assert_groups_equal(prepare_table(frame), patient_ids)
    assert_groups_equal(prepare_table(frame, groups="patient"), patient_ids)


@pytest.mark.parametrize("n_visits", [2, 6, 15])
def test_near_duplicates_are_grouped_without_a_group_column(prepare_table, make_visits, n_visits):
    frame, patient_ids = make_visits(n_visits=n_visits, jitter=0.01)
    n_samples = len(frame) + 5
    dataset = prepare_table(pd.concat([frame, frame[:5]]).assign(sex=np.arange(n_samples) % 2))
    sorted_patient_ids = np.r_[patient_ids, patient_ids[:5]][dataset.row_indices]
    group_ids = pd.Series(dataset.grouped_labels.group_ids)
    assert (group_ids.groupby(sorted_patient_ids).nunique() == 1).all()
    assert 40 < dataset.grouped_labels.n_groups == n_samples - dataset.n_duplicates
    assert prepare_table(frame, groups=False).n_duplicates == 0


@pytest.mark.parametrize("n_samples", [25, 100, 1000])
def test_independent_samples_on_a_curve_or_in_clusters_are_not_duplicates(
    prepare_table, make_noise, n_samples
):
    frame = make_noise(n_samples)
    curve_frame = frame.assign(b=frame.a**3, c=-frame.a, d=frame.a + 1)
    assert prepare_table(curve_frame).n_duplicates == 0
    cluster_offsets = 100 * (np.arange(n_samples) % 3)
    clustered_frame = frame.assign(a=frame.a + cluster_offsets, b=frame.b - cluster_offsets)
    assert prepare_table(clustered_frame).n_duplicates == 0


def test_hourly_samples_are_grouped_by_day(prepare_table, make_visits):
    frame, day_indices = make_visits(40, 24, jitter=3)
    frame["timestamp"] = pd.date_range("2024-01-01", periods=len(frame), freq="h")
    dataset = prepare_table(frame)
    assert_groups_equal(dataset, day_indices)
    assert "timestamp" in dataset.features
    assert "share the day of 'timestamp'" in dataset.notes[0]


@pytest.mark.parametrize("format_job", [lambda code: NAMES[code], lambda code: f"job {code}", int])
@pytest.mark.parametrize("seed", range(3))
def test_a_category_that_predicts_the_label_is_a_feature(
    prepare_table, make_noise, format_job, seed
):
    frame = make_noise(600, seed)
    rng = np.random.default_rng(seed)
    job_codes = rng.integers(20, size=600)
    frame["y"] = rng.random(600) < np.where(job_codes % 3 == 0, 0.9, 0.05)
    frame["a"] += rng.normal(size=20)[job_codes]
    frame["occupation"] = [format_job(code) for code in job_codes]
    assert_all_columns_are_features(prepare_table(frame))


def test_a_measurement_that_determines_the_label_and_other_columns_is_a_feature(
    prepare_table, make_noise
):
    frame = make_noise(600)
    ages = np.random.default_rng(0).integers(20, 80, 600)
    frame[[*"abcd"]] += ages[:, None]
    dataset = prepare_table(frame.assign(age=ages, decade=ages // 10, y=ages >= 65))
    assert_all_columns_are_features(dataset)


@pytest.mark.parametrize("name", datasets.catalogue())
def test_no_bundled_table_has_a_group_column_or_an_identifier(prepare_table, name):
    X, y = datasets.load(name)
    assert_all_columns_are_features(prepare_table(X.assign(y=y)))


def test_groups_names_the_column_or_declares_independence(prepare_table, make_visits):
    frame, patient_ids = make_visits()
    family_ids = ["3b" if patient_id == 7 else str(patient_id // 2) for patient_id in patient_ids]
    frame = frame.assign(patient_id=patient_ids, family=family_ids)
    assert_groups_equal(prepare_table(frame, groups="Family"), frame.family)
    assert prepare_table(frame, groups="family").excluded_columns == {
        "patient_id": ExclusionReason.IDENTIFIER,
        "family": ExclusionReason.GROUP_COLUMN,
    }
    ungrouped = prepare_table(pd.concat([frame.drop(columns="family")] * 2), groups=False)
    assert ungrouped.grouped_labels.n_groups == 720
    assert ungrouped.n_duplicates == 0
    assert ungrouped.notes == []


def test_a_dropped_or_kept_group_column_still_defines_the_groups(prepare_table, make_visits):
    frame, patient_ids = make_visits()
    for options in {"drop": "Pacjent"}, {"keep": ["Pacjent"]}:
        dataset = prepare_table(frame.assign(Pacjent=patient_ids), **options)
        assert_groups_equal(dataset, patient_ids)
        assert ("Pacjent" in dataset.features) == ("keep" in options)


def test_missing_group_keys_are_singleton_groups_or_are_filled_down_or_raise(
    prepare_table, make_visits
):
    frame, patient_ids = make_visits()
    row_indices = np.arange(len(frame))
    frame["subject"] = np.where(row_indices < 36, np.nan, patient_ids)
    assert prepare_table(frame).grouped_labels.n_groups == 90
    frame["subject"] = np.where(row_indices % 6 == 0, patient_ids, np.nan)
    assert_groups_equal(prepare_table(frame), patient_ids)
    with pytest.raises(ValueError, match="'subject' identifies the groups, but 300 rows have"):
        prepare_table(frame.sample(frac=1, random_state=0))


def test_duplicates_are_counted_regardless_of_their_row_numbers(prepare_table, make_noise):
    frame = pd.concat([make_noise()] * 3)
    for row_numbers in np.arange(900), np.arange(900) % 300:
        dataset = prepare_table(frame.assign(row=row_numbers))
        assert dataset.n_duplicates == 600
        assert dataset.excluded_columns == {"row": ExclusionReason.IDENTIFIER}


def test_identifiers_are_excluded_and_measurements_are_kept(prepare_table, make_noise):
    frame = make_noise(200)
    rng = np.random.default_rng(0)
    frame["y"] = rng.permutation(frame.y)
    identifiers = {
        "row": np.arange(200),
        "shuffled": rng.permutation(300)[:200] + 1000,
        "code": [f"P-{index}" for index in range(200)],
        "patientID": rng.integers(10**9, size=200),
        "PatientNumber": np.cumsum(rng.integers(1, 50, 200)),
        "Lab No.": np.cumsum(rng.integers(1, 50, 200)),
        "Unnamed: 0": np.arange(200) * 7,
        "mixed id": ["3B" if index == 3 else str(index) for index in range(200)],
        "rare code": [f"P-{index}" if index < 90 else None for index in range(200)],
    }
    measurements = {
        "weight": np.sort(rng.choice(np.arange(2500, 4000), 200, replace=False)),
        "Index": rng.normal(size=200),
        "pctID": 100 * rng.random(200),
        "ward_id": rng.integers(12, size=200),
        "ticked": ["x", None] * 100,
        "note": [
            f"seen in ward {ascii_lowercase[index % 26]}{ascii_lowercase[index // 26]}"
            for index in range(200)
        ],
    }
    frame = frame.assign(**identifiers, **measurements, empty="?", constant=1)
    dataset = prepare_table(frame, keep="shuffled", drop=["a", "constant"])
    assert dataset.excluded_columns == {
        **dict.fromkeys(identifiers.keys() - {"shuffled"}, ExclusionReason.IDENTIFIER),
        "a": ExclusionReason.REQUESTED,
        "empty": ExclusionReason.EMPTY,
        "constant": ExclusionReason.CONSTANT,
    }


@pytest.mark.parametrize(
    "number_rows",
    [lambda y: np.cumsum(np.arange(len(y)) % 40 + 1), lambda y: y.groupby(y).cumcount() + 1],
    ids=["increasing in uneven steps", "restarting in each class"],
)
def test_row_numbers_assigned_after_sorting_by_label_are_excluded(
    prepare_table, make_noise, number_rows
):
    frame = make_noise()
    frame["Lfd"] = number_rows(frame.y)
    dataset = prepare_table(frame.sample(frac=1, random_state=0))
    assert dataset.excluded_columns == {"Lfd": ExclusionReason.IDENTIFIER}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": "y"}, "'y' is given two roles"),
        ({"keep": "a", "drop": "a"}, "'a' is given two roles"),
        ({"drop": ["aa"]}, r"no column 'aa'. The nearest names are \['a'\]"),
        ({"drop": [*"abcd", "word", "incomplete"]}, "No column is left"),
        ({"time": "word"}, "date or a number in every row of 'word'"),
        ({"time": "incomplete"}, "date or a number in every row of 'incomplete'"),
    ],
)
def test_invalid_options_raise(prepare_table, make_noise, options, message):
    frame = make_noise(30).assign(word=[*"xyz"] * 10, incomplete=[1, 2, None] * 10)
    with pytest.raises(ValueError, match=message):
        prepare_table(frame, **options)


@pytest.mark.parametrize(("n_values", "is_group_column"), [(26, True), (25, False)])
def test_an_id_column_with_many_values_is_detected_by_name(
    prepare_table, make_noise, n_values, is_group_column
):
    animal_ids = np.random.default_rng(0).permutation(300) % n_values
    scan_ids = np.arange(300) // 2 if is_group_column else 0
    dataset = prepare_table(make_noise().assign(scan_id=scan_ids, animal_id=animal_ids))
    assert dataset.group_column == ("animal_id" if is_group_column else None)
    assert ("Rows that share 'animal_id' were" in "".join(dataset.notes)) == is_group_column


def test_a_person_id_takes_precedence_over_other_ids(prepare_table, make_noise):
    ranks = np.random.default_rng(0).permutation(300)
    frame = make_noise().assign(ward_id=ranks % 30, subject=ranks // 2, patient=ranks // 4)
    assert prepare_table(frame).group_column == "patient"


def test_a_few_named_categories_that_determine_the_label_are_not_groups(prepare_table, make_noise):
    job_codes = np.random.default_rng(0).integers(20, size=600)
    frame = make_noise(600).assign(job=NAMES[job_codes], y=job_codes % 3 == 0)
    assert prepare_table(frame).group_column is None


def test_rows_with_a_missing_text_key_are_separate_groups(prepare_table, make_visits):
    frame, patient_ids = make_visits()
    frame["subject"] = np.where(patient_ids < 2, None, NAMES[patient_ids])
    assert prepare_table(frame).grouped_labels.n_groups == 70


def test_a_text_file_has_integer_labels_and_a_semicolon_implies_decimal_commas(
    prepare_table, tmp_path
):
    path = tmp_path / "table.csv"
    path.write_text("gravity;y\n1,015;0\n1,020;1\n")
    dataset = prepare_table(path)
    assert dataset.features.gravity.tolist() == [1.015, 1.02]
    assert dataset.grouped_labels.labels.classes.tolist() == [0, 1]
    path.write_text("gravity\ty\n1,015\t0\n1,020\t1\n")
    message = r"either a decimal or a number with a thousands separator: '1,015' \(row 2\)"
    with pytest.raises(ValueError, match=message):
        prepare_table(path)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["12%", "13%", "0.15"], r"or a proportion: '0.15' \(index 2, 5.* with a percent sign"),
        ([1, 2, np.inf], r"infinite or too large: inf \(index 2, 5"),
        (["01/02/2024", "03/04/2024"], "day or the month first: '01/02/2024'.* as YYYY-MM-DD"),
        (["13/02/2024", "02/13/2024"], "opposite order.*'02/13/2024'.* as YYYY-MM-DD"),
        ([f"2024-01-0{n}" for n in range(1, 6)] + ["soon"], r"not a date: 'soon' \(index 5, 11"),
    ],
)
def test_a_flagged_cell_of_a_feature_raises(prepare_table, make_noise, values, message):
    with pytest.raises(ValueError, match=f"column 'x'.*{message}"):
        prepare_table(make_noise().assign(x=np.resize(values, 300)))


def test_only_an_excluded_column_may_hold_an_invalid_number(prepare_table, make_noise):
    frame = make_noise().assign(lab=[*np.arange(299) / 4, "haemolysed"])
    assert "lab" in prepare_table(frame, drop="lab").excluded_columns
    with pytest.raises(
        ValueError, match=r"'lab', this is not a number: 'haemolysed' \(index 299\)"
    ):
        prepare_table(frame)
    with pytest.raises(ValueError, match="target 'y' has 1 class"):
        prepare_table(frame.assign(y=1))
