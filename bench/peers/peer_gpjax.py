"""GPJax. Its fit functions compile at every call, so their steps are compiled here, outside the timing."""

from __future__ import annotations

from collections.abc import Callable

import equinox as eqx
import gpjax as gpx
import jax
import jax.numpy as jnp
import optax
import paramax
from gpjax import natural_gradients, objectives, variational_families
from jax.flatten_util import ravel_pytree

import common
from common import Report

Objective = Callable[[eqx.Module, gpx.Dataset], jax.Array]


def problem(path: str) -> tuple[gpx.Dataset, gpx.gps.Prior]:
    x, y = common.table(path)
    kernel = gpx.kernels.RBF(lengthscale=jnp.ones(x.shape[1]))
    return gpx.Dataset(jnp.asarray(x), jnp.asarray(y[:, None])), gpx.gps.Prior(kernel, gpx.mean_functions.Zero())


def lbfgs(model: eqx.Module, objective: Objective, data: gpx.Dataset, iterations: int) -> Report:
    parameters, static = eqx.partition(model, eqx.is_inexact_array)
    start, unravel = ravel_pytree(parameters)
    loss = jax.jit(jax.value_and_grad(lambda point: -objective(eqx.combine(unravel(point), static), data)))
    return common.maximise(loss, jax.device_get(start), iterations)[1]


def exact_gp(path: str) -> Report:
    data, prior = problem(path)
    model = prior * gpx.likelihoods.Gaussian(common.NOISE**0.5)
    return lbfgs(model, objectives.conjugate_mll, data, common.EXACT_ITERATIONS)


def sparse_gp(path: str) -> Report:
    data, prior = problem(path)
    model = prior * gpx.likelihoods.Gaussian(common.NOISE**0.5)
    family = variational_families.CollapsedVariationalGaussian(model, data.X[: common.INDUCING])
    return lbfgs(family, objectives.collapsed_elbo, data, common.SPARSE_ITERATIONS)


def robust_gp(path: str) -> Report:
    """The dual form needs far fewer steps than the whitened one. Longer steps than these diverge."""
    data, prior = problem(path)
    likelihood = gpx.likelihoods.StudentT(paramax.NonTrainable(jnp.asarray(common.STUDENT_DF)), common.NOISE**0.5)
    family = variational_families.DualVariationalGaussian(prior * likelihood, data.X)
    family = eqx.tree_at(lambda f: f.inducing_inputs, family, replace_fn=paramax.non_trainable)
    posterior, hyper = natural_gradients.partition_variational(family)
    adam = optax.adam(0.4, b2=0.9)
    state = adam.init(eqx.filter(hyper, eqx.is_inexact_array))

    def loss(family: eqx.Module, data: gpx.Dataset) -> jax.Array:
        return -objectives.dual_elbo(family, data)

    @eqx.filter_jit
    def advance(posterior: eqx.Module, hyper: eqx.Module, state: optax.OptState) -> tuple:
        posterior, _ = natural_gradients.natural_gradient_step(posterior, hyper, data, loss, jnp.asarray(0.5))
        value, slope = eqx.filter_value_and_grad(lambda h: loss(eqx.combine(posterior, h), data))(hyper)
        updates, state = adam.update(slope, state)
        return posterior, eqx.apply_updates(hyper, updates), state, -value

    def step() -> float:
        nonlocal posterior, hyper, state
        posterior, hyper, state, bound = advance(posterior, hyper, state)
        return float(bound)

    report = common.climb(step)
    fine = gpx.likelihoods.StudentT(
        common.STUDENT_DF, hyper.model.likelihood.scale, gpx.integrators.GHQuadratureIntegrator(common.FINE_NODES)
    )
    family = eqx.tree_at(lambda f: f.model.likelihood, eqx.combine(posterior, hyper), fine)
    return {**report, "objective": -float(loss(family, data)), "method": "dual natural gradients and Adam"}


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    common.run(["gpjax", "jax"], exact_gp, sparse_gp, robust_gp)
