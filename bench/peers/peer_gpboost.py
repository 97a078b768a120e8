"""GPBoost's models with group effects."""

from __future__ import annotations

import time

import gpboost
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


if __name__ == "__main__":
    common.run(["gpboost"], crossed)
