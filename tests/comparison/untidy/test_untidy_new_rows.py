"""New rows are scored one by one, and a batch is refused only if it proves a change."""

import numpy as np
import pandas as pd
import pytest

from lberlib import compare

RESULT_COLUMNS = ["decision", "p_ill", "p_well"]


@pytest.fixture(scope="module")
def result(make_cohort):
    frame = make_cohort(400)
    return compare(
        frame.assign(patient_id=[f"P{n}" for n in range(400)]), "outcome", random_state=0
    )


@pytest.fixture
def new_frame(make_cohort):
    frame = make_cohort(22, seed=1).drop(columns="outcome").astype(object)
    frame.insert(0, "patient_id", [f"N{index}" for index in range(22)])
    return frame


def test_ordinary_rows_rarely_have_a_note(result, make_cohort):
    predictions = result.predict(make_cohort(5000, seed=1))
    assert list(predictions) == [*RESULT_COLUMNS, "note"]
    assert (predictions.note != "").mean() < 0.005


@pytest.mark.parametrize(
    ("name", "value", "used_value", "note"),
    [
        ("crp", "pending", None, "'pending' is not a number, and was treated as missing"),
        ("crp", "<0.9", 0.9, "'<0.9' is read as the limit"),
        ("crp", 1e40, None, "1e+40 is far outside the training range"),
        ("crp", np.inf, None, "inf is infinite or too large"),
        ("glucose", 999, None, "999 is far outside the training range"),
        ("glucose", -99, None, "treated as missing"),
        ("age", 600, 600, "600 is far outside the training range (25 to 84)."),
        ("sex", "X", "X", "'X' is a category that the training data did not have"),
        ("bmi", None, None, "'bmi' is missing"),
    ],
)
@pytest.mark.parametrize("file_name", [None, "new.csv"])
def test_one_odd_cell_affects_only_its_row(
    result, new_frame, save_table, name, value, used_value, note, file_name
):
    new_frame.loc[5, name] = used_value
    expected = result.model.predict_proba(new_frame)
    new_frame.loc[5, name] = value
    predictions = result.predict(save_table(new_frame, file_name) if file_name else new_frame)
    np.testing.assert_allclose(predictions[["p_ill", "p_well"]], expected)
    assert np.flatnonzero(predictions.note != "").tolist() == [5]
    assert repr(name) in predictions.note[5]
    assert note in predictions.note[5] or (file_name and value == np.inf)


def test_the_pipeline_raises_for_a_cell_that_it_cannot_note(result, new_frame):
    new_frame.loc[5, "crp"] = "pending"
    with pytest.raises(ValueError, match=r"(?s)'crp'.*'pending' \(index 5\).*result.predict"):
        result.model.predict(new_frame)


def test_a_small_unusual_batch_is_scored_with_notes(result, new_frame):
    high = result.predict(new_frame.head(3).assign(crp=[180, 250, 310]))
    assert high.note.str.contains("'crp'.*far outside").all()
    assert (high.p_ill > result.predict(new_frame.head(3).assign(crp=2)).p_ill).all()
    blank = result.predict(new_frame.head(4).assign(bmi=None))
    assert blank.decision.notna().all()
    assert blank.note.tolist() == ["Column 'bmi' is missing."] * 4


def test_a_row_with_nothing_but_an_age_gets_no_decision(result, new_frame):
    new_frame.loc[2, ["sex", "weight", "glucose", "crp", "bmi"]] = None
    predictions = result.predict(new_frame)
    assert np.flatnonzero(predictions.decision.isna()).tolist() == [2]
    assert predictions.loc[2, RESULT_COLUMNS].isna().all()
    assert "too few predictors are known (1 of 6; at least 3 needed)" in predictions.note[2]


@pytest.mark.parametrize("n_rows", [22, 1000])
@pytest.mark.parametrize(
    ("name", "factor"), [("weight", 2.2046), ("weight", 0.4536), ("glucose", 1 / 18)]
)
def test_a_batch_in_other_units_is_refused(result, make_cohort, n_rows, name, factor):
    frame = make_cohort(n_rows, seed=1)
    frame[name] *= factor
    for predict in result.predict, result.model.predict:
        with pytest.raises(ValueError, match=f"Column '{name}' has changed.*other units"):
            predict(frame)


def test_one_error_lists_every_changed_column(result, new_frame):
    frame = new_frame.assign(sex=np.resize(["female", "male"], 22), bmi=None, crp="pending")
    with pytest.raises(ValueError, match=r"\['sex', 'crp', 'bmi'\] in drop=") as exception_info:
        result.predict(frame)
    assert exception_info.match(r"'sex' has changed.*'female' \(index 0, 2,")


def test_a_batch_of_only_ill_patients_is_not_refused():
    def make_frame(is_ill, seed):
        values = np.random.default_rng(seed).lognormal(3 * is_ill, 0.5)
        return pd.DataFrame({"troponin": values, "y": is_ill})

    result = compare(make_frame(np.arange(1000) < 30, 0), "y", random_state=0)
    assert result.predict(make_frame(np.ones(200, dtype=bool), 1)).decision.mean() > 0.95


def test_many_visits_of_one_unusual_patient_do_not_prove_a_change(make_cohort):
    result = compare(make_cohort().assign(patient=np.arange(300) // 2), "outcome", random_state=0)
    frame = make_cohort(30, seed=1).assign(patient=999, weight=190)
    assert result.predict(frame).note.str.contains("'weight'.*far outside").all()


def test_a_minority_in_other_units_gets_notes(result, make_cohort):
    frame = make_cohort(200, seed=1)
    is_converted = np.arange(200) % 5 < 2
    frame.loc[is_converted, "glucose"] /= 18
    has_note = result.predict(frame).note.str.contains("'glucose'.*far outside")
    assert has_note.tolist() == is_converted.tolist()


@pytest.mark.parametrize("label", ["Total", "TOTAL:", "Mean", "Yhteensä", None])
def test_a_total_gets_no_decision(result, new_frame, label):
    numbers = new_frame.drop(columns=["patient_id", "sex"]).astype(float)
    total = (numbers.mean() if label == "Mean" else numbers.sum()).to_dict()
    predictions = result.predict(
        pd.concat([new_frame, pd.DataFrame([total | {"patient_id": label}])])
    )
    assert predictions.decision.isna().tolist() == [False] * 22 + [True]
    assert "a total or an average" in predictions.note.iloc[-1]


@pytest.mark.parametrize("file_name", [None, "new.csv", "new.xlsx"])
def test_no_rows_give_an_empty_result(result, new_frame, save_table, tmp_path, file_name):
    source = save_table(new_frame.head(0), file_name) if file_name else new_frame.head(0)
    predictions = result.save_predictions(source, tmp_path / "out.xlsx")
    assert predictions.empty
    assert list(predictions)[-5:] == ["patient_id", *RESULT_COLUMNS, "note"]


def test_training_rows_are_marked(result, make_cohort, new_frame, save_table):
    frame = pd.concat([new_frame, make_cohort(400).head(3)])
    for source in frame, save_table(frame):
        is_marked = result.predict(source).note.str.contains("Not a new sample")
        assert is_marked.tolist() == [False] * 22 + [True] * 3


def test_new_rows_that_equal_training_rows_by_chance_are_not_marked():
    def make_frame(seed):
        values = np.random.default_rng(seed).integers(8, size=(300, 4))
        return pd.DataFrame(values[:, :3], columns=[*"abc"]).assign(y=values[:, 3] < 2)

    result = compare(make_frame(0), "y", random_state=0)
    assert (result.predict(make_frame(1)).note == "").all()
    assert result.predict(make_frame(0)).note.str.contains("Not a new sample").all()


def test_every_visit_can_be_matched_to_its_input_row(make_cohort, save_table):
    frame = make_cohort().assign(
        patient=np.arange(300) // 2,
        row=np.arange(300) + 1,
        seen=pd.date_range("2020", periods=300).strftime("%d/%m/%Y"),
    )
    result = compare(frame, "outcome", time="seen", random_state=0)
    predictions = result.predict(save_table(frame.head(4)))
    assert predictions.iloc[:, :4].to_dict("list") == {
        "row": [2, 3, 4, 5],
        "patient": [*"0011"],
        "row (input)": [*"1234"],
        "seen": frame.seen[:4].tolist(),
    }


def test_integer_labels_stay_integers_beside_a_row_with_no_decision(make_cohort):
    frame = make_cohort(100)
    result = compare(frame.assign(outcome=(frame.outcome == "ill") * 1), "outcome", random_state=0)
    assert type(result.predict(make_cohort(2, seed=1).reindex(range(3))).decision[0]) is int


def test_a_text_column_that_starts_late_does_not_fail_the_first_fold(make_cohort):
    comments = [f"seen on ward {index % 50} today" if index > 150 else None for index in range(300)]
    result = compare(make_cohort().assign(day=range(300), comment=comments), "outcome", time="day")
    assert result.columns["comment"] == "text"
    assert "skipped" not in repr(result)


def test_percentages_and_dates_may_be_blank_or_far_away(make_cohort):
    frame = make_cohort(100).assign(seen=pd.date_range("2020", periods=100))
    result = compare(frame.assign(bmi=frame.bmi.astype(str) + "%"), "outcome", random_state=0)
    new_frame = make_cohort(3, seed=1).assign(
        bmi=None, seen=["2021-03-01", "2204-03-01", "9999-12-31"]
    )
    predictions = result.predict(new_frame)
    assert predictions.decision.notna().all()
    assert predictions.note.str.contains("'seen'.*2020-01-01 to 2020-04-09").tolist() == [
        False,
        True,
        True,
    ]


def test_other_statistics_below_a_mean_get_no_decision_but_a_patient_named_max_does(
    result, new_frame
):
    frame = new_frame.head(5).assign(patient_id=["Max", "Eva", "Mean", "SD", "Max"], sex=None)
    assert result.predict(frame).decision.isna().tolist() == [False, False, True, True, True]


def test_another_unit_in_a_column_that_was_constant_gets_a_note(make_cohort):
    result = compare(make_cohort(100).assign(unit="mg/L"), "outcome", random_state=0)
    notes = result.predict(make_cohort(3, seed=1).assign(unit=["MG/L", "mg/dL", None])).note
    expected = "Column 'unit': 'mg/dL' differs from 'mg/L', which every training row had."
    assert notes.tolist() == ["", expected, ""]


def test_one_week_with_the_month_first_is_not_read_as_six_months(make_cohort):
    days = pd.date_range("2023", periods=100).strftime("%d/%m/%Y")
    result = compare(make_cohort(100).assign(seen=days), "outcome", random_state=0)
    week = pd.date_range("2024-03-06", periods=6)
    frame = make_cohort(6, seed=1)
    assert (result.predict(frame.assign(seen=week.strftime("%d/%m/%Y"))).note == "").all()
    notes = result.predict(frame.assign(seen=week.strftime("%m/%d/%Y"))).note
    assert notes.str.contains("may have the day or the month first").all()


@pytest.mark.parametrize("row_index", [3, 250])
def test_a_row_with_an_extra_cell_affects_only_itself(
    result, make_cohort, save_table, get_error, row_index
):
    frame = make_cohort(300, seed=1)
    path = save_table(frame)
    lines = path.read_text().splitlines()
    lines[row_index + 1] = lines[row_index + 1].replace(".", ",", 1)
    path.write_text("\n".join(lines))
    predictions = result.predict(path)
    assert np.flatnonzero(predictions.decision.isna()).tolist() == [row_index]
    assert "more cells than the header" in predictions.note[row_index]
    expected = result.predict(frame).p_ill.drop(row_index)
    np.testing.assert_allclose(predictions.p_ill.drop(row_index), expected)
    with pytest.raises(ValueError, match=f"row {row_index + 2}: more cells"):
        result.model.predict(path)
    assert (
        f"1 problem:\n1. There are more cells than the header has names in row {row_index + 2}."
        in get_error(path)[0]
    )


def test_a_batch_that_mostly_has_a_sentinel_is_not_in_other_units(result, make_cohort):
    frame = make_cohort(40, seed=1)
    frame.loc[:29, "glucose"] = 999
    assert result.predict(frame).note.str.contains("treated as missing").sum() == 30
