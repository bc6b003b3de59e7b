"""Values that are read rightly, or else listed in one error with the arguments to paste."""

import datetime

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from bs4 import BeautifulSoup

from lberlib import balanced_error_rate, compare


def get_feature(dataset, name):
    """Return a feature's values in the table's row order."""
    return dataset.features[name].to_numpy()[np.argsort(dataset.row_indices)]


def replace_cells(frame, name, value_by_index):
    frame[name] = frame[name].astype(object)
    for index, value in value_by_index.items():
        frame.loc[index, name] = value


@pytest.mark.parametrize("file_name", ["patients.csv", "patients.xlsx"])
def test_one_error_lists_every_problem_and_its_arguments_resolve_them_all(
    make_cohort, save_table, get_error, prepare, file_name
):
    frame = make_cohort()
    rng = np.random.default_rng(0)
    placeholders = ["??", "EMPTY", "NILL"]
    for index in range(8):
        frame[f"lab {index}"] = rng.integers(2, size=300) if index < 2 else rng.random(300).round(2)
        replace_cells(frame, f"lab {index}", {10 + index: placeholders[index % 3]})
    replace_cells(frame, "glucose", {5: 999, 77: 999})
    replace_cells(frame, "outcome", {100: "well."})
    frame["seen"] = "01/02/2024"
    frame.loc[::2, "seen"] = "03/04/2024"
    path = save_table(frame, file_name)

    message, arguments = get_error(path)
    assert "has 11 problems" in message
    assert "'glucose' has 999 (rows 7, 79)" in message
    assert "'well.' (row 102), which may be another spelling of 'well'" in message
    expected_na_values = {f"lab {index}": [placeholders[index % 3]] for index in range(8)}
    expected_na_values |= {"glucose": [999], "outcome": ["well."]}
    assert arguments == {"na_values": expected_na_values, "drop": ["seen"]}

    dataset = prepare(path, **arguments)
    assert {kind.value for name, kind in dataset.column_kinds.items() if "lab" in name} == {
        "number"
    }
    assert np.flatnonzero(np.isnan(get_feature(dataset, "glucose"))).tolist() == [5, 77]
    assert dataset.dropped_row_indices.tolist() == [100]


def test_the_arguments_to_paste_include_those_already_given(make_cohort, get_error):
    frame = make_cohort().assign(ratio="1,234")
    frame.loc[::2, "ratio"] = "987"
    replace_cells(frame, "crp", {3: "x", 4: "y"})
    _, arguments = get_error(frame, na_values={"CRP": "x"}, drop="bmi")
    assert arguments == {"na_values": {"crp": ["x", "y"]}, "drop": ["bmi", "ratio"]}


def test_a_frame_is_cited_by_its_index(make_cohort, get_error):
    frame = make_cohort().set_axis(range(1000, 1300))
    replace_cells(frame, "crp", {1005: "x"})
    assert "'x' (index 1005)" in get_error(frame)[0]


@pytest.mark.parametrize("na_values", [[999], ["999"], 999.0, {"Glucose": ["999.0"]}])
@pytest.mark.parametrize("cell", [999, "999", "999.00", "999,0"])
def test_a_declared_number_is_missing_in_any_spelling(make_cohort, prepare, na_values, cell):
    frame = make_cohort()
    if isinstance(cell, str):
        frame["glucose"] = frame.glucose.astype(int).astype(str)
    frame.loc[3, "glucose"] = cell
    values = get_feature(prepare(frame, na_values=na_values), "glucose")
    assert np.flatnonzero(np.isnan(values)).tolist() == [3]


def test_na_values_for_an_absent_column_raise(make_cohort, prepare):
    with pytest.raises(ValueError, match=r"no column 'glucos'. The nearest names are \['glucose'"):
        prepare(make_cohort(), na_values={"glucos": [999]})


@pytest.mark.parametrize(
    ("labels", "odd_label", "n_rows"),
    [
        ((0, 1), ".", 30),
        ((0, 1), "unknown", 30),
        ((0, 1), 9, 30),
        ((1, 2), -1, 30),
        (("no", "yes"), "unknown", 100),
        (("no", "yes"), "maybe", 8),
        (("well", "ill"), "well.", 1),
        (("well", "ill"), "well.", 10),
        (("well", "ill"), "wel", 2),
        (("alive", "dead"), "lost to follow-up", 30),
    ],
)
def test_a_doubtful_label_is_reported(
    make_cohort, save_table, get_error, prepare, labels, odd_label, n_rows
):
    frame = make_cohort()
    frame["outcome"] = frame.outcome.map({"well": labels[0], "ill": labels[1]})
    replace_cells(frame, "outcome", dict.fromkeys(range(n_rows), odd_label))
    path = save_table(frame)
    _, arguments = get_error(path)
    assert [str(value) for value in arguments["na_values"]["outcome"]] == [str(odd_label)]
    assert set(prepare(path, **arguments).grouped_labels.labels.classes) == set(labels)
    assert len(prepare(path, keep="outcome").grouped_labels.labels.classes) == 3


@pytest.mark.parametrize(
    "labels",
    [
        ["-", "+"],
        ["-", "+", "++"],
        ["A+", "A-", "B+"],
        ["none", "mild", "severe"],
        ["no", "yes", "maybe"],
        ["hypothyroid", "hyperthyroid", "normal"],
        ["known", "unknown"],
        [-1, 0, 1],
        [-1, 1],
        [-2, 0, 2],
        [-2, -1, 1, 2],
        [7, 8, 9],
        [0, 3, 6, 9],
    ],
    ids=str,
)
def test_real_classes_are_not_doubted(make_cohort, prepare, labels):
    frame = make_cohort().assign(outcome=np.resize(labels, 300))
    assert set(prepare(frame).grouped_labels.labels.classes) == set(labels)


def test_a_label_may_equal_its_heading(make_cohort, save_table, prepare):
    frame = make_cohort().rename(columns={"outcome": "ill"})
    assert len(prepare(save_table(frame), "ill").features) == 300


@pytest.mark.parametrize("sentinel", [999, -99])
def test_a_sentinel_is_missing_in_training_and_in_new_rows(make_cohort, get_error, sentinel):
    frame = make_cohort()
    frame.loc[:29, "glucose"] = sentinel
    message, arguments = get_error(frame)
    assert "add 'glucose' to keep=" in message
    result = compare(frame, "outcome", random_state=0, **arguments)
    new_frame = make_cohort(15, seed=1)
    expected = result.predict(new_frame.assign(glucose=np.nan))
    pd.testing.assert_frame_equal(result.predict(new_frame.assign(glucose=sentinel)), expected)


def test_keep_accepts_a_sentinel_as_a_measurement(make_cohort, prepare):
    frame = make_cohort()
    frame.loc[3, "glucose"] = 999
    assert get_feature(prepare(frame, keep="glucose"), "glucose")[3] == 999


def test_a_placeholder_date_is_reported(make_cohort, save_table, get_error, prepare):
    frame = make_cohort().assign(seen=pd.date_range("2020", periods=300))
    frame.loc[[3, 4], "seen"] = pd.Timestamp("1900-01-01")
    for source in frame, save_table(frame, date_format="%d/%m/%Y"):
        dataset = prepare(source, **get_error(source)[1])
        assert np.flatnonzero(np.isnan(get_feature(dataset, "seen"))).tolist() == [3, 4]


@pytest.mark.parametrize("choices", [["1", "2", "1,2"], ["1", "3", "1,2", "2,4"], ["1", "1,2,3"]])
def test_ticked_boxes_are_categories(make_cohort, save_table, prepare, choices):
    dataset = prepare(save_table(make_cohort().assign(symptoms=np.resize(choices, 300))))
    categories = dataset.schema.features["symptoms"].parser.categories
    assert set(map(str, categories)) == set(choices)


def test_a_few_decimals_with_commas_are_numbers(make_cohort, save_table, prepare):
    frame = make_cohort().assign(dose=np.resize([1, 1.5, 2, 2.5], 300))
    dataset = prepare(save_table(frame, sep=";", decimal=",", float_format="%g"))
    np.testing.assert_array_equal(get_feature(dataset, "dose"), frame.dose)


def test_durations_in_a_workbook_are_seconds(make_cohort, tmp_path, prepare):
    frame = make_cohort()
    seconds = np.random.default_rng(0).integers(600, 400_000, 300)
    with xlsxwriter.Workbook(tmp_path / "stay.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["stay", "outcome"])
        sheet.write_column(1, 0, seconds / 86_400, workbook.add_format({"num_format": "[h]:mm:ss"}))
        sheet.write_column(1, 1, frame.outcome)
    dataset = prepare(tmp_path / "stay.xlsx")
    assert dataset.column_kinds == {"stay": "number"}
    np.testing.assert_allclose(get_feature(dataset, "stay"), seconds, atol=0.01)


@pytest.mark.parametrize("time_format", ["%H:%M", "%H:%M:%S", "%I:%M %p"])
def test_pairs_and_times_of_day_predict_as_well_as_plain_numbers(time_format):
    def make_frames(n_patients, seed):
        rng = np.random.default_rng(seed)
        is_ill = rng.random(n_patients) < 0.3
        systolic = rng.normal(125 + 20 * is_ill, 14).astype(int)
        diastolic = rng.normal(80, 9, n_patients).astype(int)
        hours = rng.normal(np.where(is_ill, 0, 12), 5) % 24
        times = pd.Timestamp("2024") + pd.to_timedelta(hours, "h")
        pressures = [f"{high}/{low}" for high, low in zip(systolic, diastolic, strict=True)]
        typed = pd.DataFrame({"bp": pressures, "arrival": times.strftime(time_format)})
        plain = pd.DataFrame({"high": systolic, "low": diastolic, "night": np.abs(hours - 12)})
        return typed.assign(y=is_ill), plain.assign(y=is_ill)

    results = [compare(frame, "y", random_state=0) for frame in make_frames(400, 0)]
    typed_ber, plain_ber = (
        balanced_error_rate(frame.y, result.predict(frame).decision)
        for result, frame in zip(results, make_frames(3000, 1), strict=True)
    )
    assert results[0].columns == {"bp": "two numbers", "arrival": "time of day"}
    assert typed_ber == pytest.approx(plain_ber, abs=0.02)


@pytest.mark.parametrize("name", ["admission date", "VisitDate", "DOB", "Aufnahmedatum"])
def test_serial_numbers_under_a_date_heading_are_dates(make_cohort, prepare, name):
    days = np.random.default_rng(0).integers(45_000, 45_700, 300)
    dataset = prepare(make_cohort().assign(**{name: days}, cost=days[::-1]))
    expected = [datetime.date(1899, 12, 30) + datetime.timedelta(int(day)) for day in days]
    assert pd.to_datetime(get_feature(dataset, name), unit="s").date.tolist() == expected
    assert dataset.column_kinds["cost"] == "number"


def test_many_different_remarks_among_measurements_are_listed(make_cohort, get_error, prepare):
    frame = make_cohort(600)
    remarks = {15 * index: f"haemolysed, see note {index}" for index in range(40)}
    replace_cells(frame, "glucose", remarks)
    message, arguments = get_error(frame)
    assert "and 32 more" in message
    assert arguments == {"na_values": {"glucose": list(remarks.values())}}
    assert prepare(frame, **arguments).column_kinds["glucose"] == "number"


def test_a_bound_is_read_as_its_limit_and_listed(make_cohort, save_table, prepare):
    frame = make_cohort()
    replace_cells(frame, "crp", {0: "<5", 1: "> 100", 2: "≤0.5"})
    dataset = prepare(save_table(frame))
    assert get_feature(dataset, "crp")[:4].tolist() == [5, 100, 0.5, frame.crp[3]]
    assert dataset.notes == [
        "In 'crp', each of these was read as the limit: '<5' (row 2), '> 100' (row 3), "
        "'≤0.5' (row 4)."
    ]


def test_declaring_a_bound_missing_keeps_the_number_at_that_limit(make_cohort, prepare):
    frame = make_cohort()
    replace_cells(frame, "crp", {0: "<5", 1: "5"})
    np.testing.assert_array_equal(
        get_feature(prepare(frame, na_values=["<5"]), "crp")[:2], [np.nan, 5]
    )


def test_one_unit_throughout_is_read_and_two_are_reported(make_cohort, prepare, get_error):
    frame = make_cohort()
    weights = frame.weight.to_numpy()
    frame["weight"] = frame.weight.astype(str) + " kg"
    np.testing.assert_array_equal(get_feature(prepare(frame), "weight"), weights)
    frame.loc[7, "weight"] = "160 lb"
    assert "'160 lb' (index 7)" in get_error(frame)[0]


def test_the_result_lists_each_predictor_and_how_it_was_read(make_cohort, save_table):
    frame = make_cohort().assign(seen=pd.date_range("2020", periods=300))
    frame["bp"] = frame.glucose.astype(int).astype(str) + "/80"
    frame = frame.rename(columns={"bmi": "<b>"})
    result = compare(save_table(frame, sep=";", decimal=",", date_format="%d.%m.%Y"), "outcome")
    expected = [
        "Predictors read as numbers with a decimal comma: 'age', "
        "'weight', 'glucose', 'crp', '<b>'.",
        "Predictors read as categories: 'sex'.",
        "Predictors read as dates with the day first: 'seen'.",
        "Predictors read as two numbers each: 'bp'.",
    ]
    assert result.predictor_notes == expected
    printed_text = " ".join(repr(result).split())
    html_text = BeautifulSoup(result._repr_html_(), "html.parser").text
    assert all(sentence in printed_text and sentence in html_text for sentence in expected)


def test_each_centre_may_spell_yes_and_no_in_its_own_way(make_cohort, prepare):
    frame = make_cohort()
    is_ill = frame.outcome == "ill"
    spellings = np.array([["No", "Yes"], ["No", "Yes"], ["N", "Y"], ["0", "1"]])
    dataset = prepare(frame.assign(outcome=spellings[np.arange(300) % 4, is_ill.astype(int)]))
    labels = dataset.grouped_labels.labels.decode()[np.argsort(dataset.row_indices)]
    assert labels.tolist() == np.where(is_ill, "Yes", "No").tolist()


def test_a_frequent_spelling_of_a_class_is_not_offered_as_missing(make_cohort, get_error):
    frame = make_cohort()
    frame.loc[:99, "outcome"] = frame.outcome.replace("well", "well.")
    message, arguments = get_error(frame)
    assert "Use one spelling" in message
    assert arguments == {}


@pytest.mark.parametrize("annotations", [["", " H", " L"], [" (H)", ""], [" [0-10]"], ["*", " ↑"]])
def test_annotations_after_numbers_are_ignored_and_listed(make_cohort, prepare, annotations):
    frame = make_cohort()
    dataset = prepare(frame.assign(crp=frame.crp.astype(str) + np.resize(annotations, 300)))
    np.testing.assert_array_equal(get_feature(dataset, "crp"), frame.crp)
    assert "In 'crp', each of these was read without its annotation" in dataset.notes[0]


@pytest.mark.parametrize("suffixes", [[" months", " months", ""], ["", " L"], ["", "-"]])
def test_many_numbers_in_another_format_are_not_offered_as_missing(
    make_cohort, get_error, suffixes
):
    frame = make_cohort()
    _, arguments = get_error(frame.assign(age=frame.age.astype(str) + np.resize(suffixes, 300)))
    assert arguments == {"drop": ["age"]}


@pytest.mark.parametrize("template", ["{}+{}", "{}' {}\""])
def test_weeks_and_days_or_feet_and_inches_are_two_numbers(make_cohort, prepare, template):
    numbers = np.random.default_rng(0).integers([30, 0], [42, 7], (300, 2))
    dataset = prepare(make_cohort().assign(x=[template.format(*pair) for pair in numbers]))
    parts = [get_feature(dataset, name) for name in ("x [1]", "x [2]")]
    np.testing.assert_array_equal(np.transpose(parts), numbers)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, 3, 4, 5] * 28 + [8, 9] * 5, [8, 9]),
        ([0, 1, 2, 3, 4, 5] * 24 + [8] * 6, None),
        ([*range(130, 150)] * 7 + [0] * 10, [0]),
        ([*range(130, 145)] * 5 + [0] * 75, None),
    ],
)
def test_single_digits_are_sentinels_only_in_typical_patterns(
    make_cohort, prepare, get_error, values, expected
):
    frame = make_cohort(150).assign(x=values)
    if expected is None:
        assert get_feature(prepare(frame), "x").tolist() == values
    else:
        assert get_error(frame)[1] == {"na_values": {"x": expected}}


@pytest.mark.parametrize("is_leak", [True, False])
def test_a_column_that_is_filled_in_for_one_outcome_gets_a_warning(make_cohort, is_leak):
    frame = make_cohort()
    is_filled = (np.arange(300) % 4 > 0) & ((frame.outcome == "ill") | (not is_leak))
    result = compare(frame.assign(died=frame.bmi.where(is_filled)), "outcome", random_state=0)
    assert ("'died' is filled in for only one outcome" in " ".join(result.notes)) == is_leak
