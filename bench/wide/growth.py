"""Runs every operator at one size and at ten times that, to see how time and memory grow."""

import argparse
import ctypes
import math
import os
import random
import re
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bench.contest import Contest
from bench.measure import extra_memory
from bench.results import processor
from tools.binding.arrays import DTYPES
from tools.binding.device import Device
from tools.binding.sdk import operators

from .draw import Case, draw_calls
from .measure import Failure, members, take_turn
from .ours import as_work

FACTOR = 10
NOISE = 2  # how far one ratio of times can move between runs
NOISE_BYTES = 4 << 20  # two huge pages
ROUNDS, SECONDS = 2, 0.004
M_MMAP_THRESHOLD = -3
COPY = "aclnnInplaceCopy"


@dataclass(frozen=True)
class Growth:
    """Ratios of the larger call to the smaller."""

    larger: Case
    operands: float  # in bytes
    time: float
    peer_time: float | None  # PyTorch's
    extra_bytes: tuple[int, int]  # memory beyond the operands, at each size

    def job(self, copy: "Growth") -> float:
        """A copy of the operands slows as they leave the cache. PyTorch's time stands for the
        arithmetic, which in a product grows faster than the operands."""
        return max(self.operands * copy.time / copy.operands, self.peer_time or 0)

    @property
    def memory_outgrows(self) -> bool:
        smaller, larger = self.extra_bytes
        return larger > (smaller + NOISE_BYTES) * self.operands


def operand_bytes(case: Case) -> int:
    specs = (x for p in case.params("in", "out", "inout") for x in members(case.arguments[p.name]))
    return sum(math.prod(x["shape"]) * DTYPES[x["dtype"]].itemsize for x in specs if x)


def extra_bytes(case: Case) -> int:
    """Memory left from earlier calls would hide it. So large blocks go straight back to the system,
    which needs a process that does no timing, and the call has a new thread with no scratch."""
    ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 1 << 16)
    with Device() as device, ThreadPoolExecutor(1) as thread:
        repeat = as_work(case, case.values()).bind(device)
        return thread.submit(extra_memory, repeat).result()


def time_ratio(contest: Contest, side: str, module: str, pair: list[Case]) -> float | Failure:
    turns = [contest.ask(side, x.name, take_turn, module, x, SECONDS) for x in pair * ROUNDS]
    if failure := next((each for each in turns if isinstance(each, Failure)), None):
        return failure
    return float(min(x.seconds for x in turns[1::2]) / min(x.seconds for x in turns[::2]))


def grow(contest: Contest, pair: list[Case]) -> Growth:
    smaller, larger = pair
    ours = time_ratio(contest, "toprope", "ours", pair)
    if isinstance(ours, Failure):
        raise SystemExit(f"{larger.operator}: {ours.message}")
    before, after = (contest.ask("memory", x.name, extra_bytes, x) for x in pair)
    operands = operand_bytes(larger) / operand_bytes(smaller)
    asks_peer = larger.equivalent and ours > NOISE * operands
    theirs = time_ratio(contest, "eager", "eager", pair) if asks_peer else None
    peer_time = None if isinstance(theirs, Failure) else theirs
    return Growth(larger, operands, ours, peer_time, (before, after))


def line(each: Growth) -> str:
    peer = f", PyTorch's {each.peer_time:.1f}x" if each.peer_time else ""
    memory = " to ".join(f"{size / 1e6:.1f}" for size in each.extra_bytes)
    return (
        f"  {each.larger.operator}: operands {each.operands:.1f}x, time {each.time:.1f}x{peer}, "
        f"extra memory {memory} MB  {each.larger.text}"
    )


def report(results: list[Growth], copy: Growth) -> None:
    slower = [each for each in results if each.time > NOISE * each.job(copy)]
    hungrier = [each for each in results if each.memory_outgrows]
    large = [each for each in results if each.extra_bytes[1] > 2 * operand_bytes(each.larger)]
    for title, found in [
        (f"Time grows over {NOISE}x as fast as the job", slower),
        ("Extra memory grows faster than the operands", hungrier),
        ("Extra memory is over twice the operands", large),
    ]:
        print(f"{title}: {len(found)}", *map(line, found), sep="\n")
    operands = statistics.geometric_mean(each.operands for each in results)
    time = statistics.geometric_mean(each.time for each in results)
    print(
        f"Geometric means of {len(results)} operators: operands {operands:.1f}x, time {time:.1f}x"
    )
    print(f"A copy: operands {copy.operands:.1f}x, time {copy.time:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.wide.growth", description=__doc__)
    add = parser.add_argument
    add("filter", nargs="?", default="", type=re.compile, help="a regex for operators")
    add("--seed", type=int, default=random.randrange(10**6), help="of the shapes (default: any)")
    add("--size", type=int, default=1 << 19, help="about how many elements the smaller call has")
    args = parser.parse_args()
    if not (chosen := list(filter(args.filter.search, operators()))):
        parser.error(f"no operator matches {args.filter.pattern!r}")
    sizes = args.size, args.size * FACTOR
    drawn = (draw_calls([COPY, *chosen], size, "dense", "f32", args.seed) for size in sizes)
    threads = len(os.sched_getaffinity(0))
    with Contest(args.seed, threads) as contest:
        copy, *results = (grow(contest, list(pair)) for pair in zip(*drawn, strict=True))
    report(results, copy)
    print(f"{processor()}, {threads} threads, seed {args.seed}")


if __name__ == "__main__":
    main()
