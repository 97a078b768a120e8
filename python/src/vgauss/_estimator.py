"""What all estimators share: scikit-learn's conventions on one side, and requests to Go on the other."""

from __future__ import annotations

import functools
import os
import re
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from . import _table
from ._answers import Answers, lenient
from ._bridge import call
from ._column import Reading, as_series, is_pandas, label
from ._model import Floats, Model
from ._results import Suggestions, Summary
from ._table import Table

if TYPE_CHECKING:
    from typing_extensions import Self

# The option that names each column which may also be given as an array, under the argument's name.
_ROLES = {"sample_weight": "weights", "offset": "offset", "exposure": "exposure", "trials": "trials"}
_WEIGHT = " weight"  # in a score, which is no column of the model's


def is_dask(value: object) -> bool:
    return "dask" in sys.modules and hasattr(value, "__dask_graph__")


def _given(**arrays: Any) -> dict[str, Any]:
    return {name: values for name, values in arrays.items() if values is not None}


def _target(y: Any) -> Any:
    series = y if is_dask(y) else as_series(y)
    return column_or_1d(y, warn=True) if series is None else series


def _listed(values: Any) -> list[str]:
    return values.split(",") if isinstance(values, str) else [label(v) for v in values]


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(Answers, BaseEstimator):
    """The parameters are the flags of `vgauss fit`. None leaves one to its default."""

    _kind: ClassVar[str]

    formula: str | None = None
    likelihood: str | None = None
    hyperparameters: str | None = None
    weights: str | None = None
    weight_kind: str | None = None
    se: str | None = None
    offset: str | None = None
    ignore: Sequence[str] | None = None
    text: Sequence[str] | None = None
    missing: str | None = None
    index_base: int | None = None
    no_standardize: bool = False
    seed: int = 0
    max_iterations: int | None = None
    threads: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing in ("drop", "impute")
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        exposure: Any = None,
        trials: Any = None,
    ) -> Self:
        """Fit to an array, a sparse matrix or a frame, or to a Dask array or frame on the current client.

        With a formula, y is the column on its left side, and may be left out if X has that column. A row of
        sample_weight 2 counts as two rows, unless weight_kind says otherwise. The other arrays have the meanings of
        the parameters of the same names.
        """
        if self.__sklearn_is_fitted__():
            del self._model  # a fit that fails leaves none
        distributed = is_dask(X)
        if distributed:
            from . import _dask
        else:
            X = _table.checked(X)
        self._learn_columns(_dask.header(X) if distributed else X)
        names, options = self._names(), self._options()
        more = _given(sample_weight=sample_weight, offset=offset, exposure=exposure, trials=trials)
        for name in more:
            if name in (names or ()) or _ROLES[name] in options:
                raise ValueError(f"{name} is given both as an array and as a column of X: give only one")
            options[_ROLES[name]] = name
        if sample_weight is not None:
            options.setdefault("weight_kind", "frequency")
        own = names or ([] if sparse.issparse(X) else _table.unnamed(self.n_features_in_, self.index_base))
        roles = self._roles(own, options)
        target, y = self._place_target(X, y, more, roles["response"], options)
        self._prepare(y, options)

        classify = is_classifier(self)
        classes = [target] if classify and "trials" not in options else []
        reading = Reading(roles["text"], {*roles["factors"], *classes}, set(roles["unread"]).difference(more), classes)
        arguments = {"Options": options, "Classify": classify}
        if distributed:
            model = _dask.fit(X, names, more, reading, self.index_base, arguments)
        else:
            model = Model("fit", Table=_table.build(X, names, more, reading, self.index_base), **arguments)
        self._adopt(model, y)
        return self._warned()

    def _learn_columns(self, X: Any) -> None:
        if _table.is_frame(X) and not is_pandas(X):
            self.n_features_in_, self.feature_names_in_ = X.shape[1], np.array(X.columns, object)
        else:
            validate_data(self, X, skip_check_array=True)

    def _options(self) -> dict[str, Any]:
        if self.index_base not in (None, 0, 1):
            raise ValueError(f"index_base must be 0 or 1, not {self.index_base!r}")
        options = {"model": self._kind, "missing": "error", **_given(**self.get_params(deep=False))}
        if "transformation" in options:
            options["transform"] = options.pop("transformation")
        if "positive" in options:
            options["positive"] = label(options["positive"])
        if isinstance(options.get("prior_on"), str):
            options["prior_on"] = [options["prior_on"]]
        for name in options.keys() & {"ignore", "levels", "prior_on", "text"}:
            options[name] = _listed(options[name])
        return options

    def _roles(self, names: list[str], options: dict[str, Any]) -> dict[str, list[str]]:
        """The columns of the formula's left side, and those that are text, factors or not read."""
        if options.keys().isdisjoint({"formula", "text", "ignore"}):
            return {"response": [], "text": [], "factors": [], "unread": []}
        return dict(call("roles", brief=True, Options=options, Names=names, Text=options.get("text"))[0])

    def _place_target(
        self, X: Any, y: Any, more: dict[str, Any], response: list[str], options: dict[str, Any]
    ) -> tuple[str, Any]:
        """Add y to the further columns. Return the target's column, and its values if there are any."""
        names = self._names() or []
        target = self._target_name(y, [*names, *more], response, options)
        if y is not None:
            y = more[target] = _target(y)
        elif target in names:
            y = X[target]
        return target, y

    def _target_columns(self, y: Any) -> dict[str, Any]:
        return {self._model.response: _target(y)}

    def _target_name(self, y: Any, taken: list[str], response: list[str], options: dict[str, Any]) -> str:
        """The column that y becomes. Without a formula, the options then name it."""
        if self.formula is not None:
            if y is not None and len(response) != 1:
                raise ValueError("with y given, the formula must have one column on its left side, as in 'y ~ x1 + x2'")
            return response[0] if response else ""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        name = None if is_dask(y) and not hasattr(y, "index") else getattr(y, "name", None)
        name = name if isinstance(name, str) and not re.fullmatch(r"\s*|x\d+", name) else "y"
        while name in taken:
            name += "_"
        options["target"] = name
        return name

    def _prepare(self, y: Any, options: dict[str, Any]) -> None:
        """Complete the options from the target."""

    def _adopt(self, model: Model, y: Any) -> None:
        self._model: Model = model
        self.log_evidence_ = model.log_evidence
        self.converged_ = model.converged

    def _warned(self) -> Self:
        if not self.converged_:
            warnings.warn("the fit has not converged; raise max_iterations", ConvergenceWarning, stacklevel=3)
        return self

    def _names(self) -> list[str] | None:
        names = vars(self).get("feature_names_in_")
        return None if names is None else list(names)

    def _restore(self, model: Model) -> Self:
        """Take on a model from a file."""
        names = [name for name in model.inputs if name not in _ROLES]
        self.n_features_in_ = model.features or len(names)
        if not model.features and names != _table.unnamed(len(names), model.index_base):
            self.feature_names_in_ = np.array(names, object)
        self.missing = model.missing
        self._adopt(model, None)
        return self

    def _rows(self, X: Any, more: Mapping[str, Any], observed: Sequence[str] = (), least_rows: int = 1) -> Table:
        """The table of new rows. A frame's columns are matched by name, and anything else's by position."""
        model, names = self._fitted(), self._names()
        needed = [*model.inputs, *observed]
        for name in more:
            if name not in needed:
                raise ValueError(f"{name} was not given as an array when this model was fitted")
        if is_dask(X):
            from . import _dask

            X, more = _dask.gather(X, more, needed)
        X = _table.checked(X, least_rows)
        is_frame = _table.is_frame(X)
        if is_frame and not model.features:
            wanted = set(needed).difference(more)
            if wanted.issubset(X.columns):
                return _table.select(X, wanted, more, model.reading)
            if names is not None and not is_pandas(X):
                raise ValueError(f"X lacks the columns {sorted(wanted.difference(X.columns))}")
        if is_frame or names is not None or X.shape[1] != self.n_features_in_:
            validate_data(
                self, X if is_pandas(X) or not is_frame else X.to_native(), reset=False, skip_check_array=True
            )
        if model.features and not sparse.issparse(X):
            X = sparse.csr_array(np.asarray(X, np.float64))
        return _table.build(X, names, more, model.reading, model.index_base)

    def _observed(self, X: Any, y: Any = None, sample_weight: Any = None, **arrays: Any) -> dict[str, Any]:
        """The columns that fit's other arguments add to X."""
        observed, more = self._fitted().observed, _given(sample_weight=sample_weight, **arrays)
        if y is not None:
            more.update(self._target_columns(y))
        if "sample_weight" in observed and "sample_weight" not in _table.column_names(X):
            more.setdefault("sample_weight", 1)
        return more

    def _observations(self, X: Any, *arguments: Any, **arrays: Any) -> Table:
        return self._rows(X, self._observed(X, *arguments, **arrays), self._model.observed)

    def _with_groups(self, groups: str, X: Any, offset: Any, exposure: Any = None) -> Self:
        """The estimator as it predicts with a row's "known" group effects, those of a "new" group, or "none"."""
        other: Self = (
            self if groups == "known" else lenient(self, X, {"offset": offset, "exposure": exposure}, groups=groups)
        )
        return other

    def _map(self, function: Callable[[Table], Any], X: Any, offset: Any, exposure: Any) -> Any:
        """Apply a function from a table to an array with as many rows: now, or to a Dask collection's parts later."""
        more = _given(offset=offset, exposure=exposure)
        if not is_dask(X):
            return function(self._rows(X, more))
        from . import _dask

        return _dask.map_rows(functools.partial(self._apply, function), X, more, self._fitted().inputs)

    def _apply(self, function: Callable[[Table], Any], X: Any, more: Mapping[str, Any]) -> Any:
        return function(self._rows(X, more, least_rows=0))

    def _columns(self, op: str, table: Table | None, **arguments: Any) -> tuple[list[str], Floats]:
        return self._fitted().columns(op, Table=table, Threads=self.threads, **arguments)

    def _interval(self, table: Table, level: float) -> Floats:
        names, values = self._columns("predict", table, Level=level)
        if "lower" not in names:
            raise ValueError("a model of ordered classes, or of more than two, gives no intervals")
        return values[:, [names.index("lower"), names.index("upper")]]

    def predict_interval(
        self, X: Any, level: float = 0.95, *, groups: str = "known", offset: Any = None, exposure: Any = None
    ) -> Floats:
        """The lower and upper limit, as two columns, of a new observation or of the probability of classes_[1]."""
        self = self._with_groups(groups, X, offset, exposure)
        limits: Floats = self._map(functools.partial(self._interval, level=level), X, offset, exposure)
        return limits

    def predict_columns(
        self, X: Any, level: float = 0.95, *, groups: str = "known", offset: Any = None, exposure: Any = None
    ) -> dict[str, Floats]:
        """The columns of numbers that `vgauss predict` writes, by name."""
        self = self._with_groups(groups, X, offset, exposure)
        records = self._map(functools.partial(self._records, level=level), X, offset, exposure)
        return {name: records[name] for name in records.dtype.names}

    def _records(self, table: Table, level: float) -> Any:
        names, values = self._columns("predict", table, Level=level)
        return np.rec.fromarrays(values.T, [(name, np.float64) for name in names]).view(np.ndarray)

    def evaluate(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, level: float = 0.95, **arrays: Any
    ) -> dict[str, float | None]:
        """The measures that `vgauss score` prints. The arguments are those of fit."""
        table = self._observations(X, y, sample_weight, **arrays)
        return dict(self._fitted().call("score", Table=table, Level=level, Threads=self.threads)[0])

    def _outcomes(self, X: Any, y: Any, sample_weight: Any, arrays: Mapping[str, Any]) -> Any:
        """The target, the prediction and the weight of each row, as three columns."""
        model = self._fitted()
        if y is None and model.response not in _table.column_names(X):
            raise ValueError(f'score needs y, or the column "{model.response}" in X')
        more = _given(**arrays, **{model.response: None if y is None else _target(y), _WEIGHT: sample_weight})
        if not is_dask(X):
            return self._outcome_rows(X, more, least_rows=1)
        from . import _dask

        return _dask.map_rows(self._outcome_rows, X, more, [*model.inputs, *model.target_columns])

    def _outcome_rows(self, X: Any, more: Mapping[str, Any], least_rows: int = 0) -> Floats:
        more = dict(more)
        weights = np.asarray(more.pop(_WEIGHT, 1), np.float64)
        table = self._rows(X, more, self._model.target_columns, least_rows)
        return np.column_stack(np.broadcast_arrays(*self._outcome(table), weights))

    def _outcome(self, table: Table) -> tuple[Floats, Floats]:
        """Each row's target and prediction, on one scale."""
        raise NotImplementedError

    def _target_values(self, table: Table) -> Floats:
        return self._columns("target", table)[1][:, 0]

    def summary(self, level: float = 0.95, *, exponentiate: bool = False) -> Summary:
        """The coefficients, hyperparameters, evidence, checks and notes. It can give odds or rate ratios."""
        about, _ = self._fitted().call("summary", Level=level, Exponentiate=exponentiate)
        return Summary(about["text"], about["fields"])

    def suggest(
        self, candidates: Any, n: int = 5, goal: str = "learn", *, offset: Any = None, exposure: Any = None
    ) -> Suggestions:
        """Choose n rows to measure next, to "learn" the most, or to "maximize" or "minimize" the target."""
        table = self._rows(candidates, _given(offset=offset, exposure=exposure))
        found, _ = self._fitted().call("suggest", Table=table, N=n, Goal=goal, Threads=self.threads)
        return Suggestions(np.array(found["rows"], np.intp) - 1, np.array(found["gains"], np.float64))

    def update(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        previous: tuple[Any, ...] | Mapping[str, Any] | None = None,
        **arrays: Any,
    ) -> Self:
        """Add rows to the fit, at the same hyperparameters. The arguments are those of fit.

        A model whose posterior does not say all that its rows did needs them as previous: (X, y), or a
        mapping of fit's arguments.
        """
        earlier = None
        if previous is not None:
            earlier = self._observations(**previous) if isinstance(previous, Mapping) else self._observations(*previous)
        added = self._observations(X, y, sample_weight, **arrays)
        Estimator._adopt(self, self._fitted().updated(Table=added, Previous=earlier, Threads=self.threads), None)
        return self._warned()

    def sample(
        self,
        X: Any,
        n: int = 1000,
        *,
        seed: int = 0,
        latent: bool = False,
        offset: Any = None,
        exposure: Any = None,
        trials: Any = None,
    ) -> Any:
        """Draw new observations, or the latent function, at all rows of X jointly: one draw a row.

        Given trials, as an array or as the fit's columns of X, a draw is a number of successes.
        """
        columns, more = self._fitted().trials, _given(offset=offset, exposure=exposure)
        if trials is not None:
            if len(columns) != 1:
                raise ValueError("trials needs a model that was fitted with trials, not with cbind or without any")
            more[columns[0]] = trials
        counts = bool(columns) and set(columns) <= {*more, *_table.column_names(X)}
        table = self._rows(X, more, columns if counts else [])
        draws = self._columns("sample", table, N=n, Seed=seed, Latent=latent)[1]
        return draws if latent or counts else self._drawn(draws)

    def _drawn(self, draws: Floats) -> Any:
        return draws

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which the command line, Go and vgauss.load open."""
        self._fitted().call("save", Path=os.fspath(path))
