"""celerite2's Gaussian process along one input."""

from __future__ import annotations

import time

import celerite2
import numpy as np
from scipy import optimize

import common
from common import Array, Report


def rough(path: str) -> Report:
    """Learn a Matérn 1/2 kernel, the noise and the mean as its tutorial does: by L-BFGS on differences."""
    x, y = common.table(path)
    t = x[:, 0].copy()

    def loss(point: Array) -> float:
        variance, rate, noise = np.exp(point[:3])
        process = celerite2.GaussianProcess(celerite2.terms.RealTerm(a=variance, c=rate), mean=point[3])
        process.compute(t, diag=noise, check_sorted=False, quiet=True)
        return -float(process.log_likelihood(y)) / len(y)

    start = np.array([0, np.log(0.1), np.log(common.NOISE), 0])
    begin = time.perf_counter()
    result = optimize.minimize(loss, start, method="L-BFGS-B")
    return {"seconds": time.perf_counter() - begin, "objective": -len(y) * result.fun, "evaluations": result.nfev}


if __name__ == "__main__":
    common.run(["celerite2"], rough)
