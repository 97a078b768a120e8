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
from ._bridge import call
from ._model import Floats, Model
from ._results import Suggestions, Summary
from ._table import Table

if TYPE_CHECKING:
    from typing_extensions import Self

# The option that names each column which may also be given as an array, under the argument's name.
_ROLES = {"sample_weight": "weights", "offset": "offset", "exposure": "exposure", "trials": "trials"}


def is_dask(value: object) -> bool:
    return "dask" in sys.modules and hasattr(value, "__dask_graph__")


def _given(**arrays: Any) -> dict[str, Any]:
    return {name: values for name, values in arrays.items() if values is not None}


def _target(y: Any) -> Any:
    return y if is_dask(y) or _table.is_pandas(y, "Series") else column_or_1d(y, warn=True)


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):
    """The parameters are the flags of `vgauss fit`. None leaves one to its default."""

    _kind: ClassVar[str]

    formula: str | None = None
    likelihood: str | None = None
    weights: str | None = None
    offset: str | None = None
    ignore: Sequence[str] | None = None
    no_standardize: bool = False
    seed: int = 0
    max_iterations: int | None = None
    threads: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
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
        weight 2 counts as two rows. The other arrays have the meanings of the parameters of the same names.
        """
        if self.__sklearn_is_fitted__():
            del self._model  # a fit that fails leaves none
        distributed = is_dask(X)
        if distributed:
            from . import _dask
        else:
            X = _table.checked(X)
        validate_data(self, _dask.header(X) if distributed else X, skip_check_array=True)
        names, options = self._names(), self._options()
        more = _given(sample_weight=sample_weight, offset=offset, exposure=exposure, trials=trials)
        for name in more:
            if name in (names or ()) or _ROLES[name] in options:
                raise ValueError(f"{name} is given both as an array and as a column of X: give only one")
            options[_ROLES[name]] = name
        target = self._target_name(y, [*(names or ()), *more], options)
        if y is not None:
            y = more[target] = _target(y)
        elif target in (names or ()):
            y = X[target]
        self._prepare(y, options)

        classify = is_classifier(self)
        text = [target] if classify and "trials" not in options else []
        build = functools.partial(_table.build, names=names, text=text)
        arguments = {"Options": options, "Classify": classify}
        if distributed:
            model = _dask.fit(X, more, build, arguments)
        else:
            model = Model("fit", Table=build(X, more=more), **arguments)
        self._adopt(model, y)
        return self._warned()

    def _options(self) -> dict[str, Any]:
        options = {"model": self._kind, **_given(**self.get_params(deep=False))}
        if "positive" in options:
            options["positive"] = _table.label(options["positive"])
        for name in options.keys() & {"ignore", "levels"}:
            values = options[name]
            options[name] = values.split(",") if isinstance(values, str) else [_table.label(v) for v in values]
        return options

    def _target_name(self, y: Any, taken: list[str], options: dict[str, Any]) -> str:
        """The column that y becomes. Without a formula, the options then name it."""
        if self.formula is not None:
            response: list[str] | None = call("response", brief=True, Options=options, Names=taken)[0]
            if y is not None and len(response or ()) != 1:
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
        if not model.features and names != _table.unnamed(len(names)):
            self.feature_names_in_ = np.array(names, object)
        self._adopt(model, None)
        return self

    def _rows(self, X: Any, more: Mapping[str, Any], observed: bool = False, least_rows: int = 1) -> Table:
        """The table of new rows. A frame's columns are matched by name, and anything else's by position."""
        model, names = self._fitted(), self._names()
        needed = model.inputs + model.observed if observed else model.inputs
        for name in more:
            if name not in needed:
                raise ValueError(f"{name} was not given as an array when this model was fitted")
        X = _table.checked(X, least_rows)
        is_frame = _table.is_pandas(X)
        if is_frame and not model.features and (wanted := set(needed).difference(more)).issubset(X.columns):
            return _table.select(X, wanted, more, model.text)
        if is_frame or names is not None or X.shape[1] != self.n_features_in_:
            validate_data(self, X, reset=False, skip_check_array=True)
        if model.features and not sparse.issparse(X):
            X = sparse.csr_array(np.asarray(X, np.float64))
        return _table.build(X, names, more, model.text)

    def _observations(self, X: Any, y: Any = None, sample_weight: Any = None, **arrays: Any) -> Table:
        observed, more = self._fitted().observed, _given(sample_weight=sample_weight, **arrays)
        if y is not None:
            more[self._model.response] = _target(y)
        if "sample_weight" in observed and "sample_weight" not in getattr(X, "columns", ()):
            more.setdefault("sample_weight", 1)
        return self._rows(X, more, observed=True)

    def _map(self, function: Callable[[Table], Any], X: Any, offset: Any, exposure: Any) -> Any:
        """Apply a function from a table to an array with as many rows: now, or to a Dask collection's parts later."""
        more = _given(offset=offset, exposure=exposure)
        if not is_dask(X):
            return function(self._rows(X, more))
        from . import _dask

        return _dask.map_rows(function, functools.partial(self._rows, least_rows=0), X, more)

    def _columns(self, op: str, table: Table | None, **arguments: Any) -> tuple[list[str], Floats]:
        return self._fitted().columns(op, Table=table, Threads=self.threads, **arguments)

    def _interval(self, table: Table, level: float) -> Floats:
        names, values = self._columns("predict", table, Level=level)
        if "lower" not in names:
            raise ValueError("a model of ordered classes, or of more than two, gives no intervals")
        return values[:, [names.index("lower"), names.index("upper")]]

    def predict_interval(self, X: Any, level: float = 0.95, *, offset: Any = None, exposure: Any = None) -> Floats:
        """The lower and upper limit, as two columns, of a new observation or of the probability of classes_[1]."""
        limits: Floats = self._map(functools.partial(self._interval, level=level), X, offset, exposure)
        return limits

    def predict_columns(
        self, X: Any, level: float = 0.95, *, offset: Any = None, exposure: Any = None
    ) -> dict[str, Floats]:
        """The columns of numbers that `vgauss predict` writes, by name."""
        names, values = self._columns("predict", self._rows(X, _given(offset=offset, exposure=exposure)), Level=level)
        return dict(zip(names, values.T, strict=True))

    def evaluate(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, level: float = 0.95, **arrays: Any
    ) -> dict[str, float | None]:
        """The measures that `vgauss score` prints. The arguments are those of fit."""
        table = self._observations(X, y, sample_weight, **arrays)
        return dict(self._fitted().call("score", Table=table, Level=level, Threads=self.threads)[0])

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
        self, X: Any, n: int = 1000, *, seed: int = 0, latent: bool = False, offset: Any = None, exposure: Any = None
    ) -> Any:
        """Draw new observations, or the latent function, at all rows of X jointly: one draw a row."""
        table = self._rows(X, _given(offset=offset, exposure=exposure))
        draws = self._columns("sample", table, N=n, Seed=seed, Latent=latent)[1]
        return draws if latent else self._drawn(draws)

    def _drawn(self, draws: Floats) -> Any:
        return draws

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which the command line, Go and vgauss.load open."""
        self._fitted().call("save", Path=os.fspath(path))
