from uuid import UUID

import numpy as np
import pandas as pd
import pytest

from lberlib.comparison._tables import codes
from lberlib.comparison._tables.cells import FactorizedColumn

N_CODES = 2500
UNIFORM_FORMATS = {
    "padded": "P-{:05}".format,
    "unpadded": "P{}".format,
    "digits": "{:07}".format,
    "compound": lambda number: f"S{number // 10:03}_{number % 10}",
    "uuid": lambda number: str(UUID(bytes=np.random.default_rng(number).bytes(16))),
}


def encode_texts(texts):
    return codes.encode_codes(FactorizedColumn("id", pd.Series(texts, dtype=str)))


def assert_partitions_equal(keys, expected_keys):
    np.testing.assert_array_equal(pd.factorize(keys)[0], pd.factorize(expected_keys)[0])


def test_spellings_share_a_code_and_placeholders_have_none():
    keys = encode_texts(["P-007", "p007 ", "P7", "P70", "ND", "unknown", '"', "?", None])
    np.testing.assert_array_equal(keys, [1, 1, 1, 2, 0, *[np.nan] * 4])


@pytest.mark.parametrize("n_repeats", [1, 3])
@pytest.mark.parametrize("format_name", UNIFORM_FORMATS)
def test_the_fast_path_gives_the_partition_of_the_slow_path(monkeypatch, format_name, n_repeats):
    numbers = np.random.default_rng(0).permutation(np.arange(N_CODES).repeat(n_repeats))
    texts = list(map(UNIFORM_FORMATS[format_name], numbers.tolist()))
    if n_repeats > 1:
        texts[5] = None
    with monkeypatch.context() as patch:
        # Only the slow path normalizes the codes.
        patch.delattr(codes, "_normalize_code")
        fast_keys = encode_texts(texts)
    monkeypatch.setattr(codes, "_has_uniform_format", lambda _: False)
    assert_partitions_equal(fast_keys, encode_texts(texts))
    assert_partitions_equal(fast_keys, np.array(texts, dtype=object))


@pytest.mark.parametrize(
    ("format_name", "spelling"),
    [("padded", "P-7"), ("padded", "p-00007"), ("unpadded", "P007"), ("digits", "7")],
)
def test_one_other_spelling_in_a_large_column_is_matched(format_name, spelling):
    texts = list(map(UNIFORM_FORMATS[format_name], range(N_CODES)))
    # The sample has only the values at even indices.
    texts[1] = spelling
    expected_keys = np.arange(N_CODES)
    expected_keys[1] = 7
    assert_partitions_equal(encode_texts(texts), expected_keys)
