"""Times toprope beside its peers and a plain copy, and compares their results."""

import argparse
import importlib
import os
import re
from pathlib import Path

from tools.binding.sdk import BUILD

from .card_targets import card_targets
from .case import all_cases
from .contest import Contest
from .report import counted, report, table, versions
from .results import Result, load, processor, save
from .sides import ON_CUDA, SIDES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    add = parser.add_argument
    add("filter", nargs="?", default="", type=re.compile, help="a regex for family/case names")
    add("--seed", type=int, default=0, help="perturb the shapes (default 0: as stated)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for every side")
    add("--seconds", type=float, default=0.12, help="of timing for each case and spelling")
    add("--sides", nargs="+", choices=SIDES, default=SIDES, help="time only these")
    add("--reuse", type=Path, metavar="JSON", help="take the peers' times from an earlier run")
    add("--json", type=Path, default=BUILD / "bench/results.json", help="where to save the run")
    add("--chart", type=Path, metavar="SVG", help="also draw the chart")
    add("--compile-only", action="store_true", help="only fill torch.compile's cache")
    args = parser.parse_args()
    if args.threads < 1 or args.seconds <= 0:
        parser.error("--threads and --seconds must be positive")
    if args.reuse and not args.reuse.is_file():
        parser.error(f"--reuse: there is no file {args.reuse}")
    if not any(map(args.filter.search, all_cases(args.seed))):
        parser.error(f"no case matches {args.filter.pattern!r}")
    return args


def measure(results: list[Result], args: argparse.Namespace) -> None:
    """Takes the times that are missing. toprope is always timed afresh."""
    with Contest(args.seed, args.threads) as contest:
        for result in results:
            if args.compile_only:
                contest.prepare("compiled", result.name)
                continue
            sides = [side for side in args.sides if side == "toprope" or side not in result.timings]
            contest.time(result, sides, args.seconds)


def main() -> None:
    args = parse_arguments()
    results = [Result(name, *stated, {}) for name, stated in all_cases(args.seed).items()]
    chosen = [result for result in results if args.filter.search(result.name)]
    if args.compile_only:
        measure(chosen, args)
        return
    if args.reuse:
        load(args.reuse, results, args.threads)
    try:
        measure(chosen, args)
    finally:
        save(args.json, results, args.seed, args.threads)
    caption = f"{processor()}, {args.threads} threads, seed {args.seed}"
    lines = [*table(chosen), "", *card_targets(chosen)] if ON_CUDA else report(chosen)
    print(*lines, "", versions(chosen), caption, sep="\n")
    if args.chart and counted(chosen):
        importlib.import_module("bench.chart").draw(args.chart, chosen, caption)
    if disagreements := [line for result in chosen for line in result.disagreements()]:
        raise SystemExit("\n".join(disagreements))


if __name__ == "__main__":
    main()
