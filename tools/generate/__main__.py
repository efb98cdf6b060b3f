"""Usage: python3 -m tools.generate OUTPUT_FOLDER"""

import dataclasses
import json
import sys
from pathlib import Path

from . import c_source, reference
from .table import read_table

SOURCE = Path(__file__).resolve().parents[2] / "src"


def generated_files() -> dict[str, str]:
    operators = read_table(SOURCE / "ops/table")
    planner_headers = sorted(f"ops/{path.name}" for path in SOURCE.glob("ops/*.h"))
    step_kinds = sorted(path.stem for path in SOURCE.glob("plan/steps/*.h"))
    files = {
        "schema.c": c_source.schema(operators, planner_headers),
        "entry_points.c": c_source.entry_points(operators),
        "step_kinds.h": c_source.step_kinds(step_kinds),
        "schema.json": json.dumps([dataclasses.asdict(op) for op in operators], indent=1),
        "operators.md": reference.page(operators),
    }
    for header in {header for op in operators for header in op.headers}:
        declared = [op for op in operators if header in op.headers]
        files[f"include/{header}"] = c_source.public_header(header, declared)
    return files


def write_changed(folder: Path, files: dict[str, str]) -> None:
    """Leaves unchanged files alone, so that they are not compiled again."""
    for stale in folder.glob("include/aclnnop/*.h"):
        if str(stale.relative_to(folder)) not in files:
            stale.unlink()
    for name, text in files.items():
        path = folder / name
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    write_changed(Path(sys.argv[1]), generated_files())
