"""FusedInferAttentionScoreV2 on [B, S, N, D] tensors, as a cache of keys and values lies.

A causal mask reaches toprope as a bias of 0 and -inf. Peers are told that it is causal.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bench.calls import Calls, aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.operand import Shape, tensor
from bench.spelling import onnx_widened
from tools.binding.arrays import Array

TARGET = MODEL
NO_LIMIT = 2**31 - 1


def call(q: Array, k: Array, v: Array, bias: Array | None, out: Array) -> Calls:
    heads, width = q.shape[2:]
    tensors = [q, [k], [v], bias, *[None] * 20]
    attributes = [heads, width**-0.5, NO_LIMIT, NO_LIMIT, "BSND", k.shape[2], 0, 0, 0, 0, False]
    return aclnn("FusedInferAttentionScoreV2", *tensors, *attributes, 0, 0, out, None)


def causal_bias(_: np.random.Generator, shape: Shape) -> Array:
    return np.triu(np.full(shape, -np.inf), 1)


def attention(name: str, dtype: str, query: Shape, keys: int, key_heads: int, causal: bool) -> Case:
    batch, queries, heads, width = query

    def attend(q: Any, k: Any, v: Any) -> Any:
        by_heads = (each.transpose(1, 2) for each in (q, k, v))
        attended = torch.nn.functional.scaled_dot_product_attention(
            *by_heads, is_causal=causal, enable_gqa=True
        )
        return attended.transpose(1, 2)

    attributes = f"q_num_heads = {heads}, kv_num_heads = {key_heads}, is_causal = {int(causal)}"
    nodes = f"""merged = Constant<value_ints = [0, 0, -1]>()
        whole = Constant<value_ints = {list(query)}>()
        q3 = Reshape({{q}}, merged)
        k3 = Reshape({{k}}, merged)
        v3 = Reshape({{v}}, merged)
        attended = Attention<{attributes}>(q3, k3, v3)
        {{result}} = Reshape(attended, whole)"""
    cache = tensor(dtype, batch, keys, key_heads, width)
    operands = {"q": tensor(dtype, *query), "k": cache, "v": cache, "out": tensor(dtype, *query)}
    if causal:
        operands["bias"] = tensor(dtype, queries, keys, fill=causal_bias)
    return Case(
        name,
        operands,
        toprope=call if causal else lambda q, k, v, out: call(q, k, v, None, out),
        eager=[
            lambda q, k, v, out: out.copy_(attend(q, k, v)),
            lambda q, k, v, out: out.copy_(attend(q.float(), k.float(), v.float())),
        ],
        compiled=[attend],
        onnx=[onnx_widened(nodes, dict.fromkeys("qkv", dtype), "f32", dtype)],
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield attention("decode-short", "f16", (1, 1, 9, 64), n(256), 3, False)
    yield attention("decode-long", "f16", (1, 1, 32, 128), n(4096), 8, False)
    yield attention("decode-batch", "bf16", (n(8), 1, 12, 64), n(700), 12, False)
    yield attention("prefill-f16", "f16", (1, n(512), 12, 64), n(512), 4, True)
    yield attention("prefill-bf16", "bf16", (1, n(768), 8, 128), n(768), 2, True)
    yield attention("encoder-f32", "f32", (2, n(197), 12, 64), n(197), 12, False)
