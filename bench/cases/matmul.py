"""Matrix products. A weight is [N, K] in memory, as a linear layer keeps it, unless it says rows.

Weights are constants: peers get them in their own packed forms, and also converted or dequantised
beforehand, however much larger that makes them. No side rounds the activations to integers.
"""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, Spelling, torch
from bench.operand import Operand, Shape, tensor
from bench.spelling import onnx_widened
from tools.binding.arrays import Array

TARGET = MODEL
GROUP = 32


def weight(dtype: str, depth: int, cols: int) -> Operand:
    return tensor(dtype, cols, depth).permute(1, 0)


def product_in_f32(a: Any, widened: Any, out: Any) -> None:
    if out.dtype == widened.dtype:
        torch.matmul(a, widened, out=out)
    else:
        out.copy_(a.float() @ widened)


def product(name: str, a: Operand, b: Operand) -> Case:
    """b is a weight if it is one matrix."""
    shape = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) + a.shape[-2:-1] + b.shape[1:][-1:]
    compute = "f64" if a.dtype == "f64" else "f32"
    eager: list[Spelling] = [lambda a, b, out: torch.matmul(a, b.to(a.dtype), out=out)]
    if a.dtype != compute:
        eager.append(lambda a, b, out: out.copy_(a.float() @ b.float()))
    nodes = "{result} = MatMul({a}, {b})"
    numpy: list[Spelling] = []
    extras: dict[str, Spelling] = {}
    is_weight = len(b.shape) == 2
    if a.dtype == b.dtype == compute:
        numpy.append(lambda a, b, out: np.matmul(a, b, out=out))
    elif is_weight:
        extras["widened"] = lambda b: b.astype(np.float32)
        eager.append(product_in_f32)
    return Case(
        name,
        {"a": a, "b": b, "out": tensor(a.dtype, *shape)},
        toprope=lambda a, b, out: aclnn("Matmul", a, b, out, 0),
        eager=eager,
        compiled=[lambda a, b: a @ b.to(a.dtype)],
        onnx=[onnx_widened(nodes, {"a": a.dtype, "b": b.dtype}, compute, a.dtype)],
        numpy=numpy,
        extras=extras,
        constants=["b"] * is_weight,
    )


@functools.lru_cache(1)
def packed_for_torch(codes: Any, scale: Any) -> tuple[Any, Any]:
    packed = torch.ops.aten._convert_weight_to_int4pack_for_cpu(codes.int(), 1)
    return packed, torch.stack((scale, torch.zeros_like(scale)), -1).contiguous()


def int4_in_torch(x: Any, codes: Any, scale: Any, out: Any) -> None:
    packed, scales = packed_for_torch(codes, scale)
    out.copy_(torch.ops.aten._weight_int4pack_mm_for_cpu(x, packed, GROUP, scales))


def dequantised_product(x: Any, values: Any, scale: Any) -> Any:
    groups = values.unflatten(1, (-1, GROUP)).float() * scale.T.float().unsqueeze(-1)
    return x.float() @ groups.flatten(1).T


def quantised(name: str, dtype: str, rows: int, depth: int, cols: int) -> Case:
    bits = 4 if dtype == "i4" else 8

    def codes(w: Array) -> Array:
        shifted: Array = w.T.astype(np.int16) + 2 ** (bits - 1)
        return shifted.astype(np.uint8)

    def blocks(w: Array) -> Array:
        each = codes(w).reshape(cols, -1, GROUP)
        packed: Array = each if bits == 8 else each[..., 0::2] | each[..., 1::2] << 4
        return packed

    def widened(w: Array, scale: Array) -> Array:
        groups = w.T.astype(np.float32).reshape(cols, -1, GROUP)
        groups *= scale.T.astype(np.float32)[..., None]
        return groups.reshape(cols, depth).T

    def small(rng: np.random.Generator, shape: Shape) -> Array:
        return rng.uniform(0.001, 0.01, shape)

    attributes = f"K = {depth}, N = {cols}, bits = {bits}, block_size = {GROUP}"
    nodes = [
        f"{{result}} = com.microsoft.MatMulNBits<{attributes}>({{x}}, blocks, scales)",
        "{result} = MatMul({x}, widened)",
    ]
    eager: list[Spelling] = [
        lambda x, widened, out: product_in_f32(x, widened, out),
        lambda x, halved, out: torch.matmul(x, halved, out=out),
    ]
    return Case(
        name,
        {
            "x": tensor("f16", rows, depth),
            "w": weight(dtype, depth, cols),
            "scale": tensor("f16", cols, depth // GROUP, fill=small).permute(1, 0),
            "out": tensor("f16", rows, cols),
        },
        toprope=lambda x, w, scale, out: aclnn(
            "WeightQuantBatchMatmulV2", x, w, scale, None, None, None, None, GROUP, out
        ),
        eager=eager + [int4_in_torch] * (bits == 4),
        compiled=[dequantised_product],
        onnx=[onnx_widened(each, {"x": "f16"}, "f32", "f16") for each in nodes],
        extras={
            "values": lambda w: w.T.astype(np.int8),
            "codes": codes,
            "blocks": blocks,
            "scales": lambda scale: scale.T.astype(np.float32),
            "widened": widened,
            "halved": lambda w, scale: widened(w, scale).astype(np.float16),
        },
        constants=["blocks", "scales", "widened"],
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield product("one-row-f16", tensor("f16", 1, n(2048)), weight("f16", n(2048), n(8192)))
    yield product("one-row-mixed", tensor("f32", 1, n(576)), weight("f16", n(576), n(1536)))
    yield product("one-row-by-rows", tensor("bf16", 1, n(2048)), tensor("bf16", n(2048), n(4096)))
    yield product("vector-f32", tensor("f32", n(4096), n(1024)), tensor("f32", n(1024)))
    yield product("few-rows-bf16", tensor("bf16", n(8), n(2048)), weight("bf16", n(2048), n(3072)))
    yield product("few-rows-f32", tensor("f32", n(4), n(1024)), tensor("f32", n(1024), n(4096)))
    yield product("many-rows-f32", tensor("f32", n(768), n(1024)), tensor("f32", n(1024), n(640)))
    yield product("many-rows-mixed", tensor("f32", n(256), n(576)), weight("f16", n(576), n(1536)))
    yield product("many-rows-f64", tensor("f64", n(300), n(400)), tensor("f64", n(400), n(500)))
    yield product("batch", tensor("f32", n(512), n(20), n(24)), tensor("f32", n(512), n(24), n(28)))
    yield product("batch-3x3", tensor("f32", n(20000), 3, 3), tensor("f32", n(20000), 3, 3))
    keys = tensor("f16", 4, 1, n(1000), 64).permute(0, 1, 3, 2)
    yield product("grouped-heads", tensor("f16", 4, n(8), 1, 64), keys)
    yield quantised("one-row-i8", "i8", 1, n(2048, GROUP), n(8192, 16))
    yield quantised("one-row-i4", "i4", 1, n(2048, GROUP), n(8192, 16))
    yield quantised("few-rows-i4", "i4", n(4), n(2048, GROUP), n(2048, 16))
    yield quantised("many-rows-i8", "i8", n(128), n(1024, GROUP), n(1536, 16))
