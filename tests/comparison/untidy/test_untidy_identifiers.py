"""Identifiers are never predictors, keep their exact text, and put a patient in one fold."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from lberlib import compare
from lberlib.comparison._tables.sources.workbook import read_sheets

SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstv" for vowel in "aeiou"]


def make_names(n_names, n_syllables, seed):
    syllables = np.random.default_rng(seed).choice(SYLLABLES, (n_names, n_syllables))
    return np.array(["".join(name).title() for name in syllables])


def get_reasons(dataset):
    return {name: reason.name for name, reason in dataset.excluded_columns.items()}


def get_partition(group_ids):
    return pd.factorize(np.asarray(group_ids))[0].tolist()


def get_groups(dataset):
    return get_partition(dataset.grouped_labels.group_ids[np.argsort(dataset.row_indices)])


def read_output(path):
    header, *rows = next(iter(read_sheets(path).values()))
    return pd.DataFrame(rows, columns=header, dtype=object)


@pytest.fixture
def visits(make_visits):
    """Return 100 patients with four dissimilar visits each, and the patient of each row."""
    frame, patient_ids = make_visits(100, 4, jitter=0.6)
    return frame.rename(columns={"y": "outcome"}), patient_ids


@pytest.mark.parametrize(
    "names",
    [
        ["Hospital number", "First name", "Surname", "National number"],
        ["Fallnummer", "Vorname", "Nachname", "Versichertennummer"],
        ["病历", "名", "姓", "身份"],
    ],
)
def test_clinically_identical_patients_get_one_decision(visits, names):
    frame, patient_ids = visits
    rng = np.random.default_rng(0)

    def make_identifiers(n_patients, seed):
        first_names = rng.choice(make_names(30 if names[1] != "名" else 300, 2, 0), n_patients)
        numbers = rng.integers([10**6, 10**9], [10**7, 10**10], (n_patients, 2)).T
        columns = numbers[0], first_names, make_names(n_patients, 3, seed), numbers[1]
        return pd.DataFrame(dict(zip(names, columns, strict=True)))

    identifiers = make_identifiers(100, 1).iloc[patient_ids].reset_index(drop=True)
    result = compare(pd.concat([identifiers, frame], axis=1), "outcome", random_state=0)
    assert list(result.columns) == [*"abcde"]
    assert get_partition(result.out_of_fold.case) == patient_ids.tolist()
    new_identifiers = make_identifiers(12, 2)
    predictions = result.predict(new_identifiers.assign(**dict.fromkeys("abcde", 0.1)))
    assert predictions.p_True.nunique() == 1
    pd.testing.assert_frame_equal(predictions[names], new_identifiers)


@pytest.mark.parametrize("name", ["Record #", "PID", "URN", "Case", "Chart", "Kennziffer"])
def test_a_unique_seven_digit_integer_is_an_identifier(make_cohort, prepare, name):
    numbers = np.random.default_rng(0).choice(9 * 10**6, 300, replace=False) + 10**6
    assert get_reasons(prepare(make_cohort().assign(**{name: numbers}))) == {name: "IDENTIFIER"}


def test_large_measurements_stay_predictors(make_cohort, prepare):
    rng = np.random.default_rng(0)
    measurements = {
        "platelets": 1000 * rng.integers(150, 450, 300),
        "reads": rng.normal(5e6, 1e6, 300).astype(int),
        "income": rng.lognormal(11, 1, 300).astype(int),
    }
    assert get_reasons(prepare(make_cohort().assign(**measurements))) == {}


def test_a_possible_identifier_that_predicts_the_outcome_is_reported(
    make_cohort, get_error, prepare
):
    frame = make_cohort()
    is_ill = frame.outcome == "ill"
    frame["copy number"] = np.random.default_rng(0).lognormal(9 + is_ill, 1).astype(int)
    _, arguments = get_error(frame)
    assert arguments == {"drop": ["copy number"]}
    assert get_reasons(prepare(frame, **arguments)) == {"copy number": "IDENTIFIER"}
    assert get_reasons(prepare(frame, keep="copy number")) == {}


@pytest.mark.parametrize("source_type", ["csv", "csv with a blank", "pandas", "polars"])
def test_long_identifiers_are_exact(visits, save_table, tmp_path, source_type):
    frame, patient_ids = visits
    frame.insert(0, "Kennung", 1234567890123451001 + patient_ids)
    expected = frame.Kennung.astype(str).tolist()
    if source_type == "pandas":
        source = frame
    elif source_type == "polars":
        source = pl.DataFrame(frame.to_dict("list"))
    else:
        if "blank" in source_type:
            expected[-1] = ""
        source = save_table(frame.assign(Kennung=expected))
    result = compare(source, "outcome", random_state=0)
    assert get_partition(result.out_of_fold.case) == patient_ids.tolist()
    predictions = result.save_predictions(source, tmp_path / "out.xlsx")
    assert predictions.Kennung.fillna("").tolist() == expected
    assert read_output(tmp_path / "out.xlsx").Kennung.tolist() == expected


@pytest.mark.parametrize("file_name", ["patients.csv", "patients.xlsx"])
@pytest.mark.parametrize("name", ["chart", "Akte"])
def test_zero_padded_identifiers_are_written_as_shown(make_cohort, tmp_path, file_name, name):
    frame = make_cohort(100)
    numbers = np.random.default_rng(0).choice(5000, 100, replace=False)
    expected = [f"{number:06}" for number in numbers]
    path = tmp_path / file_name
    if path.suffix == ".csv":
        frame.assign(**{name: expected}).to_csv(path, index=False)
    else:
        with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
            frame.to_excel(writer, index=False, startcol=1)
            sheet = writer.sheets["Sheet1"]
            sheet.write(0, 0, name)
            sheet.write_column(1, 0, numbers, writer.book.add_format({"num_format": "000000"}))
    result = compare(path, "outcome", random_state=0)
    assert result.dropped_columns == {name: "identifier"}
    result.save_predictions(path, tmp_path / "out.xlsx")
    assert read_output(tmp_path / "out.xlsx")[name].tolist() == expected


@pytest.mark.parametrize("name", ["patient_id", "Proband", "Unnamed: 0"])
@pytest.mark.parametrize("filler", [None, '"'])
@pytest.mark.parametrize("format_id", ["P{}".format, lambda index: 1000 + index**2])
def test_an_identifier_in_only_the_first_row_of_a_patient_forms_the_groups(
    visits, prepare, name, filler, format_id
):
    frame, patient_ids = visits
    frame[name] = [filler if index % 4 else format_id(index // 4) for index in range(400)]
    dataset = prepare(frame)
    assert get_groups(dataset) == patient_ids.tolist()
    assert get_reasons(dataset) == {name: "GROUP_COLUMN"}


def test_merged_cells_apply_to_all_their_rows(visits, tmp_path, prepare):
    frame, patient_ids = visits
    with xlsxwriter.Workbook(tmp_path / "merged.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.merge_range(0, 0, 0, 6, "Follow-up visits")
        sheet.write_row(1, 0, ["Proband", "outcome", *"abcde"])
        for index, row in enumerate(frame.itertuples(index=False)):
            sheet.write_row(index + 2, 2, row[:5])
            if index % 4 == 0:
                sheet.merge_range(index + 2, 0, index + 5, 0, f"P{index}")
                sheet.merge_range(index + 2, 1, index + 5, 1, str(row.outcome))
    assert get_groups(prepare(tmp_path / "merged.xlsx")) == patient_ids.tolist()


@pytest.mark.parametrize("groups", [None, "patient"])
def test_blank_identifiers_in_an_unsorted_table_raise(visits, get_error, groups):
    frame, patient_ids = visits
    frame["patient"] = np.where(np.arange(400) % 4 == 0, patient_ids, np.nan)
    message, arguments = get_error(frame.sample(frac=1, random_state=0), groups=groups)
    assert "'patient' identifies the groups, but 300 rows have no value" in message
    assert "groups=False" not in message
    assert arguments == {}


def make_graded_patients(n_patients):
    """Return independent patients whose few, correlated grades often coincide."""
    rng = np.random.default_rng(0)
    severities = rng.normal(size=n_patients)
    grades = (severities[:, None] + 0.25 * rng.normal(size=(n_patients, 6))).round().astype(int)
    frame = pd.DataFrame(grades + 4, columns=[*"abcdef"])
    return frame.assign(outcome=severities + rng.normal(size=n_patients) > 0.5)


@pytest.mark.parametrize("n_patients", [107, 374])
def test_identifiers_that_dispute_duplicates_offer_both_readings(get_error, prepare, n_patients):
    frame = make_graded_patients(n_patients)
    n_distinct_groups = prepare(frame).grouped_labels.n_groups
    assert n_distinct_groups < 0.7 * n_patients
    frame["patient_id"] = np.arange(n_patients) + 1
    message, arguments = get_error(frame)
    assert "groups='patient_id'" in message
    assert prepare(frame, groups="patient_id").grouped_labels.n_groups == n_patients
    assert prepare(frame, **arguments).grouped_labels.n_groups == n_distinct_groups


@pytest.mark.parametrize("name", ["patient_id", "row"])
@pytest.mark.parametrize("is_declared", [False, True])
def test_pasted_rows_with_new_numbers_share_their_folds(make_cohort, prepare, name, is_declared):
    frame = make_cohort(150)
    frame = pd.concat([frame, frame]).assign(**{name: np.arange(300)})
    dataset = prepare(frame, groups=name if is_declared else None)
    assert get_groups(dataset) == [*range(150)] * 2


@pytest.mark.parametrize("name", ["age", "time", "Alter"])
def test_a_measurement_that_reveals_the_patient_remains_a_predictor(
    make_visits, prepare, get_error, name
):
    frame, patient_ids = make_visits(40, 8, jitter=0.5)
    frame = frame.rename(columns={"y": "outcome"})
    frame[name] = np.random.default_rng(0).integers(20, 85, 40)[patient_ids]
    arguments = get_error(frame)[1] if name == "Alter" else {}
    dataset = prepare(frame, **arguments)
    assert name in dataset.features
    assert get_groups(dataset) == get_partition(frame[name])


def test_a_precise_baseline_value_keeps_an_unnamed_patient_in_one_fold(visits, prepare):
    frame, patient_ids = visits
    frame["Alter"] = np.random.default_rng(0).uniform(20, 85, 100).round(3)[patient_ids]
    dataset = prepare(frame.sample(frac=1, random_state=0).sort_index())
    assert "Alter" in dataset.features
    assert get_groups(dataset) == patient_ids.tolist()


def test_a_category_that_resembles_a_group_is_reported(make_cohort, get_error, prepare):
    frame = make_cohort(600)
    rng = np.random.default_rng(0)
    codes = rng.integers(15, size=600)
    frame["Klinik"] = make_names(15, 3, 0)[codes]
    for name in "weight", "glucose", "crp", "bmi":
        frame[name] += 3 * frame[name].std() * rng.random(15)[codes]
    _, arguments = get_error(frame)
    assert arguments == {"groups": "Klinik"}
    assert prepare(frame, **arguments).grouped_labels.n_groups == 15
    dataset = prepare(frame, keep="Klinik")
    assert (dataset.grouped_labels.n_groups, get_reasons(dataset)) == (600, {})


@pytest.mark.parametrize("name", ["Admission number", "adm", "Aufnahme"])
def test_an_identifier_with_a_few_repeats_is_the_group(make_cohort, prepare, name):
    rng = np.random.default_rng(0)
    numbers = rng.choice(9 * 10**5, 2314, replace=False) + 10**5
    numbers = rng.permutation([*numbers, *numbers[:186]])
    dataset = prepare(make_cohort(2500).assign(**{name: numbers}))
    assert get_reasons(dataset) == {name: "GROUP_COLUMN"}
    assert get_groups(dataset) == get_partition(numbers)


def test_patients_take_precedence_over_their_admissions(visits, prepare):
    frame, patient_ids = visits
    frame = frame.assign(admission_id=np.arange(400) // 2, Proband=patient_ids)
    assert get_groups(prepare(frame)) == patient_ids.tolist()


def test_a_name_in_two_columns_forms_the_groups(make_cohort, prepare):
    patient_ids = np.random.default_rng(0).permutation(300) // 2
    frame = make_cohort().assign(
        first_name=make_names(15, 2, 0)[patient_ids % 15],
        surname=make_names(10, 3, 1)[patient_ids // 15],
    )
    dataset = prepare(frame)
    assert get_groups(dataset) == get_partition(patient_ids)
    assert list(dataset.excluded_columns) == ["first_name", "surname"]


@pytest.mark.parametrize("is_informative", [False, True])
def test_rare_categories_are_predictors_only_if_their_spelling_informs(
    make_cohort, prepare, is_informative
):
    frame = make_cohort(1000)
    rng = np.random.default_rng(0)
    chapters = np.where(
        (frame.outcome == "ill") & is_informative & (rng.random(1000) < 0.6), "C", "K"
    )
    frame["diagnosis"] = [f"{chapter}{rng.integers(500)}" for chapter in chapters]
    assert get_reasons(prepare(frame)) == (
        {} if is_informative else {"diagnosis": "RARE_CATEGORIES"}
    )


def test_no_measurement_forms_groups_of_people_whose_identifiers_differ(make_cohort, prepare):
    frame = make_cohort(600)
    frame["Alter"] = np.random.default_rng(0).integers(60, size=600) ** 2
    frame["outcome"] = frame.Alter % 3 == 0
    assert prepare(frame, drop="Alter").group_column == "Alter"
    assert prepare(frame.assign(patient_id=range(600)), drop="Alter").group_column is None


@pytest.mark.parametrize("name", ["N° dossier", "NHC"])
def test_a_unique_five_digit_integer_is_an_identifier(make_cohort, prepare, name):
    numbers = np.random.default_rng(0).choice(90_000, 300, replace=False) + 10_000
    assert get_reasons(prepare(make_cohort().assign(**{name: numbers}))) == {name: "IDENTIFIER"}


@pytest.mark.parametrize(
    ("names", "n_visits", "n_unknown"),
    [
        *product([("patient_id", "MRN")], [1, 2], [10, 50]),
        *product([("Hospital number", "NHS number")], [2], [10, 50]),
        (("Hospital number", "NHS number"), 1, 50),
    ],
)
def test_a_complete_identifier_takes_precedence_over_an_incomplete_one(
    make_cohort, prepare, names, n_visits, n_unknown
):
    patient_ids = np.random.default_rng(0).permutation(300) // n_visits
    numbers = np.where(patient_ids < n_unknown, np.nan, 4_000_000_001 + 7 * patient_ids)
    complete_name, incomplete_name = names
    dataset = prepare(
        make_cohort().assign(**{complete_name: patient_ids, incomplete_name: numbers})
    )
    assert list(dataset.excluded_columns) == [*names]
    assert get_groups(dataset) == get_partition(patient_ids)
