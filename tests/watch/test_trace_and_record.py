"""toprope run --trace and --record."""

import csv
import json
import re
import shutil
import signal
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pytest

from tools.binding.sdk import BUILD

TWO_STREAMS = [BUILD / "tests/watch/two_streams", "fixed"]
CHECKED = pytest.mark.parametrize("check", [[], ["--check"]], ids=["alone", "checked"])


@CHECKED
def test_a_trace_has_calls_copies_streams_and_memory(toprope, tmp_path, check):
    done = toprope("run", *check, "--trace", "t.json", *TWO_STREAMS)
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["ph"] == "M"}
    work = [e for e in events if e.get("cat") == "work"]
    first, second = (e for e in work if e["name"] == "aclnnMul")
    assert (tracks[first["tid"]], tracks[second["tid"]]) == ("stream 2", "stream 4")
    assert first["ts"] + first["dur"] <= second["ts"]
    assert first["args"] == {"arguments": "self f32[4] other f32[4] out f32[4]", "bytes": 48}
    assert [e["args"]["bytes"] for e in work if e["name"] == "aclrtMemcpy"] == [16, 16]
    calls = {e["name"] for e in events if e.get("cat") == "call"}
    assert calls >= {"aclnnMul", "synchronise stream", "record event", "wait for event"}
    held = [e["args"]["bytes"] for e in events if e["ph"] == "C"]
    assert (max(held), held[-1]) == (4096 + 3 * 16, 0)
    assert re.search(r"^aclnnMul +2 ", done.stderr, re.M)
    assert "peak memory" in done.stderr


def traced_work(toprope, name, options, **how):
    toprope("run", *options, "--trace", "t.json", BUILD / "tests/watch" / name, **how)
    text = (toprope.folder / "t.json").read_text(encoding="utf-8")
    events = json.loads(text, parse_float=Decimal)["traceEvents"]
    return [e for e in events if e.get("cat") == "work" and e["name"] != "aclrtMemcpy"]


def test_a_bag_moves_only_the_rows_that_it_picks(toprope):
    (bag,) = (e for e in traced_work(toprope, "lookups", []) if e["name"] == "aclnnEmbeddingBag")
    assert bag["args"]["bytes"] == 6 * 4  # a row, its index and four outputs


@CHECKED
def test_a_killed_process_loses_no_event(toprope, check):
    assert len(traced_work(toprope, "killed", check, code=128 + signal.SIGKILL)) == 500


@CHECKED
def test_a_child_does_not_repeat_its_parents_work(toprope, check):
    assert len(traced_work(toprope, "forked_child", check)) == 2


@CHECKED
def test_threads_that_share_a_stream_do_not_overlap_on_its_track(toprope, check):
    work = sorted((e["ts"], e["dur"]) for e in traced_work(toprope, "busy_threads", check))
    assert len(work) == 3 * 200 * 2
    assert all(start + length <= later for (start, length), (later, _) in pairwise(work))


@CHECKED
def test_runs_of_a_graph_on_host_memory_share_a_track_and_have_a_legal_name(toprope, check):
    work = traced_work(toprope, "host_graph", check, GRAPH="平方 \udcb7\udcbd")
    assert len(work) == 3
    assert len({e["tid"] for e in work}) == 1
    assert "平方 ??" in work[0]["name"]


def record(toprope, *command, options=()):
    toprope("run", "--record", "calls.csv", *options, *command)
    with (toprope.folder / "calls.csv").open() as file:
        return [(row["op"], row["args"]) for row in csv.DictReader(file)]


@CHECKED
def test_equal_calls_are_recorded_once_with_the_range_of_their_data(toprope, check):
    ((op, arguments),) = record(toprope, *TWO_STREAMS, options=check)
    assert op == "aclnnMul"
    assert arguments == "self=f32[4]:range=[1,4] other=f32[4]:range=[1,4] out=f32[4]"


def test_data_is_recorded_on_request_and_aliasing_always(toprope):
    rows = record(toprope, BUILD / "tests/watch/overflow", "fixed", options=["--record-data"])
    assert "self=f32[4]:[1,2,1000000000,4]" in rows[0][1]
    assert rows[0][1].endswith("out=f32[4]:shares=self")
    assert rows[1][1].endswith("out=f32[4]")


def test_indices_are_kept_and_a_recording_can_be_moved(toprope, tmp_path):
    index = np.arange(40) % 3
    np.save(tmp_path / "index.npy", index)
    call = ["aclnnIndexSelect", "f32[3,5]:strides=[1,-3]:offset=12", "0", "index.npy"]
    ((_, arguments),) = record(toprope, toprope.program, "call", *call)
    assert ":strides=[1,-3]:offset=12 dim=0" in arguments
    (saved,) = (tmp_path / "calls_data").iterdir()
    assert np.array_equal(np.load(saved), index)
    (tmp_path / "moved").mkdir()
    for name in ("calls.csv", "calls_data"):
        shutil.move(tmp_path / name, tmp_path / "moved")
    toprope("test", "moved/calls.csv")


@pytest.mark.parametrize(
    "call",
    [
        ["aclnnInplaceIndexFillTensor", f"u64[40]:fill={2**64 - 1}", "0", "[2]", "1"],
        ["aclnnReplicationPad1dBackward", "f64[3,2,40]", "f64[3,2,20]", "[18,2]"],
    ],
    ids=["huge integers", "sums"],
)
def test_a_call_replays(toprope, call):
    assert len(record(toprope, toprope.program, "call", *call)) == 1
    toprope("test", "calls.csv")


def test_a_call_on_bad_data_fails_again_in_the_replay(toprope):
    record(toprope, "sh", "-c", '"$0" call aclnnIndexSelect [1,2] 0 [5]; true', toprope.program)
    assert "507035" in toprope("test", "calls.csv", code=1).stdout


@pytest.mark.parametrize("data", [[], ["--record-data"]], ids=["ranges", "data"])
def test_drawn_calls_replay_but_for_those_drawn_with_bad_data(toprope, data):
    fuzz = ["fuzz", "--cases", "3000", "--seed", "1"]
    drawn = map(json.loads, toprope(*fuzz, "--print").stdout.splitlines())
    with_bad_data = {case["op"] for case in drawn if case["status"] == 507035}
    assert len(record(toprope, toprope.program, *fuzz, options=data)) > 1000
    replay = toprope("run", "sh", "-c", "toprope test calls.csv 2>&1; [ $? -le 1 ]").stdout
    for failure in re.findall(r"^calls.csv: row .*\n.*", replay, re.M):
        assert any(f"507035: {op}: " in failure for op in with_bad_data), failure


@pytest.mark.parametrize("option", ["--trace", "--record"])
def test_a_forgotten_file_name_does_not_cost_the_script(toprope, tmp_path, option):
    (tmp_path / "train.py").write_text("precious")
    assert "train.py exists" in toprope("run", option, "train.py", "true", code=2).stderr
    assert (tmp_path / "train.py").read_text() == "precious"


@pytest.mark.parametrize("option", ["--trace", "--record"])
def test_a_file_that_cannot_be_written_is_an_error(toprope, option):
    assert "cannot write" in toprope("run", option, "/dev/full", *TWO_STREAMS, code=2).stderr
