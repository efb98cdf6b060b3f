"""The graph operators that have no aclnn twin, judged by NumPy."""

import numpy as np
import pytest

from tools.binding.arrays import DTYPES
from tools.binding.device import Device
from tools.binding.graph import Graph


def call(op, *inputs, **attrs):
    with Device() as device:
        graph = Graph(device)
        graph.output(graph.node(op, *map(graph.input, inputs), **attrs))
        return graph.run_on_host()


@pytest.mark.parametrize("dtype", ["f16", "bf16", "f32", "f64", "i8", "u64"])
def test_mul_no_nan(dtype):
    values = [0, 1, 3, 100] if dtype[0] in "iu" else [0, -0.0, 1.5, -3, np.inf, -np.inf, np.nan]
    x, y = (np.resize(values, shape).astype(DTYPES[dtype]) for shape in ((9, 1), (335,)))
    with np.errstate(all="ignore"):
        expected = np.where(y == 0, np.zeros((), y.dtype), x * y).astype(np.float64)
    got = call("MulNoNan", x, y).astype(np.float64)
    np.testing.assert_array_equal(got, expected)
    assert not np.signbit(got[:, y == 0]).any()


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("width", [1, 2, 3, 7, 16, 17, 100])
def test_map_index(width, transpose):
    """Every row differs from the key in one place, but for up to two matches."""
    rng = np.random.default_rng(width)
    for rows in (1, 7, 8, 257, 20011):
        for matches in (0, 1, 2):
            key = rng.integers(-9, 9, width, np.int32)
            table = np.tile(key, (rows, 1))
            table[np.arange(rows), rng.integers(width, size=rows)] += 1
            table[rng.integers(rows, size=matches)] = key
            found = np.flatnonzero((table == key).all(1))[:1]
            flat = (table.T if transpose else table).flatten()
            labels = rng.integers(1000, size=rows, dtype=np.int32)
            for extra, expected in (((), found), ((labels,), labels[found])):
                got = call("MapIndex", key, flat, *extra, transpose=transpose)
                assert got.tolist() == (expected.tolist() or [-1])


def test_a_gather_waits_for_every_part_of_its_source():
    """Its operand sees only the first row, which the last cast does not write."""
    first, second = np.full((2, 4), 1, np.float32), np.full((3, 4), 2, np.float16)
    with Device() as device:
        graph = Graph(device)
        joined = graph.node("aclnnCat", graph.input(first), graph.input(second), dim=0)
        graph.output(graph.node("aclnnIndexSelect", joined, graph.input(np.array([4, 0])), dim=0))
        assert graph.run_on_host().tolist() == [[2] * 4, [1] * 4]
