"""What a file in bench/cases states: a TARGET, and a function `cases(n)` that yields Cases.

`n` is a Sizer. Pass it each extent that a real workload would not fix, so that --seed moves it.
"""

import functools
import importlib
import inspect
import pkgutil
import random
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tools.binding.arrays import Array

from .operand import Operand

# A function whose parameters are named after the operands that it wants.
Spelling = Callable[..., Any]


class LazyModule:
    """Imports on first use, so that only PyTorch's own processes load it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(importlib.import_module(self._name), attribute)
        setattr(self, attribute, value)
        return value


torch: Any = LazyModule("torch")


@dataclass(frozen=True)
class Target:
    """Speed-ups over the fastest peer that a group of files must reach together."""

    group: str
    mean: float
    worst: float
    copy_share: float | None = None  # for dense work larger than the cache


CORE = Target("core", mean=2.5, worst=0.95, copy_share=0.85)
MODEL = Target("model", mean=2.5, worst=0.95)  # the further operators that llama.cpp needs


@dataclass(frozen=True)
class Rival:
    """A target for one case: to be `speedup` times as fast as one side, in this or another case."""

    speedup: float
    side: str
    case: str | None = None


@dataclass(frozen=True)
class Case:
    """One job. Each peer is timed in all its spellings, and its fastest counts."""

    name: str
    operands: Mapping[str, Operand]  # the result goes to the one named "out"
    toprope: Spelling  # returns a bench.calls.Work, usually aclnn(...)
    eager: Sequence[Spelling] = ()  # writes out
    compiled: Sequence[Spelling] = ()  # returns the result
    onnx: Sequence[str] = ()  # nodes in ONNX's text syntax that end in `result`
    numpy: Sequence[Spelling] = ()  # writes out
    # Scratch, or an input in the form that a peer prefers. Made untimed, and not counted as moved.
    extras: Mapping[str, Spelling] = field(default_factory=dict)
    # Operands and extras that a model would hold fixed, so that a peer may fold and prepack them.
    constants: Collection[str] = ()
    in_place: bool = False  # out is read too
    sparse_bytes: int | None = None  # bytes moved, if the inputs are read only in part
    is_random: bool = False  # each side has its own generator, so results are not compared
    rival: Rival | None = None

    @property
    def moved_bytes(self) -> int:
        """Bytes read and written."""
        whole = sum(operand.nbytes for operand in self.operands.values())
        return self.sparse_bytes or whole + self.in_place * self.operands["out"].nbytes

    @property
    def is_dense(self) -> bool:
        return not self.sparse_bytes and all(each.is_dense for each in self.operands.values())

    @property
    def shapes(self) -> str:
        return " ".join(map(str, self.operands.values()))

    def arrays(self) -> dict[str, Array]:
        arrays = {name: self.operands[name].make(at) for at, name in enumerate(self.operands)}
        return arrays | {name: make(*wanted(make, arrays)) for name, make in self.extras.items()}


def wanted(spelling: Spelling, operands: Mapping[str, Any]) -> list[Any]:
    """The arguments of a spelling."""
    return [operands[name] for name in inspect.signature(spelling).parameters]


@dataclass(frozen=True)
class Sizer:
    """Moves an extent by up to a fifth, always alike for one seed. Seed 0 moves nothing."""

    seed: int

    def __call__(self, extent: int, multiple: int = 1) -> int:
        if self.seed == 0:
            return extent
        factor = random.Random(f"{self.seed} {extent}").uniform(0.8, 1.2)
        return max(round(extent * factor / multiple), 1) * multiple


@functools.cache
def all_cases(seed: int) -> dict[str, tuple[Case, Target]]:
    """Every case, by "family/name"."""
    found: dict[str, tuple[Case, Target]] = {}
    for file in pkgutil.iter_modules([str(Path(__file__).with_name("cases"))]):
        family = importlib.import_module(f"bench.cases.{file.name}")
        for case in family.cases(Sizer(seed)):
            name = f"{file.name}/{case.name}"
            if name in found:
                raise ValueError(f"two cases are named {name}")
            found[name] = case, family.TARGET
    return found
