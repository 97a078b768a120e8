from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vgauss


@pytest.mark.parametrize("likelihood", [None, "weibull"])
def test_survival_estimator(likelihood: str | None, tmp_path: Path) -> None:
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 2))
    time, end = random.exponential(np.exp(-X[:, 0])), random.exponential(2, 600)
    y = np.rec.fromarrays([time < end, np.minimum(time, end)], names=["died", "days"])
    model = vgauss.BayesianSurvival(likelihood=likelihood).fit(X, y)

    np.testing.assert_allclose(np.abs(model.coef_), [1, 0], atol=0.15)
    risk, pairs = model.predict(X), y["died"][:, None] & (y["days"][:, None] < y["days"])
    assert model.score(X, y) == pytest.approx((risk[:, None] > risk)[pairs].mean())
    curves = model.predict_survival_function(X[:20], [0.5, 1])
    np.testing.assert_allclose(curves, np.exp(-np.outer(np.exp(X[:20, 0]), [0.5, 1])), atol=0.08)

    model.save(tmp_path / "model.vgauss")
    np.testing.assert_array_equal(vgauss.load(tmp_path / "model.vgauss").predict(X), risk)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "t": y["days"], "e": y["died"]})
    by_formula = vgauss.BayesianSurvival(formula="Surv(t, e) ~ a + b", likelihood=likelihood).fit(frame)
    np.testing.assert_allclose(by_formula.coef_, model.coef_, rtol=1e-6)


def test_further_predictor_in_a_regressor() -> None:
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"x": random.normal(size=800), "z": random.normal(size=800)})
    y = frame.x + np.exp(0.5 * frame.z) * random.normal(size=800)
    model = vgauss.BayesianRegressor(formula="y ~ x; scale ~ z").fit(frame, y)
    assert list(model.coef_names_) == ["x", "scale.(intercept)", "scale.z"]
    np.testing.assert_allclose(model.coef_, [1, 0, 0.5], atol=0.1)


def test_shares_are_successes_out_of_their_weights() -> None:
    random = np.random.default_rng(2)
    X, trials = random.normal(size=(200, 2)), random.integers(1, 20, 200)
    successes = random.binomial(trials, 1 / (1 + np.exp(-X[:, 0])))
    counted = vgauss.BayesianClassifier().fit(X, successes, trials=trials)
    shared = vgauss.BayesianClassifier().fit(X, successes / trials, sample_weight=trials)
    np.testing.assert_allclose(shared.predict_proba(X), counted.predict_proba(X), rtol=1e-6)
    assert list(shared.classes_) == [0, 1]
