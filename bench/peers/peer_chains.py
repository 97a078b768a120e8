"""NumPyro's NUTS on logistic models, with a chain on each core, timed to 1,000 effective draws."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from numpyro.infer import MCMC, NUTS

import common
from common import Report

CHAINS = int(os.environ.get("OMP_NUM_THREADS", "1"))
WARMUP, DRAWS, WANTED = 500, 1500, 1000


def inputs(frame: pd.DataFrame) -> common.Array:
    """Centred, and scaled unless they have two values."""
    x = frame.drop(columns=["y", "g"], errors="ignore")
    return np.asarray((x - x.mean()) / x.std().where(x.nunique() > 2, 1))


def timed(frame: pd.DataFrame, predictor: Callable[[], jax.Array], seeds: int = 1) -> Report:
    """The median over so many seeds."""

    def model() -> None:
        f = numpyro.sample("intercept", dist.Normal(0, 10)) + predictor()
        numpyro.sample("y", dist.Bernoulli(logits=f), obs=frame["y"].to_numpy())

    def run(draws: int) -> Iterator[tuple[float, dict[str, jax.Array]]]:
        def chain(key: jax.Array) -> dict[str, jax.Array]:
            mcmc = MCMC(NUTS(model), num_warmup=WARMUP, num_samples=draws, progress_bar=False)
            mcmc.run(key)
            return {name: values for name, values in mcmc.get_samples().items() if name != "effects"}

        keys = [jax.random.split(jax.random.PRNGKey(seed), CHAINS) for seed in range(seeds)]
        compiled = jax.pmap(chain).lower(keys[0]).compile()
        for key in keys:
            begin = time.perf_counter()
            samples = jax.block_until_ready(compiled(key))
            yield time.perf_counter() - begin, samples

    results = []
    for (warm_up, _), (whole, samples) in zip(run(1), run(DRAWS), strict=True):
        effective = min(numpyro.diagnostics.effective_sample_size(np.asarray(v)).min() for v in samples.values())
        results.append((warm_up + (whole - warm_up) * WANTED / effective, effective))
    seconds, effective = sorted(results)[seeds // 2]
    return {"seconds": seconds, "method": f"{effective:.0f} effective draws"}


def groups(path: str) -> Report:
    """A normal prior, and an effect for each level of g, which is not centred."""
    frame = pd.read_csv(path)
    x, (g, levels) = inputs(frame), pd.factorize(frame["g"])

    def predictor() -> jax.Array:
        w = numpyro.sample("w", dist.Normal(0, 2.5).expand([x.shape[1]]))
        scale = numpyro.sample("scale", dist.FoldedDistribution(dist.StudentT(3, 0, 2.5)))
        return x @ w + scale * numpyro.sample("effects", dist.Normal().expand([len(levels)]))[g]

    return timed(frame, predictor)


def wide(path: str) -> Report:
    frame = pd.read_csv(path)
    x = inputs(frame)
    return timed(frame, lambda: x @ numpyro.sample("w", dist.StudentT(2, 0, 0.2393).expand([x.shape[1]])), 21)


if __name__ == "__main__":
    numpyro.set_host_device_count(CHAINS)
    numpyro.enable_x64()
    common.run(["numpyro", "jax"], groups, wide)
