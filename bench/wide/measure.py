"""What both sides do with a case, each in its own process."""

import importlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.measure import SAMPLE_SIZE, sample_of, values_agree
from tools.binding.arrays import Array, epsilon

from .draw import Case

LEAST_CALLS = 3
SLOW_SECONDS = 0.03  # past this, fewer calls will do
OVERHEAD_SECONDS = 1e-4
STANDARD_ERRORS, FEWEST_DRAWS = 6, 32


@dataclass(frozen=True)
class Output:
    size: int
    sample: Array

    @staticmethod
    def of(array: Array) -> "Output":
        return Output(array.size, sample_of(array) if array.size else array)


@dataclass(frozen=True)
class Measure:
    seconds: float
    outputs: list[Output | None]  # None for one that is not compared


@dataclass(frozen=True)
class Failure:
    message: str
    is_refusal: bool  # by the library, and not a mistake in the benchmark


def best_call(call: Callable[[], object], restore: Callable[[], object], seconds: float) -> float:
    """Calls are made from Python one at a time, on both sides. What they change in place is put
    back between them, untimed, so that each meets the same data."""
    best, calls, began = math.inf, 0, time.perf_counter()
    while time.perf_counter() - began < max(seconds, SLOW_SECONDS * (calls < LEAST_CALLS)):
        restore()
        start = time.perf_counter()
        call()
        best, calls = min(best, time.perf_counter() - start), calls + 1
    return best


_least_overhead = math.inf


def less_overhead(seconds: float, empty_call: Callable[[], object]) -> float:
    """Takes off what this side's Python binding costs for a call that does nothing, at its least
    so far. A method with no arguments can cost less than that, so half the time is always left."""
    global _least_overhead
    _least_overhead = min(_least_overhead, best_call(empty_call, lambda: None, OVERHEAD_SECONDS))
    return seconds - min(_least_overhead, seconds / 2)


def members(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def drawn_alike(ours: Output, theirs: Output) -> bool:
    """For random numbers, of which each side has its own: the means and spreads are near."""
    a, b = ours.sample.astype(float), theirs.sample.astype(float)
    error = max(a.std(), b.std()) * math.sqrt(2 / min(ours.size, SAMPLE_SIZE))
    gaps = abs(a.mean() - b.mean()), abs(a.std() - b.std())
    return ours.size < FEWEST_DRAWS or bool(max(gaps) <= STANDARD_ERRORS * error)


def computed_alike(ours: Output, theirs: Output) -> bool:
    coarser = max(ours.sample.dtype, theirs.sample.dtype, key=epsilon)
    with np.errstate(over="ignore"):
        expected = theirs.sample.astype(coarser) if epsilon(coarser) else theirs.sample
    return not ours.size or values_agree(ours.sample, expected, coarser)


def disagreement(case: Case, ours: Measure, theirs: Measure) -> str | None:
    alike = drawn_alike if case.row.family == "random" else computed_alike
    pairs = enumerate(zip(ours.outputs, theirs.outputs, strict=False))
    compared = [(at, a, b) for at, (a, b) in pairs if a and b]
    for at, a, b in compared:
        if a.size != b.size:
            return f"output {at} has {a.size} elements, and PyTorch's has {b.size}"
        if not alike(a, b):
            return f"output {at} differs from PyTorch's"
    return None if compared else "no output was compared"


def take_turn(side: str, case: Case, *options: object) -> Measure | Failure:
    """Measures a case on the side whose module has this name."""
    module = importlib.import_module(f"{__package__}.{side}")
    try:
        measure: Measure = module.measure(case, *options)
    except Exception as error:
        return Failure(
            f"{type(error).__name__}: {error}".splitlines()[0], isinstance(error, RuntimeError)
        )
    return measure
