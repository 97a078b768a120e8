"""Bayesian optimisation in Optuna, by its GP sampler or by ours. Usage: peer_optuna.py optuna|vgauss PROBLEM SEED...

Prints a JSON line for each seed: the regret of the best trial of 50, and the mean seconds of a step after the tenth.
"""

from __future__ import annotations

import json
import math
import sys
import time
from collections.abc import Callable

import numpy as np
import optuna

Trial = optuna.trial.Trial
HARTMANN_A = np.array(
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
)
HARTMANN_P = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def box(trial: Trial, size: int, low: float, high: float) -> np.ndarray:
    return np.array([trial.suggest_float(f"x{j}", low, high) for j in range(size)])


def branin(trial: Trial) -> float:
    a, b = trial.suggest_float("a", -5, 10), trial.suggest_float("b", 0, 15)
    valley = b - 5.1 * a * a / (4 * math.pi**2) + 5 * a / math.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * (math.cos(a) + 1)


def hartmann(trial: Trial) -> float:
    wells = np.exp(-(HARTMANN_A * (box(trial, 6, 0, 1) - HARTMANN_P) ** 2).sum(axis=1))
    return 3.32237 - float(wells @ [1, 1.2, 3, 3.2])


def ackley(trial: Trial) -> float:
    x = box(trial, 10, -5, 10)  # the optimum is off the centre
    return 20 + math.e - 20 * math.exp(-0.2 * math.sqrt((x * x).mean())) - math.exp(np.cos(2 * math.pi * x).mean())


def mixed(trial: Trial) -> float:
    rate, depth = math.log10(trial.suggest_float("rate", 1e-5, 1, log=True)), trial.suggest_int("depth", 1, 12)
    drop = trial.suggest_float("drop", 0, 1)
    best, floor = {"a": (-3, 0.3), "b": (-2, 0), "c": (-1, 0.6)}[trial.suggest_categorical("kind", ["a", "b", "c"])]
    return floor + math.log1p((rate - best) ** 2) + (depth - 8) ** 2 / 30 + 2 * (drop - depth / 24) ** 2


# Each function's least value is 0. Beside it stands the standard deviation of its noise.
PROBLEMS: dict[str, tuple[Callable[[Trial], float], float]] = {
    "branin": (branin, 0),
    "hartmann": (hartmann, 0),
    "ackley": (ackley, 0),
    "noisy": (hartmann, 0.1),
    "mixed": (mixed, 0),
}


def run(name: str, problem: str, seed: int) -> dict[str, object]:
    if name == "vgauss":
        from vgauss.optuna import Sampler
    else:
        import torch
        from optuna.samplers import GPSampler as Sampler

        torch.set_num_threads(1)
    function, noise = PROBLEMS[problem]
    study, random = optuna.create_study(sampler=Sampler(seed=seed)), np.random.default_rng(seed)
    truth, seconds = [], []
    for _ in range(50):
        start = time.perf_counter()
        trial = study.ask()
        truth.append(function(trial))
        study.tell(trial, truth[-1] + noise * random.normal())
        seconds.append(time.perf_counter() - start)
    regret, step = truth[study.best_trial.number], np.mean(seconds[11:])
    return {"sampler": name, "problem": problem, "seed": seed, "regret": regret, "step": step}


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for seed in sys.argv[3:]:
        print(json.dumps(run(sys.argv[1], sys.argv[2], int(seed))), flush=True)
