"""Lists of outputs and scalars, and arrays of bools, in case files, findings and the command."""

import numpy as np
import pytest

NORM_BACKWARD = (
    "gradOut=[1.0,2] input=[0.0,1] normalizedShape=[2] mean=[0.5] rstd=[2.0] weight=[1.0,1] "
    "bias=[0.0,0] outputMask=[false,false,true]"
)


@pytest.mark.parametrize(
    ("op", "args", "expect", "route", "seen"),
    [
        (
            "aclnnForeachMulScalarList",
            "self=([1.0],[2.0]) other=(2,f16:0.5) out=(f32[1]:shares=self[1],f32)",
            "out=([2],[7])",
            "aclnn",
            "out[1] at byte 0 is 1, expected 7",
        ),
        (
            "aclnnInplaceUniform",
            "self=f32[1] from=2 to=2 seed=18446744073709551615",
            "[7]",
            "aclnn",
            "is 2, expected 7",
        ),
        *(
            ("aclnnLayerNormBackward", NORM_BACKWARD, "gradBias=[1,7]", route, "is 2, expected 7")
            for route in ("aclnn", "direct")
        ),
    ],
)
def test_a_finding_is_reproduced_by_both_its_files(toprope, op, args, expect, route, seen):
    cases = toprope.write_cases([op, args, expect, route], header=["op", "args", "expect", "route"])
    first = toprope.report("test", cases, "--findings", "found", code=1)["results"][0]
    assert seen in toprope.reproduce(first["files"], toprope.sdk).stdout
    again = toprope.report("test", f"{first['files']}.csv", code=1)["results"][0]
    assert again["detail"] == first["detail"]


@pytest.mark.parametrize(
    ("op", "args", "expect", "message"),
    [
        ("ForeachNeg", "self=([1]) out=(i64[1]:shares=self[1])", "", "must name a tensor"),
        ("ForeachNeg", "self=([1]) out=(i64[1]:shares=self)", "", "must name a tensor"),
        ("ForeachNeg", "self=([1],[2])", "out=([-1])", "2 members, but 1 are expected"),
        ("ForeachMulScalarList", "self=([1]) other=([1,2])", "", "a scalar is one number"),
        ("InplaceUniform", "self=f32[1] seed=-1", "", "0 or more"),
        ("LayerNormBackward", "outputMask=[1,2,0]", "", "bools such as"),
    ],
)
def test_a_bad_list_is_a_bad_case(toprope, op, args, expect, message):
    report = toprope.report("test", toprope.write_cases(["", op, args, expect]), code=2)
    assert message in report["results"][0]["detail"]


def test_each_member_of_an_output_is_shown(toprope):
    call = ["ForeachNeg", "([1,2],[[3.0]])"]
    assert "output out[1]: f32[1,1]" in toprope("explain", *call).stdout
    toprope("call", *call, "--save", "saved")
    np.testing.assert_array_equal(np.load(toprope.folder / "saved/out[0].npy"), [-1, -2])


def test_a_refusal_names_the_member(toprope):
    done = toprope("call", "ForeachMulList", "([1],[1,2])", "([1],[1,2,3])", code=1)
    assert "member 1: other of shape [3] does not broadcast" in done.stderr
