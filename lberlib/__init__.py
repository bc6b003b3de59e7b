"""Classifiers that minimise the balanced error rate, or any other loss you name."""

from lberlib import calibration, losses, metrics, models
from lberlib.evaluation import Report, ber_difference, bootstrap, report
from lberlib.losses import (
    Costs,
    FMeasure,
    GMean,
    Sensitivity,
    best_threshold,
    decide,
    empirical_risk,
    loss_matrix,
    make_risk_scorer,
)
from lberlib.metrics import (
    balanced_error_rate,
    ber_interval,
    class_error_rates,
    error_rate,
    weighted_error_rate,
)
from lberlib.models import ClassMoments, DecisionRule, GaussianClassifier, MinimumRiskClassifier
lazy from lberlib import comparison, datasets
lazy from lberlib.comparison import Comparison, compare

__version__ = "0.3.0"

__all__ = [
    "ClassMoments",
    "Comparison",
    "Costs",
    "DecisionRule",
    "FMeasure",
    "GMean",
    "GaussianClassifier",
    "MinimumRiskClassifier",
    "Report",
    "Sensitivity",
    "balanced_error_rate",
    "ber_difference",
    "ber_interval",
    "best_threshold",
    "bootstrap",
    "calibration",
    "class_error_rates",
    "compare",
    "comparison",
    "datasets",
    "decide",
    "empirical_risk",
    "error_rate",
    "loss_matrix",
    "losses",
    "make_risk_scorer",
    "metrics",
    "models",
    "report",
    "weighted_error_rate",
]
