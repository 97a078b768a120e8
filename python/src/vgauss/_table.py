"""Describes arrays, sparse matrices and frames to Go as tables. It copies only what is not already float64."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

Table = dict[str, Any]
Column = dict[str, Any]

_NUMBER, _TEXT, _TIME = range(3)
_DAY = np.timedelta64(1, "D")


def is_pandas(value: object, kind: str = "DataFrame") -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def checked(X: Any, least_rows: int = 1) -> Any:
    """X as a frame, a float64 matrix or compressed rows. Go looks at the values."""
    is_ready = (type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2) or is_pandas(X)
    if is_ready and X.shape[0] >= least_rows and X.shape[1] > 0:  # check_array takes longer than a prediction
        return X
    return check_array(
        X, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False, ensure_min_samples=least_rows, input_name="X"
    )


def build(X: Any, names: Sequence[str] | None, more: Mapping[str, Any], text: Collection[str] = ()) -> Table:
    """The table of a checked X and of more columns, which take the place of a frame's own.

    Without names, X's columns are x1, x2, … Truth values are labels in the columns named by text, else 0 and 1.
    """
    rows, width = X.shape
    table: Table = {"Rows": rows, "Columns": [_vector(name, values, rows, text) for name, values in more.items()]}
    if isinstance(X, np.ndarray):
        table["Matrix"] = {"Cells": _floats(X), "Width": width, "Names": names}
    elif sparse.issparse(X):
        table["Sparse"] = _compressed(X)
    else:
        own = zip(names or unnamed(width), (series for _, series in X.items()), strict=True)
        table["Columns"][:0] = [_series(name, series, text) for name, series in own if name not in more]
    return table


def select(X: Any, wanted: Collection[str], more: Mapping[str, Any], text: Collection[str]) -> Table:
    """The table of the wanted columns of a frame, and of more."""
    table = build(np.empty((len(X), 0)), [], more if wanted or more else {"": 0}, text)  # a table needs a column
    table["Columns"] += [_series(name, series, text) for name, series in X.items() if name in wanted]
    return table


def unnamed(width: int) -> list[str]:
    return [f"x{j + 1}" for j in range(width)]


def _floats(values: NDArray[Any]) -> NDArray[np.float64]:
    values = np.asarray(values, np.float64)
    return values if values.flags.aligned and min(values.strides) > 0 else values.copy()


def _compressed(X: Any) -> dict[str, Any]:
    if X.shape[1] > np.iinfo(np.int32).max:
        raise ValueError(f"X has {X.shape[1]} features, which is more than the limit")
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return {
        "Width": X.shape[1],
        "Starts": np.ascontiguousarray(X.indptr, np.int64),
        "Index": np.ascontiguousarray(X.indices, np.int32),
        "Values": np.ascontiguousarray(X.data, np.float64),
    }


def _vector(name: str, values: Any, rows: int, text: Collection[str]) -> Column:
    if not is_pandas(values, "Series"):
        values = np.asarray(values)
        values = np.full(rows, values) if values.ndim == 0 else values
    if values.ndim != 1:
        raise ValueError(f"{name} must have one dimension, not the shape {values.shape}")
    if len(values) != rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: X has {rows}, and {name} has {len(values)}"
        )
    return _array(name, values, text) if isinstance(values, np.ndarray) else _series(name, values, text)


def _array(name: str, values: NDArray[Any], text: Collection[str]) -> Column:
    kind = values.dtype.kind
    if kind == "c":
        raise ValueError(f"Complex data not supported, in {name}")
    if kind == "b" and name in text:
        return _labels(name, values, [False, True])
    if kind in "iu" and name in text and max(-int(values.min(initial=0)), int(values.max(initial=0))) > 2**53:
        return _array(name, values.astype(str), text)  # as numbers these labels would be rounded
    if kind in "biuf":
        return {"Name": name, "Kind": _NUMBER, "Cells": _floats(values)}
    if kind == "m":
        return {"Name": name, "Kind": _NUMBER, "Cells": values / _DAY}
    if kind == "M":
        return {"Name": name, "Kind": _TIME, "Cells": (values - np.datetime64(0, "D")) / _DAY}
    seen: dict[object, int] = {}
    cells = (values.astype(str) if kind == "S" else values).tolist()
    codes = np.fromiter((-1 if v is None or v != v else seen.setdefault(v, len(seen)) for v in cells), np.int32)
    return _objects(name, codes, list(seen), text)


def _series(name: str, series: Any, text: Collection[str]) -> Column:
    import pandas as pd

    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _array(name, series.to_numpy(), text)
    if isinstance(dtype, pd.CategoricalDtype):
        return _labels(name, series.array.codes, dtype.categories)
    if dtype.kind in "iuf":
        return _array(name, series.to_numpy(np.float64, na_value=np.nan), text)
    if dtype.kind == "m":
        return _array(name, series.to_numpy("m8[us]", na_value=np.timedelta64("NaT", "us")), text)
    if isinstance(dtype, pd.PeriodDtype):
        return _series(name, series.dt.to_timestamp(), text)
    if dtype.kind == "M" or pd.api.types.infer_dtype(series) in ("date", "datetime"):
        return _array(name, pd.DatetimeIndex(pd.to_datetime(series, utc=True)).tz_convert(None).to_numpy(), text)
    codes, levels = pd.factorize(series)
    return _objects(name, codes, levels.tolist(), text)


def _objects(name: str, codes: NDArray[Any], levels: list[Any], text: Collection[str]) -> Column:
    """Objects are numbers if they all are, and otherwise labels. The code −1 is missing."""
    if levels and all(isinstance(v, numbers.Number) and not (isinstance(v, bool) and name in text) for v in levels):
        return _array(name, np.array([*levels, np.nan], np.float64)[codes], text)
    return _labels(name, codes, levels)


def _labels(name: str, codes: NDArray[Any], levels: Sequence[object]) -> Column:
    cells = np.ascontiguousarray(codes, np.int32)
    return {"Name": name, "Kind": _TEXT, "Cells": cells, "Levels": [label(level) for level in levels]}


def label(value: object) -> str:
    """How a level or a class is spelt in Go."""
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value)


def size(table: Table) -> int:
    """The bytes in a table's arrays."""
    parts = [*table["Columns"], table.get("Matrix", {}), table.get("Sparse", {})]
    return sum(v.nbytes for part in parts for v in part.values() if isinstance(v, np.ndarray))
