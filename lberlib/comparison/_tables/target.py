"""Parse the target column: find the labelled rows, and merge the spellings of each class."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from lberlib._utils.labels import EncodedLabels, encode_labels
from lberlib._utils.types import Array, BoolArray, ClassProportions, IndexArray, Label
from lberlib.comparison._tables.cells import (
    BOOLEAN_STRINGS,
    MISSING_MARKERS,
    CategoryKey,
    FactorizedColumn,
    is_case_significant,
    make_category_key,
)
from lberlib.comparison._tables.labels import LabelDoubt, find_doubtful_labels, merge_yes_no_keys
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.parsers.dates import is_date
from lberlib.comparison._tables.parsers.number_syntax import NumberCandidates
from lberlib.comparison._tables.problems import Problem, cite_cells
from lberlib.comparison._tables.sources.table import Table

#: For each class, the number of rows with each spelling of its label.
type SpellingCounts = dict[CategoryKey, Counter[object]]

MAX_TARGET_CLASSES = 100
# A numeric target is continuous if its values have fewer rows than this: the median value for
# fractions, and the rarest of more than _MAX_RARE_INTEGER_CLASSES values for integers.
_MIN_NUMERIC_CLASS_SIZE = 5
_MAX_RARE_INTEGER_CLASSES = 20


class ParsedTarget(NamedTuple):
    """The labels, the indices of the rows that have one, and what to tell the user."""

    labels: EncodedLabels
    row_indices: IndexArray
    notes: list[str]
    problems: list[Problem]


def parse_target(table: Table, options: ColumnOptions, min_class_size: int) -> ParsedTarget:
    """Encode the labels of the target column, skipping the rows that have none.

    Labels keep their type. A text file has no types, so its integers and booleans are converted.
    """
    name = options.target
    column = FactorizedColumn(name, table.frame[name], options.na_values[name], {""})
    missing_markers = _find_missing_markers(column.unique_values)
    if missing_markers:
        column = FactorizedColumn(name, column.series, column.na_values, {"", *missing_markers})
    keys = merge_yes_no_keys(column.make_category_keys(is_case_significant(column.unique_values)))
    spelling_counts = _count_spellings(column, keys)
    size_by_key = {key: counts.total() for key, counts in spelling_counts.items()}
    _check_is_classification_target(column, list(size_by_key.values()))

    label_by_key = _choose_labels(spelling_counts, table.origin.separator is not None)
    notes = _format_merged_label_notes(spelling_counts, label_by_key)
    for marker in sorted(missing_markers):
        notes.append(f"In {name!r}, {marker!r} was treated as a missing label.")
    problems = []
    if name not in options.kept:
        doubt_by_key = find_doubtful_labels(size_by_key, label_by_key, min_class_size)
        for doubtful_key, doubt in doubt_by_key.items():
            mask = column.expand_mask([key == doubtful_key for key in keys])
            is_large_enough = size_by_key[doubtful_key] >= min_class_size
            problems.append(_make_label_problem(table, column, mask, doubt, is_large_enough))

    row_indices = np.flatnonzero(column.expand_mask([key is not None for key in keys]))
    # A missing value gets any label, since its rows are not taken.
    any_label = next(iter(label_by_key.values()))
    unique_labels = np.array([label_by_key.get(key, any_label) for key in keys], dtype=object)
    labels = encode_labels(unique_labels, name).take_rows(column.codes[row_indices])
    return ParsedTarget(labels, row_indices, notes, problems)


def match_label(label: Label, classes: Array) -> Label:
    """Return the one class that ``label`` is a spelling of, or else ``label`` unchanged."""
    key = make_category_key(label)
    matches: list[Label] = [known for known in classes.tolist() if make_category_key(known) == key]
    return matches[0] if len(matches) == 1 else label


def match_prevalence_labels(prevalence: ClassProportions, classes: Array) -> ClassProportions:
    """Return ``prevalence`` with :func:`match_label` applied to its keys."""
    if not isinstance(prevalence, Mapping | pd.Series):
        # validate_class_proportions reports the invalid type.
        return prevalence
    return {match_label(label, classes): proportion for label, proportion in prevalence.items()}


def _make_label_problem(
    table: Table,
    column: FactorizedColumn,
    mask: BoolArray,
    doubt: LabelDoubt,
    is_large_enough: bool,
) -> Problem:
    na_values, citation = cite_cells(table, column, mask)
    description = f"The outcome {column.name!r} has the label {citation}, which {doubt.reason}."
    if doubt.may_be_missing:
        description += " Correct it, or declare it missing, which leaves its rows out."
    else:
        description += " Use one spelling in the table."
    if is_large_enough:
        description += f" If it is a class of its own, add {column.name!r} to keep= instead."
    return Problem(description, column.name, na_values=na_values if doubt.may_be_missing else ())


def _find_missing_markers(values: list[object]) -> set[str]:
    """Return the strings among ``values`` that mean a missing label.

    "NA" does among "yes" and "no", but not among "EU" and "AS". "Na" (sodium) never does.
    """
    texts = {str(value) for value in values if value is not None}
    markers = {text for text in texts if text.casefold() in MISSING_MARKERS}
    labels = texts - markers
    markers.discard("Na")
    if labels and all(map(_is_two_letter_code, labels)):
        markers.discard("NA")
    return markers


def _is_two_letter_code(text: str) -> bool:
    return len(text) == 2 and text.isalpha() and text.isupper()


def _count_spellings(column: FactorizedColumn, keys: list[CategoryKey | None]) -> SpellingCounts:
    """Count the rows with each spelling of each class, given the key of each unique value."""
    spelling_counts: SpellingCounts = defaultdict(Counter)
    row_counts = column.count_rows().tolist()
    for key, spelling, row_count in zip(keys, column.unique_values, row_counts, strict=True):
        if key is not None:
            spelling_counts[key][spelling] += row_count
    return spelling_counts


def _choose_labels(
    spelling_counts: SpellingCounts, is_from_text_file: bool
) -> dict[CategoryKey | None, Label]:
    """Return each class's label: an integer, a boolean, or else its most frequent spelling."""
    # Sorting breaks ties independently of the row order.
    spelling_by_key = {
        key: max(sorted(counts, key=str), key=counts.__getitem__)
        for key, counts in spelling_counts.items()
    }
    spellings = spelling_by_key.values()
    keeps_strings = not is_from_text_file and all(isinstance(value, str) for value in spellings)
    has_integer_keys = all(isinstance(key, int) for key in spelling_by_key)
    if keeps_strings or not has_integer_keys:
        return {key: str(spelling) for key, spelling in spelling_by_key.items()}
    if all(str(spelling).casefold() in BOOLEAN_STRINGS for spelling in spellings):
        return {key: bool(key) for key in spelling_by_key}
    return {key: key for key in spelling_by_key}


def _format_merged_label_notes(
    spelling_counts: SpellingCounts, label_by_key: dict[CategoryKey | None, Label]
) -> list[str]:
    """Return a note for each class that has more than one spelling."""
    return [
        f"The labels {sorted(map(str, counts))} were merged into one class, {label_by_key[key]!r}."
        for key, counts in spelling_counts.items()
        if len(counts) > 1
    ]


def _check_is_classification_target(column: FactorizedColumn, class_sizes: list[int]) -> None:
    """Raise if the target is empty, holds dates, is continuous, or has a bad number of classes."""
    name = column.name
    n_classes = len(class_sizes)
    if n_classes == 0:
        raise ValueError(f"The target {name!r} is empty: no row has a label.")
    if sum(map(is_date, column.unique_values)) > len(column.unique_values) / 2:
        raise ValueError(f"The target {name!r} holds dates. It must hold class labels.")
    example = next(value for value in column.unique_values if value is not None)
    if _is_continuous(column, class_sizes):
        raise ValueError(
            f"The target {name!r} looks continuous: it has {n_classes} distinct numbers, such "
            f"as {example}. compare needs classes; make a column of them, such as high and low."
        )
    if not 2 <= n_classes <= MAX_TARGET_CLASSES:
        raise ValueError(
            f"The target {name!r} has {n_classes} class(es), such as {example!r}, and compare "
            f"needs from 2 to {MAX_TARGET_CLASSES}. An empty cell is a missing label; fill it in "
            "if it means a class."
        )


def _is_continuous(column: FactorizedColumn, class_sizes: list[int]) -> bool:
    """Return whether the values are all numbers, and repeat too rarely to be class labels."""
    candidates = NumberCandidates.from_values(column.unique_quantities)
    if (candidates.is_present & ~candidates.is_number).any():
        return False
    if candidates.has_fractions():
        return bool(np.median(class_sizes) < _MIN_NUMERIC_CLASS_SIZE)
    has_many_classes = len(class_sizes) > _MAX_RARE_INTEGER_CLASSES
    return has_many_classes and min(class_sizes) < _MIN_NUMERIC_CLASS_SIZE
