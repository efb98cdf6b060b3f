"""Legal calls of an operator: `toprope fuzz --print` draws the arguments, NumPy the data."""

import json
import math
import subprocess
from typing import Any

import ml_dtypes
import numpy as np

from tools.binding.arrays import DTYPES, Array, DType, is_exact
from tools.binding.sdk import SDK, operators
from tools.generate.table import KINDS

from .call import Call, Storages, View
from .numbers import Number, convert

SCENARIOS = ["normal", "dtypes", "non_contig", "boundary"]
SPECIAL_SHARE = 1 / 8
FILLER = 0x5A  # in outputs and gaps
Json = dict[str, Any]


def number(value: Any, dtype: DType) -> Array:
    """A JSON number, or the string that stands for one."""
    if isinstance(value, str):
        value = complex(value) if "j" in value else float(value)
    return convert(np.asarray(value), dtype)


def special_values(dtype: DType) -> Array:
    """Complex infinities are left out: libraries multiply them in different ways."""
    if dtype.kind == "b":
        return np.array([0, 1, 2, 128, 255], np.uint8).view(bool)
    if is_exact(dtype):
        limits = ml_dtypes.iinfo(dtype)
        return np.array([0, 1, limits.min, limits.max], dtype)
    finite = [0.0, -0.0, 1, -1]
    return np.array(finite if dtype.kind == "c" else [*finite, np.nan, np.inf, -np.inf], dtype)


def random_values(rng: np.random.Generator, data: Json, dtype: DType, count: int) -> Array:
    if "values" in data:
        return np.resize([number(value, dtype) for value in data["values"]], count)
    low, high = data["low"], data["high"]
    if data["distinct"]:
        choices = math.floor(high) - math.ceil(low) + 1
        return (math.ceil(low) + rng.choice(choices, count, replace=False)).astype(dtype)
    if is_exact(dtype):
        values = rng.integers(math.ceil(low), math.floor(high), count, endpoint=True).astype(dtype)
    elif dtype.kind == "c":
        values = rng.uniform(low, high, 2 * count).view(complex).astype(dtype)
    else:
        values = rng.uniform(low, high, count).astype(dtype)
    if data["special"]:
        places = np.flatnonzero(rng.random(count) < SPECIAL_SHARE)
        values[places] = rng.choice(special_values(dtype), places.size)
    return values


def place_tensor(name: str, spec: Json, storages: Storages, rng: np.random.Generator) -> View:
    """Makes the tensor's storage, unless it shares one, and fills it."""
    dtype, shape = DTYPES[spec["dtype"]], tuple(spec["shape"])
    count, storage = math.prod(shape), spec["shares"] or name
    # A stride that is never used may be too large for NumPy.
    pairs = zip(shape, spec["strides"], strict=True)
    strides = tuple(s if (count and extent > 1) or abs(s) < 2**31 else 0 for extent, s in pairs)
    view = View(storage, shape, strides, spec["offset"] if count else 0)
    if storage not in storages:
        storages[storage] = np.full(spec["storage"] * dtype.itemsize, FILLER, np.uint8).view(dtype)
    data = spec["data"]
    if data and "low" in data and not data["distinct"]:  # all of it: another view may share it
        storages[storage][:] = random_values(rng, data, dtype, spec["storage"])
    elif data and count:
        view.on(storages)[...] = random_values(rng, data, dtype, count).reshape(shape)
    return view


def parse_call(line: Json) -> Call:
    rng = np.random.default_rng(int(line["seed"]))
    storages: Storages = {}

    def parse(name: str, kind: str, value: Any) -> Any:
        if value is None:
            return None
        match KINDS[kind].value_member:
            case "tensor":
                return place_tensor(name, value, storages, rng)
            case "list":
                return tuple(parse(f"{name}[{at}]", "in", each) for at, each in enumerate(value))
            case "scalars":
                return [parse(name, "scalar", each) for each in value]
            case "floats":
                return [float(each) for each in value]
            case "scalar":
                return number(value["value"], DTYPES[value["dtype"]]).view(Number)
            case "real":
                return float(np.float32(value) if kind == "float" else value)
        return DTYPES[value] if kind == "dtype" else value

    params = operators()[line["op"]].params
    values = {each.name: parse(each.name, each.kind, line["args"][each.name]) for each in params}
    return Call(line["op"], f"{line['name']}: {line['op']} {line['text']}", values, storages)


def draw_calls(operator: str, count: int, seed: int) -> list[Call]:
    command = [SDK / "bin/toprope", "fuzz", operator, "--print", f"--cases={count}"]
    command += [f"--seed={seed}", *(f"--scenario={name}" for name in SCENARIOS)]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    lines = map(json.loads, text.splitlines())
    return [parse_call(line) for line in lines if line["status"] == 0]
