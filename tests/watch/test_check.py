"""toprope run --check, on the programs in programs/. The first line of each is its report."""

import re
import signal
from pathlib import Path

import pytest

from tools.binding.sdk import BUILD, ROOT

SOURCES = sorted((Path(__file__).parent / "programs").glob("*.c"))
CLEAN = "toprope: 0 errors, 0 warnings, 0 suppressed\n"
EXAMPLES = sorted(source.stem for source in (ROOT / "examples").iterdir())


def program(name):
    return BUILD / "tests/watch" / name


def reports(done):
    return re.findall(r"^toprope: ((?:error|warning) \[.*\n(?: .*\n)*)", done.stderr, re.M)


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_the_mistake_is_reported_at_its_line(toprope, source):
    lines = source.read_text().splitlines()
    expected = lines[0].removeprefix("// ")
    (line,) = (number for number, text in enumerate(lines, 1) if text.endswith("// mistake"))
    code = 128 + signal.SIGSEGV if "host-access" in expected else int(expected.startswith("error"))
    found = reports(toprope("run", "--check=nan", program(source.stem), code=code))
    assert found[0].startswith(expected)
    assert f"{source.name}:{line} " in found[0].split("\n  th")[0]
    assert {report.split("]")[0] for report in found} == {expected.split("]")[0]}


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_the_corrected_twin_passes_with_the_same_output(toprope, source):
    checked = toprope("run", "--check=nan", program(source.stem), "fixed")
    assert checked.stderr == CLEAN
    assert checked.stdout == toprope("run", program(source.stem), "fixed").stdout


def test_every_kind_of_report_has_a_program():
    kinds = re.findall(r'X\(\w+, "([\w-]+)"', (ROOT / "cli/run/wire.h").read_text())
    shown = {re.search(r"\[(.*?)\]", source.read_text())[1] for source in SOURCES}
    assert shown == set(kinds)
    assert all(f"`{kind}`" in (ROOT / "docs/checking.md").read_text() for kind in kinds)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_run_clean(toprope, name):
    assert toprope("run", "--check=nan", BUILD / "examples" / name).stderr == CLEAN


@pytest.mark.parametrize(
    ("name", "output"), [("forked_child", "7 0\n"), ("many_blocks", ""), ("busy_threads", "")]
)
def test_programs_that_strain_the_checker_run_clean(toprope, name, output):
    done = toprope("run", "--check", program(name))
    assert (done.stdout, done.stderr) == (output, CLEAN)


def test_a_lookup_needs_only_what_it_picks_to_be_written(toprope):
    assert toprope("run", "--check", program("lookups")).stderr == CLEAN


def test_a_process_with_no_mappings_left_still_gets_its_report(toprope):
    done = toprope("run", "--check", program("pinned_hoard"), code=1)
    assert "error [leak] aclrtMallocHost: 16 bytes" in done.stderr


def test_a_graph_on_host_memory_is_checked(toprope):
    (report,) = reports(toprope("run", "--check=nan", program("host_graph"), code=1))
    assert "f32[4] holds an infinity" in report


def test_work_waits_for_a_synchronise(toprope):
    assert toprope("run", program("early_read")).stdout == "4\n"
    assert toprope("run", "--check", program("early_read"), code=1).stdout == "0\n"


def test_a_report_says_where_the_memory_came_from_and_went(toprope):
    (report,) = reports(toprope("run", "--check", program("double_free"), code=1))
    assert re.search(r"was freed by aclrtFree:\n +#0 free_vector ", report)
    assert re.search(r"16 bytes at 0x\w+, came from aclrtMalloc:\n +#0 new_vector ", report)


def test_infinities_are_reported_only_on_request_and_only_where_they_begin(toprope):
    assert toprope("run", "--check", program("overflow")).stderr == CLEAN
    assert len(reports(toprope("run", "--check=nan", program("overflow"), code=1))) == 1


def test_repeats_merge_across_processes_whose_exit_codes_are_ignored(toprope):
    done = toprope(
        "run", "--check", "sh", "-c", '"$0"; "$0"; true', program("leaked_memory"), code=1
    )
    assert len(reports(done)) == 1
    assert "toprope: 6 times: [leak] aclrtMalloc" in done.stderr


def test_the_programs_own_failure_is_the_exit_code(toprope):
    toprope("run", "--check", "sh", "-c", '"$0"; exit 7', program("leaked_memory"), code=7)


def test_a_program_that_opens_no_device_does_not_pass(toprope):
    assert "never opened a device" in toprope("run", "--check", "true", code=2).stderr


@pytest.mark.parametrize(
    ("rules", "encoding", "code"),
    [
        ("leak: leaked_memory.c\n", "utf-8", 0),
        ("# ours\r\n\r\n LEAK : aclrtMalloc*play \r\n", "utf-8-sig", 0),
        ("race: x\rleak:100 bytes", "utf-16", 0),
        ("leak: another.c\n", "utf-8", 1),
        ("race: leaked_memory.c\n", "utf-8", 1),
    ],
)
def test_suppressions(toprope, tmp_path, rules, encoding, code):
    (tmp_path / "rules").write_bytes(rules.encode(encoding))
    done = toprope("run", "--check", "--suppress", "rules", program("leaked_memory"), code=code)
    assert len(reports(done)) == code
    assert f"{1 - code} suppressed" in done.stderr


def test_a_suppressed_stack_does_not_hide_another_to_the_same_place(toprope, tmp_path):
    (tmp_path / "rules").write_text("leak: known_leak")
    done = toprope("run", "--check", "--suppress", "rules", program("deep_leaks"), code=1)
    (report,) = reports(done)
    assert "new_leak" in report
    assert "1 error, 0 warnings, 1 suppressed" in done.stderr


@pytest.mark.parametrize(
    ("rules", "cause"), [("\nleek: x", "line 2.*'leek' is no such kind"), ("leak:", "has no text")]
)
def test_a_bad_rule_is_refused_before_the_program_runs(toprope, tmp_path, rules, cause):
    (tmp_path / "rules").write_text(rules)
    done = toprope("run", "--check", "--suppress", "rules", "touch", "ran", code=2)
    assert re.search(cause, done.stderr)
    assert not (tmp_path / "ran").exists()


def test_legal_calls_of_every_operator_are_right_and_draw_no_error(toprope):
    fuzz = ["fuzz", "--cases", "3000", "--scenario", "normal", "--scenario", "non_contig"]
    done = toprope("run", "--check", toprope.program, *fuzz)
    assert all("[vendor-limit]" in report for report in reports(done))
