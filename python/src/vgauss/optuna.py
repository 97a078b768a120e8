"""A sampler for Optuna: `optuna.create_study(sampler=vgauss.optuna.Sampler())`."""

from __future__ import annotations

from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.search_space import IntersectionSearchSpace
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from ._optimizer import Optimizer

__all__ = ["Sampler"]


class Sampler(BaseSampler):
    """Chooses the parameters that all completed trials share by `vgauss.Optimizer`, and any others at random.

    Failed and pruned trials count as failures, and running ones as pending. A study may have only one objective.
    """

    def __init__(self, *, seed: int = 0, threads: int | None = 1) -> None:
        self._seed, self._threads = seed, threads
        self._random = RandomSampler(seed=seed)
        self._shared = IntersectionSearchSpace()
        self._proposed: dict[int, dict[str, Any]] = {}  # a running trial shows a parameter only once it has asked

    def reseed_rng(self) -> None:
        self._random.reseed_rng()

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        if len(study.directions) > 1:
            raise ValueError("this sampler takes a study with one objective")
        return {name: d for name, d in self._shared.calculate(study).items() if not d.single()}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        dimensions = [_Dimension(f"x{j}", name, d) for j, (name, d) in enumerate(search_space.items())]
        trials, pending = [], []
        for other in study.get_trials(deepcopy=False):
            known = other.params
            if other.state != TrialState.COMPLETE:  # its distributions may be other ones
                known = {name: v for name, v in known.items() if other.distributions[name] == search_space.get(name)}
                known = {**self._proposed.get(other.number, {}), **known}
            if other.number == trial.number or not known.keys() >= search_space.keys():
                continue
            point = {d.key: d.encode(known[d.name]) for d in dimensions}
            if other.state.is_finished():
                trials.append((point, other.value if other.state == TrialState.COMPLETE else None))
            else:
                pending.append(point)
        space = ";".join(f"{d.key}={d.text}" for d in dimensions)
        goal = "maximize" if study.direction == StudyDirection.MAXIMIZE else "minimize"
        (point,) = Optimizer(space, goal, seed=self._seed, threads=self._threads, trials=trials, pending=pending).ask()
        self._proposed[trial.number] = {d.name: d.decode(point[d.key]) for d in dimensions}
        return dict(self._proposed[trial.number])


class _Dimension:
    """A distribution as a dimension of a space. Choices and steps go by their places."""

    def __init__(self, key: str, name: str, d: BaseDistribution) -> None:
        self.key, self.name, self._distribution = key, name, d
        self._grid: FloatDistribution | IntDistribution | None = None
        self._step: float = 1
        if isinstance(d, CategoricalDistribution):
            self.text = f"choice({','.join(map(str, range(len(d.choices))))})"
        elif not isinstance(d, FloatDistribution | IntDistribution):
            raise TypeError(f"{name} has a distribution of an unknown kind")
        elif d.log:
            self.text = f"{'logint' if isinstance(d, IntDistribution) else 'log'}({d.low}, {d.high})"
        elif d.step is None:
            self.text = f"real({d.low}, {d.high})"
        else:
            self._grid, self._step, self.text = d, d.step, f"int(0, {round((d.high - d.low) / d.step)})"

    def encode(self, value: Any) -> Any:
        if self._grid is not None:
            return round((value - self._grid.low) / self._step)
        return self._distribution.to_internal_repr(value)

    def decode(self, value: Any) -> Any:
        if self._grid is not None:
            value = min(self._grid.low + value * self._step, self._grid.high)
        return self._distribution.to_external_repr(float(value))
