"""Calls too large for the fuzzer, which take paths of their own."""

import numpy as np
import pytest

from tests.oracle.harness.call import dense_call
from tests.oracle.harness.judge import assert_right
from tools.binding.device import Device


@pytest.mark.parametrize("right", [False, True])
def test_places_past_32_bits(right):
    length = 5_000_000_001
    sequence = np.broadcast_to(np.ones(1, np.float32), length)
    out = np.zeros(3, np.int64)
    with Device() as device:
        values = np.array([0, 1, 2], np.float32)
        device.call("aclnnSearchSorted", sequence, values, False, right, None, out)
        device.download(out)
    assert out.tolist() == [0, length * right, length]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_sort_that_outgrows_the_cache(dtype):
    x = np.random.default_rng(1).normal(size=600_001).round(5).astype(dtype)
    out = np.zeros(x.size, np.int64)
    assert_right([dense_call("aclnnArgsort", "long", self=x, dim=0, descending=False, out=out)])


def test_a_permutation_in_parts():
    out = np.zeros(70_001, np.int64)
    assert_right([dense_call("aclnnRandperm", "long", n=out.size, seed=3, offset=4, out=out)])


def test_a_histogram_in_pieces():
    x = np.random.default_rng(1).integers(-5, 70, 300_003).astype(np.float32) + 0.5
    out = np.zeros(64, np.float32)
    with Device() as device:
        device.call("aclnnHistc", x, 64, np.float64(0), np.float64(64), out)
        device.download(out)
    assert out.tolist() == np.histogram(x, 64, (0, 64))[0].tolist()
