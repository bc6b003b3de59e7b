"""Fit a calibration where the classes are too many, or too small, for a free offset each."""

import numpy as np
from scipy.optimize import minimize

from lberlib._utils.arrays import count_codes
from lberlib._utils.chunking import MAX_CACHE_ELEMENTS, split_into_chunks
from lberlib._utils.threads import limit_blas_threads
from lberlib._utils.types import Array, FloatArray, IndexArray
from lberlib.calibration._newton import MIN_SHARPNESS
from lberlib.calibration._scaling import Calibration

# The sharpness and the slope that leave the posteriors unchanged. A normal prior of variance 1
# around them keeps the optimum finite for separable classes, and unique for equal priors.
_IDENTITY_PARAMETERS = np.array([1.0, 0.0])


def fit_tied_calibration(
    posteriors: FloatArray, codes: IndexArray, priors: FloatArray, floor: float
) -> Calibration:
    """Return the calibration at ``priors`` whose offsets are ``slope * log(priors)``.

    A slope of 1 undoes balanced class weights or resampling. The likelihood is that of the
    posteriors shifted to the class proportions of ``codes``, so those need not equal ``priors``,
    and a class may be absent. Each iteration takes O(n_samples * n_classes) time.
    """
    n_classes, n_samples = posteriors.shape
    log_priors: FloatArray = np.log(priors)
    with np.errstate(divide="ignore"):
        log_shifts: FloatArray = np.log(count_codes(codes, n_classes)) - log_priors
    # float32 halves the memory of the copy. The arithmetic on it is in float64.
    chunks: list[Array] = [
        np.log(np.maximum(posteriors[:, rows], floor)).astype(np.float32)
        for rows in split_into_chunks(n_samples, n_classes, MAX_CACHE_ELEMENTS)
    ]
    true_posteriors: FloatArray = np.maximum(posteriors[codes, np.arange(n_samples)], floor)
    true_scores: Array = np.log(true_posteriors).astype(np.float32)
    observed = np.array([true_scores.sum(dtype=float), log_priors[codes].sum()])

    def compute_loss_and_gradient(parameters: FloatArray) -> tuple[float, FloatArray]:
        """Return the negative log posterior per sample, up to a constant, and its gradient."""
        sharpness, slope = parameters
        offsets: FloatArray = slope * log_priors + log_shifts
        deviations: FloatArray = parameters - _IDENTITY_PARAMETERS
        loss = deviations @ deviations / 2 - parameters @ observed
        gradient: FloatArray = deviations - observed
        for chunk in chunks:
            scores: FloatArray = chunk.astype(float)
            probabilities, log_normalisers = _compute_softmax(sharpness * scores + offsets[:, None])
            loss += log_normalisers.sum()
            gradient[0] += np.einsum("kn,kn->", probabilities, scores)
            gradient[1] += log_priors @ probabilities.sum(axis=1)
        return float(loss) / n_samples, gradient / n_samples

    bounds = [(MIN_SHARPNESS, None), (None, None)]
    with limit_blas_threads():
        optimum = minimize(compute_loss_and_gradient, _IDENTITY_PARAMETERS, jac=True, bounds=bounds)
    sharpness, slope = optimum.x
    return Calibration(float(sharpness), slope * log_priors, floor)


def _compute_softmax(logits: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the probabilities and each sample's log-sum-exp. ``logits`` is overwritten."""
    max_logits: FloatArray = logits.max(axis=0)
    logits -= max_logits
    probabilities: FloatArray = np.exp(logits, out=logits)
    normalisers: FloatArray = probabilities.sum(axis=0)
    probabilities /= normalisers
    return probabilities, np.log(normalisers) + max_logits
