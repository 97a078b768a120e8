"""Carries a fit's requests to the partitions of a Dask collection, and their replies back.

Every task is a pure function of a partition and a request, so Dask can redo whatever a lost worker held.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
import threading
import uuid
from collections.abc import Callable, Collection, Mapping
from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import Client
from scipy import sparse

from . import _parts, _table
from ._bridge import Bytes, Handle, call
from ._column import Reading, is_pandas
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


def _partition(build: Callable[..., Table], arguments: dict[str, Any], part: _parts.Part) -> Partition:
    X, more = part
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


def fit(
    X: Any,
    names: list[str] | None,
    more: Mapping[str, Any],
    reading: Reading,
    index_base: int | None,
    arguments: dict[str, Any],
) -> Model:
    try:
        client = Client.current()
    except ValueError:
        raise ValueError("a fit to a Dask collection needs a distributed.Client: create one first") from None
    if not isinstance(X, da.Array):
        reading = _across_partitions(X, more, reading)
    build = functools.partial(_table.build, names=names, reading=reading, index_base=index_base)
    make = dask.delayed(functools.partial(_partition, build, arguments), name="partition", pure=False)
    partitions = client.compute([make(part) for part in _parts.cut(X, more)[0]])
    lengths = client.gather(client.map(_length, partitions))
    firsts = [0, *itertools.accumulate(lengths[:-1])]
    return Model("fit", transport=functools.partial(_ask, client, partitions, firsts), **arguments)


def _across_partitions(X: Any, more: Mapping[str, Any], reading: Reading) -> Reading:
    """Leave nothing to a partition's own values, which may differ from another's."""
    types = {**X.dtypes, **{name: getattr(values, "dtype", None) for name, values in more.items()}}
    whole = {name for name in reading.factors if getattr(types.get(name), "kind", "") in ("i", "u")}
    unknown = {name for name in X.select_dtypes("category") if not X[name].cat.known}
    return dataclasses.replace(reading, text={*reading.text, *whole}, unsorted={*reading.unsorted, *unknown})


def map_rows(function: Callable[..., Any], X: Any, more: Mapping[str, Any], needed: Collection[str]) -> Any:
    """The lazy array of a function's results on each partition of X, with its part of more columns."""
    X = _narrowed(X, more, needed)
    empty = function(header(X), {name: np.empty(0) for name in more})
    shared = dask.delayed(function, name=f"model-{uuid.uuid4().hex}")
    blocks = [
        da.from_delayed(dask.delayed(_call)(shared, part), (length, *empty.shape[1:]), meta=empty)
        for part, length in zip(*_parts.cut(X, more), strict=True)
    ]
    return da.concatenate(blocks, allow_unknown_chunksizes=True)


def _call(function: Callable[..., Any], part: _parts.Part) -> Any:
    return function(*part)


def gather(X: Any, more: Mapping[str, Any], needed: Collection[str]) -> tuple[Any, dict[str, Any]]:
    """Bring the needed columns to this process."""
    parts = dask.compute(*_parts.cut(_narrowed(X, more, needed), more)[0])
    return _joined([x for x, _ in parts]), {name: _joined([own[name] for _, own in parts]) for name in more}


def _joined(blocks: list[Any]) -> Any:
    if is_pandas(blocks[0]) or is_pandas(blocks[0], "Series"):
        import pandas as pd

        return pd.concat(blocks)
    return sparse.vstack(blocks) if sparse.issparse(blocks[0]) else np.concatenate(blocks)


def _narrowed(X: Any, more: Mapping[str, Any], needed: Collection[str]) -> Any:
    """A frame's needed columns, if it has them, so that Dask reads no others."""
    wanted = [name for name in needed if name not in more]
    return X[wanted] if wanted and set(wanted).issubset(_table.column_names(X)) else X


def header(X: Any) -> Any:
    """X's columns, with no rows."""
    if X.ndim != 2:
        raise ValueError(f"Expected 2D array, got {X.ndim}D array instead")
    return np.empty((0, X.shape[1])) if isinstance(X, da.Array) else X._meta
