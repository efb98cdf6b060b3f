"""Calls as large as a model's, which take other lowerings and more tiles than sampled ones do."""

import numpy as np
import pytest

from tests.oracle.harness.call import dense_call
from tests.oracle.harness.judge import assert_right
from tests.oracle.harness.numbers import Number
from tests.oracle.test_long_lines import normal


@pytest.mark.parametrize(("rows", "depth", "dtype"), [(1, 1024, "f32"), (3, 1030, "bf16")])
def test_few_rows_against_a_deep_matrix(rows, depth, dtype):
    a, b, bias = (normal(shape, dtype) for shape in ((rows, depth), (depth, 515), (rows, 515)))
    one = np.ones(()).view(Number)
    inputs = {"self": bias, "mat1": a, "mat2": b, "beta": one, "alpha": one}
    assert_right([dense_call("aclnnAddmm", dtype, **inputs, out=bias * 0, cubeMathType=0)])


@pytest.mark.parametrize("sparse_mode", [2, 4])
def test_attention_over_many_tiles(sparse_mode):
    queries, keys = 270, 301
    q, k = normal((1, 2, queries, 5), "f32", 0.5), normal((1, 1, keys, 5), "f32", 0.5)
    rows, pse = normal((1, 2, queries, 8), "f32", 0.1), normal((2, 1, keys), "f32", 1)
    kept = np.random.default_rng(2).integers(256, size=queries * keys // 4 + 1, dtype=np.uint8)
    inputs = {"query": q, "key": k, "value": k[:, :, ::-1]}
    masks = {"pse": pse, "dropMask": kept, "paddingMask": None, "attenMask": np.ones(1, bool)}
    options = {"prefix": None, "scaleValue": 0.25, "keepProb": 0.5, "preTokens": 140}
    options |= {"nextTokens": 3, "headNum": 2, "inputLayout": "BNSD", "innerPrecise": 0}
    options |= {"sparseMode": sparse_mode}
    results = {"softmaxMaxOut": rows, "softmaxSumOut": rows, "softmaxOut": None, "attentionOut": q}
    saved = {"softmaxMax": rows, "softmaxSum": rows, "softmaxIn": None, "attentionIn": q}
    backward = inputs | {"dy": q[:, ::-1]} | masks | saved | options
    assert_right(
        [
            dense_call("aclnnFlashAttentionScore", "", **inputs | masks | options | results),
            dense_call("aclnnFlashAttentionScoreGrad", "", **backward, dq=q, dk=k, dv=k, dpse=pse),
        ]
    )
