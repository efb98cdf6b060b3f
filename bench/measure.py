"""Times one side, in a process of its own: a library's idle threads would slow the next one."""

import base64
import importlib
import math
import multiprocessing
import os
import re
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

from tools.binding.arrays import DTYPES, Array, epsilon

from .calls import Repeat
from .case import all_cases
from .sides import PEERS, Attempt

BATCH_SECONDS = 0.005
WARM_UP_SHARE = 0.3
SETTLED_RUNS, MOST_SETTLING_RUNS = 2, 16
SAMPLE_SIZE = 512
# Peers' temporaries come from a heap on huge pages that is never handed back to the system.
PEER_MALLOC = f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={2**36}:glibc.malloc.hugetlb=1"


@dataclass(frozen=True)
class Settings:
    seed: int
    threads: int
    seconds: float  # of timing for each spelling; 0 runs it once


@dataclass(frozen=True)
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


def warm_up(repeat: Repeat, seconds: float) -> float:
    """Runs for a while, and until the heap has stopped growing. Returns the time of a late run."""
    end, once, settled = time.perf_counter() + seconds, math.inf, 0
    for _ in range(MOST_SETTLING_RUNS):
        before = page_faults()
        once = batch(repeat, 1)
        settled = settled + 1 if page_faults() == before else 0
        if settled == SETTLED_RUNS:
            break
    while time.perf_counter() < end:
        once = batch(repeat, math.ceil(BATCH_SECONDS / once))
    return once


def best_time(repeat: Repeat, seconds: float) -> float:
    """The time of one run in the quickest batch."""
    count = math.ceil(BATCH_SECONDS / warm_up(repeat, seconds * WARM_UP_SHARE))
    end = time.perf_counter() + seconds
    times = [batch(repeat, count)]
    while time.perf_counter() < end:
        times.append(batch(repeat, count))
    return min(times)


def take_sample(out: Array) -> str:
    places = np.random.default_rng(0).integers(0, out.size, SAMPLE_SIZE)
    places[:2] = 0, out.size - 1
    return base64.b64encode(out.flat[places].tobytes()).decode()


def samples_agree(first: str, second: str, dtype_name: str) -> bool:
    """Exact for integers. Floats get room for peers that round after every step of a long sum."""
    dtype = DTYPES[dtype_name]
    a, b = (np.frombuffer(base64.b64decode(text), dtype) for text in (first, second))
    if not epsilon(dtype):
        return bool(np.array_equal(a, b))
    a, b = a.astype(np.complex128), b.astype(np.complex128)
    tolerance = max(4 * epsilon(dtype), math.sqrt(epsilon(dtype)) * (dtype.itemsize > 2))
    typical = np.mean(np.abs(b[np.isfinite(b)]))
    return bool(np.allclose(a, b, tolerance, tolerance * typical, equal_nan=True))


def peak_memory() -> int:
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024


def time_attempt(attempt: Attempt, seconds: float, version: str) -> Timing:
    Path("/proc/self/clear_refs").write_text("5", encoding="utf-8")  # resets the peak
    before = peak_memory()
    attempt.repeat(1)
    extra_bytes = peak_memory() - before
    sample = take_sample(attempt.result()) if attempt.result else ""
    best = best_time(attempt.repeat, seconds) if seconds else math.inf
    return Timing(best, sample, extra_bytes, version)


def time_case(side: str, name: str, settings: Settings) -> Timing | None:
    """The side's fastest spelling, or None if it sits this case out."""
    module = importlib.import_module(f"bench.sides.{side}")
    case, _ = all_cases(settings.seed)[name]
    attempts = module.attempts(case, settings.threads)
    timings = [time_attempt(attempt, settings.seconds, module.VERSION) for attempt in attempts]
    return min(timings, key=lambda timing: timing.seconds, default=None)


def time_side(side: str, names: list[str], settings: Settings) -> Iterator[Timing | None]:
    thread_counts = ("TOPROPE_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    environment = dict.fromkeys(thread_counts, str(settings.threads))
    if side in PEERS:
        environment["GLIBC_TUNABLES"] = PEER_MALLOC
    spawn = multiprocessing.get_context("spawn")
    with mock.patch.dict(os.environ, environment), ProcessPoolExecutor(1, spawn) as process:
        for name in names:
            try:
                yield process.submit(time_case, side, name, settings).result()
            except Exception as error:
                raise RuntimeError(f"{side} failed on {name}") from error
