"""Times one f32 product, with its synchronise, through each way of reaching an operator."""

import argparse
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from ctypes import byref, c_int64, c_uint64, c_void_p
from pathlib import Path

import numpy as np

from tools.binding.arrays import Array
from tools.binding.device import Device, check, invoke, library
from tools.binding.sdk import BUILD, SDK

from .by_name import Direct, GraphRun
from .calls import Repeat, aclnn, native
from .measure import best_time, settle
from .operand import tensor
from .report import time_text
from .results import processor
from .wide.draw import SIZES

COUNTS = [16, *SIZES.values()]
SECONDS = 0.1
CAPTURE_GLOBAL = 0
TESTED_ELEMENTS, MOST_TESTS = 1 << 23, 5000


def planned(device: Device, *arrays: Array) -> c_void_p:
    tensors = [c_void_p(library().aclCreateTensor(*device.describe(each))) for each in arrays]
    for each in tensors:
        device.callback(invoke, "aclDestroyTensor", each)
    size, executor = c_uint64(), c_void_p()
    invoke("aclnnMulGetWorkspaceSize", *tensors, byref(size), byref(executor))
    return executor


def repeatable(device: Device, *arrays: Array) -> Repeat:
    executor = planned(device, *arrays)
    invoke("aclSetAclOpExecutorRepeatable", executor)
    device.callback(invoke, "aclDestroyAclOpExecutor", executor)
    loop, run = native("reuse").bench_repeat_executor, library().aclnnMul
    return lambda count: check("the executor", loop(run, executor, device.stream, c_int64(count)))


def replayed(device: Device, *arrays: Array) -> Repeat:
    executor, model = planned(device, *arrays), c_void_p()
    invoke("aclmdlRICaptureBegin", device.stream, CAPTURE_GLOBAL)
    invoke("aclnnMul", None, c_uint64(), executor, device.stream)
    invoke("aclmdlRICaptureEnd", device.stream, byref(model))
    device.callback(invoke, "aclmdlRIDestroy", model)
    loop = native("reuse").bench_repeat_replay
    return lambda count: check("the replay", loop(model, device.stream, c_int64(count)))


def as_graph(device: Device, x: Array, y: Array, out: Array) -> Repeat:
    run = GraphRun(lambda graph: graph.node("Mul", graph.input(x), graph.input(y)), out)
    return run.bind(device)


IN_C: dict[str, Callable[..., Repeat]] = {
    "aclnn, with its descriptors": lambda device, *arrays: aclnn("Mul", *arrays).bind(device),
    "repeatable executor": repeatable,
    "direct call": lambda device, *arrays: Direct("Mul", list(arrays)).bind(device),
    "graph": as_graph,
    "capture replay": replayed,
}


def time_in_c(name: str, count: int) -> float:
    x, y, out = (tensor("f32", count).make(position) for position in range(3))
    with Device() as device:
        repeat = IN_C[name](device, x, y, out)
        seconds = best_time(repeat, settle(repeat), SECONDS)
        device.download(out)
    if not np.array_equal(out, x * y):
        raise SystemExit(f"{name} gives a wrong product")
    return seconds


def time_tester(count: int) -> float:
    """For a row of a case file: its data, the call, the reference's call and the comparison."""
    rows = min(math.ceil(TESTED_ELEMENTS / count), MOST_TESTS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.csv")
        row = f"aclnnMul,self=f32[{count}] other=f32[{count}]\n"
        path.write_text("op,args\n" + row * rows, encoding="utf-8")
        start = time.perf_counter()
        subprocess.run([SDK / "bin/toprope", "test", path], check=True, stdout=subprocess.DEVNULL)
        return (time.perf_counter() - start) / rows


def time_torch_npu() -> list[float]:
    command = ["tools/torch/run.sh", "-m", "bench.torch_call", *map(str, COUNTS)]
    environment = os.environ | {"TOPROPE_BUILD": str(BUILD)}
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment).stdout
    return [float(word) for word in text.split()[-len(COUNTS) :]]


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.interfaces", description=__doc__)
    parser.add_argument("--torch-npu", action="store_true", help="also time it; see docs/torch.md")
    args = parser.parse_args()
    rows = {name: [time_in_c(name, count) for count in COUNTS] for name in IN_C}
    if args.torch_npu:
        rows["torch-npu, from Python"] = time_torch_npu()
    rows["`toprope test`, a row"] = [time_tester(count) for count in COUNTS]
    print(f"Microseconds for an f32 product of so many elements, on {processor()}\n")
    print("| Interface |", " | ".join(f"{count:,}" for count in COUNTS), "|")
    print("|---|" + "---|" * len(COUNTS))
    for name, seconds in rows.items():
        print("|", " | ".join([name, *map(time_text, seconds)]), "|")


if __name__ == "__main__":
    main()
