"""Total throughput of one caller thread and of eight, each with its own stream and operands; and
the processor time of a process that has stopped calling."""

import argparse
import contextlib
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from tools.binding.arrays import Array
from tools.binding.device import Device

from .calls import Calls, Repeat, aclnn
from .measure import batch, settle
from .operand import tensor
from .report import beside
from .results import processor

CALLERS = 8
ROUNDS, TURNS, TURN_SECONDS = 5, 16, 0.001
WINDING_DOWN_SECONDS, IDLE_SECONDS = 0.1, 2


def matrices(count: int, extent: int) -> list[Array]:
    return [tensor("f32", extent, extent).make(position) for position in range(count)]


def product(extent: int) -> Calls:
    return aclnn("Mul", *matrices(3, extent))


def softmax(extent: int) -> Calls:
    x, out = matrices(2, extent)
    return aclnn("Softmax", x, 1, out)


def matmul(extent: int) -> Calls:
    return aclnn("Matmul", *matrices(3, extent), 0)


WORK = [(make, extent) for make in (product, softmax) for extent in (8, 256, 2048)]
WORK += [(matmul, 64), (matmul, 512)]


def in_turn(repeats: list[Repeat], count: int) -> None:
    """Changes stream about as often as the system changes threads, so the caches fare alike."""
    for repeat in repeats * TURNS:
        repeat(count)


def at_once(repeats: list[Repeat], count: int) -> None:
    with ThreadPoolExecutor(len(repeats)) as threads:  # the C loops let go of Python's lock
        list(threads.map(lambda repeat: repeat(count * TURNS), repeats))


def calls_a_second(make: Callable[[int], Calls], extent: int) -> tuple[float, float]:
    """One thread, and then eight, make the same calls on eight streams. The best rounds count."""
    with contextlib.ExitStack() as stack:
        repeats = [make(extent).bind(stack.enter_context(Device())) for _ in range(CALLERS)]
        once = batch(repeats[0], 1 + int(0.01 / min(map(settle, repeats))))
        count = 1 + int(TURN_SECONDS / once)

        def rate(way: Callable[[list[Repeat], int], None]) -> float:
            return CALLERS * TURNS / batch(lambda calls: way(repeats, calls), count)

        one, eight = zip(*((rate(in_turn), rate(at_once)) for _ in range(ROUNDS)), strict=True)
    return max(one), max(eight)


def idle_seconds() -> float:
    """Of processor time, while the pool's threads and a stream exist."""
    with Device() as device:
        product(2048).bind(device)(1)
        time.sleep(WINDING_DOWN_SECONDS)
        start = time.process_time()
        time.sleep(IDLE_SECONDS)
        return time.process_time() - start


def main() -> None:
    argparse.ArgumentParser("python -m bench.callers", description=__doc__).parse_args()
    print(f"Calls a second on square f32 operands, on {processor()}\n")
    print(f"| Call | One thread | {CALLERS} threads | Ratio |\n|---|---|---|---|")
    for make, extent in WORK:
        one, eight = calls_a_second(make, extent)
        print(
            f"| {make.__name__} {extent} | {one:,.0f} | {eight:,.0f} | {beside(eight / one, 1)} |"
        )
    print(f"\nIdle for {IDLE_SECONDS} s: {idle_seconds() * 1e3:.2f} ms of processor time")


if __name__ == "__main__":
    main()
