import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import beta, binom, norm
from sklearn.metrics import roc_auc_score, roc_curve

from lberlib import Costs, FMeasure, GMean, Sensitivity, best_threshold, empirical_risk

LOSSES = [
    "ber",
    "zero_one",
    {0: 0.3, 1: 0.7},
    Costs(0, miss=7),
    FMeasure(0),
    FMeasure(1, 2),
    GMean(),
    [[1, 4], [2, -1]],
    [[1, 0], [2, 0]],
]


@pytest.mark.parametrize("loss", LOSSES, ids=str)
@pytest.mark.parametrize("positive", [0, 1])
def test_best_threshold_matches_an_exhaustive_search(loss, positive):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [25, 15])

    def compute_risk(scores, threshold):
        return empirical_risk(y, np.where(scores > threshold, positive, 1 - positive), loss)

    for n_decimals in 0, 0, 1, 9:
        class_means = np.where(y == positive, 1.2, 0)
        scores = (rng.normal(size=40) + class_means).round(n_decimals)
        best_risk = compute_risk(scores, best_threshold(y, scores, positive, loss))
        risks = [compute_risk(scores, threshold) for threshold in {-np.inf, *scores}]
        assert best_risk == pytest.approx(min(risks))


@pytest.mark.parametrize("seed", range(4))
def test_pruned_search_finds_the_best_point_of_the_roc_curve(seed):
    y = np.arange(30_000) % 2
    scores = (np.random.default_rng(seed).normal(size=len(y)) + y).round(3 + seed)
    false_positive_rates, sensitivities, _ = roc_curve(y, scores, drop_intermediate=False)
    roc_risks_by_loss = {
        Costs(1, miss=3): (3 - 3 * sensitivities + false_positive_rates) / 2,
        GMean(): 1 - (sensitivities * (1 - false_positive_rates)) ** 0.5,
    }
    for loss, roc_risks in roc_risks_by_loss.items():
        y_pred = (scores > best_threshold(y, scores, 1, loss)).astype(int)
        assert empirical_risk(y, y_pred, loss) == pytest.approx(roc_risks.min(), abs=1e-12)


@pytest.mark.parametrize("class_size", [29, 45, 46, 300])
def test_sensitivity_selects_the_neyman_pearson_order_statistic(class_size):
    y = np.repeat([0, 1], class_size)
    ranks = np.arange(class_size)
    scores = np.append(ranks - 9, ranks)
    max_false_negatives = np.count_nonzero(binom.cdf(ranks, class_size, 0.1) <= 0.05) - 1
    assert best_threshold(y, scores, 1, Sensitivity(1, 0.9)) == max_false_negatives - 0.5
    assert best_threshold(y, -scores, 0, Sensitivity(1, 0.9)) == 0.5 - max_false_negatives


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series, pd.array])
def test_any_vector_type_is_accepted(container):
    y = container(["no", "no", "ill", "ill"])
    assert best_threshold(y, container([1, 2, 4, 4]), "ill") == 3
    assert best_threshold(y, container([False, False, True, True]), "ill") == 0.5
    with pytest.raises(ValueError, match=r"missing value \(NaN\) in row 1"):
        best_threshold(y, container([1, None, 4, 4]), "ill")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_threshold_separates_adjacent_floats(dtype):
    for offset in 0, 1:
        scores = dtype(1) + np.finfo(dtype).eps * np.array([offset, offset + 1], dtype)
        assert (scores > best_threshold([0, 1], scores, 1)).tolist() == [False, True]


@pytest.mark.parametrize(
    ("y", "scores", "message"),
    [
        ([0, 0, 1], [3, 2, 1], "must increase with the probability of 1"),
        ([0, 1, 1, 0, 1, 0], range(6), r"must increase with the probability of 1.*AUC 0\.444"),
        ([0, 1, 2], [1, 2, 3], "two classes; got 3"),
        ([0, 2], [1, 2], "not among"),
        ([0, 1], ["1", "2"], "must be numbers"),
        ([0, 1], np.eye(2), "positive class's column"),
        ([0, 1], [0, np.inf], "infinity in row 1"),
    ],
)
def test_invalid_input_raises(y, scores, message):
    with pytest.raises(ValueError, match=message):
        best_threshold(y, scores, 1)


@pytest.mark.parametrize("prevalence", [0.05, {"ill": 0.05, "well": 0.95}], ids=type)
def test_costs_on_a_case_control_sample_give_the_bayes_threshold_at_the_prevalence(prevalence):
    quantiles = norm.ppf(np.arange(0.5, 20_000) / 20_000)
    y = np.repeat(["ill", "well"], 20_000)
    scores = np.append(quantiles + 2, quantiles)
    # The log likelihood ratio of N(2, 1) to N(0, 1) is 2 * score - 2.
    expected = 1 + np.log(0.95 / (7 * 0.05)) / 2
    actual = best_threshold(y, scores, "ill", Costs("ill", miss=7), prevalence=prevalence)
    assert actual == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("loss", LOSSES, ids=str)
@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("n_samples", [60, 12_000])
def test_weights_and_prevalence_match_repeated_samples(loss, positive, n_samples):
    rng = np.random.default_rng(0)
    y = np.arange(n_samples) % 2
    scores = (rng.normal(size=n_samples) + 1.5 * (y == positive)).round(4)
    repeats = rng.integers(4, size=n_samples)
    expected = best_threshold(y.repeat(repeats), scores.repeat(repeats), positive, loss)
    assert best_threshold(y, scores, positive, loss, sample_weight=repeats / 4) == expected
    repeats = np.where(y == positive, 1, 7)
    expected = best_threshold(y.repeat(repeats), scores.repeat(repeats), positive, loss)
    assert best_threshold(y, scores, positive, loss, prevalence=1 / 8) == expected


def test_weighted_sensitivity_uses_the_effective_sample_size():
    y = np.repeat([0, 1], 300)
    ranks = np.arange(300)
    scores = np.append(ranks - 90, ranks)
    weights = np.linspace(1, 5, 300)
    effective_size = weights.sum() ** 2 / (weights**2).sum()
    n_errors = effective_size * weights.cumsum()[:-1] / weights.sum()
    upper_limits = beta.ppf(0.95, n_errors + 1, effective_size - n_errors)
    expected = np.count_nonzero(upper_limits <= 0.1) - 0.5
    params = {"loss": Sensitivity(1, 0.9), "sample_weight": np.tile(weights, 2), "prevalence": 0.1}
    assert best_threshold(y, scores, 1, **params) == expected
    assert best_threshold(y, -scores, 0, **params) == -expected


def test_orientation_is_checked_by_the_weighted_auc():
    y = [1, 0, 1, 0, 1, 1]
    scores = [0, 1, 1, 2, 3, 4]
    weights = [9, 1, 2, 3, 1, 1]
    auc = roc_auc_score(y, scores, sample_weight=weights)
    assert best_threshold(y, scores, 1) == 2.5
    with pytest.raises(ValueError, match=f"AUC {auc:.3f}"):
        best_threshold(y, scores, 1, sample_weight=weights)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"prevalence": 2}, "prevalence must lie between 0 and 1"),
        ({"prevalence": {1: 0.1}}, "prevalence has no entry for class 0"),
        ({"sample_weight": [1, 1]}, r"sample_weight has shape \(2,\)"),
        ({"sample_weight": [1, 1, 0]}, "Class 1 has 0 non-zero sample_weight"),
    ],
)
def test_invalid_prevalence_or_weights_raise(params, message):
    with pytest.raises(ValueError, match=message):
        best_threshold([0, 0, 1], [1, 2, 3], 1, **params)
