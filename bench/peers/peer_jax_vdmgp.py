"""VDMGP written directly in JAX, from the usual principal-component start: no package has this model."""

from __future__ import annotations

import timeit

import jax
import jax.numpy as jnp
import jax.scipy.linalg as jla
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

import common
from common import JITTER, Report

Parameters = dict[str, Array]

DIMENSIONS, INDUCING = 10, 20


def squared_distances(z: Array) -> Array:
    return jnp.sum((z[:, None] - z[None]) ** 2, -1)


def bumps(a: Array, r: Array, centres: Array) -> Array:
    """exp(-sum_k r_nk (a_nk - c_pk)^2) for every row n and centre p, as two matrix products."""
    return jnp.exp(-jnp.sum(r * a * a, 1)[:, None] + 2 * (r * a) @ centres.T - r @ (centres**2).T)


def psi(p: Parameters, x: Array) -> tuple[Array, Array]:
    """Psi1 (n x m), and each row's psi2 packed as its upper triangle (n x m(m+1)/2)."""
    z, amplitude = p["z"], jnp.exp(p["log_amplitude"])
    a, b = x @ p["mean"].T, x**2 @ jnp.exp(p["log_variance"]).T
    i, j = np.triu_indices(INDUCING)
    psi1 = amplitude * jnp.prod(1 + b, 1)[:, None] ** -0.5 * bumps(a, 0.5 / (1 + b), z)
    psi2 = amplitude**2 * jnp.prod(1 + 2 * b, 1)[:, None] ** -0.5 * bumps(a, 1 / (1 + 2 * b), (z[i] + z[j]) / 2)
    return psi1, psi2 * jnp.exp(-squared_distances(z)[i, j] / 4)


def divergence(p: Parameters) -> Array:
    second_moment = jnp.mean(p["mean"] ** 2 + jnp.exp(p["log_variance"]), 1)
    return jnp.sum(p["mean"].shape[1] * jnp.log(second_moment) - p["log_variance"].sum(1)) / 2


def statistics(p: Parameters, x: Array, y: Array) -> tuple[Array, Array, Array]:
    """The Cholesky factor L of Kuu, then L^-1 Psi2 L^-T and L^-1 Psi1' y, both over the noise variance."""
    noise = jnp.exp(2 * p["log_noise"])
    psi1, psi2 = psi(p, x)
    upper = jnp.zeros((INDUCING, INDUCING)).at[np.triu_indices(INDUCING)].set(psi2.sum(0))
    factor = jnp.linalg.cholesky(jnp.exp(-squared_distances(p["z"]) / 2) + JITTER * jnp.eye(INDUCING))
    half = jla.solve_triangular(factor, upper + jnp.triu(upper, 1).T, lower=True)
    gram = jla.solve_triangular(factor, half.T, lower=True)
    return factor, gram / noise, jla.solve_triangular(factor, psi1.T @ y, lower=True) / noise


def bound(p: Parameters, x: Array, y: Array) -> Array:
    n, noise = len(y), jnp.exp(2 * p["log_noise"])
    _, gram, pull = statistics(p, x, y)
    factor = jnp.linalg.cholesky(jnp.eye(INDUCING) + gram)
    c = jla.solve_triangular(factor, pull, lower=True)
    misfit = (y @ y + n * jnp.exp(2 * p["log_amplitude"])) / noise - c @ c - jnp.trace(gram)
    return -(n * jnp.log(2 * np.pi * noise) + misfit) / 2 - jnp.log(jnp.diag(factor)).sum() - divergence(p)


def predict(p: Parameters, x: Array, y: Array, x_test: Array) -> Array:
    factor, gram, pull = statistics(p, x, y)
    return psi(p, x_test)[0] @ jla.solve_triangular(factor.T, jnp.linalg.solve(jnp.eye(INDUCING) + gram, pull))


class Problem:
    """The compiled loss over a flat vector of parameters, and its start."""

    def __init__(self, path: str) -> None:
        x, y = common.table(path)
        mean = np.linalg.svd(x, full_matrices=False)[2][:DIMENSIONS] / np.sqrt(DIMENSIONS)
        start, self.unravel = ravel_pytree(
            {
                "mean": mean,
                "log_variance": np.full(mean.shape, np.log(1e-3 / x.shape[1])),
                "z": x[:INDUCING] @ mean.T,
                "log_amplitude": 0.0,
                "log_noise": np.log(0.1),
            }
        )
        self.start, self.x, self.y = np.asarray(start), jnp.asarray(x), jnp.asarray(y)
        self.compiled = jax.jit(jax.value_and_grad(lambda point, x, y: -bound(self.unravel(point), x, y)))

    def loss(self, point: common.Array) -> tuple[float, common.Array]:
        value, slope = self.compiled(point, self.x, self.y)
        return float(value), np.asarray(slope)


def evaluate(path: str) -> Report:
    """The mean of warm calls, which is what the Go benchmark on the other side reports."""
    problem = Problem(path)
    timer = timeit.Timer(lambda: problem.loss(problem.start))
    timer.timeit(10)
    return {"seconds": timer.timeit(50) / 50}


def fit(path: str, test: str) -> Report:
    """100 iterations with the amplitude and the noise held, then 600 with all free."""
    problem = Problem(path)
    free, _ = ravel_pytree({k: np.full(v.shape, v.ndim > 0) for k, v in problem.unravel(problem.start).items()})

    def held(point: common.Array) -> tuple[float, common.Array]:
        value, slope = problem.loss(point)
        return value, slope * np.asarray(free)

    point, first = common.maximise(held, problem.start, 100)
    point, second = common.maximise(problem.loss, point, 600)
    x_test, y_test = common.table(test)
    error = y_test - predict(problem.unravel(point), problem.x, problem.y, x_test)
    nmse = float(np.mean(error**2) / np.mean((y_test - problem.y.mean()) ** 2))
    return {"seconds": first["seconds"] + second["seconds"], "objective": second["objective"], "nmse": nmse}


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    common.run(["jax"], evaluate, fit)
