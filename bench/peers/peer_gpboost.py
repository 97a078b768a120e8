"""GPBoost's models with group effects, and its Vecchia GP."""

from __future__ import annotations

import time

import gpboost
import numpy as np
import pandas as pd

import common
from common import Report


def crossed(path: str, likelihood: str, first: str, second: str, column: str) -> Report:
    """Fit y to one column, with an intercept for each level of two factors."""
    frame = pd.read_csv(path)
    fixed, y = frame[[column]].assign(one=1).to_numpy(float), frame["y"].to_numpy(float)
    begin = time.perf_counter()
    gpboost.GPModel(group_data=frame[[first, second]], likelihood=likelihood).fit(y, fixed)
    return {"seconds": time.perf_counter() - begin}


def field(train: str, test: str, likelihood: str) -> Report:
    """Fit the last column to two coordinates. If Gaussian, the mean is linear; if not, the test column is latent."""
    seen, unseen = pd.read_csv(train).to_numpy(float), pd.read_csv(test).to_numpy(float)
    gaussian, centre = likelihood == "gaussian", seen[:, :2].mean(axis=0)
    trend = [np.c_[np.ones(len(rows)), rows[:, :2] - centre][:, : 3 if gaussian else 1] for rows in (seen, unseen)]
    begin = time.perf_counter()
    model = gpboost.GPModel(
        gp_coords=seen[:, :2], cov_function="exponential", gp_approx="vecchia", num_neighbors=20, likelihood=likelihood
    )
    model.fit(seen[:, 2], trend[0])
    fitted = time.perf_counter()
    p = model.predict(gp_coords_pred=unseen[:, :2], X_pred=trend[1], predict_var=gaussian, predict_response=gaussian)
    squares = (unseen[:, 2] - p["mu"]) ** 2
    return {
        "seconds": fitted - begin,
        "jobs": {"predict": {"seconds": time.perf_counter() - fitted}},
        "rmse": float(np.sqrt(squares.mean())),
        "coverage": float(np.mean(squares < 1.96**2 * p["var"])) if gaussian else 0,
    }


if __name__ == "__main__":
    common.run(["gpboost"], crossed, field)
