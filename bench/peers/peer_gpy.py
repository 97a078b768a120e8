"""GPy: exact and sparse regression, and Opper and Archambeau's Gaussian approximation for Student-t."""

from __future__ import annotations

import math

import GPy

import common
from common import Array, Report


def squared_exponential(x: Array) -> GPy.kern.Kern:
    return GPy.kern.RBF(x.shape[1], ARD=True)


def lbfgs(model: GPy.Model, iterations: int, goal: float = math.inf) -> Report:
    """What model.optimize does, with a trace."""
    point, report = common.maximise(model._objective_grads, model.optimizer_array.copy(), iterations, goal)
    model.optimizer_array = point
    return report


def exact_gp(path: str) -> Report:
    x, y = common.table(path)
    model = GPy.models.GPRegression(x, y[:, None], squared_exponential(x), noise_var=common.NOISE)
    return lbfgs(model, common.EXACT_ITERATIONS)


def sparse_gp(path: str) -> Report:
    x, y = common.table(path)
    model = GPy.models.SparseGPRegression(x, y[:, None], squared_exponential(x), Z=x[: common.INDUCING].copy())
    model.likelihood.variance = common.NOISE
    return lbfgs(model, common.SPARSE_ITERATIONS)


def robust_gp(path: str) -> Report:
    x, y = common.table(path)
    likelihood = GPy.likelihoods.StudentT(deg_free=common.STUDENT_DF, sigma2=common.NOISE)
    likelihood.deg_free.fix()
    model = GPy.models.GPVariationalGaussianApproximation(x, y[:, None], squared_exponential(x), likelihood)
    return {**lbfgs(model, 100_000, common.ROBUST_GOAL), "method": "L-BFGS on 2n site parameters"}


if __name__ == "__main__":
    common.run(["GPy"], exact_gp, sparse_gp, robust_gp)
