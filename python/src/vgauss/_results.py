"""What estimators return besides arrays."""

from __future__ import annotations

import html
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, repr=False)
class Summary:
    """A model, its effects or a comparison, as the command line gives it. It prints, and shows itself in a notebook."""

    text: str
    fields: dict[str, Any]

    def as_dict(self) -> dict[str, Any]:
        """What the command line prints with `--json`."""
        return self.fields

    def as_frame(self) -> Any:
        """A pandas frame with a row for each coefficient, group effect and hyperparameter, effect, or model.

        A hyperparameter's `mean` is its median if it has limits, and otherwise its value.
        """
        import pandas as pd

        if "effects" in self.fields:
            by = pd.DataFrame([effect["by"] for effect in self.fields["effects"]])
            effects = pd.DataFrame(self.fields["effects"]).drop(columns="by")
            return effects.set_index(["name", *(by[name] for name in by)])
        if "models" in self.fields:
            return pd.DataFrame(self.fields["models"]).set_index("name")
        kinds = ["coefficients", "group_effects", "hyperparameters"]
        rows = [
            {"kind": kind[:-1], "mean": row.get("value"), **row} for kind in kinds for row in self.fields.get(kind, ())
        ]
        return pd.DataFrame(rows, columns=["name", "kind", "mean", "sd", "lower", "upper"]).set_index("name")

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(self.text)}</pre>'


@dataclass(frozen=True, repr=False)
class Report:
    """A page of pictures and checks, which shows itself in a notebook."""

    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, which needs no other file."""
        Path(path).write_text(self.html, "utf-8")

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


class Points(NamedTuple):
    """The points of a space to measure next."""

    points: dict[str, NDArray[Any]]
    """A column for each dimension."""
    gains: NDArray[np.float64]


class Suggestions(NamedTuple):
    """The candidates to measure next, the best first."""

    rows: NDArray[np.intp]
    """Positions among the candidates, from 0."""
    gains: NDArray[np.float64]
    """What each adds once those before it are measured: nats, or the expected improvement."""
