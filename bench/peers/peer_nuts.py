"""NumPyro's NUTS on a generalised linear model with a normal prior, which arrives as JSON on standard input."""

import json
import sys
import time

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS

from common import Report, run

CHAINS = 4
WARMUP = 1000


def sample(draws: str) -> Report:
    """Posterior means and deviations, the intercept first. Compiling is not timed."""
    numpyro.enable_x64()
    problem = json.load(sys.stdin)
    x = np.column_stack([np.ones(len(problem["y"])), *problem["inputs"]])
    y, offset = np.array(problem["y"]), np.log(problem["exposure"] or 1.0)

    def model() -> None:
        f = x @ numpyro.sample("w", dist.Normal(0, problem["scale"]).expand([x.shape[1]])) + offset
        if problem["likelihood"] == "logistic":
            likelihood = dist.Bernoulli(logits=f)
        elif problem["likelihood"] == "poisson":
            likelihood = dist.Poisson(jax.numpy.exp(f))
        else:
            likelihood = dist.NegativeBinomial2(jax.numpy.exp(f), problem["shape"])
        numpyro.sample("y", likelihood, obs=y)

    def chain(key: jax.Array) -> jax.Array:
        mcmc = MCMC(NUTS(model), num_warmup=WARMUP, num_samples=int(draws), progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples()["w"]

    keys = jax.random.split(jax.random.key(0), CHAINS)
    compiled = jax.jit(chain).lower(keys[0]).compile()
    begin = time.perf_counter()
    w = np.stack([compiled(key) for key in keys])
    seconds = time.perf_counter() - begin
    return {
        "seconds": seconds,
        "mean": w.mean((0, 1)).tolist(),
        "sd": w.std((0, 1)).tolist(),
        "effective": numpyro.diagnostics.effective_sample_size(w).min(),
        "r_hat": numpyro.diagnostics.split_gelman_rubin(w).max(),
    }


if __name__ == "__main__":
    run(["numpyro", "jax"], sample)
