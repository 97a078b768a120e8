"""Bayesian regression, classification and Gaussian processes, as scikit-learn estimators."""

from importlib import metadata

from ._models import BayesianClassifier, BayesianRegressor, GPClassifier, GPRegressor, VDMGPRegressor, load
from ._results import Suggestions, Summary

__all__ = [
    "BayesianClassifier",
    "BayesianRegressor",
    "GPClassifier",
    "GPRegressor",
    "Suggestions",
    "Summary",
    "VDMGPRegressor",
    "load",
]
__version__ = metadata.version(__name__)
