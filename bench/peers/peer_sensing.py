"""The sparse linear model's bound by L-BFGS on the mean and the Cholesky factor, as Challis and Barber fit it.

`go run ./bench sensing` writes the problem, with a start and the bound to stop at, and runs this script.
"""

from __future__ import annotations

import argparse
import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

Array = NDArray[np.float64]
Objective = Callable[[Array], tuple[float, Array]]

NOISE_VARIANCE = 0.005
SIDE = 64
REPEATS = 3


def laplace(mean: Array, variance: Array, scale: float | Array) -> tuple[float, Array, Array]:
    """The sum of E log φ, its slope in each mean, and -2 times that in each variance."""
    deviation = np.sqrt(variance)
    t = mean / deviation
    twice_density, sign = np.sqrt(2 / np.pi) * np.exp(-t * t / 2), special.erf(t / np.sqrt(2))
    value = -np.log(2 * scale) - (deviation * twice_density + mean * sign) / scale
    return float(value.sum()), -sign / scale, twice_density / (deviation * scale)


def constant(measurements: int, coefficients: int) -> float:
    """What the noise's normaliser and the entropy add to the bound."""
    return float(coefficients * (1 + np.log(2 * np.pi)) - measurements * np.log(2 * np.pi * NOISE_VARIANCE)) / 2


def full(problem: Mapping[str, Array]) -> tuple[Objective, Array]:
    """A full factor and Laplace sites on the coefficients, from the prior's mean and variance."""
    rows, values, scale = problem["rows"], problem["values"], 0.2
    n, d = rows.shape
    upper = np.triu(np.ones((d, d), dtype=bool))
    factor = np.sqrt(2) * scale * np.eye(d)

    def objective(x: Array) -> tuple[float, Array]:
        mean, factor[upper] = x[:d], x[d:]
        residual, projected = values - rows @ mean, factor @ rows.T
        bound, slope, curvature = laplace(mean, np.einsum("ij,ij->j", factor, factor), scale)
        bound += np.log(np.abs(factor.diagonal())).sum() + constant(n, d)
        bound -= (residual @ residual + np.vdot(projected, projected)) / (2 * NOISE_VARIANCE)
        fall = (projected / NOISE_VARIANCE) @ rows + factor * curvature
        fall[np.diag_indices(d)] -= 1 / factor.diagonal()
        return -bound, np.concatenate([-slope - residual @ rows / NOISE_VARIANCE, fall[upper]])

    return objective, np.concatenate([np.zeros(d), factor[upper]])


def daubechies(n: int) -> Array:
    """One level of the periodic transform with four taps."""
    low = np.array([1, 3, 3, 1]) + np.sqrt(3) * np.array([1, 1, -1, -1])
    step = np.zeros((n, n))
    for i in range(n // 2):
        columns = (2 * i + np.arange(4)) % n
        step[i, columns], step[n // 2 + i, columns] = low, low[::-1] * [1, -1, 1, -1]
    return np.asarray(step / np.sqrt(32))


LEVELS = [daubechies(SIDE >> level) for level in range(5)]


def wavelets(images: Array, transposed: bool = False) -> Array:
    """The transform of each row of images."""
    out = images.reshape(-1, SIDE, SIDE).copy()
    for step in [level.T for level in reversed(LEVELS)] if transposed else LEVELS:
        out[:, : len(step), : len(step)] = step @ out[:, : len(step), : len(step)] @ step.T
    return out.reshape(images.shape)


def chevron(problem: Mapping[str, Array]) -> tuple[Objective, Array]:
    """A chevron factor and Laplace sites on differences and wavelets, from an earlier posterior."""
    rows, values, lead = problem["rows"], problem["values"], problem["lead"].astype(int)
    (n, d), k = rows.shape, len(lead)
    step, identity = sparse.diags([-1.0, 1.0], [0, 1], shape=(SIDE - 1, SIDE)), sparse.eye(SIDE)
    differences = sparse.vstack([sparse.kron(identity, step), sparse.kron(step, identity)]).tocsr()
    differences.eliminate_zeros()
    squares = sparse.vstack([differences.power(2), sparse.csr_matrix(wavelets(np.eye(d)).T ** 2)]).tocsr()
    split = differences.shape[0]
    scales = np.concatenate([np.full(split, 0.1), np.full(d, 0.14)])
    column_squares = (rows**2).sum(axis=0) / NOISE_VARIANCE
    rest, below = np.setdiff1d(np.arange(d), lead), np.tril_indices(k, -1)

    def objective(x: Array) -> tuple[float, Array]:
        both, deviation = x[: (k + 1) * d].reshape(k + 1, d), x[(k + 1) * d :]  # the mean, then the full rows
        variance, pivots = np.zeros(d), both[1 + np.arange(k), lead]
        variance[rest] = deviation**2
        measured, filtered = both @ rows.T, np.hstack([(differences @ both.T).T, wavelets(both)])
        measured[0] -= values
        spread = np.einsum("ij,ij->j", filtered[1:], filtered[1:]) + squares @ variance
        bound, slope, curvature = laplace(filtered[0], spread, scales)
        bound += np.log(np.abs(pivots)).sum() + np.log(np.abs(deviation)).sum() + constant(n, d)
        bound -= (np.vdot(measured, measured) / NOISE_VARIANCE + column_squares @ variance) / 2
        filtered *= curvature
        filtered[0] = -slope
        fall = (measured / NOISE_VARIANCE) @ rows + filtered[:, :split] @ differences
        fall += wavelets(filtered[:, split:], transposed=True)
        fall[1 + np.arange(k), lead] -= 1 / pivots
        fall[1 + below[0], lead[below[1]]] = 0
        precision = (squares.T @ curvature + column_squares)[rest]
        return -bound, np.concatenate([fall.ravel(), precision * deviation - 1 / deviation])

    rotation, _ = np.linalg.qr(problem["panel"][lead].T)
    triangular = (problem["panel"] @ rotation).T
    return objective, np.concatenate([problem["mean"], triangular.ravel(), np.sqrt(problem["independent"][rest])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=["fit", "update"])
    parser.add_argument("problem", type=Path)
    arguments = parser.parse_args()
    problem = dict(np.load(arguments.problem))
    objective, start = (full if arguments.workload == "fit" else chevron)(problem)

    def stop_at_target(intermediate_result: optimize.OptimizeResult) -> None:
        if -intermediate_result.fun >= problem["target"][0]:
            raise StopIteration

    options, times = {"maxiter": 5000, "ftol": 0, "gtol": 0}, []
    for _ in range(REPEATS):
        begin = time.perf_counter()
        result = optimize.minimize(
            objective, start, jac=True, method="L-BFGS-B", callback=stop_at_target, options=options
        )
        times.append(time.perf_counter() - begin)
    print(json.dumps({"seconds": min(times), "evaluations": result.nfev, "objective": -result.fun}))


if __name__ == "__main__":
    main()
