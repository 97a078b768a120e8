"""Draws in the form that ArviZ takes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._model import Floats, Model
from ._table import Table

_CHAINS = 4  # the draws are independent, but ArviZ's diagnostics want several


def inference_data(model: Model, table: Table, draws: int, seed: int, threads: int | None) -> Any:
    """The posterior, and the targets of a table with their log likelihoods and replicates."""
    import arviz

    settings = {"N": -(-draws // _CHAINS) * _CHAINS, "Seed": seed, "Threads": threads}
    rows, body = model.call("replicate", Table=table, **settings)
    numbers = body.view(np.float64)
    log_likelihood, replicated = numbers[rows:].reshape(2, _CHAINS, -1, rows)
    kind = np.int64 if model.classes or model.likelihood in ("poisson", "negative_binomial") else np.float64
    target = model.response
    coords: dict[str, Any] = {}
    dims = {target: ["row"]}
    groups = {
        "posterior": _posterior(model, table, settings, coords, dims),
        "log_likelihood": {target: log_likelihood},
        "posterior_predictive": {target: replicated.astype(kind)},
        "observed_data": {target: (numbers[:rows] if kind is np.float64 else numbers[:rows].round()).astype(kind)},
    }
    coords = {name: list(levels) for name, levels in coords.items()}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, coords=coords, dims=dims)
    return arviz.from_dict(groups, coords=coords, dims=dims)


def _posterior(
    model: Model, table: Table, settings: dict[str, Any], coords: dict[str, Any], dims: dict[str, list[str]]
) -> dict[str, Floats]:
    """A variable for each coefficient and hyperparameter, and one with a dimension for each set of group effects."""
    summary = model.call("summary")[0]["fields"]
    if not summary["coefficients"] and not any("lower" in h for h in summary["hyperparameters"]):
        if model.likelihood == "softmax":
            raise ValueError("this model has no coefficients or hyperparameters to draw")
        latent = model.columns("sample", Table=table, Latent=True, **settings)[1]
        return {"latent": latent.reshape(_CHAINS, -1, latent.shape[1])}
    names, draws = model.columns("sample", Table=None, **settings)
    chains = draws.reshape(_CHAINS, -1, len(names))
    grouped = {effect["name"] for effect in summary.get("group_effects", ())}
    variables: dict[str, Floats] = {}
    places: dict[str, list[int]] = {}
    for j, name in enumerate(names):
        if name not in grouped:
            variables[name] = chains[..., j]
            continue
        grouping, rest = name.split("[", 1)
        level, slope = rest.rsplit("]", 1)
        places.setdefault(grouping + slope, []).append(j)
        coords.setdefault(grouping + "_level", {})[level] = None
        dims[grouping + slope] = [grouping + "_level"]
    return variables | {name: chains[..., columns] for name, columns in places.items()}
