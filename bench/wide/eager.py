"""PyTorch eager. It writes into outputs made beforehand wherever it has a form that does."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from bench.sides.eager import to_numpy, to_torch
from tools.binding.arrays import DTYPES

from .draw import Case
from .equivalents import Equivalent
from .measure import Measure, Output, best_call, less_overhead, members
from .spell import Call, Spelling

NOTHING = torch.empty(0)
warnings.simplefilter("ignore", UserWarning)  # of functions that are deprecated


def converted(value: Any) -> Any:
    if isinstance(value, list):
        return [converted(each) for each in value]
    if isinstance(value, np.dtype):
        return to_torch(np.empty(0, value)).dtype
    if isinstance(value, np.generic):
        return value.item()
    return to_torch(value) if isinstance(value, np.ndarray) else value


def per_member(case: Case, values: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """On the CPU, PyTorch's foreach functions are loops too, and cannot take outputs. They take
    numbers where ours take a tensor with one element, or with one for each member."""
    for at in range(len(values[case.results[0].name])):
        own = {name: x[at] if isinstance(x, list) else x for name, x in values.items()}
        for name, x in values.items():
            if torch.is_tensor(x):
                own[name] = x.reshape(-1)[at % x.numel()].item()
        yield own


def spelling_of(case: Case, equivalent: Equivalent, values: dict[str, Any]) -> Spelling:
    outputs = case.params("out")
    args = [p.name for p in case.row.params if p not in outputs and p.name != "cubeMathType"]
    aliases = dict(zip(["self", "other"], map(values.get, args), strict=False))
    return Spelling(equivalent, aliases | {"out": values[case.results[0].name]} | values, args)


def dense(results: Any) -> list[Any]:
    return [x.contiguous() if torch.is_tensor(x) else x for x in members(results)]


def writing(spelling: Spelling) -> tuple[Call, list[Any]]:
    """The call to time, and the results. As ours are, they are dense."""
    allocating = spelling.as_written()
    first = members(allocating())
    if all(map(torch.is_tensor, first)):
        outs = [torch.empty(x.shape, dtype=x.dtype) for x in first]
        if call := spelling.with_outputs(outs):
            return call, outs
    is_dense = all(x.is_contiguous() for x in first if torch.is_tensor(x))
    return allocating if is_dense else lambda: dense(allocating()), first


def output(result: Any) -> Output | None:
    if result is None:
        return None
    tensor = torch.as_tensor(result)
    if tensor.dtype == torch.complex32:
        raise NotImplementedError("the result has half the precision of ours")
    return Output.of(to_numpy(tensor))


def widened(case: Case, value: Any) -> Any:
    if isinstance(value, list):
        return [widened(case, each) for each in value]
    if not isinstance(value, np.ndarray) or value.dtype != DTYPES[case.dtype]:
        return value
    return value.astype(np.float64 if case.dtype == "f32" else np.float32)


def measure(case: Case, seconds: float, widens: bool = False) -> Measure:
    assert case.equivalent
    values = {
        name: converted(widened(case, x) if widens else x) for name, x in case.values().items()
    }
    changed = [x for p in case.params("inout") for x in members(values[p.name]) if x is not None]
    originals = [x.clone() for x in changed]

    def restore() -> None:
        for x, original in zip(changed, originals, strict=True):
            x.copy_(original)

    is_foreach = case.operator.startswith("aclnnForeach") and len(case.results) == 1
    calls, results = [], []
    for own in per_member(case, values) if is_foreach else [values]:
        spelling = spelling_of(case, case.equivalent, own)
        if case.params("out"):
            call, written = writing(spelling)
        else:
            written = [x for p in case.results for x in members(own[p.name])]
            call = spelling.in_place(written[0])
        calls.append(call)
        results += written
    best = best_call(
        calls[0] if len(calls) == 1 else lambda: [f() for f in calls], restore, seconds
    )
    best = less_overhead(best, lambda: torch.numel(NOTHING))
    return Measure(best, [output(result) for result in results[: case.equivalent.judged]])
