"""ReduceSum, Mean, Norm and ArgMax."""

from collections.abc import Iterator

import numpy as np

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, Spelling, torch
from bench.operand import Operand, tensor
from bench.spelling import onnx_widened

TARGET = MODEL
HALVES = ("f16", "bf16")


def reduced(x: Operand, dims: tuple[int, ...], dtype: str) -> Operand:
    return tensor(dtype, *(1 if axis in dims else extent for axis, extent in enumerate(x.shape)))


def onnx_reduce(node: str, x: Operand, dims: tuple[int, ...], dtype: str) -> str:
    nodes = f"axes = Constant<value_ints = {list(dims)}>()\n{{result}} = {node}({{x}}, axes)"
    return onnx_widened(nodes, {"x": x.dtype}, "f32" if dtype in HALVES else dtype, dtype)


def total(name: str, op: str, x: Operand, *dims: int, dtype: str | None = None) -> Case:
    """`op` is "sum" or "mean"."""
    dtype = dtype or x.dtype
    in_numpy: Spelling = (
        (lambda x, out: np.copyto(out, getattr(x, op)(dims, np.float32, None, True), "unsafe"))
        if dtype in HALVES  # left to itself, NumPy would keep the sum in 16 bits
        else (lambda x, out: getattr(x, op)(dims, out.dtype, out, True))
    )
    ours = "ReduceSum" if op == "sum" else "Mean"
    return Case(
        name,
        {"x": x, "out": reduced(x, dims, dtype)},
        toprope=lambda x, out: aclnn(ours, x, list(dims), True, out.dtype, out),
        eager=[lambda x, out: getattr(torch, op)(x, dims, True, dtype=out.dtype, out=out)],
        compiled=[lambda x, out: getattr(x, op)(dims, True, dtype=out.dtype)],
        onnx=[onnx_reduce(f"Reduce{op.title()}", x, dims, dtype)],
        numpy=[in_numpy],
    )


def length(name: str, x: Operand) -> Case:
    """The Euclidean norm along the last of two axes."""
    return Case(
        name,
        {"x": x, "out": reduced(x, (1,), x.dtype)},
        toprope=lambda x, out: aclnn("Norm", x, np.float32(2), [1], True, out),
        eager=[lambda x, out: torch.linalg.vector_norm(x, 2, 1, True, out=out)],
        compiled=[lambda x: torch.linalg.vector_norm(x, 2, 1, True)],
        onnx=[onnx_reduce("ReduceL2", x, (1,), x.dtype)],
        numpy=[lambda x, out: np.sqrt(np.vecdot(x, x)[:, None], out)],
    )


def argmax(name: str, x: Operand, dim: int) -> Case:
    source = "Cast<to = 1>(x)" if x.dtype in HALVES else "Identity(x)"
    return Case(
        name,
        {"x": x, "out": reduced(x, (dim,), "i64")},
        toprope=lambda x, out: aclnn("ArgMax", x, dim, True, out),
        eager=[lambda x, out: torch.argmax(x, dim, True, out=out)],
        compiled=[lambda x: x.argmax(dim, True)],
        onnx=[f"wide = {source}\nresult = ArgMax<axis = {dim}>(wide)"],
        numpy=[lambda x, out: np.argmax(x, dim, out, keepdims=True)],
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield total("sum-all", "sum", tensor("f32", n(2000), n(1000)), 0, 1)
    yield total("sum-rows-huge", "sum", tensor("f32", n(4096), n(4096)), 1)
    yield total("sum-short-rows", "sum", tensor("f32", n(100000), 8), 1)
    yield total("sum-columns", "sum", tensor("f32", n(1024), n(1024)), 0)
    yield total("sum-columns-inner-3", "sum", tensor("f32", n(200000), 3), 0)
    yield total("sum-columns-bf16", "sum", tensor("bf16", n(2048), n(768)), 0)
    yield total("count-i32", "sum", tensor("i32", n(256), n(2000)), 1, dtype="i64")
    yield total("mean-channels-f16", "mean", tensor("f16", n(8), n(64), n(56), n(56)), 0, 2, 3)
    yield length("norm-rows", tensor("f32", n(2048), n(128)))
    yield argmax("argmax-vocabulary", tensor("f32", 1, n(151936)), 1)
    yield argmax("argmax-rows-f16", tensor("f16", n(512), n(1000)), 1)
    yield argmax("argmax-classes", tensor("f32", n(21), n(65536)), 0)
