"""Fit clones of an estimator on folds, and collect their scores on the test samples."""

from typing import NamedTuple

import numpy as np
from sklearn import clone
from sklearn.utils.parallel import Parallel, delayed

from lberlib._model_selection.folds import Folds
from lberlib._utils.estimators import RowIndexer, fit_estimator
from lberlib._utils.fit_params import take_param_rows
from lberlib._utils.labels import EncodedLabels
from lberlib._utils.types import Classifier, FitParams, FloatArray, IndexArray
from lberlib.models._estimator_scores import predict_scores
from lberlib.models._scores import InputType


class TrainingSet(NamedTuple):
    """The arguments of an estimator's ``fit``, for all samples."""

    rows: RowIndexer
    labels: EncodedLabels
    sample_weight: FloatArray | None
    fit_params: FitParams


def cross_validate_scores(
    estimator: Classifier,
    data: TrainingSet,
    folds: Folds,
    input_type: InputType,
    n_jobs: int | None,
) -> tuple[FloatArray, IndexArray]:
    """Return the scores (n_classes, n_tested) of the test samples, and their row indices.

    A sample of weight 0 is not tested. Raise unless every class is.
    """
    usable_folds: Folds = []
    for train_rows, test_rows in folds:
        if not data.labels.take_rows(train_rows).count_classes().all():
            continue  # The first folds of a time series may lack a class.
        if data.sample_weight is not None:
            test_rows = test_rows[data.sample_weight[test_rows] > 0]
        usable_folds.append((train_rows, test_rows))
    tested_rows = np.concatenate([np.empty(0, dtype=int), *(rows for _, rows in usable_folds)])
    data.labels.take_rows(tested_rows).check_class_sizes(1, "calibration on the test samples of cv")
    fold_scores = Parallel(n_jobs)(
        delayed(_score_fold)(clone(estimator), data, train_rows, test_rows, input_type)
        for train_rows, test_rows in usable_folds
    )
    return np.hstack(fold_scores), tested_rows


def _score_fold(
    estimator: Classifier,
    data: TrainingSet,
    train_rows: IndexArray,
    test_rows: IndexArray,
    input_type: InputType,
) -> FloatArray:
    """Fit ``estimator`` on the training rows, and return its scores on the test rows."""
    estimator = fit_estimator(
        estimator,
        data.rows[train_rows],
        data.labels.take_rows(train_rows).decode(),
        type(estimator).__name__,
        None if data.sample_weight is None else data.sample_weight[train_rows],
        take_param_rows(data.fit_params, train_rows, len(data.labels.codes)),
    )
    return predict_scores(estimator, data.rows[test_rows], data.labels.classes, input_type)
