"""Losses, the risk that they measure (eq. 9), and the decision that minimises it (eq. 16).

``check_loss`` converts every accepted form of the ``loss`` parameter to a ``BaseLoss``::

    BaseLoss
        MatrixLoss              the risk is the mean of a loss matrix
            ZeroOneLoss         "zero_one"
            CostMatrix          an array or a DataFrame
            Costs
            ClassRateLoss       the matrix depends on the class sizes
                BalancedErrorLoss   "ber", eq. 14
                WeightedErrorLoss   {label: weight}, eq. 17
        MetricLoss              the matrix is searched for on validation data
            FMeasure, GMean, Sensitivity
"""

from lberlib.losses._base import BaseLoss
from lberlib.losses._bayes_rule import decide
from lberlib.losses._costs import Costs
from lberlib.losses._functions import (
    LossLike,
    best_threshold,
    check_loss,
    empirical_risk,
    loss_matrix,
)
from lberlib.losses._metric_losses import FMeasure, GMean
from lberlib.losses._scorer import make_risk_scorer
from lberlib.losses._sensitivity import Sensitivity

__all__ = [
    "BaseLoss",
    "Costs",
    "FMeasure",
    "GMean",
    "LossLike",
    "Sensitivity",
    "best_threshold",
    "check_loss",
    "decide",
    "empirical_risk",
    "loss_matrix",
    "make_risk_scorer",
]
