import numpy as np
import pytest

from lberlib.comparison._tables.sentinels import find_sentinels


def draw_normal(mean, deviation, decimals=0):
    return np.random.default_rng(0).normal(mean, deviation, 500).round(decimals)


def draw_choices(values, probabilities=None):
    return np.random.default_rng(0).choice(values, 500, p=probabilities).astype(float)


MEASUREMENTS = {
    "oxygen saturation": draw_choices(range(94, 100)),
    "oxygen saturation with one low value": np.append(draw_choices(range(94, 100)), 88),
    "skewed oxygen saturation": draw_choices(range(96, 100), [0.05, 0.1, 0.25, 0.6]),
    "age to 99": draw_choices(range(18, 100)),
    "age with one of 99": np.append(draw_normal(60, 10), 99),
    "sign": draw_choices([-1, 0, 1]),
    "scale from -1": draw_choices(range(-1, 12)),
    "scale to 9": draw_choices(range(10)),
    "dose": draw_choices([0, 5, 10, 20, 40, 80]),
    "dose in micrograms": draw_choices([25, 50, 75, 88, 100, 112]),
    "binary": draw_choices([0, 1]),
    "glucose": draw_normal(100, 15),
    "temperature in Fahrenheit": draw_normal(98.6, 0.7, 1),
    "base excess": draw_normal(0, 4),
    "birth weight": np.append(draw_normal(3000, 800), 999),
    "constant": np.full(20, 99.0),
    "empty": np.full(20, np.nan),
}


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_a_measurement_is_not_a_sentinel(name):
    assert find_sentinels(MEASUREMENTS[name]).tolist() == []


@pytest.mark.parametrize(
    ("name", "sentinels", "row_count"),
    [
        ("oxygen saturation", [999], 1),
        ("oxygen saturation", [-1], 10),
        ("age to 99", [999], 5),
        ("age to 99", [-1], 10),
        ("age to 99", [-9], 1),
        ("age to 99", [-99, 999], 5),
        ("age to 99", [997, 998, 999], 5),
        ("sign", [9], 10),
        ("sign", [-99], 10),
        ("scale to 9", [88, 99], 10),
        ("dose", [999], 10),
        ("binary", [9], 10),
        ("glucose", [-999.25], 2),
        ("temperature in Fahrenheit", [999.9], 2),
        ("base excess", [-99], 3),
        ("birth weight", [999], 40),
        ("birth weight", [9999], 10),
    ],
)
def test_a_code_apart_from_the_measurements_is_a_sentinel(name, sentinels, row_count):
    values = np.concatenate([MEASUREMENTS[name], np.repeat(sentinels, row_count), [np.nan]])
    assert find_sentinels(values).tolist() == sentinels
