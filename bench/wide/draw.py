"""The cases: `toprope fuzz --size` draws their arguments, and each side makes the same data."""

import itertools
import json
import math
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.operand import PATTERN_LENGTH, STAGGER, allocate
from tools.binding.arrays import DTYPES, Array, is_exact
from tools.binding.sdk import SDK, operators
from tools.generate.table import KINDS, Operator, Param

from .equivalents import Equivalent, equivalent_of

SIZES = {"small": 1 << 10, "cache": 1 << 16, "large": 1 << 22}  # about so many elements
LAYOUTS = {"dense": "normal", "strided": "non_contig"}  # the fuzzer's scenarios
WIDTHS = {"32": ["f32"], "16": ["f16", "bf16"]}
Json = dict[str, Any]


@dataclass(frozen=True)
class Case:
    name: str  # operator/size/layout/dtype
    operator: str
    dtype: str  # that was asked for
    text: str  # the arguments, in the case format
    arguments: Json
    equivalent: Equivalent | None

    @property
    def row(self) -> Operator:
        return operators()[self.operator]

    def params(self, *kinds: str) -> list[Param]:
        """Those that are of these kinds, or are lists of them."""
        return [p for p in self.row.params if p.kind in kinds or KINDS[p.kind].member in kinds]

    @property
    def results(self) -> list[Param]:
        return self.params("out") or self.params("inout")

    def values(self) -> dict[str, Any]:
        """By parameter. Tensors are views of new memory."""
        positions = itertools.count()
        settings = self.equivalent.settings if self.equivalent else {}
        bounds = {name: x for name, x in settings.items() if isinstance(x, tuple)}
        arguments = self.arguments | {name: x for name, x in settings.items() if name not in bounds}

        def make(name: str, kind: str, given: Any) -> Any:
            if given is None:
                return None
            if member := KINDS[kind].member:
                return [make(name, member, each) for each in given]
            if KINDS[kind].value_member == "tensor":
                return make_tensor(given, bounds.get(name), next(positions))
            return make_attribute(kind, given)

        return {p.name: make(p.name, p.kind, arguments[p.name]) for p in self.row.params}


def make_attribute(kind: str, given: Any) -> Any:
    if kind == "scalar" and isinstance(given, dict):
        value = given["value"]
        return DTYPES[given["dtype"]].type(float(value) if isinstance(value, str) else value)
    if kind in ("float", "double"):
        return float(np.float32(given) if kind == "float" else given)
    return DTYPES[given] if kind == "dtype" else given


def random_values(data: Json, spec: Json, rng: np.random.Generator) -> Array:
    """Enough to fill the tensor, or a pattern to repeat."""
    low, high, count = data["low"], data["high"], spec["storage"]
    if data.get("distinct"):
        return int(low) + rng.choice(int(high - low) + 1, math.prod(spec["shape"]), replace=False)
    if not is_exact(DTYPES[spec["dtype"]]):
        return rng.uniform(low, high, min(count, PATTERN_LENGTH))
    is_wide = high - low > PATTERN_LENGTH  # indices must reach the whole of a large table
    return rng.integers(low, high, count if is_wide else min(count, PATTERN_LENGTH), endpoint=True)


def repeat_into(flat: Array, pattern: Array) -> None:
    whole = flat.size - flat.size % pattern.size
    flat[:whole].reshape(-1, pattern.size)[...] = pattern
    flat[whole:] = pattern[: flat.size - whole]


def make_tensor(spec: Json, bounds: tuple[Any, ...] | None, position: int) -> Array:
    dtype = DTYPES[spec["dtype"]]
    storage = allocate((max(spec["storage"], 1),), dtype, position % 16 * STAGGER)
    strides = [stride * dtype.itemsize for stride in spec["strides"]]
    view: Array = np.ndarray(spec["shape"], dtype, storage, 0, strides)
    data = {"low": bounds[0], "high": bounds[1]} if bounds else spec["data"]
    if not data or not view.size:
        return view
    if "values" in data:
        pattern = np.array(data["values"], float).astype(dtype)
    else:
        pattern = random_values(data, spec, np.random.default_rng(position)).astype(dtype)
    is_ordered = "values" in data or data.get("distinct")
    target = np.empty(view.shape, dtype) if is_ordered else storage
    repeat_into(target.reshape(-1), pattern)
    if is_ordered:
        view[...] = target
    if bounds and bounds[2:]:
        view[...] = np.sort(view.astype(float))
    return view


def draw_calls(names: list[str], size: int, layout: str, dtype: str, seed: int) -> Iterator[Case]:
    """One call of each operator, with about `size` elements."""
    command = [str(SDK / "bin/toprope"), "fuzz", *names, "--print", f"--cases={len(names)}"]
    command += [f"--size={size}", f"--scenario={LAYOUTS[layout]}"]
    command += [f"--dtype={dtype}", f"--seed={seed}"]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    size_name = next((name for name, count in SIZES.items() if count == size), size)
    for line in map(json.loads, text.splitlines()):
        op = line["op"]
        name = f"{op}/{size_name}/{layout}/{dtype}"
        yield Case(name, op, dtype, line["text"], line["args"], equivalent_of(op))


def draw_cases(seed: int) -> Iterator[Case]:
    """Operators take f16 and bf16 by turns. One that reads no view has no strided cases."""
    variants = itertools.product(SIZES.values(), LAYOUTS, WIDTHS.values())
    for at, (size, layout, dtypes) in enumerate(variants):
        is_dense = layout == "dense"
        names = [name for name, row in operators().items() if is_dense or row.headers]
        for turn, dtype in enumerate(dtypes):
            chosen = names[(turn + seed + at // 2) % len(dtypes) :: len(dtypes)]
            drawn = draw_calls(chosen, size, layout, dtype, seed * 100 + at)
            yield from (case for case in drawn if is_dense or "strides=[" in case.text)
