"""The cases sorted by their gap, and each figure beside its target."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.report import beside, time_text

from .draw import SIZES, Case

MEAN_TARGET, WORST_TARGET = 2.0, 0.7
LONGEST_TEXT = 160


@dataclass
class Result:
    case: Case
    ours: float | None = None
    theirs: float | None = None
    refusal: str | None = None  # why PyTorch sits the case out
    fault: str | None = None
    retimed: float | None = None  # the speed-up in more rounds, if the first showed a loss

    @property
    def speedup(self) -> float:
        """0 unless both sides were timed and agree."""
        return self.theirs / self.ours if self.ours and self.theirs and not self.fault else 0

    @property
    def is_loss(self) -> bool:
        return 0 < (self.retimed or self.speedup) < WORST_TARGET


def table(results: list[Result]) -> Iterator[str]:
    width = max(len(result.case.name) for result in results)
    yield f"{'case':{width}} {'toprope':>9} {'PyTorch':>9} {'speed-up':>9} retimed  arguments"
    for each in results:
        times = f"{time_text(each.ours):>9} {time_text(each.theirs):>9} {each.speedup:8.2f}x"
        retimed = f"{each.retimed:.2f}x" if each.retimed else "-"
        yield f"{each.case.name:{width}} {times} {retimed:>7}  {each.case.text[:LONGEST_TEXT]}"


def mean(results: list[Result]) -> float:
    return statistics.geometric_mean(result.speedup for result in results)


def means(results: list[Result], group: Callable[[Case], str]) -> str:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(group(result.case), []).append(result)
    ordered = sorted((mean(members), name) for name, members in groups.items())
    return ", ".join(f"{name} {value:.2f}x" for value, name in ordered)


def summary(timed: list[Result]) -> Iterator[str]:
    at_first = sum(result.speedup < WORST_TARGET for result in timed)
    losses = sum(result.is_loss for result in timed)
    worst = min(result.retimed or result.speedup for result in timed)
    operators = len({result.case.operator for result in timed})
    yield f"By family: {means(timed, lambda case: case.row.family)}"
    for part, title in enumerate(["size", "layout", "dtype"], 1):
        yield f"By {title}: {means(timed, lambda case, at=part: case.name.split('/')[at])}"  # type: ignore[misc]
    overall = beside(mean(timed), MEAN_TARGET)
    yield f"Geometric mean of {len(timed)} cases of {operators} operators: {overall}"
    yield f"Worst: {beside(worst, WORST_TARGET)}"
    yield f"Under {WORST_TARGET}x: {at_first} cases at first, {losses} when those were retimed"


def names(title: str, results: list[Result]) -> Iterator[str]:
    if found := sorted({result.case.operator for result in results}):
        yield f"{title} ({len(found)}): {' '.join(found)}"


def report(results: list[Result], whole_table: bool) -> Iterator[str]:
    timed = sorted((each for each in results if each.speedup), key=lambda each: each.speedup)
    shown = [each for each in timed if whole_table or each.is_loss]
    sizes = ", ".join(f"{name} {count:,}" for name, count in SIZES.items())
    yield f"Times are in microseconds. Sizes are in elements, roughly: {sizes}."
    yield from table(shown) if shown else ()
    yield ""
    yield from names("No equivalent", [each for each in results if not each.case.equivalent])
    yield from names("PyTorch refuses some cases", [each for each in results if each.refusal])
    yield from summary(timed) if timed else ()
