"""Not a library: the textbook objectives and their analytic gradients in NumPy and SciPy.

It checks the libraries' objective values, and shows what a skilled user gets from BLAS alone.
"""

from __future__ import annotations

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack
from sklearn.datasets import load_svmlight_file

import common
from common import JITTER, Array, Report


def fit_logistic(x: sparse.csr_matrix, sign: Array) -> float:
    """Natural-gradient steps of length one until the bound moves by less than 0.01."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(12)
    weights /= weights.sum()
    identity = np.eye(x.shape[1])
    mean, factor, previous = np.zeros(x.shape[1]), 1e-3 * identity, -np.inf
    for _ in range(100):
        projected = x @ factor
        deviation = np.sqrt(np.einsum("ij,ij->i", projected, projected))
        fitted = 1 / (1 + np.exp(-(sign * (x @ mean) + nodes[:, None] * deviation)))
        divergence = 0.5 * (np.sum(factor**2) + mean @ mean - len(mean)) - np.log(np.diag(factor)).sum()
        bound = (weights @ np.log(fitted)).sum() - divergence
        if abs(bound - previous) < 0.01:
            break
        previous = bound
        curvature = weights @ (fitted * (1 - fitted))
        precision = identity + (x.T @ x.multiply(curvature[:, None]).tocsr()).toarray()
        factor = linalg.solve_triangular(linalg.cholesky(precision), identity)
        mean += factor @ (factor.T @ (x.T @ (sign * (1 - weights @ fitted)) - mean))
    return float(bound)


def logistic(path: str) -> Report:
    x, sign = load_svmlight_file(path)
    return {"seconds": common.best(lambda: fit_logistic(x, sign)), "objective": fit_logistic(x, sign)}


def kernel(a: Array, b: Array, log_variance: float) -> Array:
    """The squared exponential between rows already divided by their lengthscales."""
    left = np.column_stack([a, log_variance - 0.5 * (a * a).sum(1), np.ones(len(a))])
    right = np.column_stack([b, np.ones(len(b)), -0.5 * (b * b).sum(1)])
    exponent = left @ right.T
    return np.exp(exponent, out=exponent)


def kernel_gradient(weighted: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """Given (dF/dK) * K, the gradients for (log lengthscales, log variance) and for a."""
    rows, columns, mixed = weighted.sum(1), weighted.sum(0), weighted @ b
    lengthscales = rows @ a**2 + columns @ b**2 - 2 * (a * mixed).sum(0)
    return np.append(lengthscales, rows.sum()), mixed - rows[:, None] * a


def start(x: Array) -> Array:
    return np.log([1.0] * x.shape[1] + [1.0, common.NOISE])


def exact_gp(path: str) -> Report:
    """Maximise the marginal likelihood over log (lengthscales, variance, noise)."""
    x, y = common.table(path)

    def loss(point: Array) -> tuple[float, Array]:
        a, noise = x / np.exp(point[:-2]), np.exp(point[-1])
        covariance = kernel(a, a, point[-2]).T
        work = covariance.copy(order="F")
        work[np.diag_indices_from(work)] += noise
        work = linalg.cholesky(work, lower=True, overwrite_a=True, check_finite=False)
        alpha = lapack.dpotrs(work, y, lower=1)[0]
        value = 0.5 * (y @ alpha + len(y) * np.log(2 * np.pi)) + np.log(np.diag(work)).sum()
        # The lower triangle of inverse - alpha alpha', with its diagonal halved, is the loss's dK.
        work = lapack.dpotri(work, lower=1, overwrite_c=1)[0]
        work = linalg.blas.dsyr(-1.0, alpha, a=work, lower=1, overwrite_a=1)
        work[np.diag_indices_from(work)] *= 0.5
        noise_slope = noise * np.trace(work)
        work *= covariance
        return value, np.append(kernel_gradient(work, a, a)[0], noise_slope)

    return common.maximise(loss, start(x), common.EXACT_ITERATIONS)[1]


class Collapsed:
    """Titsias's posterior at one point: log (lengthscales, variance, noise), then the inducing inputs."""

    def __init__(self, point: Array, x: Array, y: Array) -> None:
        d = x.shape[1]
        self.lengthscales, self.log_variance, self.noise = np.exp(point[:d]), point[d], np.exp(point[d + 1])
        self.x, self.y, self.z = x / self.lengthscales, y, point[d + 2 :].reshape(-1, d) / self.lengthscales
        self.identity = np.eye(len(self.z))
        self.k_zz, self.k_zx = kernel(self.z, self.z, point[d]), kernel(self.z, self.x, point[d])
        self.whiten = lapack.dtrtri(linalg.cholesky(self.k_zz + JITTER * self.identity, lower=True), lower=1)[0]
        self.a = linalg.blas.dtrmm(1.0, self.whiten, self.k_zx.T, side=1, lower=1, trans_a=1).T
        self.gram = self.a @ self.a.T / self.noise
        self.factor = linalg.cholesky(self.identity + self.gram, lower=True)
        self.covariance = linalg.cho_solve((self.factor, True), self.identity)
        self.mean = self.covariance @ (self.a @ y) / self.noise

    def loss(self) -> tuple[float, Array]:
        n, residual = len(self.y), self.y - self.mean @ self.a
        prior = n * np.exp(self.log_variance) / self.noise
        misfit = residual @ residual / self.noise + prior - np.trace(self.gram)
        value = (
            0.5 * (n * np.log(2 * np.pi * self.noise) + misfit + self.mean @ self.mean)
            + np.log(np.diag(self.factor)).sum()
        )
        shrink = self.identity - self.covariance
        d_zx = (self.whiten.T @ shrink / self.noise) @ self.a
        d_zx = linalg.blas.dger(1 / self.noise, residual, self.mean @ self.whiten, a=d_zx.T, overwrite_a=1).T
        d_zx *= self.k_zx
        d_zz = 0.5 * self.whiten.T @ (shrink - np.outer(self.mean, self.mean) - self.gram) @ self.whiten
        hyper_zx, z_zx = kernel_gradient(d_zx, self.z, self.x)
        hyper_zz, z_zz = kernel_gradient(d_zz * self.k_zz, self.z, self.z)
        hyper = np.append(hyper_zx + hyper_zz, 0.5 * (np.trace(shrink) + misfit - n))
        hyper[-2] -= 0.5 * prior
        return value, -np.append(hyper, (z_zx + 2 * z_zz) / self.lengthscales)


def sparse_gp(path: str) -> Report:
    x, y = common.table(path)
    point = np.append(start(x), x[: common.INDUCING])
    return common.maximise(lambda p: Collapsed(p, x, y).loss(), point, common.SPARSE_ITERATIONS)[1]


if __name__ == "__main__":
    common.run(["numpy", "scipy"], logistic, exact_gp, sparse_gp)
