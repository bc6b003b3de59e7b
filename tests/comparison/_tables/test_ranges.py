import numpy as np
import pytest

from lberlib.comparison._tables.ranges import ValueRange


def fit_range(*class_values):
    values = np.concatenate(class_values).astype(float)
    boundaries = np.cumsum(list(map(len, class_values)))[:-1]
    extremes = np.nanmin(values), np.nanmax(values)
    return ValueRange.from_values(values, extremes, np.split(np.arange(len(values)), boundaries))


def draw_weights(n_samples, seed=0):
    return np.random.default_rng(seed).normal(75, 12, n_samples)


def test_the_summary_of_a_uniform_grid_matches_its_closed_form():
    value_range = fit_range([*range(1000, 2001), np.nan])
    expected = ValueRange(
        minimum=1000,
        maximum=2000,
        lower_bound=1005 - 990 / 2,
        upper_bound=1995 + 990 / 2,
        min_positive=1005 * np.sqrt(1005 / 1995),
        median_magnitude=1500,
        min_central_magnitude=1050,
        max_central_magnitude=1950,
    )
    assert value_range[:2] == expected[:2]
    assert value_range == pytest.approx(expected, abs=2)


@pytest.mark.parametrize(
    ("training_values", "near_values", "far_values"),
    [
        (range(20, 91), [15, 20, 100, np.nan], [-5, 0, 2, 600]),
        (range(101), [0, 0.5, 140], [-1, 0.01, 160]),
        (range(-50, 51), [-90, 0, 1e-9, 90], [-110, 110]),
        (range(-100, -49), [-120, -30], [-130, 0, 5]),
        ([*range(1, 1001), 10**6], [1400], [2 * 10**6]),
        ([0] * 1000 + [1], [0, 1], [-1, 2]),
        ([7, 7], [7], [6, 8]),
    ],
)
def test_only_a_distant_value_is_far_outside(training_values, near_values, far_values):
    is_far_outside = fit_range(training_values).is_far_outside(np.r_[near_values, far_values])
    assert is_far_outside.tolist() == [False] * len(near_values) + [True] * len(far_values)


@pytest.mark.parametrize("n_samples", [1, 10, 12_000])
@pytest.mark.parametrize("distribution", ["normal", "lognormal", "standard_cauchy", "poisson"])
def test_no_training_value_is_far_outside(distribution, n_samples):
    values = getattr(np.random.default_rng(0), distribution)(size=n_samples)
    assert not fit_range(values).is_far_outside(values).any()


@pytest.mark.parametrize("factor", [2.2, 1 / 2.2, 1000])
def test_a_change_of_units_needs_20_nonzero_values(factor):
    value_range = fit_range(draw_weights(500))
    values = factor * draw_weights(20, seed=1)
    assert value_range.estimate_scale_change(values) == pytest.approx(factor, rel=0.1)
    assert value_range.estimate_scale_change(np.r_[values[:19], 0, np.nan]) is None


@pytest.mark.parametrize("factor", [0.8, 1, 1.3])
def test_a_similar_population_is_not_a_change_of_units(factor):
    value_range = fit_range(draw_weights(500))
    assert value_range.estimate_scale_change(factor * draw_weights(5000, seed=1)) is None


def test_a_batch_from_a_rare_class_is_not_a_change_of_units():
    class_values = draw_weights(1000), 10 * draw_weights(30)
    batch = 10 * draw_weights(100, seed=1)
    assert fit_range(*class_values).estimate_scale_change(batch) is None
    pooled_range = fit_range(np.concatenate(class_values))
    assert pooled_range.estimate_scale_change(batch) == pytest.approx(10, rel=0.1)


def test_a_column_of_zeros_has_no_scale():
    assert fit_range(np.zeros(50)).estimate_scale_change(draw_weights(50)) is None
