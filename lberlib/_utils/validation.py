"""Validate sample weights, class counts and proportions."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from lberlib._utils.labels import check_at_least_two_classes, encode_labels
from lberlib._utils.types import Array, BoolArray, ClassProportions, FloatArray, VectorLike

_SUM_TOLERANCE = 1e-6


def validate_sample_weight(sample_weight: VectorLike | None, n_samples: int) -> FloatArray | None:
    """Return one finite, non-negative weight per sample, not all zero; None stays None."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight has shape {weights.shape}; expected ({n_samples},).")
    if not 0 <= weights.min() <= weights.max() < np.inf:
        is_valid = np.isfinite(weights) & (weights >= 0)
        row_index = is_valid.argmin()
        raise ValueError(
            f"sample_weight must be finite and non-negative; got {weights[row_index]} at row "
            f"{row_index}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero. At least one weight must be above zero.")
    return weights


def validate_class_proportions(
    proportions: ClassProportions,
    classes: Array,
    parameter_name: str,
    is_required: BoolArray | None = None,
) -> FloatArray:
    """Return ``{label: proportion}`` as an array in the order of ``classes``, summing to 1.

    A class may be omitted, and then gets 0, only where ``is_required`` is False.
    """
    labels = classes.tolist()
    if not isinstance(proportions, Mapping | pd.Series):
        raise ValueError(
            f"{parameter_name} must be a dict with the keys {labels}; got {proportions!r}."
        )
    proportion_by_label = dict(proportions.items())
    known_labels = set(labels)
    for label, proportion in proportion_by_label.items():
        if label not in known_labels:
            raise ValueError(
                f"{parameter_name} has the key {label!r}, but the classes are {labels}."
            )
        if isinstance(proportion, str) or proportion is None or not proportion >= 0:
            raise ValueError(
                f"{parameter_name} must hold non-negative numbers; got {proportion!r} for class "
                f"{label!r}."
            )
    required_labels = labels if is_required is None else classes[is_required].tolist()
    for label in required_labels:
        if label not in proportion_by_label:
            raise ValueError(
                f"{parameter_name} has no entry for class {label!r}; expected the keys {labels}."
            )
    values = np.array([proportion_by_label.get(label, 0) for label in labels], dtype=float)
    if abs(values.sum() - 1) > _SUM_TOLERANCE:
        raise ValueError(f"{parameter_name} must sum to 1; got a sum of {values.sum():.8g}.")
    return values


def validate_positive_prevalence(
    prevalence: float | ClassProportions | None, classes: Array, positive_index: int
) -> float | None:
    """Return the positive class's prevalence, from a number or ``{label: proportion}``."""
    if prevalence is None:
        return None
    # A string is treated as a scalar, so that its error message asks for a number.
    if not isinstance(prevalence, float | Real | str):
        prevalence = validate_class_proportions(prevalence, classes, "prevalence")[positive_index]
    check_proportion(prevalence, "prevalence", 0.02)
    return float(prevalence)


def validate_class_counts(
    class_counts: Mapping[Any, float] | pd.Series,
) -> tuple[Array, FloatArray]:
    """Return the sorted labels of ``{label: count}``, and each one's proportion of the total."""
    if not isinstance(class_counts, Mapping | pd.Series):
        raise ValueError(
            f"class_counts must be a dict of {{label: count}}; got {type(class_counts).__name__}. "
            "For the labels 0, 1, 2..., pass dict(enumerate(counts))."
        )
    count_by_label: dict[Any, float] = dict(class_counts.items())
    for label, count in count_by_label.items():
        if not (isinstance(count, Real) and 0 < float(count) < np.inf):
            raise ValueError(
                f"class_counts must hold finite numbers above 0; got {count!r} for class {label!r}."
            )
    labels = encode_labels(list(count_by_label), "class_counts")
    check_at_least_two_classes(labels.classes, "class_counts")
    counts = labels.count_classes(np.array(list(count_by_label.values()), dtype=float))
    return labels.classes, counts / counts.sum()


def check_proportion(value: object, parameter_name: str, example: float) -> None:
    """Raise unless ``value`` is a number strictly between 0 and 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(
            f"{parameter_name} must lie between 0 and 1, such as {example}; got {value!r}."
        )
