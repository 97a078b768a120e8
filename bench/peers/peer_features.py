"""scikit-learn and statsmodels on the jobs that they share with vgauss, all in one process, with default settings."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn import gaussian_process as gp
from sklearn import linear_model as lm

import common
from common import Report

GP_ROWS = 1000


def timed(method: str, call: Callable[[], object]) -> Report:
    return {"method": method, "seconds": common.brief(call)}


def everything(path: str, wide_path: str) -> Report:
    warnings.simplefilter("ignore")
    d = pd.read_csv(path)
    inputs = list(d.columns[:10])
    x = np.ascontiguousarray(d[inputs])
    ones = sm.add_constant(x)
    y = {name: d[name].to_numpy() for name in d.columns[10:]}
    outcomes = np.column_stack([y["successes"], y["trials"] - y["successes"]])
    wide_x, wide_y = common.table(wide_path)
    ridge = lm.BayesianRidge().fit(x, y["y"])
    kernel = gp.kernels.ConstantKernel() * gp.kernels.RBF(np.ones(4)) + gp.kernels.WhiteKernel(0.1)

    def predict() -> None:
        mean, sd = ridge.predict(pd.read_csv(path, usecols=inputs).to_numpy(), return_std=True)
        pd.DataFrame({"mean": mean, "sd": sd}).to_csv(os.devnull, index=False)

    def sklearn(model: object, x: object, y: object) -> Report:
        return timed(type(model).__name__, lambda: model.fit(x, y))  # type: ignore[attr-defined]

    jobs = {
        "fit gaussian": sklearn(lm.BayesianRidge(), x, y["y"]),
        "predict gaussian": timed("pandas and BayesianRidge, imported already", predict),
        "fit student_t": sklearn(lm.HuberRegressor(), x, y["heavy"]),
        "fit laplace": timed("QuantReg", lambda: sm.QuantReg(y["heavy"], ones).fit(0.5)),
        "fit quantile(q=0.9)": timed("QuantReg", lambda: sm.QuantReg(y["heavy"], ones).fit(0.9)),
        "fit logistic": sklearn(lm.LogisticRegression(), x, y["binary"]),
        "fit probit": timed("Probit", lambda: sm.Probit(y["binary"], ones).fit(disp=False)),
        "fit logistic --trials=trials": timed("GLM", lambda: sm.GLM(outcomes, ones, sm.families.Binomial()).fit()),
        "fit poisson": sklearn(lm.PoissonRegressor(alpha=0), x, y["count"]),
        "fit negative_binomial": timed(
            "NegativeBinomial", lambda: sm.NegativeBinomial(y["spread"], ones).fit(disp=False)
        ),
        "fit gamma": sklearn(lm.GammaRegressor(alpha=0), x, y["positive"]),
        "fit softmax": sklearn(lm.LogisticRegression(), x, d["class"].factorize()[0]),
        "wide ": sklearn(lm.BayesianRidge(), wide_x, wide_y),
        "wide laplace": sklearn(lm.LassoCV(), wide_x, wide_y),
        "wide ard": sklearn(lm.ARDRegression(), wide_x, wide_y),
        "gp": sklearn(gp.GaussianProcessRegressor(kernel, normalize_y=True), x[:GP_ROWS, :4], y["curved"][:GP_ROWS]),
    }
    return {"jobs": jobs}


if __name__ == "__main__":
    common.run(["scikit-learn", "statsmodels"], everything)
