"""Recognise the training rows in a table to be scored, so that none is presented as new."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.stats import binom

from lberlib._utils.types import Array, BoolArray, IndexArray

# Matches are reported if independent rows would give so many with less than this probability.
_SIGNIFICANCE = 0.01
# This pseudo-count keeps the match rate above 0 when no two training groups have equal rows.
_PRIOR_MATCH_COUNT = 0.1


class TrainingRows(NamedTuple):
    """The hashes of the training rows' features."""

    hashes: Array
    #: The probability that a new sample equals a training row, as it may with discrete features.
    chance_match_rate: float

    @classmethod
    def from_features(cls, features: pd.DataFrame, group_ids: IndexArray) -> Self:
        """Estimate the match rate by how often a row also occurs in another group (Good-Turing)."""
        rows = pd.DataFrame({"hash": _hash_rows(features), "group_id": group_ids}).drop_duplicates()
        n_matches = rows.hash.duplicated(keep=False).sum()
        match_rate = (n_matches + _PRIOR_MATCH_COUNT) / (len(rows) + _PRIOR_MATCH_COUNT)
        return cls(np.unique(rows.hash), float(match_rate))

    def find_matches(self, features: pd.DataFrame) -> BoolArray:
        """Return the rows that equal a training row, if there are more than chance explains."""
        is_match = pd.Index(_hash_rows(features)).isin(self.hashes)
        p_value = binom.sf(is_match.sum() - 1, len(features), self.chance_match_rate)
        return is_match if p_value < _SIGNIFICANCE else np.zeros_like(is_match)


def _hash_rows(features: pd.DataFrame) -> Array:
    return pd.util.hash_pandas_object(features, index=False).to_numpy()
