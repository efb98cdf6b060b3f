"""run, ops, info and call, and what every subcommand shares."""

import shutil

import numpy as np
import pytest


def test_help_and_version(toprope):
    assert toprope("--version").stdout.startswith("toprope 0.")
    listing = toprope("--help").stdout
    for command in ("run", "ops", "info", "call", "test", "fuzz"):
        assert f"\n  {command} " in listing
        assert f"Usage: toprope {command}" in toprope(command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["frobnicate"], "unknown command"),
        (["run"], "which program"),
        (["run", "nosuch"], "toprope run: 'nosuch' is neither"),
        (["run", "./"], "toprope run: './' is neither"),
        (["ops", "Nothing"], "no such operator"),
        (["fuzz", "--cases", "many"], "whole number"),
        (["fuzz", "--cases"], "needs a value"),
        (["fuzz", "--scenario", "odd"], "non_contig"),
        (["fuzz", "--colour"], "unknown option --colour"),
        (["fuzz", "--sdk", "."], "libascendcl.so"),
        (["fuzz", "--device", "abacus"], "abacus"),
        (["fuzz", "--against", "abacus"], "abacus"),
        (["test", "missing.csv"], "missing.csv: No such file"),
        (["test", "."], "no case to run"),
        (["call", "aclnnAdd", "[1]"], "other is missing"),
        (["call", "aclnnAdd", "[1]", "[1]", "beta=2"], "no argument 'beta'"),
        (["call", "aclnnAdd", "[[1,2],[3]]", "[1]"], "rows of one length"),
        (["call", "aclnnAdd", "i8:[300]", "[1]"], "does not fit i8"),
        (["call", "aclnnAdd", "f32[3]:[1,2]", "[1]"], "3 elements, but there are 2"),
        (["call", "aclnnAdd", "f32[2,2]:strides=[1]", "[1]"], "one stride for each axis"),
        (["call", "aclnnAdd", "[" * 5000, "[1]"], "at most 16 levels"),
        (["call", "aclnnAdd", "f32[1000000,1000000]", "[1]"], "GiB of memory"),
    ],
)
def test_bad_usage_names_its_cause(toprope, arguments, cause):
    assert cause in toprope(*arguments, code=2).stderr


def test_run_sets_the_environment_and_keeps_the_exit_code(toprope):
    script = 'echo "$ASCEND_TOOLKIT_HOME|$1"; exit 7'
    done = toprope("run", "sh", "-c", script, "sh", "two words", code=7)
    assert done.stdout == f"{toprope.sdk}|two words\n"


def test_another_build_of_toprope_is_not_mistaken_for_this_one(toprope):
    other = toprope.folder / "other"
    shutil.copytree(toprope.sdk / "lib64", other / "lib64")
    for command in (["fuzz", "aclnnAdd"], ["call", "Identity", "1"]):
        assert "another build" in toprope(*command, "--sdk", other, code=2).stderr
        done = toprope(*command, code=2, LD_LIBRARY_PATH=str(other / "lib64"))
        assert str(other) in done.stderr


def test_ops_lists_signatures_and_dtypes(toprope):
    assert "aclnnAdd(self, other, alpha, out)\n" in toprope("ops").stdout
    assert "i32, i64" in toprope("ops", "gatherv3").stdout


def test_info_follows_the_environment(toprope):
    text = toprope("info", TOPROPE_THREADS="3", TOPROPE_DEVICES="2").stdout
    assert "Device 1" in text
    assert ["Threads", "3"] in [line.split() for line in text.splitlines()]
    assert "TOPROPE_ISA" in toprope("info", TOPROPE_ISA="z80", code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["aclnnAdd", "[1,2]", "[10]", "alpha=2"], "out=i64[2]:[21,22]"),
        (["aclnnCumsumV2", "f16[2,2]:iota", "-1"], "out=f16[2,2]:[[0,1],[2,5]]"),
        (["aclnnMuls", "c64:[1+2j]", "2j"], "out=c64[1]:[-4+2j]"),
        (["aclnnInplaceAdds", "u64:18446744073709551614", "1"], "self=u64[]:18446744073709551615"),
        (["Identity", "f32:[0.1,-0,nan,-inf]"], "y=f32[4]:[0.1,-0,nan,-inf]"),
        (["aclnnCast", "int8[0,2]", "ACL_FLOAT16"], "out=f16[0,2]"),
    ],
)
def test_call_prints_what_a_case_file_can_expect(toprope, arguments, printed):
    text = toprope("call", *arguments).stdout
    assert "".join(text.split()) == printed
    toprope("test", toprope.write_cases(["", arguments[0], " ".join(arguments[1:]), text]))


def test_arguments_keep_their_order_around_a_double_dash(toprope):
    assert toprope("call", "aclnnSub", "[5]", "--", "[2]").stdout == "out=i64[1]:[3]\n"


def test_call_reports_a_refusal_and_bad_data(toprope):
    assert "broadcast" in toprope("call", "aclnnAdd", "[1,2]", "[1,2,3]", code=1).stderr
    assert "507035" in toprope("call", "aclnnIndexSelect", "[1,2]", "0", "[2]", code=1).stderr


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "i1", "<u2", ">i4", "<i8", "<f2", ">f8", ">c8", "<c16"])
def test_npy_files_keep_their_values(toprope, dtype, order):
    values = np.arange(24).reshape(2, 3, 4) % 7 * (1 + 2j if "c" in dtype else 1)
    array = np.asarray(values.astype(dtype), order=order)
    np.save(toprope.folder / "my input.npy", array)
    toprope("call", "Identity", "x=my input.npy", "--save", "saved")
    saved = np.load(toprope.folder / "saved/y.npy")
    assert saved.dtype == array.dtype.newbyteorder("<")
    np.testing.assert_array_equal(saved, array, strict=False)


def test_npy_data_can_be_converted_and_viewed(toprope):
    np.save(toprope.folder / "x.npy", np.array([[1.0, 2.0], [3.0, 257.0]]))
    toprope("call", "aclnnMuls", "bf16:x.npy:strides=[1,5]", "1", "--save", "y.npy")
    np.testing.assert_array_equal(np.load(toprope.folder / "y.npy"), [[1, 2], [3, 256]])


def test_damaged_npy_files_are_refused(toprope):
    path = toprope.folder / "x.npy"
    np.save(path, np.zeros(100))
    path.write_bytes(path.read_bytes()[:-1])
    assert "cut short" in toprope("call", "Identity", path, code=2).stderr
    np.save(path, np.array(["text"]))
    assert "<U4" in toprope("call", "Identity", path, code=2).stderr


def test_a_cancelling_sum_has_the_same_bits_on_any_thread_count(toprope):
    terms = np.ones(100_000, np.float32)
    terms[0], terms[-1] = 2**25, -(2**25)
    np.save(toprope.folder / "x.npy", terms)
    call = ["call", "aclnnReduceSum", "x.npy", "[0]", "false", "f32"]
    assert toprope(*call).stdout == "out=f32[]:99998\n"
    sums = {toprope(*call, "--device", "cpu", TOPROPE_THREADS=n).stdout for n in "1238"}
    assert len(sums) == 1
    assert abs(float(sums.pop().split(":")[1]) - 99998) <= 18  # PyTorch's error on one thread
