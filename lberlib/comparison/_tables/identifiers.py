"""Detect the columns that must not be features: empty and constant ones, and identifiers.

Each test counts a value once per group, so that a patient's visits cannot hide an identifier.
"""

import re
from enum import Enum, auto
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency, rankdata

from lberlib._model_selection.groups import GroupedLabels
from lberlib._model_selection.row_patterns import encode_row_patterns
from lberlib._utils.types import FloatArray, IndexArray
from lberlib.comparison._tables import headings
from lberlib.comparison._tables.columns import ParsedColumn
from lberlib.comparison._tables.counting import count_unique
from lberlib.comparison._tables.kinds import ColumnKind, ExclusionReason
from lberlib.comparison._tables.parsers.categorical import MAX_CATEGORIES
from lberlib.comparison._tables.sampling import take_sample

# Fewer values than this can all be unique, or be consecutive, by chance.
_MIN_UNIQUE_VALUES = 10
_MIN_SERIAL_NUMBERS = 20
NEARLY_ALL = 0.95
# An identifier may recur, as when a patient is readmitted.
_MIN_UNIQUE_PROPORTION = 0.8
#: Serial numbers span less than this many integers per value.
MAX_SERIAL_RANGE_PER_VALUE = 2
# Measurements rarely have this many significant digits.
_MIN_CODE_DIGITS = 5
# Five-digit numbers within a narrower range may be a spreadsheet's dates.
_MIN_SHORT_CODE_RANGE = 40_000
_MIN_LONG_CODE_DIGITS = 9
# The ratio is 0.51 for a uniform distribution, and 0.29 for a normal one.
_MIN_FLAT_IQR_TO_RANGE = 0.38
_ZERO_PADDED_CODE = re.compile(r"0\d\d+")
# Codes and names are short. Longer text is also unique, but may be informative.
_MIN_SPACES_IN_FREE_TEXT = 3
# Nothing can be learnt about a category from this many groups or fewer.
_MAX_RARE_CATEGORY_SIZE = 4
_MIN_RARE_CATEGORIES = 20
_MIN_RARE_PROPORTION = 0.75
_ASSOCIATION_SIGNIFICANCE = 0.005
_MAX_ASSOCIATION_BINS = 10
_MIN_ROWS_PER_BIN = 30


class Doubt(Enum):
    """The column resembles an identifier, but predicts the label as a measurement would."""

    IDENTIFIER_OR_MEASUREMENT = auto()


type Verdict = ExclusionReason | Literal[Doubt.IDENTIFIER_OR_MEASUREMENT] | None


def judge_column(
    column: ParsedColumn, grouped_labels: GroupedLabels, row_indices: IndexArray
) -> Verdict:
    """Return why a column is not a feature, or a doubt about that, or None if it is a feature.

    Only the rows in ``row_indices`` count, and ``grouped_labels`` describes those rows.
    """
    may_lack_variation = column.kind is not ColumnKind.TEXT and not column.has_errors()
    if may_lack_variation and (reason := _find_lack_of_variation(column.values)):
        # One number of a pair may be constant, as in 6/6 and 6/12.
        return None if column.kind is ColumnKind.NUMBER_PAIR else reason
    if not column.is_discrete or not _may_be_identifier(column, grouped_labels):
        return None
    keys = column.keys[row_indices]
    is_counted = ~np.isnan(keys)
    if grouped_labels.has_repeats:
        is_counted &= ~pd.Index(encode_row_patterns([grouped_labels.group_ids, keys])).duplicated()
    keys = keys[is_counted]
    class_codes = grouped_labels.labels.codes[is_counted]
    n_unique = count_unique(keys)

    name = column.name
    if headings.is_id_name(name) and n_unique > min(MAX_CATEGORIES, grouped_labels.n_groups / 2):
        return ExclusionReason.IDENTIFIER
    if headings.is_personal_detail_name(name) and n_unique >= min(
        _MIN_UNIQUE_VALUES, len(keys) / 2
    ):
        return ExclusionReason.IDENTIFIER
    if n_unique < _MIN_UNIQUE_VALUES:
        return None
    if column.kind is ColumnKind.NUMBER:
        values = column.values[row_indices][is_counted]
        is_read = ~np.isnan(values)
        return _judge_integers(column, values[is_read], class_codes[is_read])
    return _judge_strings(column, keys, class_codes)


def has_code_format(column: ParsedColumn) -> bool:
    """Return whether integers are zero-padded, or all equally long with many significant digits."""
    if not column.cells.has_numeric_dtype:
        texts = map(str, column.cells.sample.unique_values)
        if any(map(_ZERO_PADDED_CODE.fullmatch, texts)):
            return True
    if column.kind is not ColumnKind.NUMBER:
        return False
    values = take_sample(column.values)
    values = values[~np.isnan(values)]
    if len(values) == 0 or np.median(values) < 10 ** (_MIN_CODE_DIGITS - 1):
        return False
    digit_counts: FloatArray = np.floor(np.log10(np.maximum(values, 1))) + 1
    has_fixed_width = np.mean(digit_counts == np.median(digit_counts)) >= NEARLY_ALL
    is_rounded = np.mean(values % 10 == 0) > 0.5
    # Measurements are concentrated about their median, and assigned numbers are not.
    low, lower_quartile, upper_quartile, high = np.quantile(values, [0.01, 0.25, 0.75, 0.99])
    is_flat = upper_quartile - lower_quartile >= _MIN_FLAT_IQR_TO_RANGE * (high - low)
    if np.median(digit_counts) == _MIN_CODE_DIGITS:
        is_flat &= high - low >= _MIN_SHORT_CODE_RANGE
    is_long = np.median(digit_counts) >= _MIN_LONG_CODE_DIGITS
    is_named = headings.is_possible_id_name(column.name)
    return bool(has_fixed_width and not is_rounded and (is_flat or is_long or is_named))


def _find_lack_of_variation(values: FloatArray) -> ExclusionReason | None:
    """Return whether the values are all missing, or all present and equal."""
    sample = take_sample(values)
    if np.fmin.reduce(sample) < np.fmax.reduce(sample):
        return None
    if np.isnan(values).all():
        return ExclusionReason.EMPTY
    return ExclusionReason.CONSTANT if (values == values[0]).all() else None


def _may_be_identifier(column: ParsedColumn, grouped_labels: GroupedLabels) -> bool:
    """Rule out, without counting its values, a column that has too few to identify samples."""
    if headings.is_possible_id_name(column.name) or headings.is_personal_detail_name(column.name):
        return True
    if column.kind is not ColumnKind.NUMBER:
        # Rare categories hold most groups, so their number cannot be far below that of groups.
        min_unique_values = (
            np.mean(column.cells.codes >= 0)
            * grouped_labels.n_groups
            / (4 * _MAX_RARE_CATEGORY_SIZE)
        )
        return bool(len(column.cells.raw_values) >= max(_MIN_UNIQUE_VALUES, min_unique_values))
    if headings.is_quantity_name(column.name):
        return False
    value_range = np.ptp(column.extremes)
    n_classes = len(grouped_labels.labels.classes)
    return bool(value_range >= grouped_labels.n_groups / (2 * n_classes))


def _judge_integers(column: ParsedColumn, values: FloatArray, class_codes: IndexArray) -> Verdict:
    """Judge by the numbering, and then by the column's name and the format of its values."""
    if len(values) < _MIN_UNIQUE_VALUES:
        return None
    unique_proportion = _compute_unique_proportion(values)
    if len(values) >= _MIN_SERIAL_NUMBERS and _is_row_counter(
        values, class_codes, unique_proportion
    ):
        return ExclusionReason.IDENTIFIER
    if unique_proportion < _MIN_UNIQUE_PROPORTION:
        return None
    has_id_name = headings.is_possible_id_name(column.name)
    is_code = has_code_format(column)
    if not (has_id_name or is_code):
        return None
    is_certain = (has_id_name and is_code) or headings.is_row_number_name(column.name)
    # If the column says nothing about the label, nothing is lost by excluding it.
    if is_certain or not _is_associated(values, class_codes):
        return ExclusionReason.IDENTIFIER
    return Doubt.IDENTIFIER_OR_MEASUREMENT


def _judge_strings(column: ParsedColumn, keys: FloatArray, class_codes: IndexArray) -> Verdict:
    """Judge by how often the values recur, and whether similar spellings have similar labels."""
    if _is_free_text(column):
        return None
    codes, unique_keys = pd.factorize(keys)
    is_named_or_coded = headings.is_possible_id_name(column.name) or has_code_format(column)
    min_unique_proportion = _MIN_UNIQUE_PROPORTION if is_named_or_coded else NEARLY_ALL
    has_unique_values = len(unique_keys) >= min_unique_proportion * len(keys)
    if len(unique_keys) >= NEARLY_ALL * len(keys):
        return ExclusionReason.IDENTIFIER
    category_sizes = np.bincount(codes)[codes]
    has_rare_categories = np.mean(category_sizes <= _MAX_RARE_CATEGORY_SIZE) >= _MIN_RARE_PROPORTION
    if not has_rare_categories or len(unique_keys) < _MIN_RARE_CATEGORIES:
        return None
    if _is_associated(keys, class_codes):
        return None
    return ExclusionReason.IDENTIFIER if has_unique_values else ExclusionReason.RARE_CATEGORIES


def _is_row_counter(values: FloatArray, class_codes: IndexArray, unique_proportion: float) -> bool:
    """Return whether integers number the rows of the table, or of each class, in any row order."""
    present_codes = np.unique(class_codes)
    if _is_serial(values, unique_proportion):
        return True
    if unique_proportion < NEARLY_ALL:
        values_by_class = (values[class_codes == code] for code in present_codes)
        return all(_is_serial(v, _compute_unique_proportion(v)) for v in values_by_class)
    # Numbers that were assigned class by class form one run per class, however sparse they are.
    codes_by_value = class_codes[np.argsort(values)]
    n_runs = 1 + int(np.count_nonzero(np.diff(codes_by_value)))
    return len(present_codes) > 1 and n_runs == len(present_codes)


def _is_serial(values: FloatArray, unique_proportion: float) -> bool:
    """Return whether integers are nearly all unique and dense, or mostly unique and gapless."""
    n_integers = np.ptp(values) + 1
    if unique_proportion >= NEARLY_ALL:
        return bool(n_integers <= MAX_SERIAL_RANGE_PER_VALUE * len(values))
    has_no_gaps = unique_proportion * len(values) >= NEARLY_ALL * n_integers
    return bool(unique_proportion >= _MIN_UNIQUE_PROPORTION and has_no_gaps)


def _compute_unique_proportion(values: FloatArray) -> float:
    return count_unique(values) / len(values)


def _is_associated(values: FloatArray, class_codes: IndexArray) -> bool:
    """Return whether the class proportions differ between quantiles of the values (chi-squared)."""
    values = take_sample(values)
    n_bins = np.clip(len(values) // _MIN_ROWS_PER_BIN, 2, _MAX_ASSOCIATION_BINS)
    bin_indices = (rankdata(values, "min") - 1) * n_bins // len(values)
    counts = pd.crosstab(bin_indices, take_sample(class_codes))
    return bool(chi2_contingency(counts).pvalue < _ASSOCIATION_SIGNIFICANCE)


def _is_free_text(column: ParsedColumn) -> bool:
    """Return whether the median value has too many words for a code or a name."""
    space_counts = [str(value).count(" ") for value in column.cells.sample.unique_values]
    return bool(np.median(space_counts) >= _MIN_SPACES_IN_FREE_TEXT)
