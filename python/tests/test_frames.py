"""Frames of any library, and the files that they write, are one table."""

import datetime
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score

import vgauss
from vgauss import BayesianClassifier, BayesianRegressor, GPRegressor

LIBRARIES = {
    "polars": pl.from_pandas,
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=True),
    "arrow batch": pa.RecordBatch.from_pandas,
    "pandas on arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "nullable pandas": pd.DataFrame.convert_dtypes,
    "objects": lambda frame: frame.astype(object),
}
library = pytest.mark.parametrize("library", LIBRARIES.values(), ids=LIBRARIES)


def coefficients(model):
    return dict(zip(model.coef_names_, model.coef_.ravel(), strict=True))


@library
def test_columns_match_by_name(frame, library):
    expected = BayesianRegressor(formula="price ~ .").fit(frame)
    model = BayesianRegressor(formula="price ~ .").fit(library(frame))
    assert coefficients(model) == pytest.approx(coefficients(expected))
    assert list(model.feature_names_in_) == list(frame.columns)
    assert_allclose(model.predict(library(frame[frame.columns[::-1]])), expected.predict(frame))
    with pytest.raises(ValueError, match="size"):
        model.predict(library(frame.rename(columns={"size": "area"})))


@library
def test_gaps_in_every_kind_of_column(frame, library):
    frame = frame.assign(wait=frame.sold - frame.sold[::-1].to_numpy()).convert_dtypes()
    for k, name in enumerate(frame.columns):
        frame.loc[k::40, name] = None
    model = BayesianRegressor(formula="price ~ .", missing="impute")
    expected = coefficients(model.fit(frame))
    assert {"garden(missing)", "sold(missing)", "wait(missing)", "agent(missing)"} < expected.keys()
    assert coefficients(model.fit(library(frame))) == pytest.approx(expected)


@pytest.mark.parametrize("series", [pl.Series, pa.array, lambda values: pa.chunked_array([values])])
@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [2**60, 2**60 + 1]])
def test_targets_of_other_libraries(numbers, series, labels):
    X, y = numbers
    y = np.array(labels)[(y > 1).astype(int)]
    model = BayesianClassifier().fit(X, series(y.tolist()))
    assert model.classes_.tolist() == labels
    assert model.score(X, series(y.tolist())) == np.mean(model.predict(X) == y) > 0.9


@pytest.mark.parametrize("formula", ["y ~ factor(x1)", "y ~ (1 | x1)"])
@pytest.mark.parametrize(
    "holder", [*LIBRARIES.values(), pd.DataFrame, pd.DataFrame.to_numpy], ids=[*LIBRARIES, "pandas", "array"]
)
def test_long_identifiers(formula, holder):
    group = np.arange(120) % 20
    X = pd.DataFrame({"x1": 1234567890123456700 + group})
    model = BayesianRegressor(formula=formula).fit(holder(X), group + np.sin(np.arange(120)) / 10)
    assert_allclose(model.predict(holder(X)), group, atol=0.2)
    with pytest.raises(ValueError, match="would merge"):
        model.fit(X.astype(float), group)


def test_text_and_dates_as_levels(frame):
    frame = frame.assign(day=frame.sold.dt.to_period("Y").dt.to_timestamp(), half=frame.rooms % 2 / 2)
    model = BayesianRegressor(formula="price ~ factor(day) + half + garden", text=["half", "Garden"]).fit(frame)
    assert list(model.coef_names_) == ["factor(day)2021-01-01", "factor(day)2022-01-01", "half0.5", "gardenTrue"]
    with pytest.raises(ValueError, match="`text`"):
        BayesianRegressor(text="absent").fit(frame, frame.price)


def test_times_and_durations_as_objects():
    hours = np.arange(24)
    clock = pl.DataFrame({"t": [datetime.time(h) for h in hours]})
    waits = pd.DataFrame({"t": [datetime.timedelta(hours=int(h)) for h in hours]}, dtype=object)
    for X in (clock, waits):
        assert BayesianRegressor().fit(X, hours).coef_ == pytest.approx([24], 1e-3)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_lists_matter_only_where_they_are_used(frame, library):
    X = library(frame[["size"]].assign(tags=[["a"]] * len(frame)))
    for model in (BayesianRegressor(ignore="tags"), BayesianRegressor(formula="y ~ size")):
        assert model.fit(X, frame.price).score(X, frame.price) > 0.8
    with pytest.raises(ValueError, match='"tags" holds lists'):
        BayesianRegressor().fit(X, frame.price)


ORDERED = {
    "pandas": pd.DataFrame,
    "unordered pandas": lambda frame: frame.assign(band=frame.band.cat.as_unordered()),
    "polars": lambda frame: pl.from_pandas(frame).cast({"band": pl.Enum(list(frame.band.cat.categories))}),
    "arrow": pa.Table.from_pandas,
}


@pytest.fixture
def banded(frame):
    return frame.assign(band=pd.qcut(frame.price, 3, ["low", "medium", "high"]))


@pytest.mark.parametrize("library", ORDERED.values(), ids=ORDERED)
def test_the_order_of_a_category(banded, library):
    assert list(BayesianRegressor(formula="price ~ band").fit(library(banded)).coef_names_) == [
        "bandmedium",
        "bandhigh",
    ]
    model = BayesianClassifier(formula="band ~ size", likelihood="ordinal").fit(library(banded))
    assert list(model.predict_columns(banded))[:3] == ["probability_low", "probability_medium", "probability_high"]


def test_an_alphabetical_order_is_a_baseline_but_no_ranking(banded):
    arms = pd.Categorical(np.where(banded.garden, "drug", "Placebo"), ["Placebo", "drug"])
    assert list(BayesianRegressor().fit(pd.DataFrame({"arm": arms}), banded.price).coef_names_) == ["armdrug"]
    with pytest.raises(ValueError, match="`levels`"):
        BayesianClassifier(likelihood="ordinal").fit(banded[["size"]], banded.band.astype(str).astype("category"))


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, lambda f, path: ORDERED["polars"](f).write_parquet(path)])
def test_parquet_keeps_the_order_of_a_category(banded, command, tmp_path, write):
    write(banded.sort_values("price", ascending=False), tmp_path / "bands.parquet")
    summary = json.loads(command("fit", tmp_path / "bands.parquet", "--formula", "price ~ band", "--json"))
    assert [c["name"] for c in summary["coefficients"]] == ["(intercept)", "bandmedium", "bandhigh"]


def test_score_is_on_the_scale_of_the_predictions(frame):
    model = BayesianRegressor(formula="log(price) ~ log(size) + town + garden")
    assert cross_val_score(model, frame, frame.price).min() > 0.9
    expected = r2_score(np.log(frame.price), model.fit(frame).predict(frame), sample_weight=frame.rooms)
    assert model.score(frame, sample_weight=frame.rooms) == pytest.approx(expected)
    model = BayesianClassifier(formula="I(price > 100) ~ size").fit(frame)
    assert model.score(frame, frame.price) == np.mean((model.predict(frame) == "TRUE") == (frame.price > 100)) > 0.8


def test_rows_with_gaps_are_dropped_on_request(frame, tmp_path):
    gaps = frame.assign(size=frame["size"].mask(frame.index < 3))
    model = BayesianRegressor(formula="price ~ size", missing="drop").fit(gaps)
    assert_allclose(model.coef_, BayesianRegressor(formula="price ~ size").fit(frame[3:]).coef_)
    model.save(tmp_path / "model")
    model = vgauss.load(tmp_path / "model")
    assert model.missing == "drop"
    assert_array_equal(np.isnan(model.predict(gaps)), frame.index < 3)
    assert model.score(gaps) == pytest.approx(model.score(frame[3:]))
    assert model.evaluate(gaps) == pytest.approx(model.evaluate(frame[3:]))
    model = BayesianClassifier(missing="drop").fit(gaps[["size"]], gaps.price > 100)
    assert [v is None for v in model.predict(gaps[:5])] == [True, True, True, False, False]
    assert [v is None for v in model.sample(gaps[:5], 1)[0]] == [True, True, True, False, False]


def test_a_gp_predicts_for_a_new_level(frame):
    model = GPRegressor(formula="price ~ size + town").fit(frame[:100])
    (_, new), (known_sd, new_sd) = model.predict(pd.DataFrame({"size": 50, "town": ["Ely", "Hull"]}), return_std=True)
    assert 100 < new < 113
    assert new_sd > known_sd


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_a_matrix_and_a_libsvm_file(numbers, command, tmp_path, layout):
    X, y = numbers
    path, data = tmp_path / "model", str(tmp_path / "rows.libsvm")

    def predicted(model, rows, zero_based, *flags):
        model.save(path)
        dump_svmlight_file(rows, y, data, zero_based=zero_based)
        return pd.read_csv(io.StringIO(command("predict", path, data, *flags)))["mean"]

    model, middle = BayesianRegressor().fit(layout(X), y), X * [0, 1, 0]
    for zero_based in (True, False):
        assert_allclose(predicted(model, X, zero_based), model.predict(X), 1e-5)
    with pytest.raises(RuntimeError, match="--index-base"):
        predicted(model, middle, True)
    assert_allclose(predicted(model, middle, True, "--index-base", "0"), model.predict(middle), 1e-5)
    model = BayesianRegressor(index_base=0).fit(layout(X), y)
    assert_allclose(predicted(model, middle, True), vgauss.load(path).predict(middle), 1e-5)


def test_formulas_that_xlsxwriter_never_calculated(frame, command, tmp_path):
    frame[["price"]].assign(double="=A2*2").to_excel(tmp_path / "book.xlsx", index=False, engine="xlsxwriter")
    with pytest.raises(RuntimeError, match="cell B2 was never calculated"):
        command("fit", tmp_path / "book.xlsx", "--target", "price")
