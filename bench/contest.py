"""Times each case on every side in turn, for a few rounds.

The speed of a shared machine drifts, so the sides must be timed close together. Each lives in a
process of its own, which is stopped between its turns because idle thread pools spin.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any
from unittest import mock

from .measure import prepare, time_round
from .results import Result
from .sides import PEERS

ROUNDS = 3
THREAD_VARIABLES = ("TOPROPE_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
# Peers' temporaries come from a heap on huge pages that is never handed back to the system.
PEER_MALLOC = f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={2**36}:glibc.malloc.hugetlb=1"


class CrashError(RuntimeError):
    """A side's process died."""


class Contest(contextlib.ExitStack):
    """The sides' processes, started when first needed and ended with the `with` block."""

    def __init__(self, seed: int, threads: int) -> None:
        super().__init__()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))  # leaves none stopped
        self._seed, self._threads = seed, threads
        self._processes: dict[str, tuple[ProcessPoolExecutor, int]] = {}

    def prepare(self, side: str, name: str) -> None:
        self.ask(side, name, prepare, side, name, self._seed, self._threads)

    def time(self, result: Result, sides: list[str], seconds: float) -> None:
        for side in sides:
            self.prepare(side, result.name)
        for side in sides * ROUNDS:
            result.timings[side] = self.ask(side, result.name, time_round, seconds / ROUNDS)

    def _start(self, side: str) -> tuple[ProcessPoolExecutor, int]:
        print(f"Starting {PEERS.get(side, side)}", file=sys.stderr)
        environment = dict.fromkeys(THREAD_VARIABLES, str(self._threads))
        if side in PEERS:
            environment["GLIBC_TUNABLES"] = PEER_MALLOC
        process = self.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
        with mock.patch.dict(os.environ, environment):
            pid = process.submit(os.getpid).result()
        self.callback(send, pid, signal.SIGCONT)
        return process, pid

    def ask(self, side: str, name: str, function: Callable[..., Any], *args: object) -> Any:
        if side not in self._processes:
            self._processes[side] = self._start(side)
        process, pid = self._processes[side]
        send(pid, signal.SIGCONT)
        try:
            answer = process.submit(function, *args).result()
        except BrokenProcessPool as error:
            del self._processes[side]  # the next question starts another
            raise CrashError(f"{side} crashed on {name}") from error
        except Exception as error:
            raise RuntimeError(f"{side} failed on {name}") from error
        send(pid, signal.SIGSTOP)
        return answer


def send(pid: int, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError):  # its executor reports a crash
        os.kill(pid, number)
