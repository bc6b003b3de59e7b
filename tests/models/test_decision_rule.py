"""DecisionRule without an estimator, against closed forms."""

import numpy as np
import pytest
from scipy.special import logit

from lberlib import Costs, DecisionRule, FMeasure
from lberlib._model_selection.groups import GroupedLabels
from lberlib.models._out_of_fold import OutOfFoldPosteriors

CLASSES = np.array(["a", "b", "c"])
BINARY_PRIORS = np.array([0.8, 0.2])
parametrize_priors = pytest.mark.parametrize("priors", [BINARY_PRIORS, np.array([0.7, 0.2, 0.1])])


def make_rule(loss, priors, prevalence=None, out_of_fold=None):
    classes = CLASSES[: len(priors)]
    if prevalence is not None:
        prevalence = dict(zip(classes.tolist(), prevalence, strict=True))
    return DecisionRule.from_priors(loss, classes, priors, prevalence, out_of_fold)


def draw_probabilities(n_classes):
    return np.random.default_rng(0).dirichlet(np.ones(n_classes), 2000)


def convert_to_posteriors(probabilities):
    """Return a new unnormalised (n_classes, n_samples) array, which the rule may overwrite."""
    return probabilities.T * np.geomspace(0.01, 100, len(probabilities))


def assert_predictions(rule, probabilities, expected_codes):
    assert len(set(expected_codes)) == len(rule.classes_)
    y_pred = rule.predict_labels(convert_to_posteriors(probabilities))
    np.testing.assert_array_equal(y_pred, CLASSES[expected_codes])


@parametrize_priors
def test_zero_one_rule_maximises_the_posterior(priors):
    probabilities = draw_probabilities(len(priors))
    assert_predictions(make_rule("zero_one", priors), probabilities, probabilities.argmax(axis=1))


@parametrize_priors
@pytest.mark.parametrize("is_shifted", [False, True])
def test_ber_rule_maximises_posterior_over_prior_at_any_prevalence(priors, is_shifted):
    probabilities = draw_probabilities(len(priors))
    rule = make_rule("ber", priors, priors[::-1] if is_shifted else None)
    assert_predictions(rule, probabilities, (probabilities / priors).argmax(axis=1))


@parametrize_priors
def test_wer_rule_maximises_weighted_posterior_over_prior(priors):
    probabilities = draw_probabilities(len(priors))
    class_weights = np.arange(1.0, len(priors) + 1)
    class_weights /= class_weights.sum()
    loss = dict(zip(CLASSES[: len(priors)].tolist(), class_weights, strict=True))
    expected_codes = (class_weights * probabilities / priors).argmax(axis=1)
    assert_predictions(make_rule(loss, priors), probabilities, expected_codes)


@parametrize_priors
@pytest.mark.parametrize("is_shifted", [False, True])
def test_cost_rule_minimises_conditional_risk_at_the_prevalence(priors, is_shifted):
    n_classes = len(priors)
    probabilities = draw_probabilities(n_classes)
    costs = np.array([[0, 1, 4], [2, 0, 1], [9, 3, 0]])[:n_classes, :n_classes]
    prevalence = np.full(n_classes, 1 / n_classes) if is_shifted else priors
    rule = make_rule(costs, priors, prevalence if is_shifted else None)
    conditional_risks = (probabilities * prevalence / priors) @ costs
    assert_predictions(rule, probabilities, conditional_risks.argmin(axis=1))


@parametrize_priors
@pytest.mark.parametrize("loss", ["ber", "zero_one"])
@pytest.mark.parametrize("is_shifted", [False, True])
def test_predict_proba_follows_bayes_theorem_for_any_loss(priors, loss, is_shifted):
    probabilities = draw_probabilities(len(priors))
    prevalence = priors[::-1] if is_shifted else priors
    rule = make_rule(loss, priors, prevalence if is_shifted else None)
    expected = probabilities / priors * prevalence
    expected /= expected.sum(axis=1, keepdims=True)
    actual = rule.compute_probabilities(convert_to_posteriors(probabilities))
    np.testing.assert_allclose(actual, expected, atol=1e-14)


@pytest.mark.parametrize(
    ("loss", "prevalence", "expected"),
    [
        ("zero_one", None, 0.5),
        ("ber", None, 0.2),
        ("ber", [0.97, 0.03], 0.03),
        (Costs("b", miss=7, false_alarm=3), None, 0.3),
        (Costs("b", miss=7, false_alarm=3), [0.97, 0.03], 0.3),
    ],
)
def test_threshold_matches_the_closed_form(loss, prevalence, expected):
    rule = make_rule(loss, BINARY_PRIORS, prevalence)
    assert rule.compute_threshold("b") == pytest.approx(expected)
    assert rule.compute_threshold("a") == pytest.approx(1 - expected)


def test_binary_ber_decision_function_is_the_log_likelihood_ratio():
    probabilities = draw_probabilities(2)
    rule = make_rule("ber", BINARY_PRIORS)
    scores = rule.compute_decision_scores(convert_to_posteriors(probabilities))
    expected = logit(probabilities[:, 1]) - logit(BINARY_PRIORS[1])
    np.testing.assert_allclose(scores, expected, atol=1e-9)


@pytest.mark.parametrize("calibrate", [True, False])
def test_calibration_is_applied_only_if_enabled(calibrate):
    rng = np.random.default_rng(0)
    true_probabilities = rng.dirichlet([4, 1], 50_000)
    y = np.where(rng.random(50_000) < true_probabilities[:, 1], "b", "a")
    distorted = true_probabilities**2 * [1, 5]
    distorted /= distorted.sum(axis=1, keepdims=True)
    grouped_labels = GroupedLabels.from_independent(y)
    out_of_fold = OutOfFoldPosteriors(distorted.T, grouped_labels, calibrate=calibrate)
    rule = make_rule("ber", BINARY_PRIORS, out_of_fold=out_of_fold)
    expected = true_probabilities if calibrate else distorted
    assert np.abs(rule.compute_probabilities(distorted.T.copy()) - expected).mean() < 0.005


def test_zero_prevalence_has_no_threshold():
    with pytest.raises(ValueError, match="no threshold at a prevalence of 0"):
        make_rule("zero_one", BINARY_PRIORS, [1, 0]).compute_threshold("b")


def test_metric_loss_requires_out_of_fold_posteriors():
    with pytest.raises(ValueError, match="depends on out-of-fold posteriors"):
        make_rule(FMeasure("b"), BINARY_PRIORS).check_loss_matrix()
