"""scikit-learn's scores, as sums that NumPy or Dask can take.

Outcomes have three columns: the target, the prediction and the weight. A row with NaN is left out.
"""

from __future__ import annotations

from typing import Any

import numpy as np


def _split(outcomes: Any) -> tuple[Any, Any, Any]:
    usable = np.where(np.isnan(outcomes).any(axis=1, keepdims=True), 0, outcomes)
    return usable[:, 0], usable[:, 1], usable[:, 2]


def _totals(*terms: Any) -> list[float]:
    return [float(total) for total in np.asarray(np.stack([term.sum() for term in terms]))]


def r2(outcomes: Any) -> float:
    y, predicted, weights = _split(outcomes)
    mean = (weights * y).sum() / weights.sum()
    residual, total = _totals(weights * (y - predicted) ** 2, weights * (y - mean) ** 2)
    return 1 - residual / total if total else float(residual == 0)


def accuracy(outcomes: Any) -> float:
    y, predicted, weights = _split(outcomes)
    right, total = _totals(weights * (y == predicted), weights)
    return right / total if total else np.nan
