"""Lines long enough to be cut into pieces, split among threads or sorted by radix."""

import itertools

import numpy as np
import pytest

from tests.oracle.harness.call import dense_call
from tests.oracle.harness.judge import assert_right
from tools.binding.arrays import DTYPES

LAYOUTS = [((1, 70001), 1), ((3, 9001), 1), ((2501, 70), 0), ((40001, 3), 0), ((9001, 5), 1)]
ODD_PAIRS = [(0.0, -0.0), (-0.0, 0.0), (np.nan, 99), (-99, -np.nan), (99, 99), (-np.inf, np.inf)]


def normal(shape, dtype, spread=3):
    return np.random.default_rng(1).normal(1, spread, shape).astype(DTYPES[dtype])


def reduced(x, dim, dtype=None):
    return np.zeros(x.shape[:dim] + x.shape[dim + 1 :], dtype or x.dtype)


@pytest.mark.parametrize("dtype", ["f32", "bf16", "f64"])
def test_reductions_and_softmax(dtype):
    calls = []
    for shape, dim in LAYOUTS:
        x, text = normal(shape, dtype), f"{dtype}{shape} along {dim}"
        sums, places = reduced(x, dim), reduced(x, dim, np.int64)
        calls += [
            dense_call(
                "aclnnMean", text, self=x, dim=[dim], keepDim=False, dtype=x.dtype, out=sums
            ),
            dense_call("aclnnArgMax", text, self=x, dim=dim, keepDim=False, out=places),
            dense_call("aclnnSoftmax", text, self=x, dim=dim, out=np.zeros_like(x)),
        ]
    assert_right(calls)


@pytest.mark.parametrize("shape", [(1, 70001), (3, 9001)])
def test_layer_norm(shape):
    x, factor = normal(shape, "f32"), normal(shape[1], "f16")
    inputs = {"input": x, "normalizedShape": [shape[1]], "weight": factor, "bias": factor}
    outputs = {"out": np.zeros_like(x), "mean": reduced(x, 1), "rstd": reduced(x, 1)}
    assert_right([dense_call("aclnnLayerNorm", str(shape), **inputs, eps=1e-5, **outputs)])


@pytest.mark.parametrize("length", [100, 1500, 9001])
def test_sorts_with_keys_of_every_width(length):
    # The outlier leaves the other keys with the same leading bits.
    crowded = np.append(normal(length - 1, "i64", 2**20), 2**62)
    lines = [crowded, *(normal(length, dtype, 30) for dtype in ("i8", "f16", "i32", "f32", "f64"))]
    out = np.zeros(length, np.int64)
    assert_right(
        [
            dense_call("aclnnArgsort", str(x.dtype), self=x, dim=0, descending=flag, out=out)
            for x in lines
            for flag in (False, True)
        ]
    )


@pytest.mark.parametrize("dtype", ["f32", "bf16", "f64"])
def test_statistics_of_lines_that_drift(dtype):
    calls = []
    for shape, dim in LAYOUTS:
        drift = np.expand_dims(np.linspace(-300, 500, shape[dim]), 1 - dim)
        x, text = (normal(shape, "f64") + drift).astype(DTYPES[dtype]), f"{shape} along {dim}"
        out, places = reduced(x, dim), reduced(x, dim, np.int64)
        lines = {"self": x, "dim": [dim]}
        calls += [
            dense_call(
                "aclnnVarMean", text, **lines, correction=1, keepDim=False, out=out, meanOut=out
            ),
            dense_call("aclnnLogSumExp", text, **lines, keepDim=False, out=out),
            dense_call(
                "aclnnMinDim", text, self=x, dim=dim, keepDim=False, values=out, indices=places
            ),
        ]
    assert_right(calls)


@pytest.mark.parametrize(
    ("length", "k"), [(9001, 1), (9001, 50), (9001, 1100), (40001, 1), (40001, 200)]
)
def test_top_of_long_lines(length, k):
    masked = np.where(np.arange(length) % 997, -np.inf, normal(length, "f32")).astype(np.float32)
    crowded = np.append(normal(length - 1, "i64", 2**20), 2**62)
    lines = [masked, crowded, np.arange(length, dtype=np.int32), np.zeros(length, np.int8)]
    lines += [normal(length, dtype) for dtype in ("bf16", "f32", "f64")]
    calls = []
    for x in lines:
        outputs = {"values": x[:k], "indices": np.zeros(k, np.int64)}
        for flag in (False, True):
            order = {"k": k, "dim": 0, "largest": flag, "sorted": True}
            calls.append(dense_call("aclnnTopk", str(x.dtype), self=x, **order, **outputs))
    assert_right(calls)


@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
def test_extremes_of_every_sign(dtype):
    """Long rows are searched as integers, in whose order signs, zeros and NaN are special."""
    calls = []
    for length in (300, 1001, 40001):
        size = np.abs(normal(length, "f64")) + 0.5
        rows = []
        for line, odd in itertools.product((size, -size, size - 3), ODD_PAIRS):
            for places in ([0, length // 2], [length // 3, -2], [-2, -1]):
                rows.append(line.copy())
                rows[-1][places] = odd
        x = np.array(rows[:: 1 + length // 10000]).astype(DTYPES[dtype])
        out, places = reduced(x, 1), reduced(x, 1, np.int64)
        lines = {"self": x, "dim": 1, "keepDim": False}
        calls += [
            dense_call("aclnnAminmaxDim", str(length), **lines, minOut=out, maxOut=out),
            dense_call("aclnnMaxDim", str(length), **lines, values=out, indices=places),
            dense_call("aclnnMinDim", str(length), **lines, values=out, indices=places),
        ]
    assert_right(calls)


@pytest.mark.parametrize("order", [0, 3, -1, 1.5, -0.5, 2.3, np.inf])
def test_norms_of_any_order(order):
    calls = []
    # NumPy adds down columns one by one, which is too rough to judge f64.
    for (shape, dim), dtype in [
        *itertools.product(LAYOUTS[1:3], ["f32", "bf16"]),
        (LAYOUTS[1], "f64"),
    ]:
        x = normal(shape, dtype)
        lines = {"self": x, "order": np.float32(order), "dim": [dim], "keepDim": False}
        calls.append(dense_call("aclnnNorm", f"{dtype}{shape}", **lines, out=reduced(x, dim)))
    assert_right(calls)


def test_layer_norm_of_lines_that_drift_or_hardly_vary():
    length = 40001
    noise = normal(length, "f64")
    x = np.array([noise + np.linspace(-300, 500, length), noise / 9 + 100, noise * 0 + 1000.1])
    x = x.astype(np.float32)
    inputs = {"input": x, "normalizedShape": [length], "weight": None, "bias": None}
    outputs = {"out": np.zeros_like(x), "mean": reduced(x, 1), "rstd": reduced(x, 1)}
    assert_right([dense_call("aclnnLayerNorm", "", **inputs, eps=1e-5, **outputs)])


@pytest.mark.parametrize("is_weighted", [False, True])
def test_bincount_in_parts(is_weighted):
    bins = np.random.default_rng(1).integers(0, 29, 70001).astype(np.int16)
    weights = normal(bins.shape, "f32") if is_weighted else None
    out = np.zeros(29, np.float32 if is_weighted else np.int64)
    assert_right(
        [dense_call("aclnnBincount", "", self=bins, weights=weights, minLength=29, out=out)]
    )
