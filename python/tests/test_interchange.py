"""One table, fitted through every interface: each model predicts the same on every other's rows."""

import io

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from numpy.testing import assert_allclose

import vgauss

FORMULA = "y ~ x + n + ok + town + day + at + wait + factor(id) + (1 | user)"


def mixed_table():
    random, n = np.random.default_rng(2), 120
    code, user, hours = random.integers(0, 4, n), random.integers(0, 12, n), random.integers(-99, 999, n)
    table = pd.DataFrame(
        {
            "x": random.normal(size=n),
            "n": random.integers(0, 9, n),
            "id": 1234567890123456700 + code,
            "user": -(2**62) + user,
            "ok": random.random(n) < 0.5,
            "town": pd.Categorical(random.choice(["Bath", "Ely", "York"], n)),
            "day": (pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 999, n), "D")).date,
            "at": pd.Timestamp("2021-03-04") + pd.to_timedelta(random.integers(0, 10**6, n), "s"),
            "wait": pd.to_timedelta(hours, "h"),
        }
    )
    effects = table.x + code + user / 4 + 2 * table.ok + (table.town == "Ely") + hours / 240
    return table.assign(y=50 + effects + random.normal(0, 0.1, n))


def test_every_model_predicts_the_same_on_every_others_rows(client, command, tmp_path):
    table = mixed_table()
    files = {name: tmp_path / name for name in ["t.csv", "t.parquet", "polars.parquet", "t.xlsx", "parts"]}
    table.to_csv(files["t.csv"], index=False)
    table.to_parquet(files["t.parquet"])
    pl.from_pandas(table).write_parquet(files["polars.parquet"])
    # A spreadsheet's numbers have 15 digits, so it must hold identifiers as text.
    pl.from_pandas(table.astype({"id": str, "user": str}).assign(wait=table.wait / pd.Timedelta(days=1))).write_excel(
        files["t.xlsx"], column_formats={"wait": "[h]:mm:ss"}
    )
    stored = pa.Table.from_pandas(table)
    dd.from_pandas(table.astype({"day": "date32[pyarrow]"}), npartitions=3).to_parquet(files["parts"])
    frames = {
        "pandas": table,
        "polars": pl.from_pandas(table),
        "arrow": stored,
        "dask": dd.read_parquet(files["parts"]),
    }

    models = {name: tmp_path / f"{name}.vgauss" for name in [*files, *frames]}
    for name, path in files.items():
        command("fit", path, "--formula", FORMULA, "-o", models[name])
    for name, frame in frames.items():
        vgauss.BayesianRegressor(formula=FORMULA).fit(frame).save(models[name])

    expected = vgauss.load(models["pandas"]).predict(table)
    assert_allclose(expected, table.y, atol=0.4)
    for fitted, path in models.items():
        for name, data in files.items():
            found = pd.read_csv(io.StringIO(command("predict", path, data)))["mean"]
            assert_allclose(found, expected, atol=1e-4, err_msg=f"{fitted} on {name}")
        model = vgauss.load(path)
        for name, frame in frames.items():
            assert_allclose(np.asarray(model.predict(frame)), expected, atol=1e-4, err_msg=f"{fitted} on {name}")
