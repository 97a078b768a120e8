"""Carries a fit's requests to the partitions of a Dask collection, and their replies back.

Every task is a pure function of a partition and a request, so Dask can redo whatever a lost worker held.
"""

from __future__ import annotations

import functools
import itertools
import threading
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import Client

from . import _table
from ._bridge import Bytes, Handle, call
from ._model import Model
from ._table import Table

_FAN_IN = 8  # replies that one task merges, and the most that reach the client
_SHARED_BYTES = 1 << 16  # a longer request goes to each worker once, and not with each task


class Partition:
    """Some rows on a worker. Go's view of them is made when it is first needed, and is never pickled."""

    def __init__(self, table: Table, arguments: dict[str, Any]) -> None:
        self.table, self.arguments = table, arguments
        self._handle: Handle | None = None
        self._opening = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Partition, (self.table, self.arguments)

    def __sizeof__(self) -> int:
        return _table.size(self.table)

    def answer(self, first: int, request: Bytes) -> Bytes:
        with self._opening:
            if self._handle is None:
                handle = Handle(viewed=self.table)
                call("partition", brief=True, Into=handle.number, Table=self.table, First=first, **self.arguments)
                self._handle = handle
        return call("answer", request, brief=True, Of=self._handle.number, Threads=1)[1]


def _partition(build: Callable[..., Table], arguments: dict[str, Any], X: Any, more: dict[str, Any]) -> Partition:
    return Partition(build(_table.checked(X, least_rows=0), more=more), arguments)


def _length(partition: Partition) -> int:
    return int(partition.table["Rows"])


def _merge(*replies: Bytes) -> Bytes:
    return call("merge", *replies, brief=True, Threads=1)[1]


def _ask(client: Client, partitions: list[Any], firsts: list[int], request: Bytes) -> list[Bytes]:
    """Have every partition answer, and merge the replies in a tree that depends only on their number."""
    name = uuid.uuid4().hex
    graph: dict[Any, Any] = {}
    question: Any = request
    if len(request) > _SHARED_BYTES:
        question = f"request-{name}"
        graph[question] = (np.asarray, request)
    tasks: list[Any] = [(Partition.answer, *place, question) for place in zip(partitions, firsts, strict=True)]
    for level in itertools.count():
        keys = [(f"{'merge' if level else 'answer'}-{name}", level, i) for i in range(len(tasks))]
        graph.update(zip(keys, tasks, strict=True))
        if len(keys) <= _FAN_IN:
            break
        tasks = [(_merge, *keys[i : i + _FAN_IN]) for i in range(0, len(keys), _FAN_IN)]
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
        return list(client.get(graph, keys))


def fit(X: Any, more: Mapping[str, Any], build: Callable[..., Table], arguments: dict[str, Any]) -> Model:
    try:
        client = Client.current()
    except ValueError:
        raise ValueError("a fit to a Dask collection needs a distributed.Client: create one first") from None
    X, more = _aligned(X, more)
    X, *columns = client.persist([X, *more.values()])  # together, so that their common source is read once
    make = dask.delayed(functools.partial(_partition, build, arguments), name="partition", pure=False)
    partitions = client.compute([make(*parts) for parts in _parts(X, dict(zip(more, columns, strict=True)))])
    lengths = client.gather(client.map(_length, partitions))
    firsts = [0, *itertools.accumulate(lengths[:-1])]
    return Model("fit", transport=functools.partial(_ask, client, partitions, firsts), **arguments)


def _apply(function: Callable[[Table], Any], rows: Callable[..., Table], X: Any, more: dict[str, Any]) -> Any:
    return function(rows(X, more))


def map_rows(function: Callable[[Table], Any], rows: Callable[..., Table], X: Any, more: Mapping[str, Any]) -> Any:
    """The lazy array of a function's results on the table of each partition."""
    X, more = _aligned(X, more)
    apply = functools.partial(_apply, function, rows)
    empty = apply(header(X), {name: np.empty(0) for name in more})
    shared = dask.delayed(apply, name=f"model-{uuid.uuid4().hex}")
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * X.npartitions
    blocks = [
        da.from_delayed(dask.delayed(_call)(shared, *parts), (length, *empty.shape[1:]), meta=empty)
        for parts, length in zip(_parts(X, more), lengths, strict=True)
    ]
    return da.concatenate(blocks, allow_unknown_chunksizes=True)


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def header(X: Any) -> Any:
    """X's columns, with no rows."""
    if X.ndim != 2:
        raise ValueError(f"Expected 2D array, got {X.ndim}D array instead")
    return np.empty((0, X.shape[1])) if isinstance(X, da.Array) else X._meta


def _aligned(X: Any, more: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """X cut by rows only, and more columns cut where it is."""
    is_array = isinstance(X, da.Array)
    X = X.rechunk({1: -1}) if is_array else X
    is_known = is_array and not np.isnan(X.shape[0])
    columns = {}
    for name, values in more.items():
        if is_known and not dask.is_dask_collection(values):
            values = da.from_array(np.asarray(values), name=False)
        if is_known and isinstance(values, da.Array) and values.shape == X.shape[:1]:
            values = values.rechunk(X.chunks[:1])
        if getattr(values, "npartitions", None) != X.npartitions or values.ndim != 1:
            raise ValueError(f"{name} must be a Dask array or series with one value for each row of X, cut as X is")
        columns[name] = values
    return X, columns


def _parts(X: Any, more: Mapping[str, Any]) -> list[tuple[Any, dict[str, Any]]]:
    """Each partition of X, with its part of more columns."""
    parts = (np.ravel(c.to_delayed()) if isinstance(c, da.Array) else c.to_delayed() for c in [X, *more.values()])
    return [(x, dict(zip(more, rest, strict=True))) for x, *rest in zip(*parts, strict=True)]
