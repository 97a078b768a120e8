"""GPflow with every step compiled to a graph (XLA is no faster): GPR, SGPR, and VGP with a Student-t likelihood."""

from __future__ import annotations

import gpflow
import numpy as np
import tensorflow as tf
import tf_keras
from gpflow.optimizers import NaturalGradient, Scipy

import common
from common import Array, Report


def squared_exponential(x: Array) -> gpflow.kernels.Kernel:
    return gpflow.kernels.SquaredExponential(lengthscales=np.ones(x.shape[1]))


def lbfgs(model: gpflow.models.GPModel, iterations: int) -> Report:
    variables, optimiser = model.trainable_variables, Scipy()
    loss = optimiser.eval_func(model.training_loss, variables, tf_fun_args={})
    return common.maximise(loss, optimiser.initial_parameters(variables).numpy(), iterations)[1]


def exact_gp(path: str) -> Report:
    x, y = common.table(path)
    model = gpflow.models.GPR((x, y[:, None]), squared_exponential(x), noise_variance=common.NOISE)
    return lbfgs(model, common.EXACT_ITERATIONS)


def sparse_gp(path: str) -> Report:
    x, y = common.table(path)
    inducing = x[: common.INDUCING].copy()
    model = gpflow.models.SGPR((x, y[:, None]), squared_exponential(x), inducing, noise_variance=common.NOISE)
    return lbfgs(model, common.SPARSE_ITERATIONS)


def robust_gp(path: str) -> Report:
    x, y = common.table(path)
    likelihood = gpflow.likelihoods.StudentT(scale=common.NOISE**0.5, df=common.STUDENT_DF)
    model = gpflow.models.VGP((x, y[:, None]), squared_exponential(x), likelihood)
    posterior = (model.q_mu, model.q_sqrt)
    gpflow.set_trainable(posterior, False)
    natural, adam = NaturalGradient(0.3), tf_keras.optimizers.legacy.Adam(0.2, beta_2=0.9)

    @tf.function
    def step() -> tf.Tensor:
        natural.minimize(model.training_loss, [posterior])
        with tf.GradientTape() as tape:
            loss = model.training_loss()
        adam.apply_gradients(
            zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables, strict=True)
        )
        return -loss

    report = common.climb(lambda: float(step()))
    likelihood.quadrature = gpflow.quadrature.NDiagGHQuadrature(1, common.FINE_NODES)
    return {**report, "objective": float(model.elbo()), "method": "natural gradients and Adam"}


if __name__ == "__main__":
    common.run(["gpflow", "tensorflow"], exact_gp, sparse_gp, robust_gp)
