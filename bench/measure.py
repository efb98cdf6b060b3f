"""Times the spellings of one side. All of this runs in that side's own process."""

import base64
import importlib
import math
import re
import resource
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tools.binding.arrays import DTYPES, Array, DType, epsilon

from .calls import Repeat
from .case import all_cases
from .sides import Attempt

BATCH_SECONDS = 0.005
SETTLED_RUNS, MOST_SETTLING_RUNS = 2, 16
SAMPLE_SIZE = 512


@dataclass
class Timing:
    seconds: float
    sample: str  # the output at fixed places, in base64
    extra_bytes: int  # growth of the process's peak memory in the first run
    version: str


def page_faults() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def batch(repeat: Repeat, count: int) -> float:
    start = time.perf_counter()
    repeat(count)
    return (time.perf_counter() - start) / count


def settle(repeat: Repeat) -> float:
    """Runs until the heap has stopped growing. Returns the time of the last run."""
    once, settled = math.inf, 0
    for _ in range(MOST_SETTLING_RUNS):
        before = page_faults()
        once = batch(repeat, 1)
        settled = settled + 1 if page_faults() == before else 0
        if settled == SETTLED_RUNS:
            break
    return once


def best_time(repeat: Repeat, best: float, seconds: float) -> float:
    """Improves on `best`, the time of one run. The early batches serve as a warm-up."""
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        best = min(best, batch(repeat, math.ceil(min(BATCH_SECONDS, seconds) / best)))
    return best


def sample_of(out: Array) -> Array:
    places = np.random.default_rng(0).integers(0, out.size, SAMPLE_SIZE)
    places[:2] = 0, out.size - 1
    return out.flat[places]


def take_sample(out: Array) -> str:
    return base64.b64encode(sample_of(out).tobytes()).decode()


def samples_agree(first: str, second: str, dtype_name: str) -> bool:
    dtype = DTYPES[dtype_name]
    a, b = (np.frombuffer(base64.b64decode(text), dtype) for text in (first, second))
    return values_agree(a, b, dtype)


def values_agree(a: Array, b: Array, dtype: DType) -> bool:
    """Exact for integers. Floats get room for peers that round after every step of a long sum."""
    if not epsilon(dtype):
        return bool(np.array_equal(a, b))
    a, b = a.astype(np.complex128), b.astype(np.complex128)
    tolerance = max(4 * epsilon(dtype), math.sqrt(epsilon(dtype)) * (dtype.itemsize > 2))
    typical = np.mean(np.abs(np.nan_to_num(b, posinf=0, neginf=0)))
    least = float(np.spacing(np.zeros((), dtype).real))
    return bool(np.allclose(a, b, tolerance, tolerance * typical + least, equal_nan=True))


def peak_memory() -> int:
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024


def extra_memory(repeat: Repeat) -> int:
    """How far one run raises the process's memory, at its peak."""
    Path("/proc/self/clear_refs").write_text("5", encoding="utf-8")  # resets the peak
    before = peak_memory()
    repeat(1)
    return peak_memory() - before


def first_run(attempt: Attempt, version: str) -> Timing:
    extra_bytes = extra_memory(attempt.repeat)
    sample = take_sample(attempt.result()) if attempt.result else ""
    return Timing(settle(attempt.repeat), sample, extra_bytes, version)


_in_hand: list[tuple[Attempt, Timing]] = []  # the spellings of the case that is being timed


def prepare(side: str, name: str, seed: int, threads: int) -> None:
    """Drops the last case, and sets up and warms each spelling of this one."""
    while _in_hand:
        _in_hand.pop()[0].release()
    module = importlib.import_module(f"bench.sides.{side}")
    case, _ = all_cases(seed)[name]
    attempts = module.attempts(case, threads)
    _in_hand.extend((attempt, first_run(attempt, module.VERSION)) for attempt in attempts)


def time_round(seconds: float) -> Timing | None:
    """The fastest spelling in any round so far, or None if this side sits the case out."""
    for attempt, timing in _in_hand:
        timing.seconds = best_time(attempt.repeat, timing.seconds, seconds)
    return min((timing for _, timing in _in_hand), key=lambda each: each.seconds, default=None)
