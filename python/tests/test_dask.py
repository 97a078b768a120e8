"""Fits on a cluster of worker processes equal local ones."""

import os
import signal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import clone

from vgauss import BayesianClassifier, BayesianRegressor, GPRegressor, VDMGPRegressor, _dask


def test_a_client_is_needed(numbers):
    with pytest.raises(ValueError, match="Client"):
        BayesianRegressor().fit(*map(da.from_array, numbers))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("iterations", "tolerance"), [(1, 1e-10), (None, 1e-8)])
def test_concave_fit(client, numbers, iterations, tolerance):
    X, y = numbers
    model, weights = BayesianClassifier(max_iterations=iterations, correct="never"), np.resize([1, 2, 0], len(y))
    local = clone(model).fit(X, y > 1, weights)
    parts = da.from_array(X, chunks=((0, *[30] * 10), 2))  # more than one task merges
    model.fit(parts, da.from_array(y > 1, chunks=77), weights)
    assert model.log_evidence_ == pytest.approx(local.log_evidence_, rel=tolerance)
    assert_allclose([model.coef_, model.coef_sd_], [local.coef_, local.coef_sd_], tolerance)
    assert_array_equal(model.predict(parts).compute(), local.predict(X))


def test_frames_with_levels_in_few_partitions(client, frame):
    frame = frame.sort_values("agent", ignore_index=True)
    parts, model = dd.from_pandas(frame, npartitions=3), BayesianRegressor(formula="price ~ .")
    expected = clone(model).fit(frame).predict(frame, return_std=True)
    assert_allclose(da.compute(*model.fit(parts).predict(parts, return_std=True)), expected, 1e-8)
    inputs = ["size", "price"]
    expected = BayesianClassifier().fit(frame[inputs], frame.town).predict_proba(frame)
    assert_allclose(BayesianClassifier().fit(parts[inputs], parts.town).predict_proba(parts).compute(), expected, 1e-8)


def test_labels_keep_their_type(client, frame):
    parts = dd.from_pandas(frame, npartitions=2)
    assert BayesianClassifier().fit(parts[["size"]], parts.rooms.astype("category")).classes_.tolist() == [
        1,
        2,
        3,
        4,
        5,
    ]


def test_sparse_blocks_and_a_long_request(client):
    X = sparse.random(1000, 150, 0.1, "csr", rng=0)
    y = X @ np.resize([1, -1], 150) > 0
    model = BayesianClassifier(prior="normal(scale=1)")
    expected = clone(model).fit(X, y).coef_
    assert_allclose(model.fit(da.from_array(X, chunks=(500, -1), asarray=False), y).coef_, expected, atol=1e-8)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("model", [GPRegressor(inducing=10), VDMGPRegressor(dimensions=2, inducing=10)], ids=str)
def test_processes_predict_as_well(client, numbers, model):
    X, y = numbers
    y = np.sin(y / 2)
    model = clone(model).set_params(max_iterations=8)
    expected = model.fit(X, y).evaluate(X, y)["nlpd"]
    found = model.fit(da.from_array(X, chunks=(150, -1)), y).evaluate(X, y)["nlpd"]
    assert found == pytest.approx(expected, abs=0.02)


def test_correlated_and_crossed_groups(client):
    random = np.random.default_rng(0)
    g, h, x = random.integers(150, size=900), random.integers(30, size=900), random.normal(size=900)
    y = (1 + x) * random.normal(size=150)[g] + random.normal(size=30)[h] + random.normal(size=900)
    frame = pd.DataFrame({"g": g, "h": h, "x": x, "y": y})
    model = BayesianRegressor(formula="y ~ x + (x | g) + (1 | h)")
    expected = model.fit(frame).predict(frame, return_std=True)
    model.fit(dd.from_pandas(frame, npartitions=3))
    assert_allclose(model.predict(frame, return_std=True), expected, atol=1e-4)


def test_examples(client, run_examples):
    run_examples("docs/dask.md", skip="from distributed import Client")


def test_faults_name_their_row(client, numbers):
    X, y = numbers
    with pytest.raises(ValueError, match="one value for each of the 300 rows"):
        BayesianRegressor().fit(da.from_array(X, chunks=(100, -1)), y[1:])
    X[250, 1] = np.nan
    with pytest.raises(ValueError, match=r'NaN: row 251, column "x2"'):
        BayesianRegressor().fit(da.from_array(X, chunks=(100, -1)), y)


def test_a_killed_worker_costs_only_time(client, numbers, monkeypatch):
    X, y = numbers
    parts, ask, requests = da.from_array(X, chunks=(50, -1)), _dask._ask, []
    expected = BayesianClassifier().fit(parts, y > 1).coef_

    def ask_after_a_loss(client, partitions, *arguments):
        requests.append(arguments)
        if len(requests) == 6:
            [holder] = client.who_has(partitions[:1])[partitions[0].key][:1]
            os.kill(client.run(os.getpid)[holder], signal.SIGKILL)
        return ask(client, partitions, *arguments)

    monkeypatch.setattr(_dask, "_ask", ask_after_a_loss)
    assert_array_equal(BayesianClassifier().fit(parts, y > 1).coef_, expected)
    assert len(requests) > 6


@pytest.fixture
def folder(frame, tmp_path):
    """The frame, read back from a folder of Parquet parts."""
    dd.from_pandas(frame, npartitions=8).to_parquet(tmp_path)
    return dd.read_parquet(tmp_path)


def test_selected_columns_of_a_parquet_folder(client, frame, folder):
    inputs = ["size", "town", "garden"]
    local = BayesianRegressor().fit(frame[inputs], frame.price, frame.rooms, offset=frame["size"])
    model = BayesianRegressor().fit(folder[inputs], folder.price, folder.rooms, offset=folder["size"])
    assert_allclose(model.coef_, local.coef_, 1e-8)
    assert_allclose(model.predict(folder, offset=folder["size"]).compute(), local.predict(frame, offset=frame["size"]))
    expected = local.score(frame, frame.price, frame.rooms, offset=frame["size"])
    assert model.score(folder[inputs], folder.price, folder.rooms, offset=folder["size"]) == pytest.approx(expected)
    expected = local.evaluate(frame, frame.price, offset=frame["size"])
    assert model.evaluate(folder[inputs], folder.price, offset=folder["size"]) == pytest.approx(expected)


def test_columns_match_by_name(client, frame, folder):
    model = BayesianClassifier(offset="rooms").fit(frame[["size", "price", "rooms"]], frame.town == "York")
    turned = folder[["rooms", "price", "size"]]
    (found,) = da.compute(model.predict_columns(turned))
    for name, values in model.predict_columns(frame).items():
        assert_allclose(found[name], values)
    assert model.evaluate(turned, folder.town == "York") == pytest.approx(model.evaluate(frame, frame.town == "York"))
    assert model.score(turned, folder.town == "York") == model.score(frame, frame.town == "York")


def test_a_target_that_is_cut_otherwise(client, frame, folder):
    inputs = ["size", "rooms"]
    expected = BayesianRegressor().fit(frame[inputs], frame.price).coef_
    shuffled = folder.shuffle("agent")
    for X, y in [
        (folder[inputs], frame.price.to_numpy()),
        (folder[inputs], folder.price.repartition(npartitions=3)),
        (folder[inputs].to_dask_array(), folder.price.to_dask_array()),
        (shuffled[inputs], shuffled.price),
    ]:
        assert_allclose(BayesianRegressor().fit(X, y).coef_, expected, 1e-8)


def test_partitions_agree_on_medians_identifiers_and_levels(client, frame):
    frame = frame.sort_values("town", ascending=False, ignore_index=True).astype({"town": str})
    frame = frame.assign(size=frame["size"].mask(frame.index % 7 == 0), id=frame.rooms + 2**60 * (frame.index > 200))
    parts = dd.from_pandas(frame, npartitions=4).astype({"town": "category"})
    model = BayesianRegressor(formula="price ~ size + town + factor(id)", missing="impute")
    local = clone(model).fit(frame)
    assert list(model.fit(parts).coef_names_) == list(local.coef_names_)
    assert_allclose(model.predict(parts).compute(), local.predict(frame), 1e-8)


@pytest.mark.parametrize("terms", ["s(x, by = z) + ns(z, 3)", "te(x, z) + ar1(t, by = g)", "gp(x, z, k = 30) + rw2(t)"])
def test_partitions_agree_on_smooths(client, panel, terms):
    model = BayesianRegressor(formula=f"y ~ {terms} + mrf(g)", neighbours=[(0, 1), (1, 2)])
    local, later = clone(model).fit(panel), panel.assign(t=panel.t + 5)
    model.fit(dd.from_pandas(panel, npartitions=4))
    assert model.edf_ == pytest.approx(local.edf_, abs=1e-2)
    assert_allclose(model.predict(dd.from_pandas(later, npartitions=3)).compute(), local.predict(later), atol=1e-3)
