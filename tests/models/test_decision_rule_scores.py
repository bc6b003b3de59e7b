"""DecisionRule on another framework's scores, against plain NumPy and known posteriors."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import softmax
from sklearn import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_curve

from lberlib import Costs, DecisionRule, FMeasure, GMean, MinimumRiskClassifier, Sensitivity

COUNTS = {"c": 10, "a": 700, "b": 290}
PRIORS = np.array([0.7, 0.29, 0.01])
parametrize_input_type = pytest.mark.parametrize("input_type", ["logit", "probability"])


def make_priors(n_classes):
    sizes = np.geomspace(200, 1, n_classes)
    return sizes / sizes.sum()


def make_rule(priors, loss="ber", input_type="logit", **params):
    class_counts = dict(enumerate(priors * 10_000))
    return DecisionRule(loss, class_counts=class_counts, input_type=input_type, **params)


def draw_logits(priors, n_samples, proportions=None, distance=2.5, seed=0):
    """Return the exact logits at ``priors`` of Gaussian classes, and the labels."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(priors), n_samples, p=priors if proportions is None else proportions)
    X = rng.normal(size=(n_samples, len(priors)))
    X[np.arange(n_samples), y] += distance
    return distance * X + np.log(priors), y


def convert_logits(logits, input_type):
    return logits if input_type == "logit" else softmax(logits, axis=1)


def compute_mean_total_variation(probabilities, logits):
    return np.abs(probabilities - softmax(logits, axis=1)).sum(axis=1).mean() / 2


@parametrize_input_type
@pytest.mark.parametrize("n_classes", [2, 3, 1000])
def test_uncalibrated_ber_rule_is_logit_adjustment(n_classes, input_type):
    priors = make_priors(n_classes)
    logits, _ = draw_logits(priors, 2000)
    rule = make_rule(priors, input_type=input_type).fit()
    scores = convert_logits(logits, input_type)
    np.testing.assert_array_equal(rule.predict(scores), (logits - np.log(priors)).argmax(axis=1))
    np.testing.assert_allclose(rule.predict_proba(scores), softmax(logits, axis=1), atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_scores_of_any_precision_are_adjusted_in_float64_and_not_modified(dtype):
    priors = make_priors(300)
    logits = draw_logits(priors, 2000)[0].astype(dtype)
    logits.flags.writeable = False
    rule = make_rule(priors).fit()
    np.testing.assert_array_equal(rule.predict(logits), (logits - np.log(priors)).argmax(axis=1))
    np.testing.assert_allclose(rule.predict_proba(logits), softmax(logits.astype(float), axis=1))


@parametrize_input_type
@pytest.mark.parametrize(
    "costs",
    [
        [[0, 1, 1], [3, 0, 3], [8, 8, 0]],
        [[2, 3, 3], [1, -2, 1], [0, 0, 0]],
        [[0, 1, 4], [2, 0, 1], [9, 3, 0]],
        [[0, 1, 1], [3, 0, 3], [0, 0, 1]],
    ],
    ids=["by true class", "with a diagonal", "general", "rewards an error"],
)
def test_calibrated_rule_minimises_the_conditional_risk_of_its_probabilities(costs, input_type):
    logits, y = draw_logits(PRIORS, 3000, distance=1)
    scores = convert_logits(4 * logits + [0, 2, -1], input_type)
    rule = make_rule(PRIORS, costs, input_type, prevalence={0: 0.2, 1: 0.3, 2: 0.5}).fit(scores, y)
    expected = (rule.predict_proba(scores) @ costs).argmin(axis=1)
    np.testing.assert_array_equal(rule.predict(scores), expected)


@pytest.mark.parametrize("loss", ["ber", "zero_one", dict.fromkeys(range(200), 1 / 200)], ids=len)
def test_class_costs_need_no_matrix_product(monkeypatch, loss):
    monkeypatch.delattr("lberlib.models._decision_rule.minimise_conditional_risk")
    monkeypatch.delattr("lberlib.calibration._scaling.fit_temperature_scaling")
    priors = make_priors(200)
    logits, y = draw_logits(priors, 4000, np.full(200, 1 / 200))
    rule = make_rule(priors, loss).fit(logits, y)
    expected = logits if loss == "zero_one" else logits - np.log(priors)
    assert (rule.predict(logits) == expected.argmax(axis=1)).mean() > 0.95


@parametrize_input_type
@pytest.mark.parametrize("is_trained_balanced", [False, True])
@pytest.mark.parametrize(("n_classes", "n_samples"), [(100, 1000), (1000, 2000)])
def test_calibration_recovers_the_posteriors_of_absent_classes(
    n_classes, n_samples, is_trained_balanced, input_type
):
    priors = make_priors(n_classes)

    def distort(logits):
        distorted = logits - np.log(priors) if is_trained_balanced else logits
        return convert_logits(3 * distorted, input_type)

    logits, y = draw_logits(priors, n_samples)
    assert len(set(y)) < 0.9 * n_classes
    rule = make_rule(priors, input_type=input_type).fit(distort(logits), y)
    test_logits, y_test = draw_logits(priors, 2000, np.full(n_classes, 1 / n_classes), seed=1)
    scores = distort(test_logits)
    assert compute_mean_total_variation(rule.predict_proba(scores), test_logits) < 0.05
    is_absent = ~np.isin(y_test, y)
    bayes_recall = ((test_logits - np.log(priors)).argmax(axis=1) == y_test)[is_absent].mean()
    recall = (rule.predict(scores) == y_test)[is_absent].mean()
    assert recall == pytest.approx(bayes_recall, abs=0.04)


@pytest.mark.parametrize(("n_classes", "bias"), [(3, 3), (150, 0)])
def test_balanced_validation_set_calibrates_to_the_class_counts(n_classes, bias):
    priors = make_priors(n_classes)
    logits, y = draw_logits(priors, 6000, np.full(n_classes, 1 / n_classes))
    scores = 3 * logits
    scores[:, 1] += bias
    rule = make_rule(priors).fit(scores, y)
    assert compute_mean_total_variation(rule.predict_proba(scores), logits) < 0.02


def test_separable_scores_of_equal_classes_give_a_finite_calibration():
    rule = make_rule(np.full(3, 1 / 3)).fit(np.eye(3)[:2], [0, 1])
    assert rule.predict(np.eye(3)).tolist() == [0, 1, 2]
    assert 1 < rule.calibration_.sharpness < 3


def test_zero_probability_of_the_true_class_is_clipped():
    rule = make_rule(PRIORS, input_type="probability")
    rule.fit([[0.5, 0.5, 0], [0, 0.8, 0.2], [0.9, 0.1, 0]], [0, 0, 1])
    assert rule.calibration_.floor == 0.05
    assert rule.predict_proba([[1, 0, 0]]).min() > 0


@pytest.mark.parametrize(
    "loss", ["ber", Costs("ill", miss=7), FMeasure("ill"), GMean(), Sensitivity("ill", 0.9)]
)
def test_rule_matches_the_wrapper_of_a_frozen_estimator(make_blobs, loss):
    X, codes = make_blobs((900, 200))
    y = np.array(["well", "ill"])[codes]
    estimator = LogisticRegression(class_weight="balanced").fit(X[:500], y[:500])
    wrapper = MinimumRiskClassifier(FrozenEstimator(estimator), loss).fit(X[500:], y[500:])
    rule = DecisionRule(loss).fit(estimator.predict_proba(X[500:]), y[500:])
    scores = estimator.predict_proba(X)
    np.testing.assert_allclose(rule.predict_proba(scores), wrapper.predict_proba(X))
    np.testing.assert_array_equal(rule.predict(scores), wrapper.predict(X))


def test_f1_is_maximised_at_the_class_counts_from_a_balanced_validation_set():
    priors = np.array([0.97, 0.03])
    rule = make_rule(priors, FMeasure(1)).fit(*draw_logits(priors, 20_000, [0.5, 0.5], 1.5))
    logits, y = draw_logits(priors, 100_000, distance=1.5, seed=1)
    precisions, recalls, _ = precision_recall_curve(y, logits[:, 1] - logits[:, 0])
    best_f1 = (2 * precisions * recalls / (precisions + recalls + 1e-12)).max()
    y_pred = rule.predict(logits)
    assert f1_score(y, y_pred) == pytest.approx(best_f1, abs=0.01)
    # On calibrated probabilities the optimal threshold is half the best F1 (Lipton et al. 2014).
    threshold = rule.predict_proba(logits)[y_pred == 1, 1].min()
    assert threshold == pytest.approx(best_f1 / 2, abs=0.015)


def test_set_params_changes_the_decisions_with_no_refit():
    logits, _ = draw_logits(PRIORS, 500, distance=1)
    rule = make_rule(PRIORS).fit()
    rule.predict(logits)
    prevalence = np.array([0.1, 0.3, 0.6])
    rule.set_params(loss="zero_one", prevalence=dict(enumerate(prevalence)))
    expected = (logits + np.log(prevalence / PRIORS)).argmax(axis=1)
    for copy in rule, pickle.loads(pickle.dumps(rule)), clone(rule).fit():
        np.testing.assert_array_equal(copy.predict(logits), expected)


def test_validation_scores_are_not_retained_under_a_matrix_loss():
    logits, y = draw_logits(PRIORS, 5000)
    rule = make_rule(PRIORS).fit(logits, y)
    assert len(pickle.dumps(rule)) < 2000
    with pytest.raises(ValueError, match=r"DecisionRule, call fit\(scores, y\)"):
        rule.set_params(loss=GMean()).predict(logits)


@pytest.mark.parametrize("class_counts", [COUNTS, pd.Series(COUNTS)], ids=type)
def test_columns_are_in_sorted_label_order_unless_named_by_label(class_counts):
    rule = DecisionRule(class_counts=class_counts).fit()
    rows = [[0.9, 0.099, 0.001], [0.6, 0.399, 0.001], [0.9, 0.08, 0.02]]
    frame = pd.DataFrame(rows, columns=[*"abc"])
    for scores in rows, frame[[*"cab"]], pl.DataFrame(rows, orient="row"):
        assert rule.predict(scores).tolist() == ["a", "b", "c"]
    assert rule.predict(np.empty((0, 3))).shape == (0,)


def test_extreme_and_masked_logits_are_accepted():
    logits = [[1e4, 1e4, -np.inf], [-1e4, -np.inf, -np.inf]]
    rule = make_rule(PRIORS).fit()
    assert rule.predict(logits).tolist() == [1, 0]
    assert rule.predict_proba(logits).tolist() == [[0.5, 0.5, 0], [1, 0, 0]]


@pytest.mark.parametrize("method", ["predict", "predict_proba", "fit"])
@pytest.mark.parametrize("loss", ["ber", [[0, 1, 4], [2, 0, 1], [9, 3, 0]]], ids=["ber", "matrix"])
@pytest.mark.parametrize(
    ("input_type", "row", "message"),
    [
        ("logit", [9, np.nan, 0], "got nan at row 99998, column 1"),
        ("logit", [0, 0, np.inf], "got inf at row 99998, column 2"),
        ("logit", [-np.inf] * 3, "-inf in every column of row 99998"),
        ("probability", [1, np.nan, 0], "got nan at row 99998, column 1"),
        ("probability", [1, -0.5, 0], 'input_type is "logit"; got -0.5 at row 99998, column 1'),
        ("probability", [2, 0, 0], "got 2.0 at row 99998, column 0"),
        ("probability", [0, 0, 0], "0 in every column of row 99998"),
    ],
)
def test_invalid_score_is_named_by_row_and_column(input_type, row, message, loss, method):
    scores = np.full((100_000, 3), 1 / 3)
    scores[-2] = row
    rule = make_rule(PRIORS, loss, input_type).fit()
    arguments = (scores, np.arange(100_000) % 3) if method == "fit" else (scores,)
    with pytest.raises(ValueError, match=message):
        getattr(rule, method)(*arguments)


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (np.ones((4, 3)), r"shape \(n_samples, 2\).*got shape \(4, 3\).$"),
        ([0.1, 0.9], r"got shape \(2,\).*column_stack"),
        ([[0.1], [0.9]], r"got shape \(2, 1\).*column_stack"),
        ([["low", "high"]], "scores must be numbers"),
    ],
)
def test_invalid_score_matrix_raises(scores, message):
    with pytest.raises(ValueError, match=message):
        DecisionRule(class_counts={0: 9, 1: 1}).fit().predict(scores)


@pytest.mark.parametrize(
    ("params", "arguments", "message"),
    [
        ({}, (), "needs scores and y if class_counts is None"),
        ({}, (np.eye(3),), "both scores and y"),
        ({}, (np.eye(3), [0, 1, 1]), "3 columns but y has 2 classes.*class_counts"),
        ({}, (np.eye(2), [0, 1, 1]), "2 rows but y has 3"),
        ({"input_type": "logits"}, (), "input_type must be.*got 'logits'"),
        ({"class_counts": [9, 1]}, (), r"dict\(enumerate\(counts\)\)"),
        ({"class_counts": {0: 9, 1: 0}}, (), "above 0; got 0 for class 1"),
        ({"class_counts": {0: 9}}, (), "class_counts needs at least two classes"),
        ({"class_counts": COUNTS}, (np.eye(3), [*"abd"]), "'d', which is not in class_counts"),
        ({"class_counts": COUNTS}, (np.eye(3), [*"aaa"]), "needs at least two classes"),
        ({"class_counts": COUNTS, "loss": GMean()}, (np.eye(3), [*"abb"]), "'c' has 0 sample"),
        ({"class_counts": COUNTS, "loss": GMean()}, (), r"call fit\(scores, y\)"),
        ({"class_counts": COUNTS, "prevalence": {"a": 1}}, (), "no entry for class 'b'"),
    ],
)
def test_invalid_fit_raises(params, arguments, message):
    with pytest.raises(ValueError, match=message):
        DecisionRule(**params).fit(*arguments)


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_unfitted_rule_raises(method):
    with pytest.raises(NotFittedError):
        getattr(DecisionRule(class_counts=COUNTS), method)(np.eye(3))
