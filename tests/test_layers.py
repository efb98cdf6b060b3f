"""A folder includes only from the folders above it in the table of docs/design.md."""

import re
from pathlib import Path

from tools.binding.sdk import ROOT

INCLUDE_PATH = ["src", "cli", "watch", "include"]


def layers():
    """The folders, lowest first. Those that the row of cli/ names come before its own files."""
    layout = (ROOT / "docs/design.md").read_text().split("## Layout")[1].split("\n## ")[0]
    for folder, job in re.findall(r"^\| `([\w/]+)/` \|(.*)", layout, re.MULTILINE):
        if folder == "cli":
            yield from (ROOT / folder / part for part in re.findall(r"`(\w+)/`", job))
        yield ROOT / folder


LAYERS = list(layers())


def layer_of(path):
    found = [at for at, folder in enumerate(LAYERS) if path.is_relative_to(folder)]
    assert found, f"the table in docs/design.md lacks the folder of {path}"
    return found[0]


def includes():
    """Pairs of a source and a header of this tree that it names. Generated headers are not."""
    for top in INCLUDE_PATH:
        for source in (ROOT / top).rglob("*.[ch]*"):
            for name in re.findall(r'^#include "(.*)"', source.read_text(), re.MULTILINE):
                places = [source.parent / name, *(ROOT / each / name for each in INCLUDE_PATH)]
                if header := next(filter(Path.exists, places), None):
                    yield source, header.resolve()


def test_folders_depend_one_way():
    pairs = list(includes())
    assert (ROOT / "src/core/view.c", ROOT / "src/core/view.h") in pairs
    assert [pair for pair in pairs if layer_of(pair[1]) > layer_of(pair[0])] == []
