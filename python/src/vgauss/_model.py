"""A fitted model that Go holds."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._bridge import Bytes, Handle, call

Floats = NDArray[np.float64]

_BRIEF_ROWS = 8  # so few are not worth handing to another thread


class Coefficients(NamedTuple):
    """A linear model's, with a row for each latent output."""

    names: NDArray[np.object_]
    intercepts: Floats
    means: Floats
    deviations: Floats


class Model:
    """The model that an operation makes. It never changes, and pickles as its file's bytes."""

    def __init__(self, op: str, *contents: Bytes, **arguments: Any) -> None:
        self._handle = Handle()
        about, _ = call(op, *contents, Into=self._handle.number, **arguments)
        self.kind: str = about["model"]
        self.likelihood: str = about["likelihood"]
        self.response: str = about["response"]
        self.classes: list[str] | None = about["classes"]
        self.inputs: list[str] = about["inputs"]
        self.observed: list[str] = about["observed"]
        self.text = frozenset[str](about["text"])
        self.features: int = about["features"]
        self.directions: int = about["directions"]
        self.log_evidence: float = about["log_evidence"]
        self.converged: bool = about["converged"]

    def __reduce__(self) -> tuple[Any, ...]:
        return decode, (self.call("encode")[1].tobytes(),)

    def call(self, op: str, **arguments: Any) -> tuple[Any, Bytes]:
        return call(op, Of=self._handle.number, **arguments)

    def columns(self, op: str, **arguments: Any) -> tuple[list[str], Floats]:
        """The names of the columns that an operation gives, and the matrix that they make."""
        brief = op != "sample" and arguments["Table"]["Rows"] <= _BRIEF_ROWS
        names, body = self.call(op, brief=brief, **arguments)
        return names, body.view(np.float64).reshape(len(names), len(body) // 8 // max(len(names), 1)).T

    def updated(self, **arguments: Any) -> Model:
        return Model("update", Of=self._handle.number, **arguments)

    @functools.cached_property
    def coefficients(self) -> Coefficients:
        about, body = self.call("coefficients")
        means, deviations = body.view(np.float64).reshape(2, about["outputs"], len(about["names"]))
        intercepts = np.array(about["intercepts"] or [0] * about["outputs"], np.float64)
        return Coefficients(np.array(about["names"], object), intercepts, means, deviations)


def decode(content: bytes) -> Model:
    return Model("decode", np.frombuffer(content, np.uint8))
