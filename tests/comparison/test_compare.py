import dataclasses
import io
import pickle
import re
import subprocess
import sys
from importlib.util import find_spec

import matplotlib.style
import numpy as np
import pandas as pd
import polars as pl
import pytest
from bs4 import BeautifulSoup
from scipy.special import ndtr
from sklearn import clone, config_context, metrics
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from lberlib import FMeasure, balanced_error_rate, ber_interval, compare, datasets
from lberlib.calibration import calibration_error
from lberlib.comparison._learners import BuiltinLearner
from lberlib.comparison._tables.sources.workbook import read_sheets
from lberlib.datasets import make_gaussians

#: A string that HTML and Matplotlib must escape. It is also the label of the positive class.
MARKUP = "<script>$x$</script>"


def make_patients(n_samples, seed, prevalence=0.2):
    """Return a table with every column kind, in which only "marker" is informative."""
    X, y = make_gaussians(n_samples, prevalence=prevalence, random_state=seed)
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "marker": X[:, 1].round(3),
            "noise": np.where(rng.random(n_samples) < 0.1, np.nan, X[:, 0].round(2)),
            "ward": rng.choice(["north", "süd"], n_samples),
            "smokes": rng.random(n_samples) < 0.3,
            "town": [f"town {code}" for code in rng.integers(60, size=n_samples)],
            "date": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=n_samples), "D"),
            "outcome": np.where(y, MARKUP, "well"),
        }
    )


@pytest.fixture(scope="module")
def reference_result():
    return compare(make_patients(500, 0), "outcome", random_state=0)


def assert_results_equal(
    result, expected_result, test_source, expected_test_source, new_names=frozendict()
):
    """Assert equal metrics, and equal predictions from each result on its own test table."""
    pd.testing.assert_frame_equal(
        result.table.drop(columns="seconds"), expected_result.table.drop(columns="seconds")
    )
    assert result.expected == expected_result.expected
    predictions = result.predict(test_source)
    expected = expected_result.predict(expected_test_source).rename(columns=new_names)
    pd.testing.assert_frame_equal(predictions[expected.columns], expected, check_index_type=False)


def test_the_test_ber_is_near_the_bayes_ber_and_within_the_interval(reference_result):
    test_frame = make_patients(20_000, 1)
    ber = balanced_error_rate(test_frame.outcome, reference_result.model.predict(test_frame))
    assert ber == pytest.approx(ndtr(-1), abs=0.04)
    expected = reference_result.expected
    assert expected.low < ber < expected.high
    assert expected.low < reference_result.table.ber[0] <= expected.value
    assert reference_result.beats_chance


def test_out_of_fold_reproduces_every_metric_of_the_table(reference_result):
    table = reference_result.table
    out_of_fold = reference_result.out_of_fold
    y_true = out_of_fold.label
    assert y_true.tolist() == make_patients(500, 0).outcome.tolist()
    assert pd.crosstab(out_of_fold.fold, y_true).to_numpy().tolist() == [[20, 80]] * 5
    assert out_of_fold.decision.tolist() == out_of_fold[f"decision: {table.model[0]}"].tolist()
    for row in table.to_dict("records"):
        y_pred = out_of_fold[f"decision: {row['model']}"]
        error_rates = 1 - metrics.recall_score(y_true, y_pred, average=None)
        assert [row[f"err_{MARKUP}"], row["err_well"]] == pytest.approx(error_rates.tolist())
        assert [row["ber"], row["risk"], row["cv_risk"]] == pytest.approx([error_rates.mean()] * 3)
        assert row["err"] == pytest.approx(metrics.zero_one_loss(y_true, y_pred))
        assert (row["ber_low"], row["ber_high"]) == pytest.approx(ber_interval(y_true, y_pred))
    probabilities = out_of_fold[[f"p_{MARKUP}", "p_well"]].to_numpy()
    assert table.calibration[0] == pytest.approx(calibration_error(probabilities, y_true == "well"))
    assert ((probabilities[:, 0] > 0.2) == (out_of_fold.decision == MARKUP)).all()


def test_the_first_notes_give_counts_expected_ber_and_exclusions(reference_result):
    out_of_fold = reference_result.out_of_fold
    true_positives, false_positives = pd.crosstab(out_of_fold.label, out_of_fold.decision)[MARKUP]
    recall_note, ber_note, exclusion_note = reference_result.notes[:3]
    recall_text = f"{true_positives} ({true_positives / 100:.1%})"
    false_positive_text = f"{false_positives} ({false_positives / 400:.1%})"
    assert f"finds {recall_text} of the 100 rows of {MARKUP!r}" in recall_note
    assert f"false alarm for {false_positive_text} of the 400 others" in recall_note
    assert all(f"{value:.1%}" in ber_note for value in reference_result.expected)
    assert exclusion_note == "No row or column was left out."
    html = reference_result._repr_html_()
    assert html.index("Tested on") < html.index("<table") < html.index("<svg")
    assert "<script>" not in html


def test_the_html_shows_the_ber_first_and_inherits_the_text_colour(reference_result):
    table = reference_result.table.replace({"model": {reference_result.table.model[1]: MARKUP}})
    with matplotlib.style.context("dark_background"):
        html = dataclasses.replace(reference_result, table=table)._repr_html_()
    page = BeautifulSoup(html, "html.parser")
    assert [cell.text for cell in page.select("th")[:2]] == ["model", "ber"]
    assert (page.svg["role"], page.svg["fill"]) == ("img", "currentColor")
    assert page.svg["aria-label"]
    assert not page.select("metadata, style, script, img")
    assert set(table.model) <= {text.text for text in page.svg.select("text")}
    colours = set(re.findall(r"(?:fill|stroke): ([#\w]+)", html))
    assert colours == {"none", "currentColor", "#0072b2", "#808080"}


def test_the_plot_shows_the_values_of_the_table(reference_result):
    table = reference_result.table
    ax = dataclasses.replace(reference_result, beats_chance=False).plot()
    handles, labels = ax.get_legend_handles_labels()
    handle_by_label = dict(zip(labels, handles, strict=True))
    assert handle_by_label.pop("chance").get_xdata() == [0.5, 0.5]
    assert list(handle_by_label) == ["candidate", "baseline"]
    for label, (points, _, (error_bars,)) in handle_by_label.items():
        rows = table[table.baseline == (label == "baseline")]
        np.testing.assert_allclose(points.get_xydata(), np.c_[rows.ber, rows.index])
        interval_limits = np.array(error_bars.get_segments())[..., 0]
        np.testing.assert_allclose(interval_limits, rows[["ber_low", "ber_high"]])


def test_baselines_are_listed_last_and_never_selected():
    X, y = datasets.load("hypothyroid")
    frame = X.assign(y=y)
    result = compare(frame, "y", random_state=0, loss="zero_one")
    table = result.table
    n_baselines = 2 if find_spec("imblearn") else 1
    assert table.baseline.tolist() == [False] * 6 + [True] * n_baselines
    assert all(rows.cv_risk.is_monotonic_increasing for _, rows in table[1:].groupby("baseline"))
    assert result.model.predict_proba(frame)[:, 1].mean() == pytest.approx(y.mean(), abs=0.005)
    result.model.set_params(classify__loss="ber")
    assert balanced_error_rate(y, result.model.predict(frame)) < 0.05


def test_an_untidy_table_gives_the_same_result(reference_result):
    frame = make_patients(500, 0)
    for name in "marker", "noise":
        frame[name] = [str(value).replace(".", ",").replace("nan", "?") for value in frame[name]]
    frame.loc[::3, ["ward", "outcome"]] += " "
    frame["ward"] = frame.ward.where(frame.index % 2 == 0, frame.ward.str.upper())
    frame["date"] = frame.date.dt.strftime("%d/%m/%Y")
    frame = pd.concat([frame.head(1).assign(outcome="?"), frame])
    frame = frame.assign(**{MARKUP: np.arange(501), "empty": None})
    original_frame = frame.copy()

    result = compare(frame, "Outcome", random_state=0, n_jobs=1)
    assert_results_equal(result, reference_result, frame[1:], make_patients(500, 0))
    pd.testing.assert_frame_equal(frame, original_frame)
    assert result.dropped_columns == {MARKUP: "identifier", "empty": "empty"}
    assert result.dropped_rows == [0]
    assert "'empty' (empty); 1 row with no outcome (index 0)" in result.notes[2]


@pytest.mark.parametrize(("seed", "groups"), [(0, None), (1, "pair"), (2, "pair")])
def test_the_result_is_invariant_to_row_order_and_column_names(seed, groups):
    frame = make_patients(150, seed)
    frame["pair"] = np.random.default_rng(seed).permutation(150) // 2
    frame = pd.concat([frame, frame.head(9)], ignore_index=True)
    new_names = dict(zip(frame.columns[:6], "zyxwvu", strict=True))
    shuffled_frame = frame.sample(frac=1, random_state=seed).rename(columns=new_names)
    options = {"groups": groups, "drop": "pair", "random_state": seed}
    result = compare(shuffled_frame, "outcome", **options)
    expected_result = compare(frame, "outcome", **options)
    test_frame = make_patients(50, seed + 10)
    renamed_frame = test_frame.rename(columns=new_names)
    assert_results_equal(result, expected_result, renamed_frame, test_frame, new_names)
    pd.testing.assert_frame_equal(result.out_of_fold.sort_index(), expected_result.out_of_fold)


WRITERS = {
    "plain.csv": lambda frame, path: frame.to_csv(path, index=False),
    "german.csv": lambda frame, path: frame.to_csv(
        path, sep=";", decimal=",", encoding="cp1252", date_format="%d.%m.%y"
    ),
    "unicode.txt": lambda frame, path: frame.to_csv(
        path, sep="\t", encoding="utf-16", date_format="%m/%d/%Y", na_rep="NA", index=False
    ),
    "book.xlsx": lambda frame, path: frame.to_excel(path, startrow=3, startcol=1, index=False),
}


@pytest.mark.parametrize("file_name", WRITERS)
def test_the_result_is_invariant_to_the_file_format(reference_result, tmp_path, file_name):
    write_table = WRITERS[file_name]
    train_path = tmp_path / file_name
    write_table(make_patients(500, 0), train_path)
    test_frame = make_patients(60, 3).drop(columns="outcome")
    test_path = tmp_path / f"new {file_name}"
    write_table(test_frame, test_path)
    result = compare(train_path, "outcome", random_state=0)
    assert_results_equal(result, reference_result, test_path, test_frame)
    assert_results_equal(result, reference_result, test_frame, test_frame)


def test_single_row_predictions_equal_batch_predictions(reference_result):
    test_frame = make_patients(25, 4).astype(str)
    test_frame.loc[3, ["ward", "marker", "date"]] = "east", "1,5", "25/03/2021"
    row_predictions = [reference_result.predict(test_frame.iloc[[index]]) for index in range(25)]
    pd.testing.assert_frame_equal(pd.concat(row_predictions), reference_result.predict(test_frame))


def test_a_row_with_no_values_gets_no_decision(reference_result):
    test_frame = make_patients(20, 4).assign(patient_id=range(20))
    footer_row = pd.DataFrame({"patient_id": ["Exported in 2024"]})
    predictions = reference_result.predict(pd.concat([test_frame, footer_row]))
    assert predictions.iloc[-1].dropna().to_dict() == {
        "patient_id": "Exported in 2024",
        "note": "No decision: too few predictors are known (0 of 6; at least 3 needed).",
    }
    assert predictions.decision[:20].tolist() == reference_result.model.predict(test_frame).tolist()


def test_the_model_is_a_scikit_learn_estimator_of_raw_tables(reference_result):
    model = reference_result.model
    test_frame = make_patients(100, 2)
    expected = model.predict(test_frame).tolist()
    assert reference_result.predict(test_frame).decision.tolist() == expected
    assert pickle.loads(pickle.dumps(model)).predict(test_frame.iloc[:, ::-1]).tolist() == expected
    assert model.predict(pl.DataFrame(test_frame.to_dict("list"))).tolist() == expected
    train_frame = make_patients(500, 0)
    refitted_model = clone(model).fit(train_frame, train_frame.outcome)
    assert np.mean(refitted_model.predict(test_frame) == expected) > 0.9
    incomplete_row = test_frame.head(1).assign(
        ward="east", town=None, date=None, noise=None, marker=-3
    )
    assert model.predict(incomplete_row).tolist() == [MARKUP]


def test_the_result_is_invariant_to_the_global_transform_output(reference_result):
    test_frame = make_patients(60, 3)
    with config_context(transform_output="polars"):
        result = compare(make_patients(500, 0), "outcome", random_state=0)
        predictions = result.predict(test_frame)
        decisions = result.model.predict(test_frame)
    pd.testing.assert_frame_equal(predictions, reference_result.predict(test_frame))
    assert decisions.tolist() == predictions.decision.tolist()
    assert_results_equal(result, reference_result, test_frame, test_frame)


SCRIPT_WITHOUT_PYARROW = """
from importlib.machinery import PathFinder

find_spec = PathFinder.find_spec
PathFinder.find_spec = lambda name, *args: None if name == "pyarrow" else find_spec(name, *args)

import datetime

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from lberlib import *

X = pl.DataFrame({"a": np.arange(60) % 2 + np.arange(60) / 99, "b": np.arange(60) % 3 == 0})
y = pl.Series("y", ["no", "yes"] * 30, dtype=pl.Categorical)
models = {"gaussian": GaussianClassifier(), "logistic": MinimumRiskClassifier(LogisticRegression())}
table = X.with_columns(y, c=pl.Series([*"xyz"] * 20), d=datetime.date(2020, 1, 1))
print(bootstrap(models, X, y, n_resamples=2, groups=table["a"]).ber.max(), end=" ")
print(balanced_error_rate(y, compare(table, "y").predict(table).decision), end="")
"""


def test_polars_frames_need_no_pyarrow():
    output = subprocess.check_output([sys.executable, "-c", SCRIPT_WITHOUT_PYARROW], text=True)
    assert output == "0.0 0.0"


def test_saved_predictions_keep_identifiers_as_text(tmp_path):
    identifiers = ["=1+1", "007", "http://localhost/x", "1-2", *(f"P{n}" for n in range(96))]
    frame = make_patients(100, 0).assign(Kennung=identifiers, mrn=7)
    input_path = tmp_path / "patients.csv"
    frame.to_csv(input_path, index=False)
    result = compare(frame.drop(columns="mrn"), "outcome", random_state=0)

    output_path = tmp_path / "predictions.xlsx"
    predictions = result.save_predictions(input_path, output_path)
    header, *rows = next(iter(read_sheets(output_path).values()))
    assert result.dropped_columns["town"] == "too few samples per category"
    expected_header = ["row", "town", "Kennung", "mrn", "decision", f"p_{MARKUP}", "p_well", "note"]
    assert header == list(predictions) == expected_header
    assert [row[0] for row in rows] == [*range(2, 102)]
    assert [row[2] for row in rows] == identifiers
    np.testing.assert_allclose([row[5:7] for row in rows], result.model.predict_proba(frame))

    anonymous_path = tmp_path / "anonymous.xlsx"
    result.save_predictions(frame.drop(columns=["Kennung", "mrn"]), anonymous_path)
    assert pd.read_excel(anonymous_path, engine="calamine").row.tolist() == [*range(1, 101)]


def test_user_models_are_ranked_on_the_same_folds():
    y = np.arange(400) < 100
    X = np.random.default_rng(0).normal(size=(400, 12))
    X[y] *= 2
    frame = pd.DataFrame(X).assign(y=y)
    user_models = {
        "svm": SVC(),
        "qda": QuadraticDiscriminantAnalysis(priors=[0.01, 0.99], reg_param=0.3),
        "invalid": LogisticRegression(C=-1),
    }
    result = compare(frame, "y", models=user_models, random_state=0)
    table = result.table.set_index("model")
    assert table.baseline[["svm", "qda"]].tolist() == [True, False]
    assert (table.ber[["svm", "qda"]] < 0.2).all()
    assert table.calibration["qda"] < 0.03
    assert "'invalid' model was skipped" in repr(result).replace("\n", " ")
    default_table = compare(frame, "y", random_state=0).table.set_index("model")
    pd.testing.assert_series_equal(table.ber.drop(["svm", "qda"]), default_table.ber)
    assert not hasattr(user_models["qda"], "classes_")


def test_prevalence_shifts_the_probabilities_and_the_ranking():
    frame = make_patients(1000, 0, prevalence=0.5)[["marker", "outcome"]]
    prevalence = {MARKUP: 0.05, "WELL": 0.95}
    result = compare(frame, "outcome", prevalence=prevalence, loss="zero_one", random_state=0)
    test_frame = make_patients(20_000, 1, prevalence=0.05)
    predictions = result.predict(test_frame)
    assert predictions[f"p_{MARKUP}"].mean() == pytest.approx(0.05, abs=0.01)
    assert (predictions.decision != test_frame.outcome).mean() < 0.05
    best_row = result.table.iloc[0]
    expected_risk = 0.05 * best_row[f"err_{MARKUP}"] + 0.95 * best_row.err_well
    assert best_row.cv_risk == pytest.approx(expected_risk)
    assert best_row.risk == pytest.approx(best_row.err)
    assert best_row.calibration < 0.05


def test_noise_is_reported_as_chance():
    X = np.random.default_rng(0).normal(size=(500, 10))
    y = np.repeat([0, 1], [475, 25])
    result = compare(pd.DataFrame(X).assign(y=y), "y", random_state=0)
    assert "cannot be told from chance" in result.notes[1]
    assert "runner-up" in result.notes[-1]


@pytest.mark.parametrize(
    "loss", [{0: 0.1, "1": 0.1, 2: 0.8}, [[0, 1, 1], [1, 0, 1], [30, 30, 0]], FMeasure("2", beta=3)]
)
def test_a_multiclass_loss_lowers_the_error_rate_of_the_costly_class(make_blobs, loss):
    X, y = make_blobs((200, 60, 40))
    result = compare(pd.DataFrame(X).assign(y=y), "y", loss=loss, random_state=0)
    table = result.table
    assert table.risk[~table.baseline][1:].is_monotonic_increasing
    assert table.err_2[0] < table.set_index("model").err_2["forest, 0-1 loss"] / 2
    assert result.notes[0].count("rows of") == 3


def test_the_gaussian_model_is_skipped_for_too_many_features():
    y = np.arange(60) % 3 == 0
    X = np.random.default_rng(0).normal(size=(60, 1200))
    X[y] += 0.5
    result = compare(pd.DataFrame(X).assign(y=y), "y", random_state=0)
    assert not result.table.model.str.contains("Gaussian").any()
    assert "Gaussian model was skipped: 2 covariance matrices of 1,200" in result.notes[3]
    assert result.beats_chance


@pytest.fixture
def failing_builtin_learners(monkeypatch):
    """Make every built-in learner raise MemoryError."""

    def check_feasible(learner_id, n_classes, n_features):
        if isinstance(learner_id, BuiltinLearner):
            raise MemoryError

    monkeypatch.setattr("lberlib.comparison._cross_validation.check_feasible", check_feasible)


@pytest.mark.usefixtures("failing_builtin_learners")
@pytest.mark.parametrize("baselines", [{}, {"svm": SVC()}])
def test_if_every_candidate_fails_the_error_gives_every_reason(make_noise, baselines):
    with pytest.raises(ValueError, match="No model is left to choose") as exception_info:
        compare(make_noise(40), "y", models={"invalid": LogisticRegression(C=-1), **baselines})
    assert "The forest model was skipped: MemoryError." in str(exception_info.value)
    assert exception_info.match("The 'invalid' model was skipped: .* The 'C' parameter")


@pytest.mark.usefixtures("failing_builtin_learners")
@pytest.mark.parametrize("baselines", [{}, {"svm": SVC()}])
def test_a_single_remaining_candidate_has_no_runner_up(make_noise, baselines):
    result = compare(make_noise(40), "y", models={"custom": LogisticRegression(), **baselines})
    assert result.table.model.tolist() == ["custom", *baselines]
    assert not any("runner-up" in note for note in result.notes)


def test_one_hundred_classes_are_supported():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 100
    X = rng.integers(40, size=(100, 5))[y]
    X = np.where(rng.random(X.shape) < 0.3, rng.integers(40, size=(600, 5)), X)
    result = compare(pd.DataFrame(X, dtype="category").assign(y=y), "y", groups=False)
    assert sum("skipped" in note for note in result.notes) == 2
    assert "and 90 more" in result.notes[0]
    assert result.expected.value < 0.5


def test_five_samples_per_class_are_sufficient():
    frame = pd.DataFrame({"x": [0.1, 0.5, 0.2, 0.9, 0.4, 5, 6, 5.5, 7, 6.5], "y": [*"0000011111"]})
    assert compare(frame, "y", random_state=0).model.predict(frame).tolist() == frame.y.tolist()


def test_the_progress_bar_shows_each_stage_in_order(monkeypatch, make_noise):
    stream = io.StringIO()
    stream.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", stream)
    compare(make_noise(40), "y")
    output = stream.getvalue()
    assert output.index("reading") < output.index("trying") < output.index("fitting the best")


VALID_COLUMNS = {"x": range(10), "y": [*"aaaaabbbbb"]}


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"x": range(12), "y": [*"aaaaaaaaabbb"]}, {}, "Class 'b' has 3 sample"),
        (VALID_COLUMNS | {"x": 1}, {}, "No column is left"),
        (VALID_COLUMNS, {"loss": {"a": 1}}, "has no entry for class 'b'"),
        (VALID_COLUMNS, {"prevalence": 0.1}, "prevalence must be a dict with the keys"),
        (VALID_COLUMNS, {"models": [SVC()]}, "dict of estimators"),
    ],
)
def test_invalid_input_raises(columns, options, message):
    with pytest.raises(ValueError, match=message):
        compare(pd.DataFrame(columns), "y", **options)
