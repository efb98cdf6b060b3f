"""The figures of a run with TOPROPE_DEVICE=cuda, each beside its target for an H100."""

import statistics
from collections.abc import Iterator

from .case import CORE
from .report import beside
from .results import Result
from .sides import PEERS

LARGE_BYTES = 64 << 20
COPY_SHARE = 0.85
MEAN_SPEEDUPS = {"eager": 2.0, "compiled": 1.0}
PRODUCTS, PRODUCT_SPEEDUP = "card/matmul", 0.95
SMALL_LAUNCH, LAUNCH_SPEEDUP = "arithmetic/add-8x8", 2.0


def speedups(results: list[Result], side: str) -> dict[str, float]:
    return {result.name: ratio for result in results if (ratio := result.speedup_over(side))}


def card_targets(results: list[Result]) -> Iterator[str]:
    products = [result for result in results if result.name.startswith(PRODUCTS)]
    core = [result for result in results if result.target == CORE and result not in products]
    large = [result for result in core if result.case.moved_bytes >= LARGE_BYTES]
    for name, share in speedups(large, "copy").items():
        yield f"{name} against the card's own copy: {beside(share, COPY_SHARE, '{:.0%}')}"
    for side, target in MEAN_SPEEDUPS.items():
        if ratios := speedups(core, side):
            mean = beside(statistics.geometric_mean(ratios.values()), target)
            yield (
                f"rotary, cumsum, gather, arithmetic and copies against {PEERS[side]}: "
                f"geometric mean of {len(ratios)} cases {mean}"
            )
    launches = [result for result in results if result.name == SMALL_LAUNCH]
    for chosen, target in ((products, PRODUCT_SPEEDUP), (launches, LAUNCH_SPEEDUP)):
        for name, ratio in speedups(chosen, "eager").items():
            yield f"{name} against {PEERS['eager']}: {beside(ratio, target)}"
