"""Operators that move, repeat, pad and fill elements."""

from collections.abc import Iterator

import numpy as np

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.operand import Operand, tensor

TARGET = MODEL


def ints(name: str, values: list[int]) -> str:
    return f"{name} = Constant<value_ints = {values}>()\n"


def cat(name: str, x: Operand, dim: int) -> Case:
    shape = [extent * (1 + (axis == dim)) for axis, extent in enumerate(x.shape)]
    return Case(
        name,
        {"a": x, "b": x, "out": tensor(x.dtype, *shape)},
        toprope=lambda a, b, out: aclnn("Cat", [a, b], dim, out),
        eager=[lambda a, b, out: torch.cat([a, b], dim, out=out)],
        compiled=[lambda a, b: torch.cat([a, b], dim)],
        onnx=[f"result = Concat<axis = {dim}>(a, b)"],
        numpy=[lambda a, b, out: np.concatenate([a, b], dim, out)],
    )


def interleave(name: str, x: Operand, repeats: int) -> Case:
    """Along the last of two axes."""
    rows, cols = x.shape
    return Case(
        name,
        {"x": x, "out": tensor(x.dtype, rows, cols * repeats)},
        toprope=lambda x, out: aclnn(
            "RepeatInterleaveIntWithDim", x, repeats, 1, cols * repeats, out
        ),
        eager=[lambda x, out: out.view(rows, cols, repeats).copy_(x[..., None])],
        compiled=[lambda x: x.repeat_interleave(repeats, 1)],
        numpy=[lambda x, out: np.copyto(out.reshape(rows, cols, repeats), x[..., None])],
    )


def upsample(name: str, x: Operand, height: int, width: int) -> Case:
    size, shape = [height, width], [*x.shape[:2], height, width]
    modes = 'coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"'
    return Case(
        name,
        {"x": x, "out": tensor(x.dtype, *shape)},
        toprope=lambda x, out: aclnn("UpsampleNearest2d", x, size, out),
        eager=[lambda x, out: torch._C._nn.upsample_nearest2d(x, size, out=out)],
        compiled=[lambda x: torch.nn.functional.interpolate(x, size)],
        onnx=[ints("size", shape) + f'result = Resize<{modes}>(x, "", "", size)'],
    )


def pad_image(name: str, x: Operand, pad: int) -> Case:
    shape = [*x.shape[:2], *(extent + 2 * pad for extent in x.shape[2:])]
    return Case(
        name,
        {"x": x, "out": tensor(x.dtype, *shape)},
        toprope=lambda x, out: aclnn("ConstantPadNd", x, [pad] * 4, 0, out),
        eager=[lambda x, out: out.zero_()[..., pad:-pad, pad:-pad].copy_(x)],
        compiled=[lambda x: torch.nn.functional.pad(x, [pad] * 4)],
        onnx=[ints("pads", [0, 0, pad, pad] * 2) + "result = Pad(x, pads)"],
    )


def reflect(name: str, x: Operand, pad: int) -> Case:
    return Case(
        name,
        {"x": x, "out": tensor(x.dtype, x.shape[0], x.shape[1] + 2 * pad)},
        toprope=lambda x, out: aclnn("ReflectionPad1d", x, [pad, pad], out),
        eager=[lambda x, out: torch._C._nn.reflection_pad1d(x, [pad, pad], out=out)],
        compiled=[lambda x: torch.nn.functional.pad(x, [pad, pad], "reflect")],
        onnx=[ints("pads", [0, pad] * 2) + 'result = Pad<mode = "reflect">(x, pads)'],
    )


def roll(name: str, x: Operand, shifts: list[int], dims: list[int]) -> Case:
    return Case(
        name,
        {"x": x, "out": x},
        toprope=lambda x, out: aclnn("Roll", x, shifts, dims, out),
        eager=[lambda x, out: torch.ops.aten.roll.out(x, shifts, dims, out=out)],
        compiled=[lambda x: x.roll(shifts, dims)],
    )


def tril(name: str, x: Operand) -> Case:
    return Case(
        name,
        {"x": x, "out": x},
        toprope=lambda x, out: aclnn("Tril", x, 0, out),
        eager=[lambda x, out: torch.tril(x, out=out)],
        compiled=[lambda x: x.tril()],
        onnx=["result = Trilu<upper = 0>(x)"],
    )


def arange(name: str, count: int) -> Case:
    return Case(
        name,
        {"out": tensor("f32", count)},
        toprope=lambda out: aclnn("Arange", 0.0, float(count), 1.0, out),
        eager=[lambda out: torch.arange(0.0, count, out=out)],
        compiled=[lambda: torch.arange(0.0, count)],
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield cat("cat-halves", tensor("f16", n(512), n(32), 64), 2)
    yield cat("cat-small", tensor("f32", n(8), n(96)), 1)
    yield interleave("interleave-pairs", tensor("f32", n(2048), 64), 2)
    side = n(64)
    yield upsample("upsample-2x", tensor("f32", 1, n(128), side, side), 2 * side, 2 * side)
    yield upsample("upsample-uneven", tensor("f32", 1, n(32), 96, 128), 150, 200)
    yield pad_image("pad-image", tensor("f32", 2, n(64), n(56), n(56)), 1)
    yield reflect("reflect", tensor("f32", n(80), n(3000)), 200)
    yield roll("roll-windows", tensor("bf16", n(4), n(56), n(56), 96), [-3, -3], [1, 2])
    yield tril("tril", tensor("f32", n(12), n(256), n(256)))
    yield arange("arange", n(100_000))
