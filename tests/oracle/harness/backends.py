"""Runs calls on each back end. A process has one back end, so each gets a process of its own."""

import functools
import multiprocessing
import os
import signal
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from tools.binding.device import AclError, Device

from .call import Call, Storages

BACKENDS = ["cpu", "reference"]
WATCHDOG_SECONDS = 300
# Every storage and the shapes of the outputs after the call, or the error.
Outcome = tuple[Storages, dict[str, tuple[int, ...]]] | str


def _run(call: Call) -> Outcome:
    storages = {name: storage.copy() for name, storage in call.storages.items()}
    try:
        with Device() as device:
            shapes = device.call(call.operator, *call.arguments(storages).values())
            for storage in storages.values():
                device.download(storage)
    except AclError as error:
        return str(error)
    return storages, shapes


def _run_all(backend: str, calls: list[Call]) -> list[Outcome]:
    os.environ["TOPROPE_DEVICE"] = backend
    signal.alarm(WATCHDOG_SECONDS)
    outcomes = [_run(call) for call in calls]
    signal.alarm(0)
    return outcomes


@functools.cache
def _process(_backend: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def start(calls: list[Call]) -> dict[str, Future[list[Outcome]]]:
    """Starts the calls on every back end."""
    try:
        return {name: _process(name).submit(_run_all, name, calls) for name in BACKENDS}
    except BrokenProcessPool:  # an earlier test's crash has failed that test already
        _process.cache_clear()
        return start(calls)
