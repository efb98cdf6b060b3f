"""toprope test: the project's own case files, and files as people save them."""

import csv
import io
import xml.etree.ElementTree as ET

import numpy as np
import pytest

HEADER = ["name", "op", "args", "expect", "atol"]
ROWS = [
    ["加法", "aclnnAdd", "self=f16:[1,2] other=f16:[10,20]", "out=f16:[11,22]", ""],
    ["wrong", "aclnnAdd", "self=f16:[1,2] other=f16:[10,20]", "[11,23]", ""],
    ["near", "aclnnMuls", "self=f16:[1,2] other=0.5", "[0.5,1.25]", "0.5"],
]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **({"lineterminator": "\n"} | dialect)).writerows(rows)
    return text.getvalue()


CLEAN = as_csv([HEADER, *ROWS])
SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "semicolons": as_csv([HEADER, *ROWS], delimiter=";").replace(";0.5\n", ";0,5\n"),
    "tabs": as_csv([HEADER, *ROWS], delimiter="\t"),
    "all quoted": as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "header case and spacing": as_csv([[" Name", "OP ", "Args\xa0", " EXPECT ", "Atol"], *ROWS]),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "title rows": "sep=,\nCases for the add op,,,,\n\n" + CLEAN,
    "comments": CLEAN + "# the end, for now\n",
    "other order": as_csv([row[::-1] for row in [HEADER, *ROWS]]),
    "row numbers": as_csv([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "ignored column": as_csv([[*HEADER, "# owner"], *([*row, "me"] for row in ROWS)]),
    "float16": CLEAN.replace("f16", "float16"),
    "fp16": CLEAN.replace("f16", "FP16"),
    "spaces in cells": CLEAN.replace("[1,2]", "[ 1, 2 ]").replace("=", " = "),
}


def verdicts(report):
    return [(result["name"], result["verdict"]) for result in report["results"]]


@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_every_case_of_the_project_holds(toprope, device):
    total = toprope.report("test", toprope.cases, "--device", device)["total"]
    assert total["passed"] > 100
    assert total["skipped"] == 0


@pytest.mark.parametrize("route", ["direct", "graph"])
def test_dense_cases_hold_on_the_other_routes_too(toprope, route):
    assert toprope.report("test", toprope.cases, "--route", route)["total"]["passed"] > 200


def test_a_call_that_a_route_cannot_make_is_skipped_with_the_reason(toprope):
    cases = toprope.write_cases(
        ["view", "aclnnExp", "f32[2]:strides=[2]"],
        ["in place", "aclnnInplaceMuls", "f32:[1] 2", "[2]"],
        ["stated output", "aclnnMul", "f32:[2] f32:[3] f64", "[6]"],
        ["double", "aclnnMuls", "f64:[1] 0.1", "[0.1]"],
        ["single", "aclnnMuls", "f32:[1] 0.1", "[0.1]"],
    )
    for route, skipped in [
        ("direct", {"view": "no views", "double": "round"}),
        ("graph", {"view": "no views", "in place": "not on", "stated output": "infers"}),
    ]:
        for result in toprope.report("test", cases, "--route", route)["results"]:
            assert (result["verdict"] == "skipped") == (result["name"] in skipped)
            assert skipped.get(result["name"], "") in result["detail"]
    foreign = toprope.report("test", cases, "--route", "direct", "--sdk", toprope.faulty)
    assert foreign["total"]["skipped"] == 5


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_same_result(toprope, form):
    (toprope.folder / "cases.csv").write_bytes(SAVED[form].encode())
    report = toprope.report("test", "cases.csv", code=1)
    assert verdicts(report) == [("加法", "passed"), ("wrong", "wrong value"), ("near", "passed")]


def test_another_encoding_is_named_not_guessed(toprope):
    (toprope.folder / "cases.csv").write_bytes(CLEAN.encode("gb18030"))
    assert "line 2 is not UTF-8" in toprope("test", "cases.csv", code=2).stderr
    report = toprope.report("test", "cases.csv", "--encoding", "GB18030", code=1)
    assert verdicts(report)[0] == ("加法", "passed")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
@pytest.mark.parametrize("options", [[], ["--encoding", "GB18030"]])
def test_a_byte_order_mark_settles_the_encoding(toprope, encoding, options):
    text = "\ufeff" + SAVED["tabs"].replace("\n", "\r\n")
    (toprope.folder / "cases.csv").write_bytes(text.encode(encoding))
    report = toprope.report("test", "cases.csv", *options, code=1)
    assert verdicts(report) == [("加法", "passed"), ("wrong", "wrong value"), ("near", "passed")]


def test_a_finding_that_reads_a_file_replays_from_its_own_folder(toprope):
    np.save(toprope.folder / "Li's.npy", np.float32([1, 2]))
    cases = toprope.write_cases(["", "aclnnMuls", '"Li\'s.npy" 2', '"Li\'s.npy"'])
    found = toprope.report("test", cases, "--findings", "new/folder", code=1)["results"][0]
    again = toprope.report("test", f"{found['files']}.csv", code=1)["results"][0]
    assert again["detail"] == found["detail"]


def test_an_f16_overflow_may_be_missed_only_at_the_edge(toprope):
    # This toolkit's Adds stores the largest f16 in place of infinity.
    target = ["--sdk", toprope.faulty]
    toprope("test", toprope.write_cases(["", "aclnnAdds", "f16:[65504] 16"]), *target)
    toprope("test", toprope.write_cases(["", "aclnnAdds", "f16:[65504] 99"]), *target, code=1)


def test_the_least_integer_counts_among_the_terms_of_a_sum(toprope):
    row = ["", "aclnnMm", "i16:[[-32768,32767]] f32:[[1],[1]] cubeMathType=0", "[-1.01]"]
    toprope("test", toprope.write_cases(row))


def test_arguments_may_have_columns_of_their_own(toprope):
    np.save(toprope.folder / "y.npy", np.asfortranarray([[3, 2], [7, 4]]))
    header = ["op", "Self", "dim", "reverse", "expect"]
    rows = [["cumsumv2", "[[1,2],[3,4]]", "1.0", "TRUE", "y.npy"]]
    assert toprope.report("test", toprope.write_cases(*rows, header=header))["total"]["passed"] == 1


def test_a_bad_cell_is_named_and_the_other_rows_run(toprope):
    good = ["good", "aclnnMuls", "[1] 2", "[2]"]
    toprope.write_cases(
        ["syntax", "aclnnMuls", "f33[1] 2"],
        [],
        ["operator", "aclnnMulls", "[1] 2"],
        ["status", "aclnnMuls", "[1] 2", "", "maybe"],
        ["count", "aclnnMuls", "[1] 2", "[2,2]"],
        ["unquoted", "aclnnMuls", "f32[1", "2", "3", "4] 2"],
        ["vast", "aclnnMuls", "f32[100000,100000,100] 2"],
        good,
    )
    report = toprope.report("test", "cases.csv", code=2)
    causes = ["column args", "column op", "column status", "column expect", "quotes", "GiB"]
    for result, row, cause in zip(report["results"], [2, 4, 5, 6, 7, 8], causes, strict=False):
        assert (result["verdict"], result["place"]) == ("bad case", f"cases.csv: row {row}")
        assert cause in result["detail"]
    assert verdicts(report)[6:] == [("good", "passed")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,args\na,b\n", "no header row"),
        ('op,note\nIdentity,"open\nIdentity,\n', "row 2: a quote is never closed"),
        ("op,args,Args\nIdentity,1,2\n", "two columns are called args"),
        ("version,op,args\n2,Identity,1\n", "reads version 1"),
        ("op;args;seed\nIdentity;1;20.000\n", "no separator"),
        ("op,args,expext\nIdentity,1,2\n", "column expext"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(toprope, text, cause):
    (toprope.folder / "cases.csv").write_text(text)
    done = toprope("test", "cases.csv", code=2)
    assert cause in done.stdout + done.stderr


def test_a_failure_shows_the_first_wrong_element(toprope):
    cases = toprope.write_cases(["", "aclnnMuls", "f16[2,2]:fill=1 1", "[1,1,1.00390625,2]"])
    text = toprope("test", cases, code=1).stdout
    assert "out[1,0] is 1, expected 1.004: off by 4 ulps of f16" in text
    assert "2 of 4 elements" in text


def test_statuses_are_told_apart(toprope):
    legal, illegal = "[1,2] [3,4]", "[1,2] [3,4,5]"
    cases = toprope.write_cases(
        ["a", "aclnnAdd", legal, "", "refused"],
        ["b", "aclnnAdd", illegal],
        ["c", "aclnnAdd", illegal, "", "161001"],
        ["d", "aclnnAdd", illegal, "", "refused"],
    )
    assert [verdict for _, verdict in verdicts(toprope.report("test", cases, code=1))] == [
        "illegal call accepted",
        "legal call refused",
        "wrong status",
        "passed",
    ]


def test_binary_comparison_wants_the_same_bits_but_any_nan(toprope):
    cases = toprope.write_cases(
        ["nan", "aclnnMuls", "f32:[inf,nan] 0", "[nan,nan]"],
        ["one ulp", "aclnnMuls", "f32:[1] 1", "[1.0000001]"],
        ["zero", "aclnnMuls", "f32:[0] -1", "[0]"],
    )
    toprope("test", cases)
    report = toprope.report("test", cases, "--compare", "binary", code=1)
    assert [verdict for _, verdict in verdicts(report)] == ["passed", "wrong value", "wrong value"]


def test_a_cross_check_compares_the_two_devices(toprope):
    # The cpu computes in f32 and the reference in f64, so they are close but not the same.
    cases = toprope.write_cases(["", "aclnnExp", "f32[5000]"])
    check = ["test", cases, "--device", "cpu", "--against"]
    toprope(*check, "reference")
    toprope(*check, "reference", "--compare", "binary", code=1)
    toprope(*check, "cpu", "--compare", "binary")


def test_a_cross_check_does_not_compare_another_toolkit_with_itself(toprope):
    cases = toprope.write_cases(["", "aclnnMul", "i32[9] i32[9]"])
    report = toprope.report("test", cases, "--sdk", toprope.faulty, "--against", "cpu", code=1)
    assert verdicts(report) == [("aclnnMul", "wrong value")]


def test_the_filter_and_the_timing_of_each_case(toprope):
    (toprope.folder / "cases.csv").write_text(CLEAN, encoding="utf-8")
    assert verdicts(toprope.report("test", ".", "--filter", "加")) == [("加法", "passed")]
    assert "near: passed in " in toprope("test", ".", "--filter", "MULS", "--verbose").stdout


@pytest.mark.parametrize("name", ['=1+1 <a href="x">&amp;]]> */ \\ %s%n ??/', "名字;\x01"])
def test_names_stay_text(toprope, name):
    cases = toprope.write_cases([name, "aclnnMuls", "f32:[1] 2", "[3]"])
    report = toprope.report("test", cases, "--junit", "junit.xml", "--findings", "found", code=1)
    plain = name.replace("\x01", "?")
    assert report["results"][0]["name"] == plain
    testcase = ET.parse(toprope.folder / "junit.xml").find("testsuite/testcase")
    assert testcase.get("name") == plain
    assert testcase.find("failure").get("type") == "wrong value"

    stem = report["results"][0]["files"]
    assert "is 2, expected 3" in toprope.reproduce(stem, toprope.sdk).stdout
    again = toprope.report("test", f"{stem}.csv", code=1)["results"][0]
    assert again["name"] == (f"'{name}" if name.startswith("=") else plain)
    assert again["detail"] == report["results"][0]["detail"]


@pytest.mark.parametrize("route", ["direct", "graph"])
@pytest.mark.parametrize("seed", [0, 1])
def test_reproducers_make_the_call_on_the_graph_routes(toprope, route, seed):
    row = ["Cumsum", "x=f16:[1,2,3] axis=0 reverse=true", "[6,5,4]", route, seed]
    cases = toprope.write_cases(row, header=["op", "args", "expect", "route", "seed"])
    stem = toprope.report("test", cases, "--findings", "found", code=1)["results"][0]["files"]
    assert "y at byte 4 is 3, expected 4" in toprope.reproduce(stem, toprope.sdk).stdout


@pytest.mark.parametrize("route", ["direct", "graph"])
def test_reproducers_pass_a_scalar_as_an_attribute(toprope, route):
    cases = toprope.write_cases(["", "aclnnAdds", "f32:[1] 0.5 alpha=3", "[2]"])
    report = toprope.report("test", cases, "--route", route, "--findings", "found", code=1)
    stem = report["results"][0]["files"]
    assert "is 2.5, expected 2" in toprope.reproduce(stem, toprope.sdk).stdout
