"""Eq. 16 in O(n_classes) per sample, where the cost of an error depends on the true class alone.

If L(y, ŷ) = L(y, y) + c_y for every ŷ ≠ y, then R(ŷ | x) = constant - c_ŷ p(ŷ | x). So the decision
is the argmax of log p(ŷ | x) + log c_ŷ. Under L_BER, c_y is inversely proportional to the prior,
which makes this the logit adjustment of Menon et al. (2021).
"""

from typing import NamedTuple, Self

import numpy as np

from lberlib._utils.types import Array, FloatArray, IndexArray
from lberlib.calibration._scaling import Calibration
from lberlib.models._scores import InputType, check_score_values


class LogitAdjustment(NamedTuple):
    """Decides by the argmax of the log scores plus an offset per class."""

    offsets: FloatArray
    #: Probabilities are clipped to at least this.
    floor: float = 0

    @classmethod
    def from_loss_matrix(cls, L: FloatArray, calibration: Calibration | None) -> Self | None:
        """Return the adjustment that decides as ``L`` does after the calibration, if one exists."""
        n_classes = len(L)
        off_diagonal = L[~np.eye(n_classes, dtype=bool)].reshape(n_classes, n_classes - 1)
        error_costs: FloatArray = off_diagonal[:, 0] - L.diagonal()
        if (off_diagonal != off_diagonal[:, :1]).any() or error_costs.min() < 0:
            return None
        with np.errstate(divide="ignore"):
            log_costs: FloatArray = np.log(error_costs)
        if calibration is None:
            return cls(log_costs)
        # Dividing by the sharpness preserves the argmax, and saves a product per score.
        return cls((log_costs + calibration.offsets) / calibration.sharpness, calibration.floor)

    def predict_codes(self, scores: Array, rows: slice, input_type: InputType) -> IndexArray:
        """Return the decisions for some rows of ``scores``; raise if their values are invalid."""
        adjusted: FloatArray = scores[rows].astype(float)
        with np.errstate(divide="ignore", invalid="ignore"):
            if input_type is InputType.PROBABILITY:
                check_score_values(scores, rows, input_type)
                np.maximum(adjusted, self.floor, out=adjusted)
                np.log(adjusted, out=adjusted)
            adjusted += self.offsets
        codes: IndexArray = adjusted.argmax(axis=1)
        # argmax selects any NaN or +inf, so valid logits need no pass of their own.
        maxima: FloatArray = adjusted[np.arange(len(codes)), codes]
        if not np.isfinite(maxima).all():
            check_score_values(scores, rows, input_type)
        return codes
