"""Classifiers: a model gives posteriors, a loss gives a matrix, and a DecisionRule decides."""

from lberlib.models._decision_rule import DecisionRule
from lberlib.models._minimum_risk import MinimumRiskClassifier
from lberlib.models.gaussian import ClassMoments, GaussianClassifier

__all__ = ["ClassMoments", "DecisionRule", "GaussianClassifier", "MinimumRiskClassifier"]
