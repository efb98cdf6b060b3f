"""The table of times, and each figure beside its target."""

import statistics
from collections.abc import Callable, Iterator

from .case import Target
from .results import Result, cache_bytes
from .sides import PEERS

LEAST_COUNTED_BYTES = 100_000  # below this, a peer's time is mostly Python's
LEAST_WATCHED_BYTES = 4 << 20  # below this, a temporary is lost among the process's other pages
COLUMNS = ["toprope", *PEERS, "copy"]


def size_text(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} KB"


def time_text(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1e6:.{0 if seconds >= 1e-4 else 2}f}"


def table(results: list[Result]) -> Iterator[str]:
    width = max(len(result.name) for result in results)

    def line(name: str, cells: list[str], shapes: str) -> str:
        return f"{name:{width}}{''.join(f'{cell:>9}' for cell in cells)}  {shapes}"

    yield "Times are in microseconds. After a shape, s means sliced and t transposed."
    yield line("case", ["moved", *COLUMNS, "speed-up", "of copy"], "operands")
    for result in results:
        share = result.speedup_over("copy")
        cells = [
            size_text(result.case.moved_bytes),
            *(time_text(result.seconds.get(side)) for side in COLUMNS),
            f"{result.speedup:.2f}x" if result.speedup else "-",
            f"{share:.0%}" if share else "-",
        ]
        yield line(result.name, cells, result.case.shapes)


def counted(results: list[Result]) -> dict[str, float]:
    """The speed-ups that the targets speak of."""
    large = (result for result in results if result.case.moved_bytes >= LEAST_COUNTED_BYTES)
    return {result.name: result.speedup for result in large if result.speedup}


def copy_shares(results: list[Result]) -> dict[str, float]:
    cache = cache_bytes()
    dense = (each for each in results if each.case.is_dense and each.case.moved_bytes > cache)
    return {result.name: share for result in dense if (share := result.speedup_over("copy"))}


def beside(value: float, target: float, form: str = "{:.2f}x") -> str:
    verdict = "met" if value >= target else "MISSED"
    return f"{form.format(value)} (target {form.format(target)}, {verdict})"


def summary(title: str, results: list[Result], target: Target) -> Iterator[str]:
    if speedups := counted(results):
        worst = min(speedups, key=lambda name: speedups[name])
        mean = beside(statistics.geometric_mean(speedups.values()), target.mean)
        yield f"{title}: geometric mean of {len(speedups)} cases {mean}"
        yield f"    worst case {beside(speedups[worst], target.worst)}: {worst}"
    if target.copy_share and (shares := copy_shares(results)):
        worst = min(shares, key=lambda name: shares[name])
        share = beside(shares[worst], target.copy_share, "{:.0%}")
        yield f"    worst of {len(shares)} large dense cases against a copy {share}: {worst}"


def summaries(results: list[Result], title: Callable[[Result], str]) -> Iterator[str]:
    for each in dict.fromkeys(map(title, results)):
        members = [result for result in results if title(result) == each]
        yield from summary(each, members, members[0].target)


def rivalries(results: list[Result]) -> Iterator[str]:
    seconds = {result.name: result.seconds for result in results}
    for result in results:
        if (rival := result.case.rival) and (ours := result.seconds.get("toprope")):
            other = rival.case or result.name
            if theirs := seconds.get(other, {}).get(rival.side):
                speedup = beside(theirs / ours, rival.speedup)
                yield f"{result.name} against {rival.case or PEERS[rival.side]}: {speedup}"


def temporaries(results: list[Result]) -> Iterator[str]:
    shares = {
        result.name: timing.extra_bytes / largest
        for result in results
        if (timing := result.timings.get("toprope"))
        and (largest := max(each.nbytes for each in result.case.operands.values()))
        >= LEAST_WATCHED_BYTES
    }
    if shares:
        worst = max(shares, key=lambda name: shares[name])
        verdict = "met" if shares[worst] < 0.5 else "MISSED"
        share = f"{shares[worst]:.0%} of an operand (target under half, {verdict})"
        yield f"most extra memory in a call: {share}: {worst}"


def report(results: list[Result]) -> Iterator[str]:
    yield from table(results)
    yield f"\nSpeed-up over the fastest peer, in cases of {size_text(LEAST_COUNTED_BYTES)} and up"
    yield from summaries(results, lambda result: result.family)
    yield ""
    yield from summaries(results, lambda result: f"all {result.target.group} operators")
    yield from rivalries(results)
    yield from temporaries(results)


def versions(results: list[Result]) -> str:
    found = {side: t.version for result in results for side, t in result.timings.items() if t}
    return "; ".join(f"{PEERS.get(side, side)} {text}" for side, text in found.items())
