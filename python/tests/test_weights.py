"""Kinds of weight, robust intervals, a coefficient's own prior, and draws of trials."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from vgauss import BayesianClassifier, BayesianRegressor


@pytest.fixture
def uneven():
    random = np.random.default_rng(0)
    x = random.normal(size=400)
    se = 0.1 + np.abs(x)
    return pd.DataFrame({"x": x, "se": se}), x + se * random.normal(size=400)


def test_sample_weight_repeats_rows_unless_told_otherwise(uneven):
    X, y = uneven[0][["x"]], uneven[1]
    plain = BayesianRegressor(intervals="model").fit(X, y).coef_sd_
    for kind, ratio in [(None, 100.5**-0.5), ("precision", 1)]:
        model = BayesianRegressor(intervals="model", weight_kind=kind).fit(X, y, np.full(400, 100.5))
        assert_allclose(model.coef_sd_, ratio * plain, rtol=0.01)
    with pytest.raises(ValueError, match="precision"):
        BayesianRegressor(weights="se").fit(*uneven)


def test_known_errors_and_the_sandwich(uneven):
    X, y = uneven
    design = np.column_stack([np.ones(400), X.x])
    known = np.linalg.inv(design.T / X.se.to_numpy() ** 2 @ design)
    assert_allclose(BayesianRegressor(se="se").fit(X, y).coef_sd_, known[1, 1] ** 0.5, rtol=1e-3)
    moves = np.linalg.pinv(design)[1] * (y - design @ np.linalg.lstsq(design, y)[0])
    assert_allclose(BayesianRegressor(ignore="se").fit(X, y).coef_sd_, np.linalg.norm(moves), rtol=0.1)


def test_prior_on(uneven):
    model = BayesianRegressor(prior_on="x=normal(mean=3, scale=1e-5)", intervals="model").fit(*uneven)
    assert_allclose(model.coef_[0], 3, rtol=1e-4)


def test_draws_count_successes():
    X = pd.DataFrame({"x": np.linspace(-1, 1, 20), "n": 50})
    model = BayesianClassifier(trials="n").fit(X, np.full(20, 10))
    assert_allclose(model.sample(X, 200).mean(), 10, rtol=0.05)
    assert_allclose(model.sample(X[["x"]], 200, trials=np.full(20, 500)).mean(), 100, rtol=0.05)
    assert set(np.unique(model.sample(X[["x"]], 200))) == set(model.classes_)
