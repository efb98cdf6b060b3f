"""Add, Sub, Mul and Div."""

import dataclasses
import operator
from collections.abc import Iterator

import numpy as np

from bench.calls import aclnn
from bench.case import CORE, Case, Rival, Sizer, torch
from bench.operand import Operand, tensor
from bench.spelling import onnx_cast, onnx_widened

TARGET = CORE
# By the name that aclnn and ONNX use: Python's operator and NumPy's function.
SPELLINGS = {
    "Add": (operator.add, np.add),
    "Sub": (operator.sub, np.subtract),
    "Mul": (operator.mul, np.multiply),
    "Div": (operator.truediv, np.divide),
}


def onnx_compute(dtype: str) -> str:
    """ONNX Runtime has no bf16 arithmetic."""
    return "f32" if dtype == "bf16" else dtype


def binary(name: str, op: str, a: Operand, b: Operand, dtype: str | None = None) -> Case:
    dtype = dtype or a.dtype
    python_op, numpy_op = SPELLINGS[op]
    method, alpha = op.lower(), [1] * (op in ("Add", "Sub"))
    nodes, inputs = f"{{result}} = {op}({{a}}, {{b}})", {"a": a.dtype, "b": b.dtype}
    return Case(
        name,
        {"a": a, "b": b, "out": tensor(dtype, *np.broadcast_shapes(a.shape, b.shape))},
        toprope=lambda a, b, out: aclnn(op, a, b, *alpha, out),
        eager=[lambda a, b, out: getattr(torch, method)(a, b, out=out)],
        compiled=[lambda a, b: python_op(a, b)],
        onnx=[] if dtype == "c64" else [onnx_widened(nodes, inputs, onnx_compute(dtype), dtype)],
        numpy=[lambda a, b, out: numpy_op(a, b, out=out, dtype=out.dtype)],
    )


def scaled(name: str, a: Operand, factor: float) -> Case:
    compute = onnx_compute(a.dtype)
    constant = f"given = Constant<value_float = {factor}>()\n" + onnx_cast("k", "given", compute)
    return Case(
        name,
        {"a": a, "out": tensor(a.dtype, *a.shape)},
        toprope=lambda a, out: aclnn("Muls", a, factor, out),
        eager=[lambda a, out: torch.mul(a, factor, out=out)],
        compiled=[lambda a: a * factor],
        onnx=[constant + onnx_widened("{result} = Mul({a}, k)", {"a": a.dtype}, compute, a.dtype)],
        numpy=[lambda a, out: np.multiply(a, a.dtype.type(factor), out=out)],
    )


def accumulate(name: str, b: Operand) -> Case:
    return Case(
        name,
        {"b": b, "out": b},
        toprope=lambda b, out: aclnn("InplaceAdd", out, b, 1),
        eager=[lambda b, out: out.add_(b)],
        compiled=[lambda b, out: out + b],
        onnx=["result = Add(out, b)"],
        numpy=[lambda b, out: np.add(out, b, out=out)],
        in_place=True,
    )


def same(name: str, op: str, a: Operand) -> Case:
    return binary(name, op, a, a)


def cases(n: Sizer) -> Iterator[Case]:
    tiny = same("add-8x8", "Add", tensor("f32", 8, 8))
    yield dataclasses.replace(tiny, rival=Rival(3.0, "eager"))
    yield same("add-f32-small", "Add", tensor("f32", n(16), n(1024)))
    yield same("add-f32-huge", "Add", tensor("f32", n(5120), n(4096)))
    yield same("add-bf16", "Add", tensor("bf16", n(512), n(4096)))
    yield same("mul-f16-large", "Mul", tensor("f16", n(1024), n(11008)))
    yield same("div-f32-odd", "Div", tensor("f32", n(1001), n(333)))
    yield same("sub-i64", "Sub", tensor("i64", n(300), n(1000)))
    yield same("mul-c64", "Mul", tensor("c64", n(256), n(1025)))
    hidden = (n(384), n(2048))
    yield binary("add-mixed", "Add", tensor("f32", *hidden), tensor("bf16", *hidden))
    yield binary("add-bias", "Add", tensor("f32", n(197), n(768)), tensor("f32", n(768)))
    scores = tensor("f16", n(12), n(256), n(256))
    yield binary("div-by-column", "Div", scores, tensor("f16", n(12), n(256), 1))
    yield binary("sub-inner-3", "Sub", tensor("f32", n(720), n(1280), 3), tensor("f32", 3))
    square = tensor("f32", n(1500), n(1500))
    yield binary("add-transposed", "Add", square, square.permute(1, 0))
    fused = tensor("bf16", n(256), 2 * n(5632))
    yield binary("mul-halves", "Mul", fused[:, : n(5632)], fused[:, n(5632) :])
    yield scaled("muls-bf16", tensor("bf16", n(128), n(3072)), 0.125)
    yield accumulate("add-in-place", tensor("f32", n(2048), n(4096)))
