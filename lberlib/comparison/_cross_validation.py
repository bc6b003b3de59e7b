"""Fit each learner on each fold, and predict every test sample without using its label."""

from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from lberlib._model_selection.folds import Folds, make_forward_folds, make_stratified_folds
from lberlib._utils.estimators import fit_estimator, predict_posteriors
from lberlib._utils.threads import limit_openmp_threads
from lberlib._utils.types import Classifier, FloatArray, IndexArray
from lberlib.comparison._candidates import Candidate
from lberlib.comparison._encoding import make_encoder
from lberlib.comparison._learners import LearnerId, Learners, check_feasible
from lberlib.comparison._tables.dataset import PreparedDataset
from lberlib.evaluation._inner_folds import clone_with_group_folds
from lberlib.models._decision_rule import DecisionRule, estimate_priors
from lberlib.models._out_of_fold import OutOfFoldPosteriors

N_FOLDS = 5
_NEVER_TESTED = -1


class Predictions(NamedTuple):
    """A candidate's out-of-fold predictions for the tested samples."""

    #: Indices into the classes, with shape (n_samples,).
    codes: IndexArray
    #: Shape (n_samples, n_classes).
    probabilities: FloatArray


class _EncodedFold(NamedTuple):
    """A fold's row indices, and its features after an encoder fitted on its training rows."""

    train_rows: IndexArray
    test_rows: IndexArray
    X_train: FloatArray
    X_test: FloatArray


class CrossValidation:
    """The folds of a data set, and each learner's out-of-fold posteriors."""

    def __init__(self, dataset: PreparedDataset, seed: int) -> None:
        self.dataset = dataset
        self.seed = seed
        self.folds = _make_folds(dataset, seed)
        self._labels = dataset.grouped_labels.labels
        #: The fold that tests each sample. Forward folds never test the earliest samples.
        self.fold_indices = np.full(len(self._labels.codes), _NEVER_TESTED)
        for fold_index, (_, test_rows) in enumerate(self.folds):
            self.fold_indices[test_rows] = fold_index
        self.tested_rows = np.flatnonzero(self.fold_indices != _NEVER_TESTED)
        if not self.folds or self._count_min_tested_groups() < 2:
            raise ValueError(
                "time= needs groups of every class both early and late. If the same groups occur "
                "throughout the table, and you will predict their own later rows, pass "
                "groups=False."
            )
        self.tested_labels = dataset.grouped_labels.take_rows(self.tested_rows)
        #: The error message of each learner that could not be fitted.
        self.failures: dict[LearnerId, str] = {}
        self._posteriors: dict[LearnerId, FloatArray] = {}
        self._fold_seconds: dict[LearnerId, list[float]] = {}

    def fit_learners(self, learners: Learners, n_jobs: int | None) -> Iterator[None]:
        """Fit every learner on every fold in threads, yielding after each fit."""
        shape = len(self._labels.classes), len(self._labels.codes)
        for learner_id in learners:
            self._posteriors[learner_id] = np.zeros(shape)
            self._fold_seconds[learner_id] = []
        jobs = (
            delayed(self._fit_fold)(learner_id, learner, fold)
            for fold in self._encode_folds()
            for learner_id, learner in learners.items()
        )
        yield from Parallel(n_jobs, require="sharedmem", return_as="generator_unordered")(jobs)

    def predict_out_of_fold(self, candidate: Candidate) -> Predictions:
        """Predict each fold's test samples, with a rule fitted as the final model's will be."""
        codes = np.empty_like(self._labels.codes)
        probabilities = np.empty((len(codes), len(self._labels.classes)))
        for train_rows, test_rows in self.folds:
            rule = self._fit_decision_rule(candidate, train_rows)
            posteriors = self._average_posteriors(candidate, test_rows)
            codes[test_rows] = rule.predict_codes(posteriors.copy())
            probabilities[test_rows] = rule.compute_probabilities(posteriors)
        return Predictions(codes[self.tested_rows], probabilities[self.tested_rows])

    def collect_out_of_fold(self, candidate: Candidate, rows: IndexArray) -> OutOfFoldPosteriors:
        """Return a candidate's posteriors for some tested rows, with a calibration to them."""
        grouped_labels = self.dataset.grouped_labels.take_rows(rows)
        return OutOfFoldPosteriors(self._average_posteriors(candidate, rows), grouped_labels)

    def compute_fold_seconds(self, candidate: Candidate) -> float:
        """Return the mean time to fit and predict one fold, summed over a candidate's learners."""
        means = [np.mean(self._fold_seconds[learner_id]) for learner_id in candidate.learner_ids]
        return float(sum(means))

    def _count_min_tested_groups(self) -> int:
        return self.dataset.grouped_labels.take_rows(self.tested_rows).count_min_class_groups()

    def _encode_folds(self) -> Iterator[_EncodedFold]:
        """Yield the folds one at a time, so that their matrices are not all held at once."""
        features = self.dataset.features
        for train_rows, test_rows in self.folds:
            encoder = make_encoder(self.dataset.column_kinds, self.seed)
            X_train = encoder.fit_transform(features.iloc[train_rows])
            X_test = encoder.transform(features.iloc[test_rows])
            yield _EncodedFold(train_rows, test_rows, X_train, X_test)

    def _fit_fold(self, learner_id: LearnerId, learner: Classifier, fold: _EncodedFold) -> None:
        """Store one learner's posteriors and time on one fold, or its error message."""
        start_time = perf_counter()
        classes = self._labels.classes
        train_labels = self.dataset.grouped_labels.take_rows(fold.train_rows)
        model = clone_with_group_folds(learner, train_labels, self.seed)
        try:
            check_feasible(learner_id, len(classes), fold.X_train.shape[1])
            with limit_openmp_threads():
                # Each model gets its own copy of X, which it may modify in place.
                fit_estimator(model, fold.X_train.copy(), train_labels.labels.decode(), "it")
                if hasattr(model, "predict_proba"):
                    posteriors = predict_posteriors(model, fold.X_test.copy(), classes)
                else:
                    is_predicted = classes[:, None] == model.predict(fold.X_test.copy())
                    posteriors = is_predicted.astype(float)
            self._posteriors[learner_id][:, fold.test_rows] = posteriors
            self._fold_seconds[learner_id].append(perf_counter() - start_time)
        except (ValueError, TypeError, MemoryError) as error:
            self.failures[learner_id] = str(error).strip().rstrip(".") or type(error).__name__

    def _fit_decision_rule(self, candidate: Candidate, train_rows: IndexArray) -> DecisionRule:
        """Fit one fold's rule on the out-of-fold posteriors of its training rows."""
        classes = self._labels.classes
        validation_rows = train_rows[self.fold_indices[train_rows] != _NEVER_TESTED]
        has_every_class = self._labels.take_rows(validation_rows).count_classes().all()
        out_of_fold = None
        effective_sizes = None
        if has_every_class and not candidate.is_baseline:
            out_of_fold = self.collect_out_of_fold(candidate, validation_rows)
            validation_labels = self.dataset.grouped_labels.take_rows(validation_rows)
            effective_sizes = validation_labels.compute_effective_sizes()
        loss = candidate.loss.adapt_to_fold(classes, effective_sizes)
        priors = estimate_priors(self._labels.take_rows(train_rows).count_classes(), out_of_fold)
        return DecisionRule.from_priors(loss, classes, priors, candidate.prevalence, out_of_fold)

    def _average_posteriors(self, candidate: Candidate, rows: IndexArray) -> FloatArray:
        posteriors = [self._posteriors[learner_id][:, rows] for learner_id in candidate.learner_ids]
        mean_posteriors: FloatArray = np.mean(posteriors, axis=0)
        return mean_posteriors


def _make_folds(dataset: PreparedDataset, seed: int) -> Folds:
    """Return stratified folds of groups, or forward folds if the data set has times."""
    purpose = "cross-validation"
    if dataset.group_column:
        purpose += f" by {dataset.group_column!r} (if that is not the group column, pass groups=)"
    dataset.grouped_labels.check_class_sizes(N_FOLDS, purpose)
    if dataset.times is None:
        return make_stratified_folds(dataset.grouped_labels, N_FOLDS, seed)
    return make_forward_folds(dataset.grouped_labels, N_FOLDS, dataset.times)
