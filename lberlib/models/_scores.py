"""Validate another framework's probabilities or logits, and convert them to posteriors.

Scores have shape (n_samples, n_classes), and posteriors (n_classes, n_samples).
"""

from enum import StrEnum
from typing import NoReturn

import numpy as np
import pandas as pd

from lberlib._utils.types import Array, BoolArray, FloatArray, MatrixLike

#: The floor of posteriors that come from logits. Their small values are exact, so need no clipping.
SMALLEST_NORMAL = float(np.finfo(float).tiny)
# A softmax in half precision can exceed 1 by rounding.
_MAX_PROBABILITY = 1.001


class InputType(StrEnum):
    """What the scores are."""

    PROBABILITY = "probability"
    LOGIT = "logit"


def validate_input_type(input_type: str) -> InputType:
    """Return the member of :class:`InputType` with this value."""
    if input_type not in list(InputType):
        raise ValueError(f'input_type must be "probability" or "logit"; got {input_type!r}.')
    return InputType(input_type)


def validate_score_matrix(scores: MatrixLike, classes: Array) -> Array:
    """Return numbers with a column per class. An array is not copied, nor are its values read."""
    if isinstance(scores, pd.DataFrame) and set(scores.columns) == set(classes.tolist()):
        scores = scores.reindex(columns=classes.tolist())
    values = np.asarray(scores)
    if values.ndim != 2 or values.shape[1] != len(classes):
        message = (
            f"scores must have shape (n_samples, {len(classes)}), with a column for each class; "
            f"got shape {values.shape}."
        )
        if len(classes) == 2 and values.shape[1:] in ((), (1,)):
            message += (
                " For the second class's probability p, pass np.column_stack([1 - p, p]), and for "
                "its logit z, np.column_stack([np.zeros_like(z), z])."
            )
        raise ValueError(message)
    if values.dtype.kind in "biuf":
        return values
    try:
        return values.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"scores must be numbers: {error}") from error


def check_score_values(scores: Array, rows: slice, input_type: InputType) -> None:
    """Raise unless each of these rows defines a distribution over the classes."""
    chunk = scores[rows]
    row_maxima: Array = chunk.max(axis=1)
    if input_type is InputType.LOGIT:
        is_valid = np.isfinite(row_maxima).all()
    else:
        is_valid = chunk.min() >= 0 and 0 < row_maxima.min() <= row_maxima.max() <= _MAX_PROBABILITY
    if not is_valid:
        _raise_invalid_scores(chunk, rows.start, input_type)


def convert_to_posteriors(scores: Array, input_type: InputType) -> FloatArray:
    """Return valid scores as a new array of unnormalised posteriors."""
    posteriors: FloatArray = scores.T.astype(float)
    if input_type is InputType.LOGIT:
        posteriors -= posteriors.max(axis=0)
        np.exp(posteriors, out=posteriors)
    return posteriors


def _raise_invalid_scores(chunk: Array, first_row_index: int, input_type: InputType) -> NoReturn:
    """Raise an error that names the first invalid value, or else a row with no possible class."""
    is_valid: BoolArray
    if input_type is InputType.LOGIT:
        requirement = "finite logits, or -inf for an impossible class"
        is_valid = chunk < np.inf
        impossible_score = -np.inf
    else:
        requirement = 'probabilities from 0 to 1, unless input_type is "logit"'
        is_valid = (chunk >= 0) & (chunk <= _MAX_PROBABILITY)
        impossible_score = 0
    if not is_valid.all():
        row_index, column_index = np.argwhere(~is_valid)[0]
        raise ValueError(
            f"scores must be {requirement}; got {chunk[row_index, column_index]} at row "
            f"{first_row_index + row_index}, column {column_index}."
        )
    row_index = chunk.max(axis=1).argmin()
    raise ValueError(
        f"scores must leave some class possible; got {impossible_score} in every column of row "
        f"{first_row_index + row_index}."
    )
