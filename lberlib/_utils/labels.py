"""Validate class labels of any type, and encode them as indices into the sorted classes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lberlib._utils.arrays import count_codes
from lberlib._utils.types import Array, FloatArray, IndexArray, Label, VectorLike

MAX_CLASSES = 5000
_N_UINT8_VALUES = 256
_N_SAMPLED_STRINGS = 500


class EncodedLabels(NamedTuple):
    """The sorted classes, and each sample's code: its index into ``classes``."""

    classes: Array
    codes: IndexArray

    def count_classes(self, sample_weight: FloatArray | None = None) -> FloatArray:
        """Return the number of samples, or their total weight, in each class."""
        return count_codes(self.codes, len(self.classes), sample_weight)

    def find_smallest_class(self) -> tuple[Label, int]:
        """Return the label and the size of the class with the fewest samples."""
        class_sizes = self.count_classes()
        return self.classes.tolist()[class_sizes.argmin()], int(class_sizes.min())

    def take_rows(self, row_indices: IndexArray) -> EncodedLabels:
        """Return the labels of a subset of the samples, with ``classes`` unchanged."""
        return EncodedLabels(self.classes, self.codes[row_indices])

    def reindex_classes(self, classes: Array, parameter_name: str) -> EncodedLabels:
        """Return the labels as codes into ``classes``, a sorted superset from this parameter."""
        code_by_label = {label: code for code, label in enumerate(classes.tolist())}
        for label in self.classes.tolist():
            if label not in code_by_label:
                raise ValueError(f"y has the label {label!r}, which is not in {parameter_name}.")
        new_codes = np.array([code_by_label[label] for label in self.classes.tolist()])
        return EncodedLabels(classes, new_codes[self.codes])

    def decode(self) -> Array:
        """Return each sample's original label."""
        return self.classes[self.codes]

    def check_class_sizes(self, min_size: int, purpose: str, unit: str = "sample") -> None:
        """Raise if a class has fewer than ``min_size`` samples, which ``purpose`` needs."""
        label, class_size = self.find_smallest_class()
        if class_size < min_size:
            raise ValueError(
                f"Class {label!r} has {class_size} {unit}(s), and {purpose} needs at least "
                f"{min_size} in each class. Merge it with another class or drop it."
            )


def encode_labels(y: VectorLike, parameter_name: str = "y") -> EncodedLabels:
    """Validate and encode a vector of class labels.

    >>> classes, codes = encode_labels(["sick", "well", "sick"])
    >>> classes.tolist(), codes.tolist()
    (['sick', 'well'], [0, 1, 0])
    """
    values = _validate_label_vector(y, parameter_name)
    if isinstance(values, np.ndarray) and values.dtype.kind in "biu":
        min_label = int(values.min())
        range_size = int(values.max()) - min_label + 1
        if range_size <= _N_UINT8_VALUES:
            return _encode_small_integer_range(values, min_label, range_size)
    if isinstance(values, np.ndarray) and values.dtype.kind == "U":
        return _encode_fixed_width_strings(values)
    return _encode_by_hashing(values, parameter_name)


def merge_classes(first: Array, second: Array, names: tuple[str, str]) -> Array:
    """Return the sorted union of two class arrays, which must both be strings or both numbers."""
    if isinstance(first[0], str) != isinstance(second[0], str):
        first_name, second_name = names
        raise ValueError(
            f"The labels mix text and numbers: {first_name} has {first.tolist()[0]!r} and "
            f"{second_name} has {second.tolist()[0]!r}. Use the same labels in both."
        )
    return first if np.array_equal(first, second) else np.union1d(first, second)


def get_binary_class_index(label: Label, classes: Array, purpose: str) -> int:
    """Return the index of ``label`` in ``classes``; raise unless there are exactly two classes."""
    labels: list[Label] = classes.tolist()
    if len(labels) != 2:
        message = f"{purpose} needs two classes; got {len(labels)}: {labels[:5]}"
        if len(labels) > 5:
            message += " and more"
        if len(labels) > 2:
            message += ". For one class against the rest, use y == label as the labels"
        raise ValueError(f"{message}.")
    if label not in labels:
        raise ValueError(f"{purpose} was given the class {label!r}, which is not among {labels}.")
    return labels.index(label)


def check_at_least_two_classes(classes: Array, purpose: str) -> None:
    """Raise if ``classes`` holds a single class."""
    if len(classes) < 2:
        raise ValueError(
            f"{purpose} needs at least two classes; got one class, {classes.tolist()[0]!r}."
        )


def check_max_classes(classes: Array) -> None:
    """Raise above MAX_CLASSES, where (n_classes, n_classes) matrices would exhaust memory."""
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"There are {len(classes):,} distinct labels and the limit is {MAX_CLASSES:,}. "
            "Check that the labels are not identifiers or measurements."
        )


def _validate_label_vector(y: VectorLike | None, parameter_name: str) -> Array | pd.Series:
    """Return ``y`` as a non-empty 1-D array, or unchanged if it has a pandas extension dtype."""
    if y is None:
        raise ValueError(
            f"This call requires {parameter_name} to be passed, but the target {parameter_name} "
            "is None."
        )
    if isinstance(y, pd.Series) and not isinstance(y.dtype, np.dtype) and len(y):
        return y
    values = np.asarray(y)
    if values.dtype.kind == "U" and isinstance(y, list | tuple):
        # NumPy would convert a NaN or a number among strings to a string.
        values = np.asarray(y, dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(
            f"{parameter_name} must hold one label per sample; got shape {values.shape}."
        )
    if len(values) == 0:
        raise ValueError(f"{parameter_name} is empty.")
    return values


def _encode_small_integer_range(values: Array, min_label: int, range_size: int) -> EncodedLabels:
    """Encode integers that span at most 256 values by subtraction, without sorting or hashing."""
    # Both steps wrap around at 256, which leaves the offset from min_label exact.
    offsets = values.astype(np.uint8)
    offsets -= np.uint8(min_label % _N_UINT8_VALUES)
    all_offsets = np.arange(range_size)
    present_offsets = all_offsets
    if range_size > 2:
        present_offsets = np.flatnonzero(count_codes(offsets, range_size))
    labels = [min_label + offset for offset in present_offsets.tolist()]
    classes = np.array(labels, dtype=values.dtype)
    if len(classes) == range_size:
        return EncodedLabels(classes, offsets)
    code_by_offset = np.searchsorted(present_offsets, all_offsets).astype(np.uint8)
    return EncodedLabels(classes, code_by_offset.take(offsets))


def _encode_fixed_width_strings(values: Array) -> EncodedLabels:
    """Encode a NumPy string array by binary search, without creating Python strings.

    The classes are taken from a subsample, and extended until every label matches one.
    """
    stride = max(len(values) // _N_SAMPLED_STRINGS, 1)
    classes = np.unique(values[::stride])
    while True:
        codes = np.searchsorted(classes[:-1], values)
        check_max_classes(classes)
        is_unmatched = classes.take(codes) != values
        if not is_unmatched.any():
            return EncodedLabels(classes, codes.astype(np.min_scalar_type(len(classes))))
        classes = np.union1d(classes, values[is_unmatched])


def _encode_by_hashing(values: Array | pd.Series, parameter_name: str) -> EncodedLabels:
    """Encode labels of any other dtype, rejecting missing and continuous values."""
    try:
        codes, unique_labels = pd.factorize(values)
    except TypeError as error:
        raise ValueError(
            f"{parameter_name} must hold one text or number label per sample: {error}"
        ) from error
    if codes.min() < 0:
        raise ValueError(
            f"{parameter_name} has a missing label in row {codes.argmin()}. Drop such rows."
        )
    classes = _validate_classes(np.asarray(unique_labels), parameter_name)
    check_max_classes(classes)
    sort_order = np.argsort(classes)
    ranks = np.argsort(sort_order).astype(np.min_scalar_type(len(classes)))
    return EncodedLabels(classes[sort_order], ranks.take(codes))


def _validate_classes(unique_labels: Array, parameter_name: str) -> Array:
    """Return the labels if all are strings, or all are whole numbers; otherwise raise."""
    is_text = [isinstance(label, str) for label in unique_labels]
    if all(is_text):
        return unique_labels
    if any(is_text):
        text_label = unique_labels[is_text.index(True)]
        other_label = unique_labels[is_text.index(False)]
        raise ValueError(
            f"{parameter_name} mixes text and other labels, such as {text_label!r} and "
            f"{other_label!r}."
        )
    classes = unique_labels
    if classes.dtype == object:
        classes = pd.Series(classes).infer_objects().to_numpy()
    if classes.dtype.kind == "c":
        raise ValueError(
            f"Complex data not supported: {parameter_name} must hold text or integers."
        )
    if classes.dtype.kind not in "biuf":
        raise ValueError(
            f"Unknown label type: {parameter_name} holds {classes[0]!r}. Use text or integers."
        )
    is_whole = np.isfinite(classes) & (classes == np.floor(classes))
    if not is_whole.all():
        raise ValueError(
            f"Unknown label type: {parameter_name} is continuous (it holds "
            f"{classes[~is_whole][0]}). Pass class labels, not measurements or probabilities."
        )
    return classes
