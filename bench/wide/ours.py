"""toprope, through its C ABI: descriptors, both phases and the synchronise are all timed."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bench.by_name import Direct
from bench.calls import Calls, Work, aclnn
from tools.binding.arrays import Array, storage_of
from tools.binding.device import Device, plain_value

from .draw import Case
from .measure import Measure, Output, best_call, less_overhead, members

RESTORED_AT_ONCE = 1 << 19


def as_work(case: Case, values: dict[str, Any]) -> Work:
    if case.row.headers:
        return Calls(((case.operator, tuple(values.values())),))
    tensors = [value for value in values.values() if isinstance(value, np.ndarray)]
    integers = {p.name: plain_value(p, values[p.name]) for p in case.params("int", "bool", "dtype")}
    return Direct(case.operator, tensors, integers)


def restoring(device: Device, views: list[Array]) -> Callable[[], object]:
    """Leaves the data in the threads' caches, as PyTorch's copy does. One large copy would not."""
    copies = []
    for storage in map(storage_of, views):
        original = storage.copy()
        for at in range(0, storage.size, RESTORED_AT_ONCE):
            part = slice(at, at + RESTORED_AT_ONCE)
            copies.append(aclnn("InplaceCopy", storage[part], original[part]).bind(device))
    return lambda: [copy(1) for copy in copies]


def measure(case: Case, seconds: float) -> Measure:
    values = case.values()
    changed = [x for p in case.params("inout") for x in members(values[p.name]) if x is not None]
    with Device() as device:
        repeat = as_work(case, values).bind(device)
        restore = restoring(device, changed)
        best = less_overhead(best_call(lambda: repeat(1), restore, seconds), lambda: repeat(0))
        shapes = {}
        if case.row.headers:  # data may decide a shape, which only this way of calling reports
            restore()
            shapes = device.call(case.operator, *values.values())

        def output(name: str, array: Any) -> Output | None:
            if array is None:
                return None
            device.download(array)
            size = math.prod(shapes.get(name, array.shape))
            return Output.of(array.ravel()[:size] if size < array.size else array)

        outputs = [output(p.name, x) for p in case.results for x in members(values[p.name])]
    return Measure(best, outputs)
