"""What a fitted estimator can do."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special, stats
from sklearn.datasets import dump_svmlight_file

import vgauss
from vgauss import BayesianClassifier, BayesianRegressor, GPClassifier, GPRegressor, VDMGPRegressor


def conjugate():
    return BayesianRegressor(
        likelihood="gaussian(scale=0.5)", prior="normal(scale=1)", no_standardize=True, no_intercept=True
    )


def test_closed_form(numbers):
    X, y = numbers
    model, covariance = conjugate().fit(X, y), np.linalg.inv(np.eye(3) + X.T @ X / 0.25)
    mean, sd = model.predict(X, return_std=True)
    assert_allclose(model.coef_, covariance @ X.T @ y / 0.25)
    assert_allclose(model.coef_sd_**2, covariance.diagonal())
    assert_allclose([mean, model.predict(X)], [X @ model.coef_] * 2)
    assert_allclose(sd**2, 0.25 + np.einsum("ij,jk,ik->i", X, covariance, X))
    assert_allclose(model.predict_interval(X, 0.8).T, stats.norm.interval(0.8, mean, sd))
    assert model.intercept_ == 0
    assert model.log_evidence_ == pytest.approx(stats.multivariate_normal(cov=X @ X.T + np.eye(300) / 4).logpdf(y))


def test_hyperparameters_are_integrated_or_optimized(numbers):
    X, y = numbers
    noise = BayesianRegressor().fit(X[:20], y[:20]).summary().as_dict()["hyperparameters"][0]
    assert noise["lower"] < noise["value"] < noise["upper"]
    optimized = BayesianRegressor(hyperparameters="optimize").fit(X[:20], y[:20])
    assert "lower" not in optimized.summary().as_dict()["hyperparameters"][0]


def test_two_values_are_numbers_to_a_regressor(numbers):
    X, y = numbers
    assert BayesianRegressor().fit(X, y > 1).summary().as_dict()["likelihood"]["name"] == "gaussian"


@pytest.mark.parametrize("likelihood", ["cauchy", "quantile(q=0.5)"])
def test_centre_where_there_is_no_mean(numbers, likelihood):
    X, y = numbers
    model = BayesianRegressor(likelihood=likelihood).fit(X, y)
    assert model.score(X, y) > 0.95
    assert_allclose(model.predict(X, return_std=True)[0], model.predict(X))


def test_exposure_and_offset(numbers):
    X, _ = numbers
    time = np.resize([10.0, 1000.0], len(X))
    y = np.random.default_rng(0).poisson(time * np.exp(1 + X[:, 0]))
    model = BayesianRegressor(likelihood="poisson").fit(X, y, exposure=time)
    assert model.intercept_ == pytest.approx(1, abs=0.02)
    assert_allclose(model.predict(X, exposure=2), 2 * model.predict(X, exposure=1))
    with pytest.raises(ValueError, match="exposure"):
        model.predict(X)
    with pytest.raises(ValueError, match="offset"):
        model.predict(X, exposure=1, offset=1)
    by_name = BayesianRegressor(likelihood="poisson", offset="x4").fit(np.c_[X, np.log(time)], y)
    assert_allclose(by_name.coef_, model.coef_, atol=1e-6)


def test_trials(numbers):
    X, _ = numbers
    successes = np.random.default_rng(0).binomial(20, special.expit(X[:, 0]))
    model = BayesianClassifier().fit(X, successes, trials=20)
    assert_allclose(model.coef_, [[1, 0, 0]], atol=0.1)
    assert_array_equal(model.classes_, [0, 1])


def test_many_classes(numbers):
    X, y = numbers
    grades = pd.cut(pd.Series(y), [-np.inf, 0, 2, np.inf], labels=["low", "middle", "high"])
    for likelihood, shapes in [(None, [(3, 3), (3,)]), ("ordinal", [(1, 3), (2,)])]:
        model = BayesianClassifier(likelihood=likelihood).fit(X, grades)
        assert list(model.classes_) == ["high", "low", "middle"]
        assert [model.coef_.shape, model.intercept_.shape] == shapes
        assert model.coef_[0, 0] > 1
        assert model.score(X, grades) > 0.85
        assert np.mean(model.sample(X, 3) == grades.to_numpy()) > 0.75


def test_summary_escapes_names(numbers):
    X, y = numbers
    summary = BayesianClassifier().fit(pd.DataFrame(X, columns=["<b>", "b", "c"]), y > 1).summary(exponentiate=True)
    assert "<b>" in str(summary) and "odds ratio" in str(summary)
    assert "<b>" not in summary._repr_html_() and "&lt;b&gt;" in summary._repr_html_()


def test_update_equals_a_fit_to_all(numbers):
    X, y = numbers
    assert_allclose(conjugate().fit(X[:99], y[:99]).update(X[99:], y[99:]).coef_, conjugate().fit(X, y).coef_)
    assert_allclose(conjugate().fit(X, y, 2).update(X, y).coef_, conjugate().fit(X, y, 3).coef_)
    model = BayesianClassifier(prior="normal(scale=1)", no_standardize=True)
    expected = model.fit(X, y > 1).coef_
    with pytest.raises(ValueError, match="`previous`"):
        model.fit(X[:99], y[:99] > 1).update(X[99:], y[99:] > 1)
    assert_allclose(model.update(X[99:], y[99:] > 1, previous=(X[:99], y[:99] > 1)).coef_, expected, atol=0.02)


def test_suggest():
    x, grid = np.linspace(0, 3, 12)[:, None], np.linspace(0, 6, 61)[:, None]
    model = GPRegressor().fit(x, np.sin(x[:, 0]))
    rows, gains = model.suggest(grid, 3)
    assert rows[0] > 40 and gains[0] == gains.max()  # beyond the training rows
    assert grid[model.suggest(grid[:31], 1, "maximize").rows[0], 0] == pytest.approx(np.pi / 2, abs=0.1)


def test_sample(numbers):
    X, y = numbers
    model = BayesianRegressor().fit(X, y)
    draws = model.sample(X[:2], 4000)
    assert_allclose([draws.mean(0), draws.std(0)], model.predict(X[:2], return_std=True), atol=0.02)
    assert_allclose(model.sample(X[:2], 4000, latent=True).std(0), model.predict_columns(X[:2])["latent_sd"], 0.1)
    assert model.sample_coefficients(4000)["x1"].std() == pytest.approx(model.coef_sd_[0], 0.1)
    assert_array_equal(model.sample(X[:2], 4000), draws)


def test_vdmgp_finds_the_direction():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 6))
    model = VDMGPRegressor(dimensions=2).set_output(transform="pandas")
    latent = model.fit_transform(X, np.sin(X[:, 0] + X[:, 1]) + 0.05 * random.normal(size=200))
    assert abs(np.corrcoef(latent.iloc[:, 0], X[:, 0] + X[:, 1])[0, 1]) > 0.99


@pytest.mark.parametrize(
    ("kind", "flags"),
    [
        (BayesianRegressor, ["--formula", "log(price) ~ size + town + garden + sold + (1 | agent)"]),
        (BayesianClassifier, ["--formula", "garden ~ size + price"]),
        (BayesianClassifier, ["--formula", "town ~ size + price"]),
        (GPRegressor, ["--formula", "price ~ size + town", "--model", "gp"]),
        (GPClassifier, ["--formula", "garden ~ price", "--model", "gp"]),
        (VDMGPRegressor, ["--formula", "price ~ size + rooms", "--model", "vdmgp"]),
    ],
)
def test_files_pass_both_ways(command, frame, tmp_path, kind, flags):
    data, theirs, ours = (tmp_path / name for name in ["data.csv", "theirs.vgauss", "ours.vgauss"])
    frame = frame[:80]
    frame.to_csv(data, index=False)
    fitted = json.loads(command("fit", data, *flags, "-o", theirs, "--json"))
    loaded = vgauss.load(theirs)
    assert type(loaded) is kind
    assert loaded.evaluate(frame) == pytest.approx(json.loads(command("score", theirs, data, "--json")))

    model = kind(formula=flags[1]).fit(frame.assign(garden=frame.garden.astype(str)))
    assert model.log_evidence_ == pytest.approx(fitted["log_evidence"])
    model.save(ours)
    written = pd.read_csv(io.StringIO(command("predict", ours, data)), dtype=object)
    for name, values in pickle.loads(pickle.dumps(model)).predict_columns(frame).items():
        assert_array_equal(values, [float(cell) for cell in written[name]])


def test_loaded_models_take_arrays(command, numbers, tmp_path):
    X, y = numbers
    path, labels = tmp_path / "model.vgauss", np.where(y > 1, 1, -1)
    model = BayesianClassifier().fit(X, labels, offset=0.5)
    model.save(path)
    assert_array_equal(vgauss.load(path).predict(X, offset=0), model.predict(X, offset=0))

    dump_svmlight_file(X, labels, str(tmp_path / "data.libsvm"), zero_based=True)
    command("fit", tmp_path / "data.libsvm", "-o", path)
    model = BayesianClassifier().fit(sparse.csr_array(X), labels)
    assert_allclose(vgauss.load(path).predict_proba(X), model.predict_proba(X), atol=1e-9)


def test_bad_files(numbers, tmp_path):
    path, model = tmp_path / "model.vgauss", BayesianRegressor().fit(*numbers)
    with pytest.raises(FileNotFoundError):
        vgauss.load(path)
    with pytest.raises(OSError, match="cannot write"):
        model.save(path / "inside")
    model.save(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ValueError, match="not a usable model file"):
        vgauss.load(path)


def test_terms_of_a_formula(panel):
    formula = "y ~ s(x) + rw1(t) + mrf(g)"
    model = BayesianRegressor(formula=formula, neighbours=panel.loc[:1, ["g"]].assign(to=[1, 2])).fit(panel)
    assert list(model.edf_) == ["s(x)", "rw1(t)", "mrf(g)"]
    assert 4 < model.edf_["s(x)"] < 12
    assert model.score(panel, panel.y) > 0.9
    with pytest.raises(ValueError, match=r'pair 1 of .*neighbours.* names the region "7"'):
        BayesianRegressor(formula=formula, neighbours=[(0, 7)]).fit(panel)
    with pytest.raises(ValueError, match="pairs of regions"):
        BayesianRegressor(formula=formula, neighbours=[0, 1]).fit(panel)
