"""GPyTorch in float64 with Cholesky solves: exact, sparse (SGPR) and Student-t variational GPs."""

from __future__ import annotations

import gpytorch
import numpy as np
import torch
from gpytorch import kernels, likelihoods, mlls, settings, variational
from gpytorch.distributions import MultivariateNormal
from gpytorch.utils.quadrature import GaussHermiteQuadrature1D
from torch.nn.utils import parameters_to_vector, vector_to_parameters

import common
from common import Array, Report


class Regression(gpytorch.models.ExactGP):
    def __init__(self, x: torch.Tensor, y: torch.Tensor, inducing: int) -> None:
        super().__init__(x, y, likelihoods.GaussianLikelihood())
        self.likelihood.noise = common.NOISE
        self.kernel = squared_exponential(x)
        if inducing:
            self.kernel = kernels.InducingPointKernel(self.kernel, x[:inducing].clone(), self.likelihood)

    def forward(self, x: torch.Tensor) -> MultivariateNormal:
        return MultivariateNormal(x.new_zeros(len(x)), self.kernel(x))


class Variational(gpytorch.models.ApproximateGP):
    """A whitened full-covariance posterior over the latent values at every training row."""

    def __init__(self, x: torch.Tensor) -> None:
        posterior = variational.NaturalVariationalDistribution(len(x))
        super().__init__(variational.VariationalStrategy(self, x, posterior, learn_inducing_locations=False))
        self.kernel = squared_exponential(x)

    def forward(self, x: torch.Tensor) -> MultivariateNormal:
        return MultivariateNormal(x.new_zeros(len(x)), self.kernel(x))


def squared_exponential(x: torch.Tensor) -> kernels.Kernel:
    kernel = kernels.ScaleKernel(kernels.RBFKernel(ard_num_dims=x.shape[1]))
    kernel.base_kernel.lengthscale, kernel.outputscale = 1.0, 1.0
    return kernel


def regression(path: str, inducing: int, iterations: int) -> Report:
    x, y = map(torch.tensor, common.table(path))
    model = Regression(x, y, inducing).train()
    bound = mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    parameters = list(model.parameters())

    def loss(point: Array) -> tuple[float, Array]:
        vector_to_parameters(torch.tensor(point), parameters)
        value = -len(y) * bound(model(x), y)
        return value.item(), torch.cat([g.reshape(-1) for g in torch.autograd.grad(value, parameters)]).numpy()

    return common.maximise(loss, parameters_to_vector(parameters).detach().numpy(), iterations)[1]


def exact_gp(path: str) -> Report:
    return regression(path, 0, common.EXACT_ITERATIONS)


def sparse_gp(path: str) -> Report:
    # The Woodbury path for low-rank covariances is only taken with the fast settings on.
    with settings.fast_computations(False, True, True), settings.max_cholesky_size(800):
        return regression(path, common.INDUCING, common.SPARSE_ITERATIONS)


def robust_gp(path: str) -> Report:
    x, y = map(torch.tensor, common.table(path))
    likelihood = likelihoods.StudentTLikelihood()
    likelihood.deg_free, likelihood.noise = common.STUDENT_DF, common.NOISE
    likelihood.raw_deg_free.requires_grad_(False)
    model = Variational(x).train()
    bound = mlls.VariationalELBO(likelihood, model, num_data=len(y))
    model(x)  # The first call initialises the variational parameters.
    optimisers = [
        gpytorch.optim.NGD(model.variational_parameters(), num_data=len(y), lr=0.2),
        torch.optim.Adam([*model.hyperparameters(), likelihood.raw_noise], lr=0.2, betas=(0.9, 0.9)),
    ]

    def step() -> float:
        bound.zero_grad()
        value = bound(model(x), y)
        (-value).backward()
        for optimiser in optimisers:
            optimiser.step()
        return len(y) * value.item()

    report = common.climb(step)
    likelihood.quadrature = GaussHermiteQuadrature1D(common.FINE_NODES)
    return {**report, "objective": len(y) * bound(model(x), y).item(), "method": "natural gradients and Adam"}


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    with settings.fast_computations(False, False, False), settings.max_cholesky_size(np.inf):
        common.run(["gpytorch", "torch"], exact_gp, sparse_gp, robust_gp)
