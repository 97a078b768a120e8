"""The public estimators."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.multiclass import type_of_target

from ._column import label
from ._estimator import Estimator
from ._model import Floats, decode
from ._survival import Survival
from ._table import Table
from ._tasks import Classifier, Regressor


@dataclass(kw_only=True, eq=False, repr=False)
class Linear(Estimator):
    _kind = "linear"

    prior: str | None = None
    prior_on: str | Sequence[str] | None = None
    intervals: str | None = None
    covariance: str | None = None
    correct: str | None = None
    method: str | None = None
    no_intercept: bool = False
    neighbours: Sequence[Sequence[Any]] | ArrayLike | None = None

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        if "neighbours" in options:
            pairs = np.asarray(options["neighbours"], object)
            if pairs.shape[1:] != (2,):
                raise ValueError("neighbours must be pairs of regions: a list of them, or a frame of two columns")
            options["neighbours"] = [[label(region) for region in pair] for pair in pairs]
        return options

    @property
    def edf_(self) -> dict[str, float]:
        """The effective degrees of freedom of each term such as s(x) or ar1(t), under its name in the summary."""
        return {smooth["name"]: smooth["edf"] for smooth in self.summary().as_dict().get("smooths", [])}

    @property
    def coef_names_(self) -> NDArray[np.object_]:
        """The name of each column of coef_. A category has one for each level but the first."""
        return self._fitted().coefficients.names

    def sample_coefficients(self, n: int = 1000, *, seed: int = 0) -> dict[str, Floats]:
        """Joint draws of the coefficients, group effects and hyperparameters, under their names in the summary."""
        names, draws = self._columns("sample", None, N=n, Seed=seed)
        return dict(zip(names, draws.T, strict=True))


@dataclass(kw_only=True, eq=False, repr=False)
class Process(Estimator):
    _kind = "gp"

    kernel: str | None = None
    inducing: int | None = None
    nearest: int | None = None
    correct: str | None = None
    method: str | None = None
    transformation: str | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class BayesianRegressor(Regressor, Linear):
    """A Bayesian linear model of numbers: Gaussian, robust, quantile, count or gamma regression.

    The parameters are the flags of `vgauss fit`, with the same values, such as `likelihood="student_t(df=4)"`,
    `prior="ard"` or `formula="y ~ x + (1 | g)"`. `weights`, `offset`, `exposure` and `ignore` name columns of X.
    """

    @property
    def coef_(self) -> Floats:
        """The posterior means, in the data's units."""
        return self._fitted().coefficients.means.ravel()

    @property
    def coef_sd_(self) -> Floats:
        """The posterior standard deviations."""
        return self._fitted().coefficients.deviations.ravel()

    @property
    def intercept_(self) -> float:
        """The intercept's posterior mean, or 0 if there is none."""
        return float(self._fitted().coefficients.intercepts[0])


@dataclass(kw_only=True, eq=False, repr=False)
class BayesianSurvival(Survival, Linear):
    """A Bayesian model of censored times: Cox's, or with `likelihood="weibull"` and the like, one of log time.

    y is a structured array of a boolean event indicator and the time, as in scikit-survival. Or leave y out, and give a
    formula such as `"Surv(start, stop, event) ~ s(age) + (1 | clinic)"` over the columns of X.
    """

    @property
    def coef_(self) -> Floats:
        """The posterior means: log hazard ratios under cox, and otherwise effects on log time."""
        return self._fitted().coefficients.means.ravel()

    @property
    def coef_sd_(self) -> Floats:
        """The posterior standard deviations."""
        return self._fitted().coefficients.deviations.ravel()


@dataclass(kw_only=True, eq=False, repr=False)
class BayesianClassifier(Classifier, Linear):
    """A Bayesian linear model of classes: logistic, probit, binomial, ordinal or softmax regression.

    The parameters are the flags of `vgauss fit`, with the same values, such as `likelihood="probit"`,
    `prior="laplace"` or `covariance="diagonal"`. `weights`, `offset`, `trials` and `ignore` name columns of X.
    """

    def _for_classes(self, values: Floats, reversed_sign: int) -> Floats:
        if self._model.likelihood == "ordinal":
            return values
        if len(values) > 1:
            return values[self._order]
        return values if self._order[1] == 1 else reversed_sign * values

    @property
    def coef_(self) -> Floats:
        """The posterior means, in the data's units: a row for each class of a softmax, else one row.

        With two classes that row favours classes_[1].
        """
        return self._for_classes(self._fitted().coefficients.means, -1)

    @property
    def coef_sd_(self) -> Floats:
        """The posterior standard deviations."""
        return self._for_classes(self._fitted().coefficients.deviations, 1)

    @property
    def intercept_(self) -> Floats:
        """The intercept for each row of coef_, or an ordinal model's cut points."""
        return self._for_classes(self._fitted().coefficients.intercepts, -1)


@dataclass(kw_only=True, eq=False, repr=False)
class GPRegressor(Regressor, Process):
    """A Gaussian process of numbers, exact or sparse, whose hyperparameters are learned unless they are given.

    The parameters are the flags of `vgauss fit --model gp`, with the same values, such as
    `kernel="matern52 + periodic(year, period=1)"`, `likelihood="student_t"` or `inducing=256`. `--transform` is
    `transformation`, since scikit-learn takes anything with a `transform` for a transformer.
    """


@dataclass(kw_only=True, eq=False, repr=False)
class GPClassifier(Classifier, Process):
    """A Gaussian process of classes, exact or sparse, whose hyperparameters are learned unless they are given.

    The parameters are the flags of `vgauss fit --model gp`, with the same values, such as `kernel="matern52"`,
    `likelihood="probit"` or `inducing=256`.
    """


@dataclass(kw_only=True, eq=False, repr=False)
class Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    _kind = "vdmgp"

    model: str = "vdmgp"
    dimensions: int | None = None
    inducing: int | None = None
    projection: str | None = None
    projection_prior: str | None = None
    transformation: str | None = None

    def transform(self, X: Any) -> Floats:
        """Each row's coordinate along each direction that the model found, or one column of zeros if it found none."""
        coordinates: Floats = self._map(self._project, X, None, None)
        return coordinates

    def _project(self, table: Table) -> Floats:
        return self._columns("project", table)[1]

    @property
    def _n_features_out(self) -> int:
        return max(self._fitted().directions, 1)


@dataclass(kw_only=True, eq=False, repr=False)
class VDMGPRegressor(Regressor, Projection):
    """A Gaussian process on a few learned directions of many inputs, which transform gives.

    The parameters are the flags of `vgauss fit --model vdmgp`, with the same values, such as `dimensions=10` or
    `projection="diagonal"`. `model="spgp-dr"` learns the directions as a point estimate.
    """


@dataclass(kw_only=True, eq=False, repr=False)
class VDMGPClassifier(Classifier, Projection):
    """A classifier of two classes on a few learned directions of many inputs. Its parameters are VDMGPRegressor's."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _prepare(self, y: Any, options: dict[str, Any]) -> None:
        super()._prepare(y, options)
        if isinstance(y, np.ndarray) and type_of_target(y) == "multiclass":
            raise ValueError("Only binary classification is supported: for more classes, use GPClassifier")


def load(
    path: str | os.PathLike[str],
) -> (
    BayesianRegressor
    | BayesianClassifier
    | BayesianSurvival
    | GPRegressor
    | GPClassifier
    | VDMGPRegressor
    | VDMGPClassifier
):
    """Open a model file, whether Python, Go or the command line wrote it, as a fitted estimator.

    The file does not hold the parameters of the fit: the estimator has the model's likelihood, and defaults.
    """
    model = decode(Path(path).read_bytes())
    if model.censored:
        return BayesianSurvival(likelihood=model.likelihood)._restore(model)
    if model.kind == "linear":
        return (BayesianClassifier if model.classes else BayesianRegressor)(likelihood=model.likelihood)._restore(model)
    if model.kind == "gp":
        return (GPClassifier if model.classes else GPRegressor)(likelihood=model.likelihood)._restore(model)
    return (VDMGPClassifier if model.classes else VDMGPRegressor)(model=model.kind)._restore(model)
