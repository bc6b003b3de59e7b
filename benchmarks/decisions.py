"""Benchmarks of threshold selection, reports, paired differences and cost-based losses."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

import lberlib
from benchmarks.common import Benchmark, make_dataset
from lberlib import (
    Costs,
    DecisionRule,
    FMeasure,
    GaussianClassifier,
    GMean,
    MinimumRiskClassifier,
    Sensitivity,
)
from lberlib.losses import LossLike


def generate_decision_benchmarks() -> Iterator[Benchmark]:
    """Yield every benchmark of this module, on a large and on a small input."""
    for n_samples in 10**6, 500:
        X, y = make_dataset(n_samples, 1)
        scores = X[:, 0] * np.sign(np.corrcoef(X[:, 0], y)[0, 1])
        yield from _generate_threshold_benchmarks(f"{n_samples:,} scores", y, scores)
        yield from _generate_report_benchmarks(f"{n_samples:,} scores", y, scores)
    for n_samples in 100_000, 500:
        yield from _generate_model_benchmarks(f"{n_samples:,} × 10", *make_dataset(n_samples, 10))
    yield from _generate_rule_benchmarks(50_000, 1000)


def _generate_threshold_benchmarks(input_name: str, y: Any, scores: Any) -> Iterator[Benchmark]:
    """Yield the benchmarks of ``best_threshold``. The reference only enumerates the thresholds."""
    losses: dict[str, LossLike] = {
        "BER": "ber",
        "costs": Costs(1, miss=7),
        "sensitivity": Sensitivity(1, 0.9),
        "F1": FMeasure(1),
        "G-mean": GMean(),
    }
    for loss_name, loss in losses.items():
        yield Benchmark(
            f"best_threshold, {loss_name}",
            input_name,
            "roc_curve",
            partial(lberlib.best_threshold, y, scores, 1, loss),
            [partial(metrics.roc_curve, y, scores)],
        )
    y_balanced = np.arange(len(y)) % 2
    for variant, variant_y, variant_scores in (
        ("tied", y, scores.round()),
        ("even classes", y_balanced, scores + y_balanced),
    ):
        yield Benchmark(
            "best_threshold, BER",
            f"{input_name}, {variant}",
            "roc_curve",
            partial(lberlib.best_threshold, variant_y, variant_scores, 1),
            [partial(metrics.roc_curve, variant_y, variant_scores)],
        )


def _generate_report_benchmarks(input_name: str, y: Any, scores: Any) -> Iterator[Benchmark]:
    """Yield the benchmarks of ``report`` and ``ber_difference``.

    The references compute no intervals, and ignore the groups.
    """
    y_first = (scores > 0.5).astype(int)
    y_second = (scores > 1).astype(int)

    def compute_metrics() -> Any:
        return metrics.confusion_matrix(y, scores > 0.5), metrics.roc_auc_score(y, scores)

    def compute_balanced_accuracies() -> Any:
        return [metrics.balanced_accuracy_score(y, y_pred) for y_pred in (y_first, y_second)]

    for name, groups in (input_name, None), (f"{input_name}, 4 to a case", np.arange(len(y)) // 4):
        yield Benchmark(
            "report",
            name,
            "confusion_matrix and roc_auc_score",
            partial(lberlib.report, y, scores, 1, 0.5, groups=groups, prevalence=0.02),
            [compute_metrics],
        )
        yield Benchmark(
            "ber_difference",
            name,
            "balanced_accuracy_score twice",
            partial(lberlib.ber_difference, y, y_first, y_second, groups=groups),
            [compute_balanced_accuracies],
        )


def _generate_model_benchmarks(input_name: str, X: Any, y: Any) -> Iterator[Benchmark]:
    """Yield the benchmarks of classifiers with a sensitivity target and with costs."""
    scoring = metrics.make_scorer(_score_constrained_specificity)
    yield Benchmark(
        "MinimumRiskClassifier.fit, sensitivity",
        f"logistic, {input_name}",
        "TunedThresholdClassifierCV",
        partial(MinimumRiskClassifier(LogisticRegression(), Sensitivity(1, 0.9)).fit, X, y),
        [partial(TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring).fit, X, y)],
    )

    model = GaussianClassifier(loss=Costs(1, miss=7)).fit(X, y)
    reference_model = FixedThresholdClassifier(QDA(solver="eigen"), threshold=1 / 8).fit(X, y)
    yield Benchmark(
        "GaussianClassifier.predict, costs",
        input_name,
        "QDA at a threshold",
        partial(model.predict, X),
        [partial(reference_model.predict, X)],
    )


def _generate_rule_benchmarks(n_samples: int, n_classes: int) -> Iterator[Benchmark]:
    """Yield the benchmarks of logit adjustment. The reference stays in the logits' precision."""
    counts = np.geomspace(1280, 5, n_classes).round()
    rule = DecisionRule(class_counts=dict(enumerate(counts)), input_type="logit").fit()
    for dtype in np.float32, np.float64:
        logits = np.random.default_rng(0).standard_normal((n_samples, n_classes), dtype)
        yield Benchmark(
            "DecisionRule.predict",
            f"{n_samples:,} × {n_classes:,} logits, {logits.dtype}",
            "NumPy's subtract and argmax",
            partial(rule.predict, logits),
            [partial(_adjust_logits, logits, np.log(counts / counts.sum()).astype(dtype))],
        )


def _adjust_logits(logits: Any, log_priors: Any) -> Any:
    return (logits - log_priors).argmax(axis=1)


def _score_constrained_specificity(y_true: Any, y_pred: Any) -> float:
    """Return the specificity if the sensitivity is at least 0.9, and -1 otherwise."""
    if y_pred[y_true == 1].mean() < 0.9:
        return -1.0
    return float(1 - y_pred[y_true == 0].mean())
