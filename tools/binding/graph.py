"""Builds and runs graphs (toprope/graph.h) over dense NumPy arrays."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_void_p

import numpy as np

from .arrays import ACL_DTYPES, Array
from .device import Device, invoke

MAX_RANK = 8
NUMPY_DTYPES = {number: dtype for dtype, number in ACL_DTYPES.items()}


class Tensor(ctypes.Structure):
    _fields_ = (
        ("dtype", c_int),
        ("rank", c_int),
        ("dims", c_int64 * MAX_RANK),
        ("data", c_void_p),
        ("bytes", c_size_t),
    )


class Attr(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int),
        ("integer", c_int64),
        ("real", ctypes.c_double),
        ("string", c_char_p),
        ("ints", c_void_p),
        ("count", c_size_t),
    )


def tensors(arrays: Sequence[Array], device: Device | None = None) -> "ctypes.Array[Tensor]":
    """Arrays that each fill their storage: where they lie, or uploaded to a device."""

    def describe(array: Array) -> Tensor:
        data = device.upload(array) if device else array.ctypes.data
        return Tensor(ACL_DTYPES[array.dtype], array.ndim, array.shape, data, array.nbytes)

    return (Tensor * len(arrays))(*map(describe, arrays))


def attrs(integers: dict[str, int]) -> "ctypes.Array[Attr]":
    listed = (Attr(name.encode(), integer=value) for name, value in integers.items())
    return (Attr * len(integers))(*listed)


class Graph:
    """A graph with one output, which lasts as long as its device."""

    def __init__(self, device: Device) -> None:
        self.handle = c_void_p()
        self.feeds: list[Array] = []
        self._nodes = 0
        invoke("toprope_graph_create", b"graph", byref(self.handle))
        device.callback(invoke, "toprope_graph_destroy", self.handle)

    def _add(self, kind: str, *arguments: object) -> bytes:
        self._nodes += 1
        name = b"%d" % self._nodes
        invoke(f"toprope_graph_add_{kind}", self.handle, name, *arguments)
        return name

    def input(self, feed: Array) -> bytes:
        self.feeds.append(feed)
        return self._add("input", tensors([feed]))

    def constant(self, value: Array) -> bytes:
        return self._add("constant", tensors([value]))

    def node(self, op: str, *sources: bytes, **integers: int) -> bytes:
        names = (c_char_p * len(sources))(*sources)
        return self._add("node", op.encode(), names, len(names), attrs(integers), len(integers))

    def output(self, source: bytes) -> None:
        invoke("toprope_graph_add_output", self.handle, source)

    def run_on_host(self) -> Array:
        feeds, form = tensors(self.feeds), Tensor()
        invoke("toprope_graph_infer", self.handle, feeds, len(feeds), byref(form), 1)
        result = np.empty(form.dims[: form.rank], NUMPY_DTYPES[form.dtype])
        invoke("toprope_graph_run_on_host", self.handle, feeds, len(feeds), tensors([result]), 1)
        return result
