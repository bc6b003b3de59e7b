"""The library's one calibration: temperature scaling with a bias for each class."""

from typing import NamedTuple, Self

import numpy as np

from lberlib._utils.arrays import count_codes
from lberlib._utils.types import FloatArray, IndexArray
from lberlib.calibration._newton import fit_temperature_scaling

_N_MATCHING_ITERATIONS = 20


class Calibration(NamedTuple):
    """Makes p(k | x) proportional to ``exp(sharpness * s_k + offsets[k])`` for log scores s.

    The offsets undo class weights and resampling, which multiply each posterior by a constant.
    The sharpness, an inverse temperature, undoes overconfidence. Scores and posteriors have shape
    (n_classes, n_samples).
    """

    sharpness: float
    offsets: FloatArray
    #: Posteriors are clipped to at least this, so that a forest's zeros have a finite logarithm.
    floor: float = 0
    #: If set, margins from the best score are first compressed by :func:`compress_margins`.
    compression_scale: float | None = None

    @classmethod
    def from_log_scores(
        cls,
        log_scores: FloatArray,
        targets: FloatArray,
        loss_weights: FloatArray,
        sample_weight: FloatArray,
        class_sizes: FloatArray,
        margin_scale: float | None = None,
    ) -> Self:
        """Fit by maximum likelihood, then match the predicted class totals to ``class_sizes``.

        ``targets`` are the labels from :func:`smooth_labels`. ``loss_weights`` sum to 1 and weight
        the likelihood. ``sample_weight`` sums to ``class_sizes`` in each class. If
        ``margin_scale`` is given, ``log_scores`` must be margins from each sample's best class,
        and they are compressed at that scale if that fits better.
        """
        if margin_scale is None:
            unit = 1.0
            compression_scales: list[float | None] = [None]
            candidates = log_scores[None]
        else:
            unit = margin_scale
            compression_scales = [None, margin_scale]
            candidates = np.stack([log_scores, compress_margins(log_scores, margin_scale)]) / unit
        fits = fit_temperature_scaling(candidates, targets, loss_weights)
        best_index = int(fits.log_losses.argmin())
        sharpness = float(fits.sharpness[best_index])
        # Shift the offsets from the class proportions under loss_weights to the true ones.
        fitted_proportions = np.bincount(targets.argmax(axis=0), loss_weights)
        prior_ratios: FloatArray = class_sizes / class_sizes.sum() / fitted_proportions
        offsets: FloatArray = fits.offsets[best_index] + np.log(prior_ratios)
        logits = sharpness * candidates[best_index] + offsets[:, None]
        offsets += _match_class_totals(logits, sample_weight, class_sizes)
        return cls(sharpness / unit, offsets, compression_scale=compression_scales[best_index])

    @classmethod
    def from_posteriors(
        cls,
        posteriors: FloatArray,
        codes: IndexArray,
        sample_weight: FloatArray | None = None,
        floor: float | None = None,
    ) -> Self:
        """Fit to out-of-fold posteriors and the true class codes. Weights must be positive.

        A ``floor`` of None is set from the smallest posterior and the number of samples.
        """
        n_classes, n_samples = posteriors.shape
        weights = np.ones(n_samples) if sample_weight is None else sample_weight
        class_sizes = count_codes(codes, n_classes, weights)
        # Weights below 1 are proportions, not frequencies, so each sample still counts as one.
        class_counts = np.maximum(class_sizes, count_codes(codes, n_classes))
        if floor is None:
            floor = float(max(posteriors[posteriors > 0].min() / 2, 0.01 / class_counts.sum()))
        log_posteriors = np.log(np.maximum(posteriors, floor))
        # Platt's label smoothing, 1 / (class_size + 2), keeps the optimum finite for separable
        # classes.
        targets = smooth_labels(codes, n_classes, 1 / (class_counts[codes] + 2))
        calibration = cls.from_log_scores(
            log_posteriors, targets, weights / weights.sum(), weights, class_sizes
        )
        return calibration._replace(floor=floor)

    def apply_to_log_scores(self, log_scores: FloatArray) -> FloatArray:
        """Return the calibrated, unnormalised posteriors. ``log_scores`` is overwritten."""
        if self.compression_scale:
            log_scores -= log_scores.max(axis=0)
            log_scores = compress_margins(log_scores, self.compression_scale)
        log_scores *= self.sharpness
        log_scores += self.offsets[:, None]
        log_scores -= log_scores.max(axis=0)
        return np.exp(log_scores, out=log_scores)

    def apply_to_log_odds(self, log_odds: FloatArray) -> FloatArray:
        """Return the calibrated log-odds of the second of two classes. May overwrite the input."""
        if self.compression_scale:
            log_odds = compress_margins(log_odds, self.compression_scale)
        log_odds *= self.sharpness
        log_odds += self.offsets[1] - self.offsets[0]
        return log_odds

    def apply_to_posteriors(self, posteriors: FloatArray) -> FloatArray:
        """Return the calibrated, unnormalised posteriors."""
        clipped: FloatArray = np.maximum(posteriors, self.floor)
        return self.apply_to_log_scores(np.log(clipped, out=clipped))

    def convert_to_raw_matrix(self, matrix: FloatArray) -> FloatArray:
        """Return the loss matrix that decides on raw posteriors as ``matrix`` does on calibrated.

        That is exact for two classes, and wherever a cost depends on the true class alone.
        """
        class_factors: FloatArray = np.exp(self.offsets - self.offsets.max())
        scaled_matrix = matrix * class_factors[:, None]
        raw_matrix: FloatArray = (scaled_matrix / scaled_matrix.max()) ** (1 / self.sharpness)
        return raw_matrix


def smooth_labels(codes: IndexArray, n_classes: int, smoothing: FloatArray | float) -> FloatArray:
    """Return one-hot targets (n_classes, n_samples) with ``smoothing`` moved to other classes."""
    is_true_class = codes == np.arange(n_classes)[:, None]
    return np.where(is_true_class, 1 - smoothing, smoothing / (n_classes - 1))


def compress_margins(margins: FloatArray, scale: float) -> FloatArray:
    """Return ``scale * arcsinh(margins / scale)``: linear up to ``scale``, logarithmic beyond."""
    compressed: FloatArray = margins * (1 / scale)
    np.arcsinh(compressed, out=compressed)
    compressed *= scale
    return compressed


def _match_class_totals(
    logits: FloatArray, sample_weight: FloatArray, class_sizes: FloatArray
) -> FloatArray:
    """Return the offsets under which the posteriors of each class sum to its size.

    They are found by iterative proportional fitting.
    """
    posteriors: FloatArray = np.exp(logits - logits.max(axis=0))
    class_factors: FloatArray = np.ones(len(class_sizes))
    for _ in range(_N_MATCHING_ITERATIONS):
        normalisers: FloatArray = class_factors @ posteriors
        class_factors = class_sizes / (posteriors @ (sample_weight / normalisers))
    return np.log(class_factors)
