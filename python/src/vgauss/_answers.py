"""Questions for a fitted estimator beyond its predictions: effects, contrasts, comparisons, the report and draws."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from . import _arviz, _table
from ._bridge import call
from ._column import label
from ._results import Points, Report, Summary

if TYPE_CHECKING:
    from ._estimator import Estimator


def view(estimator: Estimator, **changes: Any) -> Any:
    """A fitted estimator whose model has other attributes, and shares what Go holds."""
    model = estimator._fitted()
    model._held()
    other: Any = object.__new__(type(estimator))
    other_model: Any = object.__new__(type(model))
    vars(other_model).update(vars(model), **changes)
    vars(other).update(vars(estimator), _model=other_model)
    return other


def lenient(estimator: Estimator, X: Any, given: Mapping[str, Any], **changes: Any) -> Any:
    """A view that takes the inputs which a frame has, and leaves it to Go to miss the others."""
    inputs, present = estimator._fitted().inputs, {*_table.column_names(X)}
    if present.intersection(inputs):
        inputs = [name for name in inputs if name in present or given.get(name) is not None]
    return view(estimator, inputs=inputs, **changes)


def _several(values: Any) -> list[Any]:
    return list(values) if np.ndim(values) else [values]


class Answers:
    """The part of an estimator that answers them."""

    @property
    def _estimator(self) -> Estimator:
        return cast("Estimator", self)

    def effects(
        self,
        X: Any,
        of: str,
        *,
        by: str | Sequence[str] = (),
        at: Mapping[str, Any] | None = None,
        compare: str = "difference",
        weights: Any = None,
        level: float = 0.95,
        seed: int = 0,
        **arrays: Any,
    ) -> Summary:
        """The effect of an input on the target's scale, averaged over the rows of X, as `vgauss effects` gives it.

        `at` maps inputs to a value or a list of them. `compare` is "difference", "ratio", or "none" for adjusted means.
        `weights` is a column or an array. The other arrays are an offset or an exposure.
        """
        estimator, model = lenient(self._estimator, X, arrays), self._estimator._fitted()
        if weights is not None and not isinstance(weights, str):
            arrays["sample_weight"], weights = weights, "sample_weight"
        counts = [weights] if weights else [name for name in model.observed if name in _table.column_names(X)]
        fixed = {
            name: [label(int(v) if isinstance(v, bool | np.bool_) else v) for v in _several(values)]
            for name, values in (at or {}).items()
        }
        options = {
            "of": of,
            "by": _several(by),
            "at": fixed,
            "compare": compare,
            "weights": weights,
            "level": level,
            "seed": seed,
        }
        table = estimator._rows(X, arrays, [*_several(by), *counts])
        return Summary(**model.call("effects", Table=table, Effects=options, Threads=estimator.threads)[0])

    def contrast(self, *contrasts: str, level: float = 0.95, exponentiate: bool = False) -> Summary:
        """The posterior of linear combinations of coefficients, such as "a - b"."""
        if not contrasts:
            raise ValueError("give at least one contrast")
        model = self._estimator._fitted()
        return Summary(**model.call("contrasts", Contrasts=contrasts, Level=level, Exponentiate=exponentiate)[0])

    def report(self, X: Any, y: Any = None, sample_weight: Any = None, *, level: float = 0.95, **arrays: Any) -> Report:
        """The page of `vgauss report`, on the training rows or on others. The arguments are those of fit."""
        estimator = self._estimator
        table = estimator._observations(X, y, sample_weight, **arrays)
        _, body = estimator._fitted().call("report", Table=table, Level=level, Threads=estimator.threads)
        return Report(body.tobytes().decode())

    def to_arviz(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, draws: int = 2000, seed: int = 0, **arrays: Any
    ) -> Any:
        """Draws for ArviZ, with the log likelihood and a replicate of each row. The arguments are those of fit."""
        estimator = self._estimator
        table = estimator._observations(X, y, sample_weight, **arrays)
        return _arviz.inference_data(estimator._fitted(), table, draws, seed, estimator.threads)

    def suggest_in(self, space: str, n: int = 5, goal: str = "learn") -> Points:
        """Choose n points of a space, such as "a=real(-1, 1); c=choice(x, y)", to measure next."""
        estimator = self._estimator
        found, _ = estimator._fitted().call("suggest_in", Space=space, N=n, Goal=goal, Threads=estimator.threads)
        return Points({name: np.array(values) for name, values in found["points"].items()}, np.array(found["gains"]))


def compare(
    models: Mapping[str, Estimator], X: Any, y: Any = None, sample_weight: Any = None, **arrays: Any
) -> Summary:
    """Rank named estimators by leave-one-out density. The other arguments are those that all were fitted to."""
    if len(models) < 2:
        raise ValueError("a comparison needs at least two models")
    first, fitted = next(iter(models.values())), [estimator._fitted() for estimator in models.values()]
    columns = [name for model in fitted for name in (*model.inputs, *model.observed)]
    reading = dataclasses.replace(fitted[0].reading, factors={name for m in fitted for name in m.reading.factors})
    table = view(first, reading=reading)._rows(X, first._observed(X, y, sample_weight, **arrays), columns)
    handles = [model._held() for model in fitted]
    found, _ = call(
        "compare", Table=table, Names=list(models), Models=[h.number for h in handles], Threads=first.threads
    )
    return Summary(**found)
