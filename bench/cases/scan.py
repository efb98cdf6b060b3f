"""Cumsum and CumsumV2."""

from collections.abc import Iterator

import numpy as np

from bench.calls import aclnn
from bench.case import CORE, Case, Sizer, Spelling, torch
from bench.operand import Operand, tensor
from bench.spelling import onnx_widened

TARGET = CORE
HALVES = ("f16", "bf16")


def onnx_cumsum(x: Operand, dim: int, dtype: str, attributes: str = "") -> str:
    nodes = f"axis = Constant<value_int = {dim}>()\n{{result}} = CumSum{attributes}({{x}}, axis)"
    return onnx_widened(nodes, {"x": x.dtype}, "f32" if dtype in HALVES else dtype, dtype)


def cumsum(name: str, x: Operand, dim: int, dtype: str | None = None) -> Case:
    dtype = dtype or x.dtype
    in_numpy: Spelling = (
        (lambda x, out: np.copyto(out, np.cumsum(x, dim, np.float32), casting="unsafe"))
        if dtype in HALVES  # left to itself, NumPy would keep the running sum in 16 bits
        else (lambda x, out: np.cumsum(x, dim, out.dtype, out))
    )
    return Case(
        name,
        {"x": x, "out": tensor(dtype, *x.shape)},
        toprope=lambda x, out: aclnn("Cumsum", x, dim, out.dtype, out),
        eager=[lambda x, out: torch.cumsum(x, dim, dtype=out.dtype, out=out)],
        compiled=[lambda x, out: x.cumsum(dim, dtype=out.dtype)],
        onnx=[onnx_cumsum(x, dim, dtype)],
        numpy=[in_numpy],
    )


def suffix_sums(name: str, x: Operand) -> Case:
    """Reverse, along the last of two axes."""
    return Case(
        name,
        {"x": x, "out": x},
        toprope=lambda x, out: aclnn("CumsumV2", x, 1, False, True, out),
        eager=[lambda x, out: torch.ops.aten.flip.out(x.flip(1).cumsum_(1), [1], out=out)],
        compiled=[lambda x: x.flip(1).cumsum(1).flip(1)],
        onnx=[onnx_cumsum(x, 1, x.dtype, "<reverse = 1>")],
        numpy=[lambda x, out: np.cumsum(x[:, ::-1], 1, out=out[:, ::-1])],
    )


def offsets(name: str, x: Operand) -> Case:
    """Exclusive, of a vector."""
    return Case(
        name,
        {"x": x, "out": x},
        toprope=lambda x, out: aclnn("CumsumV2", x, 0, True, False, out),
        eager=[lambda x, out: (out[0].zero_(), torch.cumsum(x[:-1], 0, out=out[1:]))],
        compiled=[lambda x: x.cumsum(0) - x],
        onnx=[onnx_cumsum(x, 0, x.dtype, "<exclusive = 1>")],
        numpy=[lambda x, out: (out[:1].fill(0), np.cumsum(x[:-1], out=out[1:]))],
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield cumsum("lengths-tiny", tensor("i32", n(128)), 0)
    yield cumsum("vocabulary", tensor("f32", 1, n(151936)), 1)
    yield cumsum("rows-odd", tensor("f32", n(105), n(2239)), 1)
    yield cumsum("rows-huge", tensor("f32", n(4096), n(6144)), 1)
    yield cumsum("rows-bf16", tensor("bf16", n(64), n(32000)), 1)
    yield cumsum("short-rows", tensor("f32", n(100000), 8), 1)
    yield cumsum("columns", tensor("f32", n(1024), n(1024)), 0)
    yield cumsum("columns-inner-3", tensor("f64", n(200000), 3), 0)
    yield cumsum("middle-axis-f16", tensor("f16", n(16), n(512), n(256)), 1)
    yield cumsum("mask-to-i64", tensor("bool", n(32), n(4096)), 1, "i64")
    yield cumsum("transposed-i32", tensor("i32", n(900), n(700)).permute(1, 0), 1)
    yield suffix_sums("reverse", tensor("f32", n(512), n(1000)))
    yield offsets("exclusive-i64-large", tensor("i64", n(5000000)))
