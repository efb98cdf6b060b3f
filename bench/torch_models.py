"""Times whole models on torch-npu and toprope, beside PyTorch's CPU eager mode.

Each side has a process of its own. They take turns, because the speed of a shared machine drifts,
and each figure is the best of its rounds.
"""

import argparse
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial

import torch

from tools.torch import models

SIDES = ["npu", "cpu"]
DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16}
IDLE_SECONDS = 0.25  # long enough for the other side's threads to stop spinning

# Runs a workload once, and waits for its result.
Run = Callable[[], object]


def tokens(count: int, device: str) -> torch.Tensor:
    return torch.arange(1000, 1000 + count, device=device)[None]


def forward(name: str, device: str, dtype: torch.dtype) -> Run:
    """128 tokens at once."""
    model, prompt = models.pretrained(name, dtype).to(device), tokens(128, device)
    model.requires_grad_(False)
    return lambda: model(prompt).logits[0, -1, 0].item()


def generate(name: str, device: str, dtype: torch.dtype) -> Run:
    """16 greedy tokens after 8."""
    model, prompt = models.pretrained(name, dtype).to(device), tokens(8, device)
    options = {"min_new_tokens": 16, "max_new_tokens": 16, "do_sample": False}
    return lambda: model.generate(prompt, **options).tolist()


def train(
    make_task: Callable[[], models.Task],
    make_optimiser: Callable[..., torch.optim.Optimizer],
    device: str,
    dtype: torch.dtype,
) -> Run:
    """One step."""
    task = make_task().to(device, dtype)
    optimiser = make_optimiser(task.model.parameters(), lr=1e-4)
    return lambda: task.step(optimiser).item()


ADAMW = partial(torch.optim.AdamW, eps=1e-4)  # the usual eps is 0 in f16
SGD = partial(torch.optim.SGD, momentum=0.9)
WORKLOADS: dict[str, Callable[[str, torch.dtype], Run]] = {
    **{f"{name}-forward": partial(forward, name) for name in models.PRETRAINED},
    **{f"{name}-generate": partial(generate, name) for name in ["gpt2", "llama"]},
    "transformer-train": partial(train, partial(models.transformer_task, 256, 2, 4, 64), ADAMW),
    "resnet18-train": partial(train, partial(models.resnet18_task, 4, 64), SGD),
}

_run: Run


def load(workload: str, device: str, dtype: str, threads: int) -> None:
    global _run
    torch.set_num_threads(threads)
    _run = WORKLOADS[workload](device, DTYPES[dtype])


def time_round() -> float:
    time.sleep(IDLE_SECONDS)
    start = time.perf_counter()
    _run()
    return time.perf_counter() - start


def compete(
    processes: list[ProcessPoolExecutor], workload: str, dtype: str, args: argparse.Namespace
) -> list[float]:
    """The seconds of each of SIDES."""
    for process, side in zip(processes, SIDES, strict=True):
        process.submit(load, workload, side, dtype, args.threads).result()
    rounds = [
        [process.submit(time_round).result() for process in processes] for _ in range(args.rounds)
    ]
    return [min(side) for side in zip(*rounds, strict=True)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.torch_models", description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    add("--dtypes", nargs="+", choices=DTYPES, default=list(DTYPES))
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for both sides")
    add("--rounds", type=int, default=5, help="turns for each side")
    args = parser.parse_args()
    if args.threads < 1 or args.rounds < 2:
        parser.error("--threads must be at least 1 and --rounds at least 2")
    return args


def main() -> None:
    args = parse_arguments()
    os.environ["TOPROPE_THREADS"] = str(args.threads)
    print(f"PyTorch {torch.__version__}, {torch.npu.get_device_name()}, {args.threads} threads")
    print("Each cell is milliseconds on PyTorch's CPU / on toprope.\n")
    print("| Workload |", " | ".join(args.dtypes), "|\n|---|" + "---|" * len(args.dtypes))
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        processes = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in SIDES]
        for workload in args.workloads:
            pairs = [compete(processes, workload, dtype, args) for dtype in args.dtypes]
            cells = [f"{cpu * 1e3:.0f} / {npu * 1e3:.0f} = {cpu / npu:.2f}x" for npu, cpu in pairs]
            print("|", " | ".join([workload, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
