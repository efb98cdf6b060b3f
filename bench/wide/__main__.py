"""Times every operator beside its PyTorch equivalent, and compares their results."""

import argparse
import json
import math
import os
import random
import re
import sys
from pathlib import Path

from bench.contest import Contest, CrashError
from bench.results import processor
from tools.binding.sdk import BUILD

from .draw import Case, draw_cases
from .measure import Failure, disagreement, take_turn
from .report import Result, report

LONGEST_TABLE = 200
RETIMING_ROUNDS = 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.wide", description=__doc__)
    add = parser.add_argument
    add("filter", nargs="?", default="", type=re.compile, help="a regex for op/size/layout/dtype")
    add("--seed", type=int, default=random.randrange(10**6), help="of the shapes (default: any)")
    add("--sample", type=int, metavar="N", help="time N random cases of each operator, not all")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for both sides")
    add("--seconds", type=float, default=0.004, help="of timing for each case and side, at least")
    add("--all", action="store_true", help="list every case of a long run, not only the losses")
    add("--json", type=Path, default=BUILD / "bench/wide.json", help="where to save the run")
    args = parser.parse_args()
    if min(args.threads, args.seconds, 1 if args.sample is None else args.sample) <= 0:
        parser.error("--threads, --seconds and --sample must be positive")
    if not 0 <= args.seed < 2**32:
        parser.error("--seed must be from 0 to 2^32 - 1")
    return args


def choose_cases(args: argparse.Namespace) -> list[Case]:
    by_operator: dict[str, list[Case]] = {}
    for case in draw_cases(args.seed):
        if args.filter.search(case.name):
            by_operator.setdefault(case.operator, []).append(case)
    rng = random.Random(args.seed)
    groups = (rng.sample(cases, len(cases))[: args.sample] for cases in by_operator.values())
    return sorted((case for group in groups for case in group), key=lambda case: case.name)


def compete(contest: Contest, case: Case, seconds: float) -> Result:
    ours = contest.ask("toprope", case.name, take_turn, "ours", case, seconds)
    if isinstance(ours, Failure):
        return Result(case, fault=ours.message)
    if not case.equivalent:
        return Result(case, ours.seconds)
    try:
        theirs = contest.ask("eager", case.name, take_turn, "eager", case, seconds)
    except CrashError as crash:
        print(crash, file=sys.stderr)
        theirs = Failure(str(crash), is_refusal=True)
    if isinstance(theirs, Failure):
        refusal, fault = (theirs.message, None) if theirs.is_refusal else (None, theirs.message)
        return Result(case, ours.seconds, None, refusal, fault)
    fault = disagreement(case, ours, theirs)
    if fault:  # PyTorch may round at every step of a long sum
        wider = contest.ask("eager", case.name, take_turn, "eager", case, seconds, True)
        fault = fault if isinstance(wider, Failure) else disagreement(case, ours, wider)
    return Result(case, ours.seconds, theirs.seconds, fault=fault)


def retime(contest: Contest, case: Case, seconds: float) -> float:
    """Among thousands of short timings, some meet a slow spell of the machine. So a loss is timed
    afresh, and each side's best round counts. The means keep the first timing."""
    rounds = [compete(contest, case, seconds) for _ in range(RETIMING_ROUNDS)]
    return min(x.theirs or math.inf for x in rounds) / min(x.ours or math.inf for x in rounds)


def save(path: Path, results: list[Result], caption: str) -> None:
    cases = {each.case.name: vars(each) | {"case": each.case.text} for each in results}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"run": caption, "cases": cases}, indent=1), encoding="utf-8")


def main() -> None:
    args = parse_arguments()
    caption = f"{processor()}, {args.threads} threads, seed {args.seed}"
    if not (cases := choose_cases(args)):
        raise SystemExit(f"no case matches {args.filter.pattern!r}")
    print(f"{len(cases)} cases on {caption}", file=sys.stderr)
    results: list[Result] = []
    try:
        with Contest(args.seed, args.threads) as contest:
            for case in cases:
                results.append(compete(contest, case, args.seconds))
            for loss in [each for each in results if each.is_loss]:
                loss.retimed = retime(contest, loss.case, args.seconds)
    finally:
        save(args.json, results, caption)
    print(*report(results, args.all or len(results) <= LONGEST_TABLE), caption, sep="\n")
    if faults := [f"{r.case.name}: {r.fault}: {r.case.text}" for r in results if r.fault]:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    main()
