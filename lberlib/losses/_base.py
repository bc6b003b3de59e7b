"""The interface of every loss. Code outside this package never tests which subclass it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import ClassVar, Protocol

from lberlib._utils.labels import EncodedLabels
from lberlib._utils.types import Array, ClassProportions, FloatArray, IndexArray, Label
from lberlib.losses._label_shift import LabelShift
from lberlib.losses._threshold_search import ThresholdSearch
from lberlib.metrics._confusion import ConfusionMatrix


class ValidationData(Protocol):
    """A model's posteriors, of shape (n_classes, n_samples), on samples it was not fitted on."""

    labels: EncodedLabels
    #: None if every sample is its own group.
    group_ids: IndexArray | None
    sample_weight: FloatArray | None
    #: The loss matrices that have been searched for on these data.
    matrix_cache: dict[Hashable, FloatArray]

    def compute_calibrated_posteriors(self) -> FloatArray:
        """Return the posteriors after calibration."""

    def compute_model_posteriors(self, row_indices: IndexArray) -> FloatArray:
        """Return some samples' posteriors as the model outputs them, calibrated or not."""

    def convert_to_model_matrix(self, matrix: FloatArray) -> FloatArray:
        """Convert a loss matrix for the calibrated posteriors to one for the model's output."""


class BaseLoss(ABC):
    """What a classifier minimises.

    A loss matrix has true classes in rows and decisions in columns, in sorted label order. Without
    label shift the three matrices below are equal. With it, they differ in what they apply to:

    - ``compute_matrix``: the loss as it is defined, on a sample with the given class sizes.
    - ``compute_decision_matrix``: for posteriors at the training priors; it includes the shift.
    - ``compute_deployment_matrix``: for posteriors that are already shifted to the prevalence.
    """

    #: Whether ``compute_decision_matrix`` needs validation data.
    needs_validation_data: ClassVar[bool] = False

    @property
    def display_name(self) -> str:
        """The name of the loss in the results of ``compare``."""
        return type(self).__name__

    @abstractmethod
    def compute_matrix(self, classes: Array, class_sizes: FloatArray) -> FloatArray:
        """Return the loss matrix for classes of these sizes; raise if they do not determine it."""

    @abstractmethod
    def compute_risk(
        self, confusion: ConfusionMatrix, prevalence: ClassProportions | None = None
    ) -> float:
        """Return the empirical risk, with the classes reweighted to ``prevalence`` if given."""

    @abstractmethod
    def compute_gradient(self, confusion: ConfusionMatrix, label_shift: LabelShift) -> FloatArray:
        """Return the gradient of the risk with respect to the counts, up to a positive factor."""

    @abstractmethod
    def compute_decision_matrix(
        self, label_shift: LabelShift, validation_data: ValidationData | None = None
    ) -> FloatArray:
        """Return the matrix for eq. 16 on posteriors at the training priors."""

    @abstractmethod
    def select_threshold(self, search: ThresholdSearch, label_shift: LabelShift) -> float:
        """Return the best threshold on the scores of a binary problem, at the prevalence."""

    def compute_deployment_matrix(
        self, label_shift: LabelShift, validation_data: ValidationData | None = None
    ) -> FloatArray:
        """Return the matrix for eq. 16 on posteriors that are shifted to the prevalence."""
        matrix = self.compute_decision_matrix(label_shift, validation_data)
        return matrix / label_shift.ratios[:, None]

    def divides_by_priors(self, label_shift: LabelShift) -> bool:
        """Return whether each row of the decision matrix is inversely proportional to its prior.

        If so, the matrix can be rescaled for other class sizes. A prevalence makes it so, because
        the shift multiplies each row by prevalence / prior.
        """
        return label_shift.prevalence is not None

    def map_labels(self, map_label: Callable[[Label], Label]) -> BaseLoss:
        """Return this loss with ``map_label`` applied to every class label that it names."""
        return self

    # The rest concerns model selection under a constraint, such as a minimum sensitivity.

    def misses_target(self, confusion: ConfusionMatrix) -> bool:
        """Return whether the predictions violate the constraint of this loss, if it has one."""
        return False

    def format_target(self) -> str:
        """Return the constraint as a noun phrase, for a message."""
        return f"the target of {self.display_name}"

    def compute_unpenalised_risk(
        self, confusion: ConfusionMatrix, prevalence: ClassProportions | None = None
    ) -> float:
        """Return the risk without the constant penalty for a missed target."""
        return self.compute_risk(confusion, prevalence)

    def check_validation_size(self, labels: EncodedLabels, effective_sizes: FloatArray) -> None:
        """Raise if classes of these effective sizes are too small to guarantee the constraint."""
        return

    def adapt_to_fold(self, classes: Array, effective_sizes: FloatArray | None) -> BaseLoss:
        """Return the closest loss that one cross-validation fold has enough validation data for.

        ``effective_sizes`` is None if the fold has no validation data.
        """
        return self
