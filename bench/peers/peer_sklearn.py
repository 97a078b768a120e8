"""scikit-learn's point estimates: a floor for the time of a posterior."""

from __future__ import annotations

import itertools
import os
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse, special
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

import common
from common import Array, Report

CLOSE = 0.1  # nats from the optimum at which a solver has found the point estimate


def logistic(path: str, scale: str, *solvers: str) -> Report:
    """The fastest of the solvers, on one thread or all, each at the loosest tolerance that comes CLOSE."""
    x, y = load(path)
    variance = float(scale) ** 2
    estimator = partial(LogisticRegression, C=variance, fit_intercept=False, max_iter=5000)

    def objective(model: LogisticRegression) -> float:
        w = model.fit(x, y).coef_[0]
        return float(special.log_expit(np.where(y > 0, 1, -1) * (x @ w)).sum() - 0.5 * w @ w / variance)

    optimum = objective(estimator(solver=solvers[0], tol=1e-8))
    timings = []
    for solver in solvers:
        models = (estimator(solver=solver, tol=10.0**-digits) for digits in itertools.count(3))
        model = next(model for model in models if objective(model) > optimum - CLOSE)
        for threads in {1, os.cpu_count()}:
            with threadpool_limits(threads):
                seconds = common.best(partial(model.fit, x, y))
            timings.append((seconds, f"{solver}, tol={model.tol:g}, {'one thread' if threads == 1 else 'all threads'}"))
    seconds, method = min(timings)
    return {"seconds": seconds, "method": method}


def load(path: str) -> tuple[Array | sparse.csr_matrix, Array]:
    if path.endswith(".csv"):
        cells = pd.read_csv(path).to_numpy()
        return np.ascontiguousarray(cells[:, :-1]), cells[:, -1].copy()
    x, y = load_svmlight_file(path)
    return sparse.csr_matrix((x.data, x.indices.astype(np.int32), x.indptr.astype(np.int32)), x.shape), y


def predict_row(path: str) -> Report:
    x, y = common.table(path)
    model, row = Ridge().fit(x, y), x[:1]
    return {"seconds": common.best(lambda: model.predict(row))}


def predict_table(path: str, method: str) -> Report:
    x, y = common.table(path)
    model = (Ridge() if method == "predict" else LogisticRegression()).fit(x, y)
    return {"seconds": common.best(lambda: getattr(model, method)(x))}


if __name__ == "__main__":
    common.run(["scikit-learn"], logistic, predict_row, predict_table)
