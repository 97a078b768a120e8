"""Bayesian optimisation by asking and telling."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ._bridge import Handle, call

Point = dict[str, Any]


class Best(NamedTuple):
    """The best trial so far."""

    point: Point
    value: float


class Optimizer:
    """Seeks the best point of a space, such as "a=real(-1, 1); rate=log(1e-5, 1); k=int(1, 8); c=choice(x, y)".

    The goal is "minimize" or "maximize". A point is a dictionary with a float, an int or a string for each
    dimension. Threads may share an optimizer, and a pickle holds its whole history.
    """

    def __init__(
        self,
        space: str,
        goal: str = "minimize",
        *,
        seed: int = 0,
        threads: int | None = None,
        trials: Sequence[tuple[Mapping[str, Any], float | None]] = (),
        pending: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        """It may start from earlier trials, each a point with its value, and from points that are being measured."""
        self._settings: dict[str, Any] = {"Space": space, "Goal": goal, "Seed": seed}
        self._threads = threads
        self._asked = [dict(point) for point in pending]
        self.trials = [(dict(point), _finite(value)) for point, value in trials]
        """Each point that was told, with its value, or None if it failed."""
        self._start()

    def _start(self) -> None:
        self._handle = Handle()
        points, values = [point for point, _ in self.trials], [value for _, value in self.trials]
        history: dict[str, Any] = {"Pending": self._asked, "Points": points, "Values": values}
        call("optimizer", brief=True, Into=self._handle.number, **self._settings, **history)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_handle": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start()

    def ask(self, n: int = 1) -> list[Point]:
        """Points to measure. They are pending until they are told, and later ones keep away from them."""
        points: list[Point] = call("ask", Of=self._handle.number, N=n, Threads=self._threads)[0]
        self._asked += [dict(point) for point in points]
        return points

    def tell(self, point: Mapping[str, Any], value: float | None) -> None:
        """Record any point's value. None, NaN, an infinity or a value vastly worse than most marks a failure."""
        point, value = dict(point), _finite(value)
        call("tell", brief=True, Of=self._handle.number, Points=[point], Values=[value])
        self.trials.append((point, value))

    def run(self, function: Callable[..., float | None], trials: int) -> Best:
        """Ask and tell so many times. The function takes each point as keyword arguments."""
        for _ in range(trials):
            (point,) = self.ask()
            self.tell(point, function(**point))
        return self.best

    @property
    def best(self) -> Best:
        """The point with the best value told so far, and that value."""
        point, value = call("best", brief=True, Of=self._handle.number)[0]
        return Best(point, float(value))


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
