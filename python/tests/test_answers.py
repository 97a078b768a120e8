"""Effects, contrasts, comparisons, the report, ArviZ and optimisation."""

import json
import pickle

import arviz as az
import matplotlib
import numpy as np
import optuna
import pytest
from numpy.testing import assert_allclose

import vgauss
from vgauss import BayesianClassifier, BayesianRegressor, GPRegressor, Optimizer, VDMGPClassifier
from vgauss.optuna import Sampler

matplotlib.use("Agg")


def test_effects_and_the_report_are_the_command_lines(frame, command, tmp_path):
    frame = frame.drop(columns="sold").assign(dear=frame.price > 105, garden=frame.garden * 1)
    model = BayesianClassifier(formula="dear ~ size * garden + town + (1 | agent)").fit(frame)
    files = tmp_path / "m.vgauss", tmp_path / "rows.csv"
    model.save(files[0])
    frame.to_csv(files[1], index=False)
    effects = model.effects(frame.drop(columns="size"), "garden", by="town", at={"size": [45, 50.5]}, weights="rooms")
    flags = ["--of", "garden", "--by", "town", "--at", "size=45,50.5", "--weights", "rooms", "--json"]
    assert effects.as_dict() == json.loads(command("effects", *files, *flags))
    assert effects.as_frame().loc[("garden: 1 - 0", "50.5", "Ely"), "probability_positive"] > 0.9
    assert model.report(frame).html == command("report", *files, "-o", "-")


def test_effects_contrasts_and_frames_of_an_array(numbers):
    X, y = numbers
    model = BayesianRegressor().fit(X, y)
    assert_allclose(model.effects(X, "x1", weights=np.arange(300)).as_frame()["mean"], model.coef_[0])
    assert_allclose(model.contrast("x1 - x2").as_frame()["mean"], model.coef_[0] - model.coef_[1])
    table = model.summary().as_frame()
    assert_allclose(table.loc[["x1", "x2", "x3"], "sd"], model.coef_sd_)
    assert table.loc["likelihood.scale", "lower"] < 0.3 < table.loc["likelihood.scale", "upper"]
    with pytest.raises(ValueError, match='`of`: the model has no input "x4"'):
        model.effects(X, "x4")


def test_population_predictions(frame):
    model = BayesianRegressor(formula="price ~ size + (1 | town)").fit(frame)
    rows, unseen = frame[["size"]], frame.assign(town="Rye")
    assert_allclose(model.predict(rows, groups="none"), model.intercept_ + model.coef_[0] * frame["size"])
    assert_allclose(model.predict_interval(rows, groups="new"), model.predict_interval(unseen))
    classifier = BayesianClassifier(formula="garden ~ price + (1 | town)").fit(frame)
    assert_allclose(classifier.predict_proba(frame[["price"]], groups="new"), classifier.predict_proba(unseen))


@pytest.mark.parametrize(
    "model",
    [GPRegressor(transformation="none"), BayesianRegressor(likelihood="poisson", correct="never")],
    ids=["gp", "poisson"],
)
def test_the_covariance_is_that_of_draws(numbers, model):
    X, y = numbers
    model.fit(X[:12], np.round(np.exp(y[:12] / 4)))
    rows = X[[20, 20, 21]]
    mean, covariance = model.predict(rows, return_cov=True)
    assert_allclose([mean, np.sqrt(np.diag(covariance))], model.predict(rows, return_std=True))
    assert_allclose(covariance, np.cov(model.sample(rows, 100_000).T), atol=0.04 * covariance.max())
    assert covariance[0, 1] > 0.1 * covariance[0, 0]


def test_compare(frame):
    models = {right: BayesianRegressor(formula=f"price ~ {right}").fit(frame) for right in ["rooms", "size + town"]}
    ranking = vgauss.compare(models, frame).as_frame()
    assert list(ranking.index) == ["size + town", "rooms"]
    assert_allclose(ranking.loc["rooms", "elpd"], models["rooms"].summary().as_dict()["loo"]["elpd"])


@pytest.mark.parametrize(
    "model",
    [
        BayesianRegressor(formula="price ~ size + garden + (1 + size | town)"),
        BayesianClassifier(formula="town ~ price + size"),
        GPRegressor(formula="price ~ size", hyperparameters="optimize"),
    ],
    ids=["groups", "softmax", "gp"],
)
def test_arviz(frame, model):
    data = model.fit(frame).to_arviz(frame, draws=1000)
    summary = model.summary()
    loo = az.loo(data)
    assert_allclose(getattr(loo, "elpd_loo", None) or loo.elpd, summary.as_dict()["loo"]["elpd"], atol=1.5)
    if not isinstance(model, GPRegressor):
        drawn, exact = az.summary(data, kind="stats", round_to=8), summary.as_frame().query("kind != 'hyperparameter'")
        shared = exact.index.intersection(drawn.index)
        assert len(shared) >= 6
        assert (abs(drawn.loc[shared, "mean"] - exact.loc[shared, "mean"]) < 0.15 * exact.loc[shared, "sd"]).all()
    if hasattr(az, "plot_ppc"):
        assert az.plot_ppc(data, num_pp_samples=5).lines


def test_a_vdmgp_classifier_loads_as_one(numbers, tmp_path):
    X, y = numbers
    VDMGPClassifier().fit(X, y > 1).save(tmp_path / "m.vgauss")
    model = vgauss.load(tmp_path / "m.vgauss")
    assert isinstance(model, VDMGPClassifier)
    assert abs(np.corrcoef(model.transform(X)[:, 0], y)[0, 1]) > 0.95


def test_the_optimizer_survives_failures_and_a_pickle():
    optimizer = Optimizer("a=real(0, 2); k=int(1, 5); c=choice(x, y)", seed=1)
    best = optimizer.run(lambda a, k, c: None if k == 5 else a + (k - 2) ** 2 + (c == "x"), 25)
    assert best == ({"a": 0.0, "k": 2, "c": "y"}, 0) and isinstance(best.point["a"], float)
    optimizer.ask(2)
    assert pickle.loads(pickle.dumps(optimizer)).ask(2) == optimizer.ask(2)
    with pytest.raises(ValueError, match="none of the space's choices"):
        optimizer.tell({"a": 1, "k": 1, "c": "z"}, 0)


def test_suggest_in_a_space(numbers):
    model = BayesianRegressor().fit(*numbers)
    found = model.suggest_in("x1=real(0, 9); x2=int(-3, 3); x3=choice(0)", 1, "maximize")
    assert (found.points["x1"], found.points["x2"]) == (9, -3)


def test_the_optuna_sampler():
    def objective(trial):
        rate, size = trial.suggest_float("rate", 1e-4, 1, log=True), trial.suggest_int("size", 1, 64, log=True)
        share, kind = trial.suggest_float("share", 0, 1, step=0.1), trial.suggest_categorical("kind", [None, "b"])
        if rate > 0.3:
            raise optuna.TrialPruned
        extra = trial.suggest_int("extra", 0, 10, step=5) / 1000 if kind else 1
        return -((np.log10(rate) + 2) ** 2) - np.log2(size / 8) ** 2 / 9 - (share - 0.3) ** 2 - extra

    study = optuna.create_study(sampler=Sampler(), direction="maximize")
    study.optimize(objective, n_trials=40)
    assert study.best_value > -0.05
    running = [study.ask() for _ in range(3)]
    assert len({trial.suggest_float("rate", 1e-4, 1, log=True) for trial in running}) == 3
