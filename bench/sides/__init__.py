"""The contestants. Each module has `attempts(case, threads)`, which yields an Attempt for each
spelling that it can run, and is imported only in that side's own process."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from bench.calls import Repeat
from tools.binding.arrays import Array

ON_CUDA = os.environ.get("TOPROPE_DEVICE") == "cuda"
PEERS = {
    "eager": "PyTorch eager",
    "compiled": "torch.compile",
    "ort": "ONNX Runtime",
    "numpy": "NumPy",
}
SIDES = [*(("eager", "compiled") if ON_CUDA else PEERS), "copy", "toprope"]


@dataclass(frozen=True)
class Attempt:
    repeat: Repeat
    result: Callable[[], Array] | None  # the output, asked for after the first run
    release: Callable[[], object] = lambda: None


def repeated(function: Callable[..., object], *args: object) -> Repeat:
    def repeat(count: int) -> None:
        for _ in range(count):
            function(*args)

    return repeat
