"""Detect target leakage: a feature that alone gives the label away."""

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.tree import DecisionTreeClassifier

from lberlib._utils.labels import EncodedLabels
from lberlib.comparison._tables.kinds import ColumnKind
from lberlib.metrics._confusion import ConfusionMatrix

#: A single feature that reaches this BER is reported as target leakage.
MAX_LEAKAGE_BER = 0.02
_MIN_RECORDED_PURITY = 0.98
_SIGNIFICANCE = 1e-6


def detect_target_leakage(values: pd.Series, kind: ColumnKind, labels: EncodedLabels) -> bool:
    """Return whether a small decision tree on this one feature reaches MAX_LEAKAGE_BER."""
    if kind == ColumnKind.TEXT:
        return False
    ranks, unique_values = pd.factorize(values, sort=True)
    n_leaves = len(labels.classes) + 1
    if kind == ColumnKind.CATEGORY:
        # One leaf for each category, and one for missing values.
        n_leaves = max(n_leaves, len(unique_values) + 1)
    tree = DecisionTreeClassifier(max_leaf_nodes=n_leaves, class_weight="balanced", random_state=0)
    X = ranks[:, None]
    predicted_codes = tree.fit(X, labels.codes).predict(X)
    ber = ConfusionMatrix.from_codes(labels, predicted_codes).compute_ber()
    return bool(ber <= MAX_LEAKAGE_BER)


def is_recorded_in_one_class(values: pd.Series, labels: EncodedLabels) -> bool:
    """Return whether a feature has values in much of one class and in no other, beyond chance."""
    class_sizes = labels.count_classes()
    present_counts = labels.count_classes(np.asarray(values.notna(), dtype=float))
    class_index = present_counts.argmax()
    n_present = present_counts[class_index]
    if n_present < max(_MIN_RECORDED_PURITY * present_counts.sum(), class_sizes[class_index] / 4):
        return False
    other_proportion = 1 - class_sizes[class_index] / class_sizes.sum()
    n_others = present_counts.sum() - n_present
    # A rare class may be absent from the recorded rows by chance.
    is_depleted = n_others < other_proportion * present_counts.sum() / 10
    return bool(
        is_depleted and binom.cdf(n_others, present_counts.sum(), other_proportion) < _SIGNIFICANCE
    )
