"""toprope explain, Graphviz output, and a GE program built as its own Makefile would build it."""

import json

from tests.sdk.tools import attempt, run
from tools.binding.sdk import BUILD, ROOT, SDK

EXPLAIN = [SDK / "bin/toprope", "explain"]


def test_explain_prints_the_plan():
    text = run(*EXPLAIN, "Cumsum", "x=i32[105,2239]", "axis=1", "--cores", "3")
    for words in ("3 cores", "y: i32[105,2239]", "scan", "merged axes  [105,2239]", "scratch"):
        assert words in text


def test_explain_keeps_huge_sizes_exact():
    count = 2**63 - 1
    plan = json.loads(run(*EXPLAIN, "--json", "--cores=64", "TensorRedirect", f"x=u8[{count}]"))
    (step,) = plan["steps"]
    assert plan["outputs"]["output_x"] == {"dtype": "u8", "shape": [count]}
    assert (step["blocks"] - 1) * step["full"][0] + step["tail"][0] == count


def test_explain_takes_aclnn_names_and_empty_plans():
    plan = json.loads(run(*EXPLAIN, "--json", "aclnnCumsumV2", "self=i64[2,0,2]", "dim=1"))
    assert (plan["status"], plan["steps"]) == (0, [])


def test_explain_gives_the_cause_of_a_refusal():
    done = attempt(*EXPLAIN, "--json", "MapIndex", "x=i32[0]", "data_seq=i32[64]")
    plan = json.loads(done.stdout)
    assert (done.returncode, plan["status"], "steps" in plan) == (1, 161002, False)
    assert "x has length 0" in plan["cause"]


def test_a_graph_is_written_for_graphviz(tmp_path):
    run(BUILD / "examples/graph", tmp_path / "graph.dot")
    text = (tmp_path / "graph.dot").read_text()
    assert r'"n:x" [shape=ellipse, label="x\nf32[-1,3]"];' in text
    assert '"n:shifted" -> "n:sums" [label="x"];' in text


def test_a_ge_program_builds_against_the_toolkit_layout(tmp_path):
    folders = [SDK / "compiler/include/ge", SDK / "opp/op_proto/built-in/inc"]
    flags = [*(f"-I{folder}" for folder in folders), f"-L{SDK}/compiler/lib64/stub"]
    source, program = ROOT / "examples/ge_session.cpp", tmp_path / "program"
    # Only linked here: CTest runs the same program.
    run("g++", "-std=c++11", source, *flags, "-lgraph", "-lge_runner", "-o", program)
    assert "libgraph.so" in run("readelf", "-d", program)
