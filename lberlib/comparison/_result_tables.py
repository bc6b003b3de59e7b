"""Build the data frames of a comparison: the ranking, and the out-of-fold predictions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lberlib._utils.types import Array, ClassProportions, FloatArray, Label
from lberlib.calibration import calibration_error
from lberlib.comparison._candidates import Candidate
from lberlib.comparison._cross_validation import CrossValidation, Predictions
from lberlib.comparison._tables.sources.table import Table
from lberlib.losses import BaseLoss
from lberlib.losses._label_shift import LabelShift
from lberlib.metrics._confusion import ConfusionMatrix
from lberlib.metrics._intervals import estimate_ber

#: The column that holds each row's number in its file.
ROW_COLUMN = "row"


def make_ranking_table(
    cross_validation: CrossValidation,
    predictions: Mapping[Candidate, Predictions],
    selected: Candidate,
    loss: BaseLoss,
    prevalence: ClassProportions | None,
) -> pd.DataFrame:
    """Return ``Comparison.table``: the selected model, the others by ``cv_risk``, baselines."""
    all_labels = cross_validation.dataset.grouped_labels.labels
    labels = cross_validation.tested_labels.labels
    effective_sizes = cross_validation.tested_labels.compute_effective_sizes()
    rows = {}
    sort_keys = {}
    for candidate, (codes, probabilities) in predictions.items():
        confusion = ConfusionMatrix.from_codes(labels, codes)
        metrics = {name: float(value) for name, value in confusion.compute_metrics().items()}
        ber = estimate_ber(confusion.compute_class_error_rates(), effective_sizes)
        label_shift = LabelShift(labels.classes, all_labels.count_classes(), candidate.prevalence)
        unshifted = undo_label_shift(probabilities, label_shift)
        cv_risk = loss.compute_risk(confusion, prevalence)
        rows[candidate] = {
            "model": candidate.name,
            "risk": loss.compute_risk(confusion),
            "ber": metrics.pop("ber"),
            "ber_low": ber.low,
            "ber_high": ber.high,
            **metrics,
            "calibration": calibration_error(unshifted, labels.codes),
            "seconds": cross_validation.compute_fold_seconds(candidate),
            "cv_risk": cv_risk,
            "baseline": candidate.is_baseline,
        }
        sort_keys[candidate] = candidate is not selected, candidate.is_baseline, cv_risk
    return pd.DataFrame([rows[candidate] for candidate in sorted(rows, key=sort_keys.__getitem__)])


def make_out_of_fold_table(
    cross_validation: CrossValidation,
    predictions: Mapping[Candidate, Predictions],
    selected: Candidate,
    table: Table,
) -> pd.DataFrame:
    """Return ``Comparison.out_of_fold``, in the order and with the index of the input table."""
    dataset = cross_validation.dataset
    tested_rows = cross_validation.tested_rows
    labels = cross_validation.tested_labels.labels
    codes, probabilities = predictions[selected]
    columns = {
        "label": labels.decode(),
        "fold": cross_validation.fold_indices[tested_rows],
        "case": dataset.grouped_labels.group_ids[tested_rows],
        **make_prediction_columns(labels.classes, labels.classes[codes], probabilities),
    }
    for candidate, candidate_predictions in predictions.items():
        columns[f"decision: {candidate.name}"] = labels.classes[candidate_predictions.codes]
    input_rows = dataset.row_indices[tested_rows]
    if table.origin.row_numbers is not None:
        columns[ROW_COLUMN] = table.origin.row_numbers[input_rows]
    return pd.DataFrame(columns, table.frame.index[input_rows]).iloc[np.argsort(input_rows)]


def make_prediction_columns(
    classes: Array, predicted_labels: Array, probabilities: FloatArray
) -> dict[str, Array]:
    """Return the column ``decision``, and a column ``p_<label>`` for each class."""
    names = map(format_probability_column, classes.tolist())
    return {"decision": predicted_labels} | dict(zip(names, probabilities.T, strict=True))


def format_probability_column(label: Label) -> str:
    """Return the name of the column that holds a class's predicted probability."""
    return f"p_{label}"


def undo_label_shift(probabilities: FloatArray, label_shift: LabelShift) -> FloatArray:
    """Return probabilities (n_samples, n_classes) at the training priors, not the prevalence.

    Calibration can only be checked at the class proportions of the samples that check it.
    """
    if label_shift.prevalence is None:
        return probabilities
    unshifted: FloatArray = probabilities / np.where(label_shift.ratios > 0, label_shift.ratios, 1)
    unshifted /= unshifted.sum(axis=1, keepdims=True)
    return unshifted
