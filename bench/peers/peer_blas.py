"""The OpenBLAS and LAPACK behind SciPy."""

from __future__ import annotations

import numpy as np
import threadpoolctl
from scipy.linalg import blas, lapack

import common
from common import Report


def square(operation: str, size: str) -> Report:
    n = int(size)
    a = np.asfortranarray(np.random.default_rng(0).standard_normal((n, n)))
    b, work = a.copy(order="F"), np.zeros((n, n), order="F")
    matrix = np.asfortranarray(a @ a.T + n * np.eye(n))
    factor = lapack.dpotrf(matrix, lower=1)[0]
    start, call = {
        "dgemm": (matrix, lambda: blas.dgemm(1.0, a, b, c=work, overwrite_c=1)),
        "dsyrk": (matrix, lambda: blas.dsyrk(1.0, a, c=work, lower=1, overwrite_c=1)),
        "dpotrf": (matrix, lambda: lapack.dpotrf(work, lower=1, clean=0, overwrite_a=1)),
        "dpotri": (factor, lambda: lapack.dpotri(work, lower=1, overwrite_c=1)),
    }[operation]
    library = next(info for info in threadpoolctl.threadpool_info() if info["internal_api"] == "openblas")
    return {
        "seconds": common.best(call, lambda: np.copyto(work, start)),
        "versions": [f"OpenBLAS {library['version']} ({library['architecture']} kernels)"],
    }


if __name__ == "__main__":
    common.run([], square)
