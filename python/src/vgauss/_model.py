"""A fitted model that Go holds."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._bridge import Bytes, Handle, call
from ._column import Reading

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

    groups = "known"  # whose effects predictions include

    def __init__(self, op: str, *contents: Bytes, **arguments: Any) -> None:
        self._handle: Handle | None = Handle()
        self._content = b""
        about, _ = call(op, *contents, Into=self._handle.number, **arguments)
        self.kind: str = about["model"]
        self.likelihood: str = about["likelihood"]
        self.response: str = about["response"]
        self.target_columns: list[str] = about["target_columns"]
        self.classes: list[str] | None = about["classes"]
        self.inputs: list[str] = about["inputs"]
        self.trials: list[str] = about["trials"]
        self.observed: list[str] = about["observed"]
        self.reading = Reading(factors=frozenset(about["text"]))
        self.features: int = about["features"]
        self.index_base: int | None = int(about["index_base"]) if about["index_base"] else None
        self.missing: str | None = about["missing"] or None
        self.directions: int = about["directions"]
        self.log_evidence: float = about["log_evidence"]
        self.converged: bool = about["converged"]
        self.censored: bool = about["censored"]

    def __getstate__(self) -> dict[str, Any]:
        # Go gets the bytes at the first use. Unpickling must not fail in a forked process, since
        # a pool's worker would die before it took its task, and leave the caller waiting for ever.
        state = {**vars(self), "_handle": None, "_content": self._content or self.call("encode")[1].tobytes()}
        state.pop("coefficients", None)
        return state

    def _held(self) -> Handle:
        handle = self._handle
        if handle is None:
            handle = Handle()
            call("decode", np.frombuffer(self._content, np.uint8), Into=handle.number)
            self._handle = handle
        return handle

    def call(self, op: str, **arguments: Any) -> tuple[Any, Bytes]:
        handle = self._held()  # alive until the call ends, though another thread may replace it
        return call(op, Of=handle.number, **arguments)

    def columns(self, op: str, **arguments: Any) -> tuple[list[str], Floats]:
        """The names of the columns that an operation gives, and the matrix that they make."""
        brief = op != "sample" and arguments["Table"]["Rows"] <= _BRIEF_ROWS
        names, body = self.call(op, brief=brief, Groups=self.groups, **arguments)
        return names, body.view(np.float64).reshape(len(names), len(body) // 8 // max(len(names), 1)).T

    def updated(self, **arguments: Any) -> Model:
        handle = self._held()
        return Model("update", Of=handle.number, **arguments)

    @functools.cached_property
    def coefficients(self) -> Coefficients:
        about, body = self.call("coefficients")
        means, deviations = body.view(np.float64).reshape(2, about["outputs"], len(about["names"]))
        intercepts = np.array(about["intercepts"] or [0] * about["outputs"], np.float64)
        return Coefficients(np.array(about["names"], object), intercepts, means, deviations)


def decode(content: bytes) -> Model:
    return Model("decode", np.frombuffer(content, np.uint8))
