"""The chart: a row for each family, a dot for each case."""

import statistics
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .report import LEAST_COUNTED_BYTES, counted, size_text
from .results import Result

TICKS = [0.25, 0.5, 1, 2, 4, 8, 16, 32]


def draw(path: Path, results: list[Result], caption: str) -> None:
    families: dict[str, list[float]] = {}
    for result in results:
        for speedup in counted([result]).values():
            families.setdefault(result.family, []).append(speedup)
    figure = Figure(figsize=(8, 1.6 + 0.45 * len(families)), layout="constrained")
    axes = figure.subplots()
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick}x" for tick in TICKS])
    axes.minorticks_off()
    axes.axvline(1, color="#c0392b", linewidth=1, label="fastest peer")
    dots = [(speedup, row) for row, each in enumerate(families.values()) for speedup in each]
    axes.scatter([x for x, _ in dots], [y for _, y in dots], alpha=0.6, label="a case")
    means = [statistics.geometric_mean(speedups) for speedups in families.values()]
    rows = range(len(families))
    axes.scatter(means, rows, marker="|", s=400, color="black", label="geometric mean")
    axes.set_yticks(
        rows, [f"{name} {mean:.1f}x" for name, mean in zip(families, means, strict=True)]
    )
    axes.set_ylim(len(families) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title("Speed-up over the fastest of the four peers")
    axes.set_xlabel(f"Cases of {size_text(LEAST_COUNTED_BYTES)} and up; {caption}")
    figure.legend(loc="outside lower center", ncols=3, frameon=False, markerscale=0.6)
    # Text stays text, and nothing varies between runs but the figures.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "toprope"}):
        figure.savefig(path, metadata={"Date": None})
