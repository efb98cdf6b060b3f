"""toprope fuzz: on toprope itself, and on the toolkit with planted faults in tests/faulty."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

ROTARY = "aclnnRotaryPositionEmbedding"
# Operator: the verdict, and what the shrunk call must look like.
PLANTED = {
    ROTARY: ("legal call refused", r"^x=f32\[[12],[12],2\]:strides"),
    "aclnnGatherV2": ("hang", r"out=\w+\[1(,1){8}\]"),
    "aclnnAdd": ("legal call refused", r"^self=f32\[\]:storage=\[1\] other=f32\[\]"),
    "aclnnCumsum": ("crash", r"^self=i\d+\[0\] "),
    "MapIndex": ("illegal call accepted", r"^x=i32\[0\]\S* data_seq=i32\[[01]\]"),
    "aclnnMul": ("wrong value", r"out=\w+\[(9|10|3,3|2,5|5,2)\]$"),
    "aclnnCast": ("write outside the output", r"out=\w+\[(9|10|3,3|2,5|5,2)\]$"),
}


def drawn(toprope, *arguments):
    return [json.loads(line) for line in toprope("fuzz", "--print", *arguments).stdout.splitlines()]


def instruction_sets(toprope):
    return re.search(r"Instruction set.*\(of (.*)\)", toprope("info").stdout)[1].split(", ")


@pytest.mark.parametrize("threads", ["1", "3"])
def test_toprope_has_no_finding(toprope, threads):
    cases = 60 * len(toprope("ops").stdout.splitlines())
    for seed, isa in enumerate(instruction_sets(toprope), 10 * int(threads)):
        arguments = ["fuzz", "--cases", cases, "--seed", seed]
        report = toprope.report(*arguments, TOPROPE_ISA=isa, TOPROPE_THREADS=threads)
        assert report["total"]["passed"] == cases


@pytest.mark.parametrize("route", ["direct", "graph"])
def test_aclnn_names_have_no_finding_on_the_other_routes(toprope, route):
    assert toprope.report("fuzz", "--route", route, "--cases", 4000)["total"]["passed"] > 2000


def test_no_drawn_case_is_vast(toprope):
    for case in drawn(toprope, "aclnnMv", "--scenario", "non_contig", "--cases", 100, "--seed", 5):
        assert case["args"]["self"]["storage"] + case["args"]["vec"]["storage"] < 8_000_000


def test_rotary_takes_any_view(toprope):
    report = toprope.report("fuzz", ROTARY, "--scenario", "non_contig", "--cases", 10_000)
    assert report["total"]["passed"] == 10_000


def test_rotary_takes_any_view_from_eight_threads(toprope):
    cases = drawn(toprope, ROTARY, "--scenario", "non_contig", "--cases", 625, "--seed", 1)
    rows = [[c["op"], c["text"], c["seed"], c["ulps"], 8] for c in cases]
    file = toprope.write_cases(*rows, header=["op", "args", "seed", "ulps", "threads"])
    assert toprope.report("test", file)["total"]["passed"] == 625


@pytest.mark.parametrize("op", PLANTED)
def test_a_planted_fault_is_found_and_shrunk(toprope, op):
    verdict, small = PLANTED[op]
    target = ["--sdk", toprope.faulty, "--timeout", 0.5 if verdict == "hang" else 20]
    report = toprope.report("fuzz", op, *target, "--cases", 2000, "--jobs", 8, code=1)
    found = report["results"]
    assert [finding["verdict"] for finding in found] == [verdict]
    assert re.search(small, found[0]["call"]), found[0]["call"]

    stem = found[0]["files"]
    assert (
        toprope.report("test", f"{stem}.csv", *target, code=1)["results"][0]["verdict"] == verdict
    )
    toprope("test", f"{stem}.csv")
    assert toprope.reproduce(stem, toprope.faulty).returncode in (
        1,
        -signal.SIGFPE,
        -signal.SIGALRM,
    )
    assert toprope.reproduce(stem, toprope.sdk).returncode == 0
    assert found[0]["call"] in (toprope.folder / f"{stem}.md").read_text()


def test_another_toolkit_is_not_blamed_for_what_it_never_promised(toprope):
    arguments = ["fuzz", "aclnnSub", "aclnnCumsum", "--sdk", toprope.faulty, "--junit", "junit.xml"]
    report = toprope.report(*arguments, "--scenario", "non_contig", "--cases", 400)
    lacking, present = sorted(report["table"], key=lambda cell: cell["op"], reverse=True)
    assert (lacking["passed"], lacking["skipped"]) == (0, 200)
    assert present["passed"] > 20
    assert present["skipped"] > 20
    suite = ET.parse(toprope.folder / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("skipped"), suite.get("failures")) == ("2", "1", "0")


def test_the_same_seed_gives_the_same_cases_and_findings(toprope):
    assert drawn(toprope, "--cases", 500) == drawn(toprope, "--cases", 500)
    assert drawn(toprope, "--cases", 500) != drawn(toprope, "--cases", 500, "--seed", 1)
    run = ["fuzz", "aclnnMul", "--sdk", toprope.faulty, "--cases", 300, "--jobs"]
    assert toprope.report(*run, 1, code=1)["results"] == toprope.report(*run, 3, code=1)["results"]


def test_the_dtypes_scenario_tries_every_combination(toprope):
    cases = drawn(toprope, ROTARY, "--scenario", "dtypes")
    combinations = [tuple(c["args"][n]["dtype"] for n in ("x", "cos", "sin", "out")) for c in cases]
    assert len(set(combinations)) == len(cases) == 4**4


def test_the_scenarios_reach_their_corners(toprope):
    tensors = [
        case["args"][name]
        for case in drawn(toprope, "aclnnMul", "--cases", 3000)
        for name in ("self", "out")
        if case["args"][name] and case["status"] == 0
    ]
    corners = {
        "rank 0": lambda t: t["shape"] == [],
        "rank 8": lambda t: len(t["shape"]) == 8,
        "empty": lambda t: 0 in t["shape"],
        "huge extent": lambda t: max(t["shape"], default=0) > 2**32,
        "threaded size": lambda t: t["storage"] > 50_000,
        "negative stride": lambda t: min(t["strides"], default=0) < 0,
        "zero stride": lambda t: 0 in t["strides"],
        "aliasing": lambda t: t["shares"],
        "special values": lambda t: t["data"] and t["data"]["special"],
    }
    assert [name for name, holds in corners.items() if not any(map(holds, tensors))] == []


def test_every_drawn_case_can_be_replayed_from_its_text(toprope):
    cases = drawn(toprope, "--cases", 12 * len(toprope("ops").stdout.splitlines()), "--seed", 5)
    columns = ["name", "op", "text", "status", "seed", "ulps", "terms"]
    rows = [[case[column] for column in columns] for case in cases]
    for row in rows:
        if row[3] and not row[1].startswith("aclnn"):
            row[3] = "refused"
    file = toprope.write_cases(*rows, header=[c.replace("text", "args") for c in columns])
    assert toprope.report("test", file)["total"]["passed"] == len(cases)


def processes_in_group(group):
    members = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(ProcessLookupError):
            if os.getpgid(int(process.name)) == group:
                members.append(process)
    return members


def test_ctrl_c_keeps_the_findings_and_leaves_no_worker(toprope):
    terminal, device = pty.openpty()
    arguments = ["fuzz", "aclnnMul", "--sdk", toprope.faulty, "--cases", "1000000000"]
    process = subprocess.Popen(
        [toprope.program, *arguments, "--jobs", "2", "--json", "report.json"],
        cwd=toprope.folder,
        stdout=subprocess.DEVNULL,
        stderr=device,
        start_new_session=True,
    )
    try:
        shown, deadline = b"", time.monotonic() + 120
        while not re.search(rb"\] \d+/1000000000, [1-9]", shown) and time.monotonic() < deadline:
            shown += os.read(terminal, 4096)
        assert len(processes_in_group(process.pid)) == 3
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(120) == 1
    finally:
        process.kill()
        os.close(terminal)
        os.close(device)
    assert processes_in_group(process.pid) == []
    report = json.loads((toprope.folder / "report.json").read_text())
    assert report["interrupted"]
    assert (toprope.folder / f"{report['results'][0]['files']}.csv").exists()
