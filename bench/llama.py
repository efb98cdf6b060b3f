"""Times llama.cpp on toprope beside llama.cpp's own CPU back end, and compares their memory.

Each side has a process of its own. They take turns, because the speed of a shared machine drifts,
and each figure is the best of its rounds.
"""

import argparse
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from tools.llama import FORMATS, NAME
from tools.llama.session import CONTEXT_TOKENS, SIDES, Session

from .measure import peak_memory

IDLE_SECONDS = 0.1  # long enough for the other side's threads to stop spinning
MOST_PROMPT_TOKENS = CONTEXT_TOKENS // 2


class Figures(NamedTuple):
    prefill: float  # tokens a second
    decode: float
    memory: float  # the peak resident size of the process, in MiB


_session: Session


def load(path: Path, side: str, threads: int, fused_attention: bool) -> None:
    global _session
    _session = Session(path, side, threads, fused_attention)


def time_round(prompt_tokens: int, new_tokens: int) -> Figures:
    time.sleep(IDLE_SECONDS)
    _session.forget()
    start = time.perf_counter()
    _session.feed(range(prompt_tokens))
    middle = time.perf_counter()
    for token in range(new_tokens):
        _session.feed([token])
    end = time.perf_counter()
    return Figures(
        prompt_tokens / (middle - start), new_tokens / (end - middle), peak_memory() / 2**20
    )


def compete(path: Path, args: argparse.Namespace) -> list[Figures]:
    """The figures of each of SIDES."""
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        processes = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in SIDES]
        for process, side in zip(processes, SIDES, strict=True):
            process.submit(load, path, side, args.threads, not args.unfused).result()
        rounds = [
            [process.submit(time_round, args.prompt, args.decode).result() for process in processes]
            for _ in range(args.rounds)
        ]
    return [Figures(*map(max, *side)) for side in zip(*rounds, strict=True)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.llama", description=__doc__)
    add = parser.add_argument
    add("--formats", nargs="+", choices=FORMATS, default=FORMATS, help="of the weights")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for both sides")
    add("--prompt", type=int, default=256, help="tokens of prefill")
    add("--decode", type=int, default=32, help="tokens decoded after the prompt")
    add("--rounds", type=int, default=5, help="turns for each side")
    add("--unfused", action="store_true", help="turn flash attention off on both sides")
    args = parser.parse_args()
    if args.threads < 1 or args.rounds < 2:
        parser.error("--threads must be at least 1 and --rounds at least 2")
    if not (1 <= args.prompt <= MOST_PROMPT_TOKENS and 1 <= args.decode <= MOST_PROMPT_TOKENS):
        parser.error(f"--prompt and --decode must be from 1 to {MOST_PROMPT_TOKENS}")
    return args


def main() -> None:
    # Each side's process imports this module, and the converter's libraries would pad its memory.
    from tools.llama.model import gguf_file

    args = parse_arguments()
    os.environ["TOPROPE_THREADS"] = str(args.threads)
    paths = [gguf_file(weights) for weights in args.formats]
    print(f"{NAME}, {args.threads} threads, {args.prompt} + {args.decode} tokens")
    print("Each cell is toprope / llama.cpp's CPU back end.\n")
    print(
        "| Weights | Prefill, tokens/s | Decode, tokens/s | Peak memory, MiB |\n|---|---|---|---|"
    )
    for weights, path in zip(args.formats, paths, strict=True):
        pairs = zip(*compete(path, args), strict=True)
        cells = [f"{ours:.0f} / {theirs:.0f} = {ours / theirs:.2f}x" for ours, theirs in pairs]
        print("|", " | ".join([weights, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
