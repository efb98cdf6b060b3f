"""toprope, through its C ABI: descriptors, both phases and the synchronise are all timed."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bench.by_name import Direct
from bench.calls import Calls, Work, aclnn
from tools.binding.arrays import Array
from tools.binding.device import Device, plain_value

from .draw import Case
from .measure import Measure, Output, best_call, less_overhead, members

RESTORED_BYTES = 2 << 20  # by one copy


def as_work(case: Case, values: dict[str, Any]) -> Work:
    if case.row.headers:
        return Calls(((case.operator, tuple(values.values())),))
    tensors = [value for value in values.values() if isinstance(value, np.ndarray)]
    integers = {p.name: plain_value(p, values[p.name]) for p in case.params("int", "bool", "dtype")}
    return Direct(case.operator, tensors, integers)


def restoring(device: Device, views: list[Array]) -> Callable[[], object]:
    """Leaves the caches as PyTorch's copy does: it writes only the views, and never streams."""
    copies = []
    for view in map(np.atleast_1d, views):
        axis, count = int(np.argmax(view.strides)), 1 + view.nbytes // RESTORED_BYTES
        parts = (np.array_split(each, count, axis) for each in (view, view.copy("K")))
        copies += [aclnn("InplaceCopy", *pair).bind(device) for pair in zip(*parts, strict=True)]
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
