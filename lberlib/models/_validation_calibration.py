"""Calibrate on a validation set whose class proportions need not be the training priors."""

import numpy as np

from lberlib._utils.labels import EncodedLabels
from lberlib._utils.types import FloatArray
from lberlib.calibration._scaling import Calibration
from lberlib.calibration._tied_offsets import fit_tied_calibration
from lberlib.models._scores import SMALLEST_NORMAL, InputType

# A free offset per class overfits a smaller class.
_MIN_CLASS_SIZE = 10
# Fitting the free offsets takes O(n_classes²) per sample.
_MAX_CLASSES = 100


def fit_calibration_at_priors(
    posteriors: FloatArray, labels: EncodedLabels, priors: FloatArray, input_type: InputType
) -> Calibration:
    """Return the calibration of ``posteriors`` for a population with these ``priors``."""
    class_sizes = labels.count_classes()
    floor = SMALLEST_NORMAL if input_type is InputType.LOGIT else None
    if class_sizes.min() >= _MIN_CLASS_SIZE and len(priors) <= _MAX_CLASSES:
        calibration = Calibration.from_posteriors(posteriors, labels.codes, floor=floor)
        log_shifts: FloatArray = np.log(priors / class_sizes * class_sizes.sum())
        return calibration._replace(offsets=calibration.offsets + log_shifts)
    if floor is None:
        # Only zeros are clipped: with many classes, most probabilities are small.
        smallest_posterior = float(posteriors.min(where=posteriors > 0, initial=1))
        floor = max(smallest_posterior / 2, SMALLEST_NORMAL)
    return fit_tied_calibration(posteriors, labels.codes, priors, floor)
