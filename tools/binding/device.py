"""Calls aclnn operators on NumPy arrays.

A tensor argument is any NumPy view. Its whole storage is mirrored in aclrtMalloc memory, so
offsets, strides, gaps and aliasing all reach the library as they are.
"""

import contextlib
import ctypes
import functools
from collections.abc import Sequence
from ctypes import byref, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

import numpy as np

from tools.generate.table import KINDS, Param

from .arrays import ACL_DTYPES, Array, device_bytes, element_offset, element_strides, storage_of
from .sdk import SDK, operators

FORMAT_ND = 2
HUGE_FIRST = 0
HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE = 1, 2, 3
BY_VALUE: dict[str, Any] = {
    "int": c_int64,
    "uint64": c_uint64,
    "int32": ctypes.c_int32,
    "int8": ctypes.c_int8,
    "bool": ctypes.c_bool,
    "double": ctypes.c_double,
    "float": ctypes.c_float,
    "dtype": c_int,
    "string": ctypes.c_char_p,
}
# By kind: the name in aclCreate<name>, and the type of an item.
ARRAYS: dict[str, tuple[str, Any]] = {
    "ints": ("IntArray", c_int64),
    "bools": ("BoolArray", ctypes.c_bool),
    "floats": ("FloatArray", ctypes.c_float),
}


class AclError(RuntimeError):
    """A call returned an error status."""


@functools.cache
def library() -> ctypes.CDLL:
    """libopapi and, through it, the other libraries, set up for the TOPROPE_DEVICE back end."""
    ctypes.CDLL(str(SDK / "lib64/libascendcl.so"), ctypes.RTLD_GLOBAL)
    ctypes.CDLL(str(SDK / "lib64/libopapi.so"), ctypes.RTLD_GLOBAL)
    names = ctypes.CDLL(None)
    names.aclGetRecentErrMsg.restype = ctypes.c_char_p
    for kind in (
        "Tensor",
        "TensorList",
        "Scalar",
        "ScalarList",
        *(name for name, _ in ARRAYS.values()),
    ):
        getattr(names, f"aclCreate{kind}").restype = c_void_p
    if names.aclInit(None) or names.aclrtSetDevice(0):
        raise AclError(names.aclGetRecentErrMsg().decode())
    return names


def check(what: str, status: int) -> None:
    if status:
        raise AclError(f"{what} returned {status}: {library().aclGetRecentErrMsg().decode()}")


def invoke(function: str, *args: object) -> None:
    """Calls an exported function that returns a status."""
    check(function, getattr(library(), function)(*args))


def int64s(values: Sequence[int]) -> "ctypes.Array[c_int64]":
    return (c_int64 * len(values))(*values)


def view_shape(tensor: object) -> tuple[int, ...]:
    extents, rank = ctypes.POINTER(c_int64)(), c_uint64()
    invoke("aclGetViewShape", tensor, byref(extents), byref(rank))
    shape = tuple(extents[: rank.value])
    library().free(extents)
    return shape


def plain_value(param: Param, value: Any) -> Any:
    """A by-value argument as C takes it."""
    if param.kind == "dtype":
        return ACL_DTYPES[np.dtype(value)]
    return value.encode() if isinstance(value, str) else value


def c_array(kind: str, values: Sequence[Any]) -> Any:
    return (ARRAYS[kind][1] * len(values))(*values)


def scalar_arguments(value: Any) -> tuple[bytes, int]:
    """The parameters of aclCreateScalar."""
    scalar = np.asarray(value)
    return scalar.tobytes(), ACL_DTYPES[scalar.dtype]


class TensorArguments(NamedTuple):
    """The parameters of aclCreateTensor."""

    shape: "ctypes.Array[c_int64]"
    rank: c_uint64
    dtype: c_int
    strides: "ctypes.Array[c_int64]"
    offset: c_int64
    layout: c_int
    storage_shape: "ctypes.Array[c_int64]"
    storage_rank: c_uint64
    data: c_void_p


class Device(contextlib.ExitStack):
    """A stream, with device memory and descriptors that last until the `with` block ends."""

    def __init__(self) -> None:
        super().__init__()
        self._mirrors: dict[int, tuple[Array, c_void_p]] = {}
        self.stream = c_void_p()
        invoke("aclrtCreateStream", byref(self.stream))
        self.callback(invoke, "aclrtDestroyStream", self.stream)

    def upload(self, view: Array) -> c_void_p:
        """The device address of the view's storage, which is copied there on first sight."""
        storage = storage_of(view)
        if id(storage) not in self._mirrors:
            raw, address = device_bytes(storage), c_void_p()
            invoke("aclrtMalloc", byref(address), c_size_t(max(raw.size, 1)), HUGE_FIRST)
            self.callback(invoke, "aclrtFree", address)
            self._copy(address, c_void_p(raw.ctypes.data), raw.size, HOST_TO_DEVICE)
            self._mirrors[id(storage)] = storage, address
        return self._mirrors[id(storage)][1]

    def download(self, view: Array) -> None:
        """Brings back the view's whole storage."""
        raw = device_bytes(storage_of(view))
        self._copy(c_void_p(raw.ctypes.data), self.upload(view), raw.size, DEVICE_TO_HOST)

    def describe(self, view: Array) -> TensorArguments:
        return TensorArguments(
            int64s(view.shape),
            c_uint64(view.ndim),
            c_int(ACL_DTYPES[view.dtype]),
            int64s(element_strides(view)),
            c_int64(element_offset(view)),
            c_int(FORMAT_ND),
            int64s([storage_of(view).nbytes // view.itemsize]),
            c_uint64(1),
            self.upload(view),
        )

    def call(self, operator: str, *values: Any) -> dict[str, tuple[int, ...]]:
        """Runs both phases with one value for each parameter, and waits for the result.

        Returns the shape that each output ends with, which for some operators depends on data.
        """
        params = operators()[operator].params
        args = [self._argument(param, value) for param, value in zip(params, values, strict=True)]
        size, executor = c_uint64(), c_void_p()
        invoke(f"{operator}GetWorkspaceSize", *args, byref(size), byref(executor))
        workspace = self.upload(np.empty(size.value, np.uint8)) if size.value else None
        invoke(operator, workspace, size, executor, self.stream)
        invoke("aclrtSynchronizeStream", self.stream)
        pairs = zip(params, args, strict=True)
        return {each.name: view_shape(arg) for each, arg in pairs if each.kind == "out" and arg}

    def _argument(self, param: Param, value: Any) -> object:
        if value is None:
            return None
        match KINDS[param.kind].value_member:
            case "tensor":
                return self._owned("Tensor", *self.describe(value))
            case "list":
                return self._owned_list("Tensor", [self.describe(view) for view in value])
            case "scalar":
                return self._owned("Scalar", *scalar_arguments(value))
            case "scalars":
                return self._owned_list("Scalar", [scalar_arguments(each) for each in value])
            case kind if kind in ARRAYS:
                return self._owned(ARRAYS[kind][0], c_array(kind, value), c_uint64(len(value)))
        return BY_VALUE[param.kind](plain_value(param, value))

    def _owned_list(self, kind: str, members: Sequence[Sequence[object]]) -> c_void_p:
        """The list owns its members."""
        items = [getattr(library(), f"aclCreate{kind}")(*args) for args in members]
        return self._owned(f"{kind}List", (c_void_p * len(items))(*items), c_uint64(len(items)))

    def _owned(self, kind: str, *args: object) -> c_void_p:
        descriptor = c_void_p(getattr(library(), f"aclCreate{kind}")(*args))
        check(f"aclCreate{kind}", not descriptor)
        self.callback(invoke, f"aclDestroy{kind}", descriptor)
        return descriptor

    @staticmethod
    def _copy(target: c_void_p, source: c_void_p, size: int, direction: int) -> None:
        if size:
            invoke("aclrtMemcpy", target, c_size_t(size), source, c_size_t(size), direction)
