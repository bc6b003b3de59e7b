import numpy as np
import pandas as pd

from lberlib.comparison._tables.grouping.intraclass_correlation import (
    estimate_intraclass_correlations,
)


def standardise(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def test_large_sample_estimates_are_consistent_and_detrending_removes_a_trend():
    rng = np.random.default_rng(0)
    true_correlations = np.array([0, 0.3, 0.7, 1])
    group_codes = np.arange(20_000).repeat(rng.integers(1, 9, 20_000))
    X = rng.normal(size=(20_000, 4))[group_codes] * true_correlations**0.5
    X += rng.normal(size=X.shape) * (1 - true_correlations) ** 0.5
    X_with_trend = standardise(np.column_stack([X, group_codes]))
    correlations = estimate_intraclass_correlations(group_codes, X_with_trend)
    np.testing.assert_allclose(correlations.detrended, [*true_correlations, 0], atol=0.02)
    np.testing.assert_allclose(correlations.total, [*true_correlations, 1], atol=0.02)


def test_small_sample_estimates_match_a_reference_implementation():
    rng = np.random.default_rng(0)
    group_sizes = np.array([1, 2, 9, 12, 3, 7, 1, 5, 8, 4])
    group_codes = np.arange(10).repeat(group_sizes)
    effects = np.column_stack([rng.normal(size=10), np.arange(10) % 2, np.zeros(10)])[group_codes]
    X = standardise(effects + rng.normal(size=effects.shape) * [0.5, 0.01, 1])

    grouped = pd.DataFrame(X).groupby(group_codes)
    group_means = grouped.mean()
    degrees_of_freedom = len(X) - 10
    within_variances = ((X - grouped.transform("mean")) ** 2).sum() + 3 * (X**2).max(axis=0)
    within_variances *= (1 + 3 * (2 / degrees_of_freedom) ** 0.5) / degrees_of_freedom
    weighted_sum = 0
    total_weight = 0
    for code in range(9):
        noise_factor = 1 / group_sizes[code] + 1 / group_sizes[code + 1]
        squared_difference = (group_means.loc[code + 1] - group_means.loc[code]) ** 2
        weight = min(1 / noise_factor, 3)
        weighted_sum += weight * (squared_difference - noise_factor * within_variances)
        total_weight += weight
    expected = np.clip([weighted_sum / total_weight / 2, 1 - within_variances], 0, 1)
    np.testing.assert_allclose(estimate_intraclass_correlations(group_codes, X), expected)
