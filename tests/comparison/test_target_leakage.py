import numpy as np
import pandas as pd
import pytest

from lberlib._utils.labels import encode_labels
from lberlib.comparison._leakage import detect_target_leakage
from lberlib.comparison._tables.kinds import ColumnKind

RANKS = np.random.default_rng(0).permutation(1000)


@pytest.mark.parametrize(
    ("values", "kind", "y", "expected"),
    [
        (RANKS, ColumnKind.NUMBER, RANKS < 100, True),
        (RANKS, ColumnKind.DATE, (RANKS > 300) & (RANKS < 400), True),
        (RANKS, ColumnKind.NUMBER, (RANKS < 100) & (RANKS % 50 != 25), True),
        (RANKS, ColumnKind.NUMBER, (RANKS < 100) | (RANKS % 150 == 75), False),
        (RANKS, ColumnKind.NUMBER, (RANKS < 20) & (RANKS % 3 > 0), True),
        (RANKS, ColumnKind.NUMBER, RANKS % 200 == 100, False),
        (RANKS // 250, ColumnKind.NUMBER, RANKS // 250 % 2, False),
        (RANKS // 100, ColumnKind.CATEGORY, RANKS // 100 % 2, True),
        (RANKS // 100, ColumnKind.CATEGORY, RANKS % 2, False),
        (RANKS, ColumnKind.TEXT, RANKS < 100, False),
    ],
)
def test_leakage_is_detected_if_a_few_thresholds_reach_two_percent_ber(values, kind, y, expected):
    assert detect_target_leakage(pd.Series(values), kind, encode_labels(y)) == expected
