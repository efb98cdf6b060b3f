"""toprope's spelling of a case: aclnn calls, repeated by the C loop in libcalls.c."""

import ctypes
import functools
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_int64, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any, Protocol

from tools.binding.device import (
    ARRAYS,
    Device,
    c_array,
    check,
    library,
    plain_value,
    scalar_arguments,
)
from tools.binding.sdk import BUILD, operators
from tools.generate.table import KINDS, Param

Repeat = Callable[[int], object]  # does a job that many times


class Work(Protocol):
    def bind(self, device: Device) -> Repeat:
        """Does what a user would do once, such as uploading the operands."""


@functools.cache
def native(name: str) -> ctypes.CDLL:
    """The library built from bench/lib<name>.c."""
    return ctypes.CDLL(str(BUILD / f"bench/lib{name}.so"))


class _Item(ctypes.Structure):
    _fields_ = (
        ("shape", POINTER(c_int64)),
        ("rank", c_uint64),
        ("dtype", c_int),
        ("strides", POINTER(c_int64)),
        ("offset", c_int64),
        ("layout", c_int),
        ("storage_shape", POINTER(c_int64)),
        ("storage_rank", c_uint64),
        ("data", c_void_p),
    )


class _Value(ctypes.Union):
    _fields_ = (("integer", c_int64), ("real", ctypes.c_double), ("string", c_char_p))


class _Argument(ctypes.Structure):
    _fields_ = (("item", POINTER(_Item)), ("items", c_uint64), ("value", _Value))


class _Call(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("first_phase", c_void_p),
        ("second_phase", c_void_p),
        ("argument", POINTER(_Argument)),
    )


def _kept(device: Device, data: Any) -> c_void_p:
    device.callback(len, data)  # keeps it alive
    return ctypes.cast(data, c_void_p)


def _scalar(device: Device, value: Any) -> _Item:
    data, dtype = scalar_arguments(value)
    return _Item(dtype=dtype, data=_kept(device, ctypes.create_string_buffer(data)))


def _argument(device: Device, param: Param, value: Any) -> _Argument:
    if value is None:
        return _Argument()
    match member := KINDS[param.kind].value_member:
        case "tensor":
            items = [_Item(*device.describe(value))]
        case "list":
            items = [_Item(*device.describe(view)) for view in value]
        case "scalar":
            items = [_scalar(device, value)]
        case "scalars":
            items = [_scalar(device, each) for each in value]
        case kind if kind in ARRAYS:
            items = [_Item(rank=len(value), data=_kept(device, c_array(kind, value)))]
        case _:
            return _Argument(value=_Value(**{member: plain_value(param, value)}))
    return _Argument((_Item * len(items))(*items), len(items))


def _call(device: Device, name: str, values: tuple[Any, ...]) -> _Call:
    params = operators()[name].params
    arguments = [_argument(device, *pair) for pair in zip(params, values, strict=True)]
    phases = (getattr(library(), name + suffix) for suffix in ("GetWorkspaceSize", ""))
    addresses = [ctypes.cast(phase, c_void_p) for phase in phases]
    return _Call(name.encode(), *addresses, (_Argument * len(arguments))(*arguments))


@dataclass(frozen=True)
class Calls:
    """Calls in order, then one synchronise. Join them with +."""

    calls: tuple[tuple[str, tuple[Any, ...]], ...]

    def __add__(self, other: "Calls") -> "Calls":
        return Calls(self.calls + other.calls)

    def bind(self, device: Device) -> Repeat:
        calls = (_Call * len(self.calls))(*(_call(device, *call) for call in self.calls))
        loop = native("calls").bench_repeat_calls
        names = ", ".join(name for name, _ in self.calls)
        return lambda count: check(names, loop(calls, len(calls), device.stream, c_int64(count)))


def aclnn(name: str, *values: Any) -> Calls:
    """A call of aclnn<name>, with a value for each parameter of its first phase."""
    return Calls(((f"aclnn{name}", values),))
