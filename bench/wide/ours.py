"""toprope, through its C ABI: descriptors, both phases and the synchronise are all timed."""

import math
from ctypes import c_size_t, c_void_p
from typing import Any

import numpy as np

from bench.by_name import Direct
from bench.calls import Calls, Work
from tools.binding.arrays import Array, storage_of
from tools.binding.device import HOST_TO_DEVICE, Device, invoke, plain_value

from .draw import Case
from .measure import Measure, Output, best_call, members


def as_work(case: Case, values: dict[str, Any]) -> Work:
    if case.row.headers:
        return Calls(((case.operator, tuple(values.values())),))
    tensors = [value for value in values.values() if isinstance(value, np.ndarray)]
    integers = {p.name: plain_value(p, values[p.name]) for p in case.params("int", "bool", "dtype")}
    return Direct(case.operator, tensors, integers)


def restore(device: Device, views: list[Array]) -> None:
    for view in views:
        storage = storage_of(view)
        source, size = c_void_p(storage.ctypes.data), c_size_t(storage.nbytes)
        invoke("aclrtMemcpy", device.upload(view), size, source, size, HOST_TO_DEVICE)


def measure(case: Case, seconds: float) -> Measure:
    values = case.values()
    changed = [x for p in case.params("inout") for x in members(values[p.name]) if x is not None]
    with Device() as device:
        repeat = as_work(case, values).bind(device)
        best = best_call(lambda: repeat(1), lambda: restore(device, changed), seconds)
        shapes = {}
        if case.row.headers:  # data may decide a shape, which only this way of calling reports
            restore(device, changed)
            shapes = device.call(case.operator, *values.values())

        def output(name: str, array: Any) -> Output | None:
            if array is None:
                return None
            device.download(array)
            size = math.prod(shapes.get(name, array.shape))
            return Output.of(array.ravel()[:size] if size < array.size else array)

        outputs = [output(p.name, x) for p in case.results for x in members(values[p.name])]
    return Measure(best, outputs)
