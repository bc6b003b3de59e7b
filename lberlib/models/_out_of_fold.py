"""A model's posteriors on samples that it was not fitted on, and the calibration fitted to them."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np

from lberlib._model_selection.groups import GroupedLabels
from lberlib._utils.types import FloatArray, IndexArray
from lberlib.calibration._scaling import Calibration
from lberlib.metrics._intervals import compute_effective_size


class OutOfFoldPosteriors:
    """The ``ValidationData`` of a fitted model. They are retained, so a new loss needs no refit.

    ``posteriors`` has shape (n_classes, n_samples). A calibration is always fitted, because the
    search for a loss matrix uses it. The model applies it only if ``calibrate`` is True. One that
    is fitted already can be given as ``calibration``.
    """

    def __init__(
        self,
        posteriors: FloatArray,
        grouped_labels: GroupedLabels,
        sample_weight: FloatArray | None = None,
        *,
        calibrate: bool = True,
        calibration: Calibration | None = None,
    ) -> None:
        self.labels = grouped_labels.labels
        self.group_ids = grouped_labels.group_ids if grouped_labels.has_repeats else None
        self.sample_weight = sample_weight
        self.matrix_cache: dict[Hashable, FloatArray] = {}
        self._posteriors = posteriors
        if calibration is None:
            calibration = Calibration.from_posteriors(posteriors, self.labels.codes, sample_weight)
        self._calibration = calibration
        #: The calibration that the model applies, if any.
        self.model_calibration = self._calibration if calibrate else None

    @cached_property
    def effective_size(self) -> float:
        """The number of independent samples that the calibration is fitted on."""
        group_ids = np.arange(len(self.labels.codes)) if self.group_ids is None else self.group_ids
        return compute_effective_size(group_ids, self.sample_weight)

    def compute_calibrated_posteriors(self) -> FloatArray:
        """Return the posteriors after calibration."""
        return self._calibration.apply_to_posteriors(self._posteriors)

    def compute_model_posteriors(self, row_indices: IndexArray) -> FloatArray:
        """Return some samples' posteriors as the model outputs them, calibrated or not."""
        posteriors = self._posteriors[:, row_indices]
        if self.model_calibration:
            return self.model_calibration.apply_to_posteriors(posteriors)
        return posteriors

    def convert_to_model_matrix(self, matrix: FloatArray) -> FloatArray:
        """Convert a loss matrix for the calibrated posteriors to one for the model's output."""
        return matrix if self.model_calibration else self._calibration.convert_to_raw_matrix(matrix)

    def __getstate__(self) -> dict[str, object]:
        """Return only what a new loss needs: no row order, and groups only for two classes."""
        weights = self.sample_weight
        sort_keys = [*self._posteriors, self.labels.codes]
        if weights is not None:
            sort_keys.insert(0, weights)
        sort_order = np.lexsort(sort_keys)
        group_ids = None
        # Only Sensitivity reads the groups. Renumbering hides the order in which they appeared.
        if self.group_ids is not None and len(self.labels.classes) == 2:
            group_ids = GroupedLabels(self.labels, self.group_ids).take_rows(sort_order).group_ids
        return vars(self) | {
            "labels": self.labels.take_rows(sort_order),
            "group_ids": group_ids,
            "sample_weight": None if weights is None else weights[sort_order],
            "effective_size": self.effective_size,
            "_posteriors": self._posteriors[:, sort_order],
        }
