"""Read a wrapped estimator's scores: ``predict_proba``, or else ``decision_function`` as logits.

Scores have shape (n_classes, n_samples).
"""

import numpy as np

from lberlib._utils.estimators import order_by_class, predict_posteriors
from lberlib._utils.types import Array, Classifier, FloatArray, MatrixLike
from lberlib.models._scores import InputType, convert_to_posteriors


def select_input_type(estimator: Classifier, calibrate: bool) -> InputType:
    """Return the type of the estimator's scores; raise if they cannot give posteriors."""
    if hasattr(estimator, "predict_proba"):
        return InputType.PROBABILITY
    name = type(estimator).__name__
    if not hasattr(estimator, "decision_function"):
        raise TypeError(
            f"{name} has neither predict_proba nor decision_function, so it gives no posteriors."
        )
    if not calibrate:
        raise TypeError(
            f"{name} has no predict_proba, and its decision_function gives posteriors only with "
            "calibrate=True."
        )
    return InputType.LOGIT


def predict_scores(
    estimator: Classifier, X: MatrixLike, classes: Array, input_type: InputType
) -> FloatArray:
    """Return the estimator's probabilities or logits, in the order of ``classes``."""
    if input_type is InputType.PROBABILITY:
        return predict_posteriors(estimator, X, classes)
    values: Array = estimator.decision_function(X)  # type: ignore[attr-defined]
    logits: FloatArray = np.asarray(values, dtype=np.float64)
    if logits.ndim == 1:
        logits = np.column_stack([np.zeros_like(logits), logits])
    elif _is_one_versus_one(estimator):
        raise ValueError(
            'decision_function_shape="ovo" gives a score per pair of classes; expected "ovr".'
        )
    return order_by_class(logits, estimator, classes, "decision_function")


def compute_logit_scale(logits: FloatArray) -> float:
    """Return the largest difference between two logits of one sample; 1 if that is 0.

    A ``decision_function`` has no natural unit, and in a small one the softmax would underflow.
    """
    scale = float(np.ptp(logits, axis=0).max())
    return scale if scale > 0 else 1.0


def convert_logits(logits: FloatArray, scale: float) -> FloatArray:
    """Return the unnormalised softmax of ``logits / scale``."""
    return convert_to_posteriors(logits.T / scale, InputType.LOGIT)


def _is_one_versus_one(estimator: Classifier) -> bool:
    """Return whether an SVM in the estimator scores pairs. For three classes the shape hides it."""
    return any(
        name.endswith("decision_function_shape") and value == "ovo"
        for name, value in estimator.get_params().items()
    )
