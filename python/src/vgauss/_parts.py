"""Cuts a Dask collection, and columns that go with it, into the same runs of rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import dask
import dask.array as da
import numpy as np

Part = tuple[Any, dict[str, Any]]
"""Some rows of X, and of each further column."""

_JOINED = "\0"  # starts the name of a further column while it travels in the frame


def cut(X: Any, more: Mapping[str, Any]) -> tuple[list[Any], Sequence[float]]:
    """A delayed Part for each partition of X, and their lengths, which are NaN where unknown."""
    joined = []
    if isinstance(X, da.Array):
        X = X.rechunk({1: -1})
    else:
        # As one frame they are read once, and a shuffle leaves their rows in the same order.
        joined = [name for name, values in more.items() if _is_series(values) and values.npartitions == X.npartitions]
        if joined:
            columns = [more[name] for name in joined]
            meta = _join(X._meta, *(column._meta for column in columns))
            X = X.map_partitions(_join, *columns, meta=meta, enforce_metadata=False, align_dataframes=False)
    blocks = _blocks(X)
    lengths = X.chunks[0] if isinstance(X, da.Array) else (np.nan,) * len(blocks)
    others = {}
    for name, values in more.items():
        if name in joined:
            continue
        if np.isscalar(values):
            others[name] = [dask.delayed(np.full)(dask.delayed(_length)(x), values) for x in blocks]
            continue
        own = _blocks(values) if dask.is_dask_collection(values) and values.ndim == 1 else []
        if len(own) != len(blocks) or (isinstance(values, da.Array) and not np.isnan(values.size)):
            if np.isnan(lengths).any():
                lengths = dask.compute(*map(dask.delayed(_length), blocks))
            own = _blocks(_recut(name, values, lengths))
        others[name] = own
    parts = [
        dask.delayed(_part)(x, joined, {name: own[i] for name, own in others.items()}) for i, x in enumerate(blocks)
    ]
    return parts, lengths


def _is_series(values: Any) -> bool:
    return dask.is_dask_collection(values) and not isinstance(values, da.Array) and values.ndim == 1


def _blocks(collection: Any) -> list[Any]:
    if isinstance(collection, da.Array):
        return list(np.ravel(collection.to_delayed(optimize_graph=False)))
    # The full optimiser would join Parquet parts, and the more of them the fewer columns are read.
    return list(collection.simplify().to_delayed(optimize_graph=False))


def _length(block: Any) -> int:
    return int(block.shape[0])


def _recut(name: str, values: Any, lengths: Sequence[float]) -> Any:
    if _is_series(values):
        values = values.to_dask_array(lengths=True)
    elif not dask.is_dask_collection(values):
        values = da.from_array(np.asarray(values), chunks=-1, name=False)
    elif np.isnan(values.size):
        values = values.copy().compute_chunk_sizes()
    if values.shape != (sum(lengths),):
        raise ValueError(
            f"{name} must have one value for each of the {sum(lengths)} rows of X, not the shape {values.shape}"
        )
    return values.rechunk((tuple(lengths),))


def _join(frame: Any, *columns: Any) -> Any:
    if any(len(column) != len(frame) for column in columns):
        raise ValueError("a Dask series with as many partitions as X must be cut as X is")
    return frame.assign(**{f"{_JOINED}{k}": column.array for k, column in enumerate(columns)})


def _part(X: Any, joined: list[str], more: dict[str, Any]) -> Part:
    if not joined:
        return X, more
    own = X.shape[1] - len(joined)
    return X.iloc[:, :own], {**more, **{name: X.iloc[:, own + k] for k, name in enumerate(joined)}}
