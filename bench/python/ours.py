"""The Python package, alone and on Dask. It is run as a peer is, with the peers' folder on its path."""

from __future__ import annotations

import json
import os
import time

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import load_svmlight_file

import common
import vgauss
from common import Array, Report

INPUTS = 20
PARTITIONS = 8


def fit(path: str, estimator: str, options: str) -> Report:
    if path.endswith(".csv"):
        x = pd.read_csv(path).copy()
        y = x.pop(x.columns[-1])
    else:
        x, y = load_svmlight_file(path)
        x.indices = x.indices.astype(np.int32)
    model = getattr(vgauss, estimator)(**{k: v for k, v in json.loads(options).items() if k != "model"})
    return {"seconds": common.best(lambda: model.fit(x, y))}


def predict_row(path: str) -> Report:
    x, y = common.table(path)
    model, row = vgauss.BayesianRegressor().fit(x, y), x[:1]
    return {"seconds": common.best(lambda: model.predict(row))}


def predict_table(path: str, method: str) -> Report:
    x, y = common.table(path)
    model = (vgauss.BayesianRegressor() if method == "predict" else vgauss.BayesianClassifier()).fit(x, y)
    return {"seconds": common.best(lambda: getattr(model, method)(x))}


def generate(rows: int, seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    x = random.standard_normal((rows, INPUTS))
    return x, x @ np.linspace(-0.7, 0.7, INPUTS) + random.logistic(size=rows) > 0


def threads(rows: str) -> Report:
    """A fit in this process, without the checks that one on Dask leaves out."""
    each = int(rows) // PARTITIONS
    x, y = np.empty((each * PARTITIONS, INPUTS)), np.empty(each * PARTITIONS, bool)
    for i in range(PARTITIONS):
        x[i * each : (i + 1) * each], y[i * each : (i + 1) * each] = generate(each, i)
    summaries = [vgauss.BayesianClassifier().fit(x, y).summary().as_dict() for _ in range(2)]
    return {"seconds": min(s["seconds"]["fit"] for s in summaries), "objective": summaries[0]["log_evidence"]}


def workers(rows: str) -> Report:
    """The same fit on a one-thread worker for each core, which already holds its rows."""
    import dask
    import dask.array as da
    from distributed import Client, wait

    each = int(rows) // PARTITIONS
    parts = [dask.delayed(generate, nout=2)(each, i) for i in range(PARTITIONS)]
    x = da.concatenate([da.from_delayed(part, (each, INPUTS), float) for part, _ in parts])
    y = da.concatenate([da.from_delayed(part, (each,), bool) for _, part in parts])
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with Client(n_workers=os.cpu_count(), threads_per_worker=1, **private) as client:
        x, y = client.persist([x, y])
        wait([x, y])
        seconds = []
        for _ in range(2):  # the first imports the package on the workers
            begin = time.perf_counter()
            model = vgauss.BayesianClassifier().fit(x, y)
            seconds.append(time.perf_counter() - begin)
        memory = psutil.Process().memory_info().rss
    return {
        "seconds": min(seconds),
        "objective": model.log_evidence_,
        "method": f"the client holds {memory / 1e6:.0f} MB",
    }


if __name__ == "__main__":
    common.run(["dask"], fit, predict_row, predict_table, threads, workers)
