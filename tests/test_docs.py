"""The manual's links, paths and transcripts are those of this tree."""

import re
import shlex

import pytest

from tests.sdk.tools import run
from tools.binding.sdk import ROOT, SDK

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SOURCE_FOLDERS = "bench|cli|cmake|docs|examples|src|tests|tools|watch"


def found_in_pages(pattern):
    found = [
        pytest.param(page, match, id=f"{page.name}-{at}")
        for page in PAGES
        for at, match in enumerate(re.findall(pattern, page.read_text("utf-8"), re.MULTILINE))
    ]
    assert found
    return found


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(("page", "link"), found_in_pages(r"\]\((?!https?:)([^)\s]+)\)"))
def test_a_link_leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / (file or page.name)
    assert target.exists()
    assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize(
    ("page", "path"), found_in_pages(rf"`((?:{SOURCE_FOLDERS})/[a-z_0-9./]*)`")
)
def test_a_path_exists(page, path):
    assert (ROOT / path).exists(), page


@pytest.mark.parametrize(("page", "transcript"), found_in_pages(r"^\$ toprope ([^`]*)```"))
def test_a_transcript_is_what_the_command_prints(page, transcript):
    arguments, printed = transcript.split("\n", 1)
    assert run(SDK / "bin/toprope", *shlex.split(arguments)) == printed, page
