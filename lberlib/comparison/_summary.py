"""Format the findings of a comparison as sentences."""

from collections.abc import Mapping

import pandas as pd

from lberlib.comparison._cross_validation import CrossValidation
from lberlib.comparison._leakage import (
    MAX_LEAKAGE_BER,
    detect_target_leakage,
    is_recorded_in_one_class,
)
from lberlib.comparison._learners import LearnerId, is_smote_available
from lberlib.comparison._tables.dataset import PreparedDataset
from lberlib.comparison._tables.sources.table import Table
from lberlib.comparison._tables.text import format_list
from lberlib.losses import BaseLoss
from lberlib.metrics._confusion import ConfusionMatrix
from lberlib.metrics._intervals import IntervalEstimate

_MAX_COLUMNS_LISTED = 200


def format_recall_summary(model_name: str, out_of_fold: pd.DataFrame) -> str:
    """Return each class's recall, rarest first; for two classes, the false positives instead."""
    is_correct = out_of_fold.decision == out_of_fold.label
    by_label = is_correct.groupby(out_of_fold.label)
    counts = pd.DataFrame({"n_correct": by_label.sum(), "n_rows": by_label.size()})
    counts_by_label = counts.sort_values("n_rows", kind="stable").to_dict("index")
    recalls = [
        f"{_format_proportion(count['n_correct'], count['n_rows'])} rows of {label!r}"
        for label, count in counts_by_label.items()
    ]
    opening = f"Tested on rows that it had not seen, the chosen model ({model_name}) finds"
    if len(recalls) > 2:
        return f"{opening} {format_list(recalls)}."
    _, majority = counts_by_label.values()
    n_false_positives = majority["n_rows"] - majority["n_correct"]
    false_positives = _format_proportion(n_false_positives, majority["n_rows"])
    return f"{opening} {recalls[0]}, and raises a false alarm for {false_positives} others."


def format_expected_ber(expected: IntervalEstimate, n_classes: int, beats_chance: bool) -> str:
    """Return the corrected BER with its interval, beside the BER of guessing."""
    ending = "" if beats_chance else ", and the model cannot be told from chance"
    return (
        f"On new cases, expect a balanced error rate (BER) of {expected.value:.1%}, with a 95% "
        f"interval from {expected.low:.1%} to {expected.high:.1%}; guessing gives "
        f"{1 - 1 / n_classes:.0%}{ending}."
    )


def format_exclusions(dataset: PreparedDataset, table: Table) -> str:
    """Return the excluded columns with their reasons, and the rows that have no label."""
    phrases = []
    if dataset.excluded_columns:
        columns = [
            f"column {name!r} ({reason.value})" for name, reason in dataset.excluded_columns.items()
        ]
        phrases.append(format_list(columns, max_items=_MAX_COLUMNS_LISTED))
    if n_dropped_rows := len(dataset.dropped_row_indices):
        rows = table.format_rows(dataset.dropped_row_indices)
        phrases.append(f"{_format_row_count(n_dropped_rows)} with no outcome ({rows})")
    if not phrases:
        return "No row or column was left out."
    return f"Left out: {'; '.join(phrases)}."


def format_predictors(description_by_column: Mapping[str, str]) -> list[str]:
    """Return a sentence for each way in which columns were read, with those columns."""
    names_by_description: dict[str, list[str]] = {}
    for name, description in description_by_column.items():
        names_by_description.setdefault(description, []).append(repr(name))
    return [
        f"Predictors read as {description}: {format_list(names, max_items=_MAX_COLUMNS_LISTED)}."
        for description, names in names_by_description.items()
    ]


def format_failures(failures: Mapping[LearnerId, str]) -> list[str]:
    """Return a sentence for each learner that could not be fitted."""
    return [f"The {name} model was skipped: {error}." for name, error in sorted(failures.items())]


def make_remarks(
    cross_validation: CrossValidation,
    loss: BaseLoss,
    selected_confusion: ConfusionMatrix,
    expected_ber: IntervalEstimate,
) -> list[str]:
    """Return the warnings and other notes of a comparison, the most serious first."""
    dataset = cross_validation.dataset
    remarks = []
    if loss.misses_target(selected_confusion):
        remarks.append(f"Beware: no model reached {loss.format_target()} out of fold.")
    remarks += _format_target_leakage(dataset, expected_ber)
    remarks += dataset.notes
    if dataset.n_duplicates:
        row_count = _format_row_count(dataset.n_duplicates)
        remarks.append(f"Duplicates and near-duplicates ({row_count}) share their folds.")
    remarks += format_failures(cross_validation.failures)
    if not is_smote_available():
        remarks.append(
            "The SMOTE baseline was left out, because imbalanced-learn is not installed."
        )
    return remarks


def _format_target_leakage(dataset: PreparedDataset, expected_ber: IntervalEstimate) -> list[str]:
    """Return a warning for the columns that alone predict the target, or whose presence does."""
    labels = dataset.grouped_labels.labels
    # If no model is nearly perfect then no single column is, so the slow check is skipped.
    may_be_perfect = expected_ber.low <= 3 * MAX_LEAKAGE_BER
    names_by_finding: dict[str, dict[str, None]] = {}
    for name, feature in dataset.schema.features.items():
        values = dataset.features[name]
        if may_be_perfect and detect_target_leakage(values, feature.parser.kind, labels):
            finding = "alone predicts the outcome"
        elif values.hasnans and is_recorded_in_one_class(values, labels):
            finding = "is filled in for only one outcome"
        else:
            continue
        names_by_finding.setdefault(finding, {})[repr(feature.column_name)] = None
    return [
        f"Beware: {format_list(list(names))} {finding}, which suggests target leakage. If it is "
        "only known once the outcome is, pass it in drop=; if it identifies the patient, in "
        "groups=."
        for finding, names in names_by_finding.items()
    ]


def _format_proportion(count: int, total: int) -> str:
    return f"{count:,} ({count / total:.1%}) of the {total:,}"


def _format_row_count(row_count: int) -> str:
    return "1 row" if row_count == 1 else f"{row_count:,} rows"
