"""Regression and classification, with any kind of model."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin

from . import _score
from ._column import is_pandas, label
from ._estimator import Estimator, _given, is_dask
from ._model import Floats, Model
from ._table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, Estimator):
    exposure: str | None = None

    @overload
    def predict(
        self,
        X: Any,
        return_std: Literal[False] = False,
        return_cov: Literal[False] = False,
        *,
        groups: str = ...,
        offset: Any = None,
        exposure: Any = None,
    ) -> Floats: ...

    @overload
    def predict(
        self,
        X: Any,
        return_std: bool = False,
        return_cov: bool = False,
        *,
        groups: str = ...,
        offset: Any = None,
        exposure: Any = None,
    ) -> tuple[Floats, Floats]: ...

    def predict(
        self,
        X: Any,
        return_std: bool = False,
        return_cov: bool = False,
        *,
        groups: str = "known",
        offset: Any = None,
        exposure: Any = None,
    ) -> Floats | tuple[Floats, Floats]:
        """The mean of a new observation and, on request, its deviation or the rows' covariance, noise included.

        Under the quantile likelihood they are those of the quantile. `groups` says whose group effects to include: the
        row's "known" ones, those of a "new" group, or "none".
        """
        if return_cov:
            if return_std or groups != "known":
                raise ValueError("return_cov goes with neither return_std nor groups")
            table = self._rows(X, _given(offset=offset, exposure=exposure))
            _, body = self._fitted().call("covariance", Table=table, Threads=self.threads)
            moments = body.view(np.float64).reshape(-1, table["Rows"])
            return moments[0], moments[1:]
        self = self._with_groups(groups, X, offset, exposure)
        values: Floats = self._map(functools.partial(self._moments, spread=return_std), X, offset, exposure)
        return (values[:, 0], values[:, 1]) if return_std else values[:, 0]

    def _moments(self, table: Table, spread: bool) -> Floats:
        return self._columns("mean", table, Spread=bool(spread))[1]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, **arrays: Any) -> float:
        """R², on the scale of the predictions: that of log(y) if the formula's left side is log(y)."""
        return _score.r2(self._outcomes(X, y, sample_weight, arrays))

    def _outcome(self, table: Table) -> tuple[Floats, Floats]:
        return self._target_values(table), self._moments(table, False)[:, 0]


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Estimator):
    trials: str | None = None
    positive: Any = None
    levels: Sequence[Any] | None = None

    def _prepare(self, y: Any, options: dict[str, Any]) -> None:
        dtype: Any = getattr(y, "dtype", None)
        if not is_dask(y) and getattr(dtype, "ordered", False) and str(self.likelihood).lower().startswith("ordinal"):
            options.setdefault("levels", [label(level) for level in dtype.categories])

    def _adopt(self, model: Model, y: Any) -> None:
        super()._adopt(model, y)
        # Go has its own order, with the positive class last. scikit-learn's metrics need them sorted.
        self._labels = _as_values(model.classes or [], y)
        self._order = np.argsort(self._labels)
        self.classes_ = self._labels[self._order]

    def predict(self, X: Any, *, groups: str = "known", offset: Any = None) -> NDArray[Any]:
        """The most probable class."""
        self = self._with_groups(groups, X, offset)
        classes: NDArray[Any] = self._map(self._most_probable, X, offset, None)
        return classes

    def predict_proba(self, X: Any, *, groups: str = "known", offset: Any = None) -> Floats:
        """The probability of each of classes_, averaged over the posterior."""
        self = self._with_groups(groups, X, offset)
        probabilities: Floats = self._map(self._probabilities, X, offset, None)
        return probabilities

    def _probabilities(self, table: Table) -> Floats:
        return self._columns("probabilities", table)[1][:, self._order]

    def _most_probable(self, table: Table) -> Any:
        probabilities = self._probabilities(table)
        return _pick(self.classes_, probabilities.argmax(axis=1), np.isnan(probabilities[:, 0]))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, **arrays: Any) -> float:
        """The accuracy of predict."""
        return _score.accuracy(self._outcomes(X, y, sample_weight, arrays))

    def _outcome(self, table: Table) -> tuple[Floats, Floats]:
        probabilities = self._columns("probabilities", table)[1]
        return self._target_values(table), np.where(np.isnan(probabilities[:, 0]), np.nan, probabilities.argmax(axis=1))

    def _interval(self, table: Table, level: float) -> Floats:
        limits = super()._interval(table, level)
        return limits if self._order[1] == 1 else 1 - limits[:, ::-1]

    def _drawn(self, draws: Floats) -> Any:
        return _pick(self._labels, draws.astype(np.intp), draws < 0)


def _pick(classes: NDArray[Any], places: NDArray[np.intp], missing: NDArray[np.bool_]) -> NDArray[Any]:
    """The classes at the places, and None for rows that a missing value left out."""
    return np.where(missing, np.array(None), classes[places]) if missing.any() else classes[places]


def _as_values(labels: list[str], y: Any) -> NDArray[Any]:
    """Go's labels as values of y's type. Where there is no y, they are numbers if they all spell one."""
    known = _examples(y)
    if known.dtype.kind == "b":
        known = np.array([False, True])
    values = {label(value): value for value in known}
    if all(text in values for text in labels):
        return np.array([values[text] for text in labels], known.dtype)
    if known.dtype.kind in "iuf" or y is None:
        for kind in (int, float):
            try:
                numbers = [kind(text) for text in labels]
            except ValueError:
                continue
            if [label(number) for number in numbers] == labels:
                return np.array(numbers, None if y is None else np.result_type(known.dtype, kind(0)))
    return np.array(labels, str if known.dtype.kind == "U" else known.dtype.type if known.dtype.kind == "S" else object)


def _examples(y: Any) -> NDArray[Any]:
    """Some values of y, and all that a category may have."""
    if y is None:
        return np.empty(0, object)
    if not (is_dask(y) or is_pandas(y, "Series") or isinstance(y, np.ndarray)):
        return np.asarray(y.drop_nulls().head(1).to_numpy())
    if hasattr(y.dtype, "categories"):
        return np.asarray((y.head(0) if is_dask(y) else y).dtype.categories)
    first = np.asarray(y._meta if is_dask(y) else getattr(y, "iloc", y)[:1])
    is_boxed = first.dtype == object and first.size and not isinstance(first[0], str)
    return np.array(first.tolist()) if is_boxed else first
