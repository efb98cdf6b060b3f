"""The element-wise operators that PyTorch's models and optimisers spend time in."""

from collections.abc import Iterator
from typing import Any

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.operand import Operand, tensor

TARGET = MODEL


def gradient(name: str, op: str, method: str, x: Operand, *extra: Any) -> Case:
    """An operator of the form op(gradient, x, extra..., out)."""
    return Case(
        name,
        {"g": x, "x": x, "out": x},
        toprope=lambda g, x, out: aclnn(op, g, x, *extra, out),
        eager=[lambda g, x, out: getattr(torch.ops.aten, method)(g, x, *extra, grad_input=out)],
    )


def cube(name: str, x: Operand) -> Case:
    return Case(
        name,
        {"x": x, "out": x},
        toprope=lambda x, out: aclnn("PowTensorScalar", x, 3.0, out),
        eager=[lambda x, out: torch.pow(x, 3.0, out=out)],
    )


def where(name: str, mask: Operand, x: Operand) -> Case:
    return Case(
        name,
        {"mask": mask, "x": x, "y": tensor(x.dtype), "out": x},
        toprope=lambda mask, x, y, out: aclnn("SWhere", mask, x, y, out),
        eager=[lambda mask, x, y, out: torch.where(mask, x, y, out=out)],
    )


def addcmul(name: str, x: Operand) -> Case:
    return Case(
        name,
        {"x": x, "a": x, "b": x, "out": x},
        toprope=lambda x, a, b, out: aclnn("Addcmul", x, a, b, 0.5, out),
        eager=[lambda x, a, b, out: torch.addcmul(x, a, b, value=0.5, out=out)],
    )


def cases(n: Sizer) -> Iterator[Case]:
    rows, cols = n(128), n(384)
    yield cube("cube-bf16", tensor("bf16", n(128), n(3072)))
    yield where("where-scores", tensor("bool", rows, cols), tensor("f32", 12, rows, cols))
    yield addcmul("addcmul", tensor("f32", n(256), n(768)))
    feature_maps = tensor("f32", 4, 64, n(56), n(56))
    yield gradient("relu-backward", "ThresholdBackward", "threshold_backward", feature_maps, 0)
    hidden = tensor("f32", n(128), n(3072))
    yield gradient("gelu-backward", "GeluBackward", "gelu_backward", hidden)
    hidden = tensor("bf16", n(128), n(3072))
    yield gradient("silu-backward-bf16", "SiluBackward", "silu_backward", hidden)
