"""Calls into the Go library. The protocol is described in python/internal/bridge."""

from __future__ import annotations

import ctypes
import functools
import itertools
import json
import os
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Transport = Callable[[Bytes], Sequence[Bytes]]

_PATIENCE_MS = 50  # between looks for a signal
_FAILURES = {kind.__name__: kind for kind in (ValueError, OSError, RuntimeError)}
_numbers = itertools.count(1)


@functools.cache
def _open() -> tuple[ctypes.CDLL, int]:
    """Load the library at its first use, so that a process may import this package and still fork."""
    library = ctypes.CDLL(str(Path(__file__).with_name("libvgauss.so")))
    number, address = ctypes.c_int64, ctypes.c_void_p
    library.vgauss_start.argtypes = [number, ctypes.c_char_p, address, number, number]
    library.vgauss_wait.argtypes = [number, number, ctypes.POINTER(number), ctypes.POINTER(number)]
    library.vgauss_take.argtypes = [number, address, address]
    library.vgauss_answer.argtypes = [number, address, number]
    library.vgauss_release.argtypes = [number]
    return library, os.getpid()


def _library() -> ctypes.CDLL:
    library, owner = _open()
    if owner != os.getpid():
        raise RuntimeError(
            "vgauss cannot run in a process that was forked after its first use: "
            'start processes with multiprocessing.get_context("spawn"), or with joblib'
        )
    return library


def _release(number: int) -> None:
    library, owner = _open()
    if owner == os.getpid():
        library.vgauss_release(number)


class Handle:
    """The number under which Go holds a value, for as long as this object lives."""

    def __init__(self, viewed: object = None) -> None:
        self.number = next(_numbers)
        self._viewed = viewed
        weakref.finalize(self, _release, self.number)


def _describe(arrays: Sequence[NDArray[Any]]) -> ctypes.Array[ctypes.c_int64]:
    """The address of each array, and the bytes from its first cell to the end of its last."""
    fields = []
    for array in arrays:
        size = array.nbytes
        if not array.flags.forc:
            size = array.itemsize + sum((n - 1) * step for n, step in zip(array.shape, array.strides, strict=True))
        fields += [array.ctypes.data, size]
    return (ctypes.c_int64 * len(fields))(*fields)


def call(
    op: str, *contents: Bytes, brief: bool = False, transport: Transport | None = None, **arguments: Any
) -> tuple[Any, Bytes]:
    """Run an operation, and return its value and its body. Arrays among the arguments are viewed, not copied.

    A brief call runs on this thread, and cannot be interrupted.
    """
    library = _library()
    arrays: list[NDArray[Any]] = list(contents)

    def refer(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a parameter cannot be of type {type(value).__name__}")
        arrays.append(value)
        steps = [max(step // value.itemsize, 1) for step in value.strides]
        return {"Buffer": len(arrays) - 1, "RowStep": steps[0], "ColumnStep": steps[-1]}

    request = json.dumps({"Op": op, **arguments}, default=refer, allow_nan=False).encode()
    job = next(_numbers)
    try:
        library.vgauss_start(job, request, _describe(arrays), len(arrays), brief)
        head, body = _receive(library, job)
        while transport and "question" in head:
            replies = transport(body)
            library.vgauss_answer(job, _describe(replies), len(replies))
            head, body = _receive(library, job)
    finally:
        library.vgauss_release(job)  # returns once Go has stopped reading the arrays
    if "failure" in head:
        raise _FAILURES[head["failure"]["kind"]](head["failure"]["message"])
    return head.get("value"), body


def _receive(library: ctypes.CDLL, job: int) -> tuple[dict[str, Any], Bytes]:
    head_size, body_size = ctypes.c_int64(), ctypes.c_int64()
    while not library.vgauss_wait(job, _PATIENCE_MS, head_size, body_size):
        pass
    head, body = ctypes.create_string_buffer(head_size.value), np.empty(body_size.value, np.uint8)
    library.vgauss_take(job, head, body.ctypes.data)
    return json.loads(head.raw.decode()), body
