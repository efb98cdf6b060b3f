"""RotaryPositionEmbedding.

As in real models, the tables hold each angle twice. That lets peers use their fastest forms, which
take half a table: ONNX Runtime's RotaryEmbedding, and a complex product for interleaved pairs.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bench.calls import aclnn
from bench.case import CORE, Case, Sizer, Spelling, torch
from bench.operand import Operand, Shape, tensor
from bench.spelling import onnx_widened
from tools.binding.arrays import DTYPES, Array

TARGET = CORE
HALF, INTERLEAVE, QUARTER, INTERLEAVE_HALF = range(4)
BSND, BNSD = 1, 2  # the axis of positions


def partners(x: Any, mode: int) -> tuple[Any, Any]:
    """Views of the first and the second members of the pairs that rotate together."""
    if mode == INTERLEAVE:
        return x[..., 0::2], x[..., 1::2]
    blocks = x.reshape(*x.shape[:-1], 2, -1) if mode == QUARTER else x
    half = blocks.shape[-1] // 2
    return blocks[..., :half], blocks[..., half:]


def input_partners(x: Any, mode: int) -> tuple[Any, Any]:
    return partners(x, INTERLEAVE if mode == INTERLEAVE_HALF else mode)


def table(x: Operand, axis: int, mode: int, function: Callable[[Array], Array]) -> Operand:
    def fill(_: np.random.Generator, shape: Shape) -> Array:
        angles = np.empty(shape)
        first, second = partners(angles, mode)
        first[...] = second[...] = np.random.default_rng(0).uniform(-3, 3, first.shape)
        return function(angles)

    shape = [extent if at in (axis, 3) else 1 for at, extent in enumerate(x.shape)]
    return tensor(x.dtype, *shape, fill=fill)


def in_eager(mode: int) -> Spelling:
    def rotate(x: Any, cos: Any, c: Any, s: Any, out: Any) -> None:
        (a, b), (first, second) = input_partners(x, mode), partners(out, mode)
        if mode == INTERLEAVE_HALF:
            torch.mul(a, c, out=first)
            torch.mul(b, c, out=second)
        else:
            torch.mul(x, cos, out=out)
        first.addcmul_(b, s, value=-1)
        second.addcmul_(a, s)

    return rotate


def in_compiled(mode: int) -> Spelling:
    def rotate(x: Any, c: Any, s: Any) -> Any:
        a, b = input_partners(x, mode)
        join = torch.stack if mode == INTERLEAVE else torch.cat
        return join((a * c - b * s, b * c + a * s), -1).view(x.shape)

    return rotate


def in_numpy(mode: int) -> Spelling:
    def rotate(x: Array, c: Array, s: Array, out: Array) -> None:
        (a, b), (first, second) = input_partners(x, mode), partners(out, mode)
        np.subtract(a * c, b * s, out=first)
        np.add(b * c, a * s, out=second)

    return rotate


def in_onnx(x: Operand, axis: int, mode: int) -> str:
    """RotaryEmbedding takes [B, N, S, D] or [B, S, N * D], in f32 or f16."""
    attributes = f"interleaved = {int(mode == INTERLEAVE)}, num_heads = {x.shape[3 - axis]}"
    rotate = f"RotaryEmbedding<{attributes}>"
    nodes = f"{{result}} = {rotate}({{x}}, {{c_rows}}, {{s_rows}}, positions)"
    if axis == BSND:
        nodes = f"""merged = Constant<value_ints = [0, 0, -1]>()
            whole = Constant<value_ints = {list(x.shape)}>()
            flat = Reshape({{x}}, merged)
            turned = {rotate}(flat, {{c_rows}}, {{s_rows}}, positions)
            {{result}} = Reshape(turned, whole)"""
    inputs = dict.fromkeys(("x", "c_rows", "s_rows"), x.dtype)
    return onnx_widened(nodes, inputs, "f32" if x.dtype == "bf16" else x.dtype, x.dtype)


def rope(name: str, x: Operand, axis: int, mode: int) -> Case:
    def half(values: Array) -> Array:
        return np.ascontiguousarray(partners(values, mode)[0])

    batch, length = x.shape[0], x.shape[axis]
    eager, numpy = [in_eager(mode)], [in_numpy(mode)]
    extras: dict[str, Spelling] = {
        "c": lambda cos: half(cos),
        "s": lambda sin: half(sin),
        "c_rows": lambda cos: half(cos).reshape(length, -1),
        "s_rows": lambda sin: half(sin).reshape(length, -1),
        "positions": lambda: np.tile(np.arange(length), (batch, 1)),
    }
    if mode == INTERLEAVE and x.dtype == "f32":
        extras["z"] = lambda x: x.view(DTYPES["c64"])
        extras["z_out"] = lambda out: out.view(DTYPES["c64"])
        extras["turn"] = lambda cos, sin: half(cos) + 1j * half(sin)
        eager = [lambda z, turn, z_out: torch.mul(z, turn, out=z_out)]
        numpy = [lambda z, turn, z_out: np.multiply(z, turn, out=z_out)]
    cos, sin = table(x, axis, mode, np.cos), table(x, axis, mode, np.sin)
    return Case(
        name,
        {"x": x, "cos": cos, "sin": sin, "out": tensor(x.dtype, *x.shape)},
        toprope=lambda x, cos, sin, out: aclnn("RotaryPositionEmbedding", x, cos, sin, mode, out),
        eager=eager,
        compiled=[in_compiled(mode)],
        onnx=[in_onnx(x, axis, mode)] if mode in (HALF, INTERLEAVE) else [],
        numpy=numpy,
        extras=extras,
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield rope("one-token", tensor("f16", 1, 1, n(32), 128), BSND, HALF)
    yield rope("decode-batch", tensor("bf16", n(32), 1, n(32), 128), BSND, HALF)
    yield rope("half-f32", tensor("f32", 1, n(32), n(512), 128), BNSD, HALF)
    yield rope("half-f16", tensor("f16", 2, n(384), n(16), 64), BSND, HALF)
    yield rope("half-bf16-large", tensor("bf16", 2, n(2048), n(32), 128), BSND, HALF)
    yield rope("half-f32-huge", tensor("f32", 2, n(32), n(3072), 128), BNSD, HALF)
    yield rope("interleave-f32", tensor("f32", 1, n(333), n(12), 64), BSND, INTERLEAVE)
    yield rope("interleave-f16", tensor("f16", 1, n(24), n(1024), 128), BNSD, INTERLEAVE)
    yield rope("quarter-f32", tensor("f32", 2, n(16), n(196), 64), BNSD, QUARTER)
    yield rope("interleave-half-bf16", tensor("bf16", 1, n(64), n(256), 64), BNSD, INTERLEAVE_HALF)
    fused = tensor("bf16", 1, n(1024), n(32) + 16, 128)
    yield rope("fused-qkv", fused[:, :, : n(32)], BSND, HALF)
    yield rope("transposed", tensor("f16", 1, n(512), n(32), 128).permute(0, 2, 1, 3), BNSD, HALF)
    yield rope("partial-head", tensor("f32", 1, n(32), n(777), 80)[:, :, :, :32], BNSD, HALF)
