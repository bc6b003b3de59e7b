"""The estimators that ``compare`` fits."""

from collections.abc import Mapping
from enum import StrEnum
from importlib.util import find_spec

import numpy as np
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
lazy from imblearn.over_sampling import SMOTE
lazy from imblearn.pipeline import make_pipeline as make_sampling_pipeline

from lberlib._model_selection.folds import Folds
from lberlib._utils.labels import EncodedLabels
from lberlib._utils.types import Classifier
from lberlib.models import GaussianClassifier

# Beyond these limits, a learner would take many times as long as all the others.
_MAX_COVARIANCE_ENTRIES = 2_000_000
_MAX_BOOSTING_CLASSES = 20
_MIN_SAMPLES_TO_SUBSAMPLE = 200
_MAX_SMOTE_NEIGHBOURS = 5
_LOGISTIC_C = 0.3


class BuiltinLearner(StrEnum):
    """The library's own learners. Each value is the learner's name in results and messages."""

    FOREST = "forest"
    EXTRA_TREES = "extra trees"
    BOOSTING = "boosting"
    LOGISTIC = "logistic"
    WEIGHTED_LOGISTIC = "weighted logistic"
    SMOTE_LOGISTIC = "SMOTE logistic"
    GAUSSIAN = "Gaussian"


#: A :class:`BuiltinLearner`, or the result of :func:`make_user_learner_id`.
type LearnerId = str
type Learners = Mapping[LearnerId, Classifier]


def make_user_learner_id(model_name: str) -> LearnerId:
    """Return the quoted name of a user's model, which cannot equal a built-in learner's."""
    return repr(model_name)


def is_smote_available() -> bool:
    """Return whether the optional imbalanced-learn package is installed."""
    return find_spec("imblearn") is not None


def make_learners(
    labels: EncodedLabels, folds: Folds, user_models: Mapping[str, Classifier]
) -> Learners:
    """Return the unfitted learners, slowest first, so that parallel jobs finish together."""
    learners = {make_user_learner_id(name): model for name, model in user_models.items()}
    learners |= _make_tree_learners(labels, folds)
    # Standardised laboratory values have heavy tails, whose outliers would dominate a linear model.
    arcsinh_transformer = FunctionTransformer(np.arcsinh)
    # The learners take arrays, whatever scikit-learn's global transform_output is.
    arcsinh_transformer.set_output(transform="default")
    if is_smote_available():
        smote = SMOTE(k_neighbors=_count_smote_neighbours(labels, folds))
        learners[BuiltinLearner.SMOTE_LOGISTIC] = make_sampling_pipeline(
            arcsinh_transformer, smote, _make_logistic_regression()
        )
    final_steps = {
        BuiltinLearner.LOGISTIC: _make_logistic_regression(),
        BuiltinLearner.WEIGHTED_LOGISTIC: _make_logistic_regression(class_weight="balanced"),
        BuiltinLearner.GAUSSIAN: GaussianClassifier(),
    }
    for learner_id, final_step in final_steps.items():
        learners[learner_id] = make_pipeline(arcsinh_transformer, final_step)
    return learners


def check_feasible(learner_id: LearnerId, n_classes: int, n_features: int) -> None:
    """Raise if this learner would be too slow for so many classes and features."""
    n_covariance_entries = n_classes * n_features**2
    if learner_id is BuiltinLearner.GAUSSIAN and n_covariance_entries > _MAX_COVARIANCE_ENTRIES:
        raise ValueError(
            f"{n_classes} covariance matrices of {n_features:,} features are too large."
        )
    if learner_id is BuiltinLearner.BOOSTING and n_classes > _MAX_BOOSTING_CLASSES:
        raise ValueError(f"it is too slow for {n_classes} classes.")


def _make_tree_learners(labels: EncodedLabels, folds: Folds) -> dict[LearnerId, Classifier]:
    """Return the forest, the extra trees and the booster, sized for this data set."""
    n_samples = len(labels.codes)
    # Leaves grow with the data, which bounds the depth and keeps the time about linear.
    min_samples_leaf = max(int(min(n_samples / 1000, labels.count_classes().min() / 10)), 2)
    max_samples = None
    if n_samples >= _MIN_SAMPLES_TO_SUBSAMPLE:
        first_train_rows, _ = folds[0]
        max_samples = min(int(0.3 * n_samples), len(first_train_rows))
    return {
        BuiltinLearner.FOREST: RandomForestClassifier(
            50, criterion="entropy", min_samples_leaf=min_samples_leaf, max_samples=max_samples
        ),
        BuiltinLearner.EXTRA_TREES: ExtraTreesClassifier(
            60, criterion="entropy", min_samples_leaf=min_samples_leaf, max_features=0.3
        ),
        BuiltinLearner.BOOSTING: HistGradientBoostingClassifier(
            learning_rate=0.15,
            max_iter=40,
            max_depth=3,
            max_bins=63,
            max_features=0.3,
            min_samples_leaf=5,
            l2_regularization=1,
            early_stopping=False,
        ),
    }


def _make_logistic_regression(class_weight: str | None = None) -> Classifier:
    model: Classifier = LogisticRegression(max_iter=2000, class_weight=class_weight)
    # scikit-learn 1.10 deprecates C for alpha = 1 / C, which 1.9 lacks.
    if "alpha" in model.get_params():
        return model.set_params(alpha=1 / _LOGISTIC_C)
    return model.set_params(C=_LOGISTIC_C)


def _count_smote_neighbours(labels: EncodedLabels, folds: Folds) -> int:
    """Return the largest neighbour count, up to the usual 5, that every training fold allows."""
    min_class_size = min(labels.take_rows(train).count_classes().min() for train, _ in folds)
    return min(_MAX_SMOTE_NEIGHBOURS, int(min_class_size) - 1)
