"""Censored times, with scikit-survival's conventions."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._estimator import Estimator
from ._model import Floats
from ._table import Table


def _fields(y: Any) -> dict[str, Floats]:
    """The event indicator and then the time, by their names in a structured array."""
    names = getattr(getattr(y, "dtype", None), "names", None)
    if names is None or len(names) != 2 or y.dtype[0].kind != "b":
        raise ValueError("y must be a structured array of two fields: a boolean event indicator, then the time")
    return {name: np.array(y[name], np.float64) for name in names}


def _quoted(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


@dataclass(kw_only=True, eq=False, repr=False)
class Survival(Estimator):
    def _place_target(
        self, X: Any, y: Any, more: dict[str, Any], response: list[str], options: dict[str, Any]
    ) -> tuple[str, Any]:
        if y is not None or self.formula is None:
            fields = _fields(y)
            if taken := fields.keys() & {*(self._names() or ())}:
                raise ValueError(f"X has a column {min(taken)!r}, which is also a field of y")
            event, time = map(_quoted, fields)
            options.setdefault("formula", f"Surv({time}, {event}) ~ .")
            more.update(fields)
        if not options["formula"].lstrip().startswith("Surv("):
            raise ValueError("the formula's left side must be a Surv(), as in 'Surv(time, event) ~ x'")
        return "", None

    def _target_columns(self, y: Any) -> dict[str, Any]:
        return _fields(y)

    def predict(self, X: Any, *, offset: Any = None) -> Floats:
        """The risk score, which is higher for an earlier event: the log hazard ratio, or minus the latent time."""
        scores: Floats = self._map(self._risks, X, offset, None)
        return scores

    def _risks(self, table: Table) -> Floats:
        latent = self._columns("latent", table)[1][:, 0]
        return latent if self._model.likelihood == "cox" else -latent

    def predict_survival_function(
        self, X: Any, times: Sequence[float] | Floats, *, level: float | None = None, offset: Any = None
    ) -> Floats:
        """The probability of surviving past each time, with a row for each of X and a column for each time.

        Given a level, a last axis holds the probability and then the limits of its credible interval.
        """
        table = self._rows(X, {} if offset is None else {"offset": offset})
        ask = functools.partial(self._columns, "survival", table, Times=np.asarray(times, np.float64).tolist())
        curves = ask(Level=0.95 if level is None else level)[1].reshape(-1, len(times), 3)
        return curves[:, :, 0] if level is None else curves

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, **arrays: Any) -> float:
        """Harrell's concordance index."""
        concordance = self.evaluate(X, y, sample_weight, **arrays)["concordance"]
        return np.nan if concordance is None else concordance
