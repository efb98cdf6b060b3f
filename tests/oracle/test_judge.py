"""The judge must notice small faults, or the other tests prove nothing."""

import dataclasses

import numpy as np
import pytest

from tests.oracle.harness.call import View, dense_call
from tests.oracle.harness.judge import expected_results, faults
from tools.binding.arrays import DTYPES


def product_into_gaps(dtype):
    """A call whose output is every other element, and the right outcome."""
    a, b = np.array([3, 7, 0], dtype), np.array([5, 9, 2], dtype)
    call = dense_call("aclnnMul", "", self=a, other=b, out=np.ones(6, dtype))
    call = dataclasses.replace(call, values=call.values | {"out": View("out", (3,), (2,))})
    return call, {"self": a, "other": b, "out": np.array([15, 1, 63, 1, 0, 1], dtype)}


def faults_of(call, storages):
    return " ".join(faults(call, expected_results(call), (storages, {})))


@pytest.mark.parametrize("dtype", ["i64", "f16", "bf16", "f32", "f64"])
@pytest.mark.parametrize(
    ("storage", "place", "complaint"),
    [("out", 2, "out[1] is"), ("out", 1, "storage of out"), ("self", 0, "storage of self")],
)
def test_one_wrong_bit_is_a_fault(dtype, storage, place, complaint):
    assert not faults_of(*product_into_gaps(DTYPES[dtype]))
    call, outcome = product_into_gaps(DTYPES[dtype])
    outcome[storage].view(f"u{DTYPES[dtype].itemsize}")[place] ^= 1
    assert complaint in faults_of(call, outcome)


@pytest.mark.parametrize("value", [np.nan, np.inf, -0.0])
def test_a_special_value_in_place_of_zero_is_a_fault(value):
    call, outcome = product_into_gaps(DTYPES["f32"])
    outcome["out"][4] = value
    assert "out[2] is" in faults_of(call, outcome)


def test_a_wrong_shape_is_a_fault():
    call, outcome = product_into_gaps(DTYPES["f32"])
    call.values["out"] = View("out", (1, 3), (0, 2))
    assert "shape" in faults_of(call, outcome)
