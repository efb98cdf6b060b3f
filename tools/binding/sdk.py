"""Where the built SDK is, and the operator schema that it carries."""

import functools
import json
import os
from pathlib import Path

from tools.generate.table import Operator, Param

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TOPROPE_BUILD", ROOT / "build")).resolve()
SDK = BUILD / "sdk"


@functools.cache
def operators() -> dict[str, Operator]:
    rows = json.loads((SDK / "share/toprope/schema.json").read_text(encoding="utf-8"))
    return {
        row["name"]: Operator(**row | {"params": [Param(**param) for param in row["params"]]})
        for row in rows
    }
