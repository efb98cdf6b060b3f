"""Times a model under each option of `toprope run`, beside the same model under none.

Each option has a process of its own. They take turns, because the speed of a shared machine drifts,
and each figure is the median of its rounds, so that it includes what the command does meanwhile.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack

from .torch_models import WORKLOADS, load, time_round

OPTIONS = ["", "--trace=trace.json", "--record=calls.csv", "--check", "--check=nan"]


def serve(workload: str) -> None:
    """Answers each line of input with the seconds of one round."""
    load(workload, "npu", "f32", len(os.sched_getaffinity(0)))
    for _ in sys.stdin:
        print(time_round(), flush=True)


def start(option: str, workload: str, folder: str) -> "subprocess.Popen[str]":
    program = [sys.executable, "-m", "bench.watched", "--serve", "--workloads", workload]
    return subprocess.Popen(
        ["toprope", "run", *option.split(), *program],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": os.getcwd()},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )


def ask(server: "subprocess.Popen[str]") -> float:
    assert server.stdin
    assert server.stdout
    print(file=server.stdin, flush=True)
    return float(server.stdout.readline())


def compete(workload: str, rounds: int) -> list[float]:
    """The seconds under each of OPTIONS. The first round loads and warms up, and does not count."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        servers = [stack.enter_context(start(option, workload, folder)) for option in OPTIONS]
        times = [[ask(server) for server in servers] for _ in range(rounds + 1)]
    return [statistics.median(side) for side in zip(*times[1:], strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.watched", description=__doc__)
    usual = ["gpt2-generate", "llama-forward", "transformer-train"]
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=usual)
    parser.add_argument("--rounds", type=int, default=9, help="turns for each option")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        serve(args.workloads[0])
        return
    names = [f"`{option.partition('=')[0] if '.' in option else option}`" for option in OPTIONS[1:]]
    print("| Workload | Unwatched |", " | ".join(names), "|\n|---|" + "---|" * len(OPTIONS))
    for workload in args.workloads:
        plain, *watched = compete(workload, args.rounds)
        cells = [f"{seconds / plain:.2f}x" for seconds in watched]
        print(f"| {workload} | {plain * 1e3:.0f} ms |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
