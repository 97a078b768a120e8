"""Describes arrays, sparse matrices and frames to Go as tables."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from ._column import Column, Reading, as_series, column, floats, is_pandas

Table = dict[str, Any]

_INDEX_NAMES = ("__index_level_", "__null_dask_index__")  # under which pandas and Dask store an index in Arrow


def is_frame(X: Any) -> bool:
    """Whether a checked X is a frame."""
    return is_pandas(X) or isinstance(X, nw.DataFrame)


def column_names(X: Any) -> list[Any]:
    """The names of the columns of any X, or none."""
    return list(getattr(X, "column_names", None) or getattr(X, "columns", ()))


def checked(X: Any, least_rows: int = 1) -> Any:
    """X as a matrix, compressed rows, or a frame of pandas or of narwhals. Go looks at the values."""
    if type(X) is np.ndarray:
        is_ready = X.ndim == 2 and X.dtype in (np.float64, np.int64, np.uint64)
    else:
        X = X if is_pandas(X) or sparse.issparse(X) else _as_frame(X)
        is_ready = is_frame(X)
    if is_ready and X.shape[0] >= least_rows and X.shape[1] > 0:  # check_array takes longer than a prediction
        return X
    return check_array(
        np.empty(X.shape) if is_ready else X,
        accept_sparse="csr",
        dtype=np.float64,
        ensure_all_finite=False,
        ensure_min_samples=least_rows,
        input_name="X",
    )


def _as_frame(X: Any) -> Any:
    """Any library's frame through narwhals, and anything else as it is."""
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        if not (hasattr(X, "__arrow_c_stream__") and hasattr(X, "schema")):
            return X
        frame = nw.from_arrow(X, backend="pyarrow")
    return frame.drop([name for name in frame.columns if name.startswith(_INDEX_NAMES)])


def build(
    X: Any, names: Sequence[str] | None, more: Mapping[str, Any], reading: Reading, index_base: int | None = None
) -> Table:
    """The table of a checked X and of more columns, which take the place of a frame's own.

    Without names, X's columns are numbered from index_base: x1, x2, … by default.
    """
    rows, width = X.shape
    table: Table = {"Rows": rows, "Columns": [_vector(name, values, rows, reading) for name, values in more.items()]}
    labels = {*reading.text, *reading.factors}.difference(more)
    if names is None:
        table.update(Features=width, IndexBase=index_base)
    if sparse.issparse(X):
        table["Sparse"] = _compressed(X)
    elif isinstance(X, np.ndarray) and not (labels and labels.intersection(names or unnamed(width, index_base))):
        table["Matrix"] = {"Cells": floats(X), "Width": width, "Names": names}
    else:
        own = zip(names or unnamed(width, index_base), _columns(X), strict=True)
        table["Columns"][:0] = [column(name, values, reading) for name, values in own if name not in more]
    return table


def select(X: Any, wanted: Collection[str], more: Mapping[str, Any], reading: Reading) -> Table:
    """The table of the wanted columns of a frame, and of more."""
    own = [column(name, values, reading) for name, values in zip(X.columns, _columns(X), strict=True) if name in wanted]
    table = build(np.empty((len(X), 0)), [], more if own or more else {"": 0}, reading)  # a table needs a column
    table["Columns"] += own
    return table


def _columns(X: Any) -> Iterable[Any]:
    if isinstance(X, np.ndarray):
        return iter(X.T)
    return X.iter_columns() if isinstance(X, nw.DataFrame) else (series for _, series in X.items())


def unnamed(width: int, index_base: int | None = None) -> list[str]:
    return [f"x{j + (index_base != 0)}" for j in range(width)]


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


def _vector(name: str, values: Any, rows: int, reading: Reading) -> Column:
    series = None if isinstance(values, np.ndarray) else as_series(values)
    if series is None:
        series = np.asarray(values)
        series = np.full(rows, series) if series.ndim == 0 else series
    if len(series.shape) != 1:
        raise ValueError(f"{name} must have one dimension, not the shape {series.shape}")
    if len(series) != rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: X has {rows}, and {name} has {len(series)}"
        )
    return column(name, series, reading)


def size(table: Table) -> int:
    """The bytes in a table's arrays."""
    parts = [*table["Columns"], table.get("Matrix", {}), table.get("Sparse", {})]
    return sum(v.nbytes for part in parts for v in part.values() if isinstance(v, np.ndarray))
