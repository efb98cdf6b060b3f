"""The measurements of a run, and their JSON file."""

import dataclasses
import json
import re
from dataclasses import dataclass
from pathlib import Path

from .case import Case, Target
from .measure import Timing, samples_agree
from .sides import ON_CUDA, PEERS

Timings = dict[str, Timing | None]  # by side; None for a peer that sits the case out


@dataclass(frozen=True)
class Result:
    name: str
    case: Case
    target: Target
    timings: Timings

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]

    @property
    def seconds(self) -> dict[str, float]:
        return {side: timing.seconds for side, timing in self.timings.items() if timing}

    @property
    def best_peer(self) -> str | None:
        timed = [peer for peer in PEERS if peer in self.seconds]
        return min(timed, key=lambda peer: self.seconds[peer], default=None)

    def speedup_over(self, side: str | None) -> float | None:
        if side not in self.seconds or "toprope" not in self.seconds:
            return None
        return self.seconds[side] / self.seconds["toprope"]

    @property
    def speedup(self) -> float | None:
        return self.speedup_over(self.best_peer)

    def disagreements(self) -> list[str]:
        """Each side's output is compared with that of the first peer that has one."""
        if self.case.is_random:
            return []
        ordered = ((side, self.timings.get(side)) for side in (*PEERS, "toprope"))
        samples = [(side, timing.sample) for side, timing in ordered if timing]
        return [
            f"{self.name}: {side} and {samples[0][0]} give different results"
            for side, sample in samples[1:]
            if not samples_agree(sample, samples[0][1], self.case.operands["out"].dtype)
        ]


def processor() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    return str(names[0]) if names else "an unnamed processor"


def cache_bytes() -> int:
    """The size of the largest cache."""
    files = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return max((int(file.read_text().strip("K\n")) * 1024 for file in files), default=0)


def conditions(result: Result, threads: int) -> dict[str, object]:
    """What must be the same for a time to be used again."""
    device = "cuda" if ON_CUDA else processor()
    return {"shapes": result.case.shapes, "threads": threads, "processor": device}


def save(path: Path, results: list[Result], seed: int, threads: int) -> None:
    cases = {
        result.name: {
            "conditions": conditions(result, threads),
            "bytes": result.case.moved_bytes,
            "speedup": result.speedup,
            "timings": {side: t and dataclasses.asdict(t) for side, t in result.timings.items()},
        }
        for result in results
        if result.timings
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"seed": seed, "cases": cases}, indent=1), encoding="utf-8")


def load(path: Path, results: list[Result], threads: int) -> None:
    """Fills in the timings that an earlier run took under the same conditions."""
    cases = json.loads(path.read_text(encoding="utf-8"))["cases"]
    for result in results:
        saved = cases.get(result.name)
        if saved and saved["conditions"] == conditions(result, threads):
            result.timings.update({side: t and Timing(**t) for side, t in saved["timings"].items()})
