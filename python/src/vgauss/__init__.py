"""Bayesian regression, classification and Gaussian processes, as scikit-learn estimators."""

from importlib import metadata

from ._answers import compare
from ._models import (
    BayesianClassifier,
    BayesianRegressor,
    BayesianSurvival,
    GPClassifier,
    GPRegressor,
    VDMGPClassifier,
    VDMGPRegressor,
    load,
)
from ._optimizer import Optimizer
from ._results import Points, Report, Suggestions, Summary

__all__ = [
    "BayesianClassifier",
    "BayesianRegressor",
    "BayesianSurvival",
    "GPClassifier",
    "GPRegressor",
    "Optimizer",
    "Points",
    "Report",
    "Suggestions",
    "Summary",
    "VDMGPClassifier",
    "VDMGPRegressor",
    "compare",
    "load",
]
__version__ = metadata.version(__name__)
