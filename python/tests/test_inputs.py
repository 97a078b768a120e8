"""Every way of holding the same data gives the same model."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import clone

from vgauss import BayesianClassifier, BayesianRegressor, GPRegressor

LAYOUTS = {
    "by column": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda X: X.astype(">f8"),
    "lists": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X).astype("Float64"),
    "objects": lambda X: pd.DataFrame(X).astype(object),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(numbers, layout):
    X, y = numbers
    other = LAYOUTS[layout](X)
    assert_allclose(BayesianRegressor().fit(other, y).predict(other), BayesianRegressor().fit(X, y).predict(X), 1e-9)


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, pd.DataFrame, LAYOUTS["strided"], sparse.csr_array])
def test_nothing_is_copied(layout):
    X = np.random.default_rng(0).normal(size=(20_000, 20))
    data, y = layout(X), X[:, 0] + X[::-1, 1]
    BayesianRegressor().fit(data, y)
    tracemalloc.start()
    BayesianRegressor().fit(data, y).predict(data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < X.nbytes / 8


@pytest.mark.parametrize("shape", [(20, 60), (60, 5)])
@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "model",
    [BayesianRegressor(covariance=form, no_standardize=True, no_intercept=True) for form in ["full", "factor(k=2)"]]
    + [GPRegressor(no_standardize=True, kernel="linear")],
    ids=str,
)
def test_model_keeps_no_view_of_the_data(model, layout, shape):
    X = np.random.default_rng(0).normal(size=shape)
    y = X[:, 0] + X[::-1, 1]
    expected = pickle.dumps(clone(model).fit(layout(X), y))
    data = layout(X)
    model = clone(model).fit(data, y)
    (data.data if sparse.issparse(data) else data)[:], y[:] = 7, 7
    assert pickle.dumps(model) == expected


def test_sparse_and_dense_predict_alike(numbers):
    X, y = numbers
    for training in (X, sparse.coo_matrix(X)):
        model = BayesianRegressor().fit(training, y)
        assert_allclose(model.coef_, [2, -1, 0], atol=0.1)
        assert_allclose(model.predict(sparse.csc_array(X)), model.predict(X))


def test_untidy_sparse_rows():
    repeated = sparse.csr_array(([1.0, 2, 3, 4, 5], [1, 0, 1, 0, 1], [0, 3, 4, 5]))
    expected = BayesianRegressor().fit(sparse.csr_array(repeated.toarray()), [1, 2, 4]).coef_
    assert_array_equal(BayesianRegressor().fit(repeated, [1, 2, 4]).coef_, expected)
    assert repeated.nnz == 5
    with pytest.raises(ValueError, match=r"row 2.*indices"):
        BayesianRegressor().fit(sparse.csr_array(([1.0, 2], [0, 9], [0, 1, 2]), shape=(2, 2)), [1, 2])


def test_kinds_of_column(frame):
    model = BayesianRegressor(formula="price ~ . - agent").fit(frame)
    coefficients = dict(zip(model.coef_names_, model.coef_, strict=True))
    expected = {"size": 2, "rooms": 0, "townEly": 0, "townYork": 10, "garden": 5, "sold": 0}
    assert coefficients == pytest.approx(expected, abs=1.2)
    respelt = frame.assign(
        town=frame.town.astype(object),
        garden=frame.garden.astype("boolean"),
        rooms=frame.rooms.astype("Int8"),
    )
    for sold in [frame.sold.dt.date, frame.sold.dt.tz_localize("UTC"), frame.sold.dt.to_period("D")]:
        assert_allclose(model.predict(respelt.assign(sold=sold)), model.predict(frame))


def test_columns_match_by_name(frame):
    X = frame.drop(columns="price")
    model = BayesianRegressor().fit(X, frame.price)
    assert list(model.feature_names_in_) == list(X.columns)
    assert_array_equal(model.predict(frame[frame.columns[::-1]].assign(extra=np.nan)), model.predict(X))
    with pytest.raises(ValueError, match=r"(?s)unseen at fit time.*area.*now missing.*size"):
        model.predict(X.rename(columns={"size": "area"}))
    with pytest.raises(ValueError, match="more than one column"):
        model.predict(pd.concat([X, X[["size"]]], axis=1))
    with pytest.raises(ValueError, match=r'row 1, column "town".*"Hull"'):
        model.predict(X.assign(town="Hull"))


def test_y_stands_for_the_column_that_a_formula_transforms(frame):
    model = BayesianRegressor(formula="log(price) ~ size", weights="rooms").fit(frame)
    assert model.evaluate(frame[["size", "rooms"]], frame.price) == model.evaluate(frame)


def test_an_input_may_be_called_y(numbers):
    X, y = numbers
    model = BayesianRegressor().fit(pd.DataFrame(X, columns=["x", "y", "z"]), y)
    assert_allclose(model.coef_, [2, -1, 0], atol=0.1)
    with pytest.warns(UserWarning, match="feature names"):
        assert model.score(X, y) > 0.9


def test_missing_values_matter_only_where_they_are_used(frame):
    frame.loc[4, "size"] = np.nan
    assert BayesianRegressor(formula="price ~ 1").fit(frame).predict(frame) == pytest.approx(frame.price.mean(), 0.01)
    with pytest.raises(ValueError, match=r'NaN: row 5, column "size"'):
        BayesianRegressor(formula="price ~ size").fit(frame)
    with pytest.raises(ValueError, match=r'NaN: row 5, column "size"'):
        BayesianRegressor(formula="price ~ size").fit(frame[5:]).update(frame)


LABELS = [
    np.array([-1, 1]),
    np.array([2.0, 10.0]),
    np.array([3, 200], np.uint8),
    np.array([2**60, 2**60 + 1]),
    np.array([False, True]),
    np.array(["no", "yes"]),
    np.array(["case", "control"], object),
    np.array(["10", "9"]),
    pd.Series([5, 7], dtype="category"),
    pd.Series(["a", "b"], dtype="string"),
    pd.Series([False, True], dtype="boolean"),
]


@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: str(labels.dtype))
def test_labels(numbers, labels):
    X, y = numbers
    codes = (y > 1).astype(int)
    plain = BayesianClassifier(correct="never")  # draws agree only to their Monte Carlo error
    expected, model = clone(plain).fit(X, codes), plain.fit(X, labels.take(codes))
    assert [(type(v), v) for v in model.classes_.tolist()] == [(type(v), v) for v in labels.tolist()]
    assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-6)
    assert_allclose(model.predict_interval(X), expected.predict_interval(X), atol=1e-6)
    assert_allclose(model.coef_, expected.coef_, 1e-5)
    assert_array_equal(model.predict(X), np.asarray(labels)[expected.predict(X)])
    assert model.evaluate(X, labels.take(codes)) == pytest.approx(expected.evaluate(X, codes))
