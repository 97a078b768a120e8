"""scikit-learn's own checks, and its tools."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from vgauss import BayesianClassifier, BayesianRegressor, GPClassifier, GPRegressor, VDMGPClassifier, VDMGPRegressor

ESTIMATORS = [
    BayesianRegressor(),
    BayesianClassifier(),
    GPRegressor(),
    GPClassifier(),
    VDMGPRegressor(),
    VDMGPClassifier(),
]


def expected_failures(estimator):
    """One check, which wants weights to equal repeated rows to 1e-7, on 9 rows of 30 inputs with a random target."""
    reason = (
        "hyperparameters are learned to a tolerance on the evidence, which so few rows leave flat or with several peaks"
    )
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ["dense", "sparse"]}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "model",
    [
        BayesianRegressor(likelihood="gaussian(scale=0.5)", prior="normal(scale=1)"),
        BayesianClassifier(prior="normal(scale=1)"),
        GPRegressor(likelihood="gaussian(scale=0.5)", kernel="se(lengthscale=2, amplitude=1)"),
        GPClassifier(kernel="se(lengthscale=2, amplitude=1)"),
        VDMGPRegressor(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_weights_equal_repeated_rows(numbers, model):
    X, y = (values[:100] for values in numbers)
    y, weights = y > 1 if is_classifier(model) else y, np.resize([0, 1, 4], 100)
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).predict_interval(X)
    tolerance = 0.1 if isinstance(model, VDMGPRegressor) else 1e-5  # its inducing inputs are always learned
    assert_allclose(model.fit(X, y, weights).predict_interval(X), repeated, atol=tolerance)


def test_grid_search_in_other_processes(numbers):
    grid = {"prior": ["normal(scale=0.001)", "normal(scale=1)"]}
    BayesianRegressor().fit(*numbers)  # the library is loaded before the workers start
    search = GridSearchCV(BayesianRegressor(), grid, n_jobs=2, error_score="raise").fit(*numbers)
    assert search.best_params_ == {"prior": "normal(scale=1)"}


def test_metrics_see_the_right_class(numbers):
    X, y = numbers
    labels = np.where(y > 1, "case", "control")  # the positive class sorts first
    assert cross_val_score(BayesianClassifier(), X, labels, scoring="roc_auc").min() > 0.95


def test_cross_validation_with_a_formula(frame):
    model = BayesianRegressor(formula="Price ~ . - agent + (1 | agent)")
    scores = cross_val_score(model, frame, frame.price.to_numpy(), error_score="raise")
    assert 0.9 < scores.mean() < 0.99  # the target is no input


def test_iteration_limit_warns(numbers):
    with pytest.warns(ConvergenceWarning):
        model = BayesianRegressor(likelihood="student_t", max_iterations=1).fit(*numbers)
    assert not model.converged_
    assert "NOT CONVERGED" in str(model.summary())


def test_unfitted(numbers):
    model = BayesianRegressor()
    for use in [model.summary, lambda: model.coef_, lambda: model.suggest(numbers[0]), lambda: model.save("x")]:
        with pytest.raises(NotFittedError):
            use()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (BayesianRegressor(likelihood="studnet_t"), "student_t"),
        (BayesianRegressor(likelihood="probit"), "for a classifier"),
        (BayesianClassifier(likelihood="poisson"), "for a regressor"),
        (BayesianClassifier(), "continuous"),
        (BayesianRegressor(max_iterations=-1), "`max_iterations`"),
        (GPRegressor(inducing="many"), "inducing must be of type int"),
        (BayesianRegressor(formula="y ~ x9"), "x9"),
        (BayesianRegressor(formula="~ x1"), "left side"),
    ],
    ids=str,
)
def test_wrong_parameters(numbers, model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*numbers)
