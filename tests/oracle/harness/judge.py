"""Finds an operator's oracle, and holds each back end's results against it."""

import functools
import importlib
import math
import pkgutil
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tools.binding.arrays import Array, device_bytes
from tools.binding.sdk import operators

from . import backends
from .call import Call, View, members
from .expected import Expected, call_by_name, matches

Oracle = Callable[..., Any]
Results = dict[str, Expected | Array]  # by output, or member of a list of them
FAULTS_SHOWN = 4
HUGE_EXTENT = 2**31


@functools.cache
def oracles() -> dict[str, Oracle]:
    found: dict[str, Oracle] = {}
    for file in pkgutil.iter_modules([str(Path(__file__).parents[1])]):
        if not file.ispkg and not file.name.startswith("test_"):
            family = importlib.import_module(f"tests.oracle.{file.name}").ORACLES
            assert not found.keys() & family.keys(), f"{file.name}.py repeats another's oracle"
            found |= family
    return found


def oracle_name(operator: str) -> str | None:
    name = operator.removeprefix("aclnn")
    plain = name.removeprefix("Inplace")
    candidates = [name, plain, re.sub(r"(s|(Scalar|Tensor)+)$", "", plain)]
    if name.startswith("Foreach"):
        stem = re.sub(r"(Scalar|And|Tensor|List|V2)+$", "", name)
        candidates += [stem, stem.removeprefix("Foreach")]
    return next((each for each in candidates if each in oracles()), None)


def oracle_of(operator: str) -> Oracle:
    """It takes any arguments by name, and ignores those that it does not need."""
    name = oracle_name(operator)
    assert name, f"{operator} has no oracle: add it to ORACLES in a file of tests/oracle"
    return lambda **arguments: call_by_name(oracles()[name], arguments)


def for_each_member(oracle: Oracle, out: list[Array], **arguments: Any) -> tuple[list[Any], ...]:
    """The results of a foreach operator. Its oracle may ask for the index as `member`."""
    rows = []
    for at, first in enumerate(out):
        own = {name: x[at] if isinstance(x, list) else x for name, x in arguments.items()}
        result = oracle(out=first, member=at, **own)
        rows.append(result if isinstance(result, tuple) else (result,))
    return tuple(map(list, zip(*rows, strict=True)))


def is_huge_and_empty(call: Call) -> bool:
    """NumPy may loop over the other axes of an empty array, which can take hours."""
    listed = [value if isinstance(value, tuple) else (value,) for value in call.values.values()]
    shapes = [view.shape for views in listed for view in views if isinstance(view, View)]
    outputs = call.output_arrays(call.storages).values()
    is_huge = any(extent > HUGE_EXTENT for shape in shapes for extent in shape)
    return is_huge and all(0 in view.shape for view in outputs)


def expected_results(call: Call) -> Results:
    oracle = oracle_of(call.operator)
    if operators()[call.operator].foreach:
        oracle = functools.partial(for_each_member, oracle)
    if is_huge_and_empty(call):
        return {}  # it must still succeed and write nothing
    arguments = call.arguments(call.storages)
    try:
        with np.errstate(all="ignore"):
            results = oracle(**{"out": arguments[call.outputs[0]]} | arguments)
    except Exception as error:
        raise AssertionError(f"the oracle failed on {call.text}") from error
    results = results if isinstance(results, tuple) else (results,)
    pairs = zip(call.outputs, results, strict=True)
    given = call.output_arrays(call.storages)
    found = {k: x for name, result in pairs for k, x in members(name, result).items()}
    return {name: found[name] for name in given}


def wrong_values(name: str, got: Array, expected: Expected | Array) -> Iterator[str]:
    value = np.asarray(expected.value if isinstance(expected, Expected) else expected)
    if got.shape != value.shape:
        yield f"{name} was accepted with shape {got.shape}, but the result's is {value.shape}"
        return
    with np.errstate(all="ignore"):
        wrong = np.argwhere(~matches(got, expected))
    if len(wrong):
        at = tuple(wrong[0].tolist())
        yield f"{name}{list(at)} is {got[at]}, not {value[at]} ({len(wrong)} of {got.size} wrong)"


def shrunk(outputs: dict[str, Array], shapes: dict[str, tuple[int, ...]]) -> dict[str, Array]:
    """The outputs in the shapes that they ended with. Along a later axis, entries close up."""

    def cut(x: Array, shape: tuple[int, ...]) -> Array:
        if shape == x.shape:
            return x
        if shape[1:] == x.shape[1:]:
            return x[: shape[0]]
        return x.reshape(-1)[: math.prod(shape)].reshape(shape)

    return {name: cut(x, shapes.get(name, x.shape)) for name, x in outputs.items()}


def faults(call: Call, results: Results, outcome: backends.Outcome) -> Iterator[str]:
    if isinstance(outcome, str):
        yield outcome
        return
    storages, shapes = outcome
    before, after = (shrunk(call.output_arrays(x), shapes) for x in (call.storages, storages))
    for name, expected in results.items():
        yield from wrong_values(name, after[name], expected)
    for name in results:  # with the outputs put back, nothing may differ
        bits = np.dtype(f"V{after[name].itemsize}")
        after[name].view(bits)[...] = before[name].view(bits)
    for name, storage in storages.items():
        if not np.array_equal(device_bytes(storage), device_bytes(call.storages[name])):
            yield f"the storage of {name} changed outside the outputs"


def assert_right(calls: list[Call]) -> None:
    assert calls
    running = backends.start(calls)
    expected = [expected_results(call) for call in calls]
    found = [
        f"{backend}: {fault}\n    {call.text}"
        for backend, outcomes in running.items()
        for call, results, outcome in zip(calls, expected, outcomes.result(), strict=True)
        for fault in faults(call, results, outcome)
    ]
    if found:
        shown = "\n".join(found[:FAULTS_SHOWN])
        raise AssertionError(f"{len(found)} faults in {len(calls)} calls; the first:\n{shown}")
