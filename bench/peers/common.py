"""Reading, timing and reporting, shared by the peers.

A peer is run as `python SCRIPT JOB ARGUMENT...` and prints one line of JSON. Its `seconds` leave out imports,
reading files and compiling. Every GP has mean zero and a squared-exponential kernel with one length-scale an input,
and starts from length-scales 1, variance 1 and NOISE. Inducing inputs start at the first rows.
"""

from __future__ import annotations

import json
import math
import sys
import time
import timeit
from collections.abc import Callable
from importlib import metadata

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

Array = NDArray[np.float64]
Report = dict[str, object]
Loss = Callable[[Array], tuple[float, Array]]

NOISE = 0.1  # a variance, or Student's squared scale
JITTER = 1e-6
INDUCING = 256
EXACT_ITERATIONS = 1000
SPARSE_ITERATIONS = 200
STUDENT_DF = 3.0
FINE_NODES = 300  # a narrow Student-t outruns the packages' 20 Gauss-Hermite nodes, so final bounds use these

ROBUST_GOAL = -100.8  # a robust fit creeps upwards for minutes, so it stops at this bound
TIME_LIMIT = 30.0  # seconds after which a search stops where it is


def table(path: str) -> tuple[Array, Array]:
    """The inputs and the last column of a numeric CSV file."""
    cells = np.loadtxt(path, delimiter=",", skiprows=1)
    return cells[:, :-1].copy(), cells[:, -1].copy()


def best(call: Callable[[], object], reset: Callable[[], object] = lambda: None) -> float:
    """The shortest of at least three calls, repeated for half a second; reset is not timed."""
    durations: list[float] = []
    while len(durations) < 3 or sum(durations) < 0.5:
        reset()
        begin = time.perf_counter()
        call()
        durations.append(time.perf_counter() - begin)
    return min(durations)


def brief(call: Callable[[], object]) -> float:
    """The shortest of the calls that start within a tenth of a second."""
    durations: list[float] = []
    while sum(durations) < 0.1:
        durations.append(timeit.timeit(call, number=1))
    return min(durations)


def maximise(loss: Loss, start: Array, iterations: int, goal: float = math.inf) -> tuple[Array, Report]:
    """Run SciPy's L-BFGS-B, as every package here does, on a negated objective. It is warmed up first."""
    loss(start)
    trace: list[dict[str, float]] = []

    def traced(point: Array) -> tuple[float, Array]:
        value, slope = loss(point)
        if not math.isfinite(value):
            return 1e30, np.zeros_like(point)
        trace.append({"seconds": time.perf_counter() - begin, "objective": -float(value)})
        return float(value), np.asarray(slope)

    def stop(_: Array) -> None:
        if trace[-1]["objective"] >= goal or trace[-1]["seconds"] > TIME_LIMIT:
            raise StopIteration

    begin = time.perf_counter()
    result = optimize.minimize(
        traced, start, jac=True, method="L-BFGS-B", callback=stop, options={"maxiter": iterations}
    )
    seconds = time.perf_counter() - begin
    return result.x, {"seconds": seconds, "objective": -float(result.fun), "evaluations": len(trace), "trace": trace}


def climb(step: Callable[[], float]) -> Report:
    """Repeat a step that returns the bound until the robust goal. The first step compiles, and is not timed."""
    bound, steps = step(), 1
    begin = time.perf_counter()
    while bound < ROBUST_GOAL and time.perf_counter() - begin < TIME_LIMIT:
        bound, steps = step(), steps + 1
    return {"seconds": time.perf_counter() - begin, "evaluations": steps}


def run(packages: list[str], *jobs: Callable[..., Report]) -> None:
    """Run the job that the command line names, and print its report with the packages' versions."""
    report = {job.__name__: job for job in jobs}[sys.argv[1]](*sys.argv[2:])
    print(json.dumps({"versions": [f"{name} {metadata.version(name)}" for name in packages], **report}))
