"""Elementary functions, activations and selections."""

from collections.abc import Iterator

import numpy as np

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.operand import Operand, tensor
from bench.spelling import onnx_widened

TARGET = MODEL
SILU = "gate = Sigmoid({x})\n{result} = Mul({x}, gate)"


def in_f32(nodes: str, x: Operand) -> list[str]:
    return [onnx_widened(nodes, {"x": x.dtype}, "f32", x.dtype)]


def unary(name: str, op: str, x: Operand, nodes: str | None = None) -> Case:
    """An operator that has the same name in PyTorch and, unless `nodes` spell it, in ONNX."""
    method = op.lower()
    in_numpy = getattr(np, method, None)
    return Case(
        name,
        {"x": x, "out": tensor(x.dtype, *x.shape)},
        toprope=lambda x, out: aclnn(op, x, out),
        eager=[lambda x, out: getattr(torch._C._nn if nodes else torch, method)(x, out=out)],
        compiled=[lambda x: getattr(torch.ops.aten, method)(x)],
        onnx=in_f32(nodes or f"{{result}} = {op}({{x}})", x),
        numpy=[lambda x, out: in_numpy(x, out=out)] if in_numpy else [],
    )


def gelu_tanh(name: str, x: Operand) -> Case:
    return Case(
        name,
        {"x": x, "out": x},
        toprope=lambda x, out: aclnn("GeluV2", x, 1, out),
        eager=[lambda x, out: torch._C._nn.gelu(x, approximate="tanh", out=out)],
        compiled=[lambda x: torch.nn.functional.gelu(x, approximate="tanh")],
        onnx=in_f32('{result} = Gelu<approximate = "tanh">({x})', x),
    )


def softplus(name: str, x: Operand) -> Case:
    return Case(
        name,
        {"x": x, "out": x},
        toprope=lambda x, out: aclnn("Softplus", x, 1, 20, out),
        eager=[lambda x, out: torch._C._nn.softplus(x, out=out)],
        compiled=[lambda x: torch.nn.functional.softplus(x)],
        onnx=in_f32("{result} = Softplus({x})", x),
    )


def swiglu(name: str, x: Operand) -> Case:
    rows, half = x.shape[0], x.shape[1] // 2
    split = "a, b = Split<axis = 1, num_outputs = 2>({x})\n"
    nodes = split + SILU.format(x="a", result="active") + "\n{result} = Mul(active, b)"
    return Case(
        name,
        {"x": x, "out": tensor(x.dtype, rows, half)},
        toprope=lambda x, out: aclnn("SwiGlu", x, 1, out),
        eager=[lambda x, out: torch._C._nn.silu(x[:, :half], out=out).mul_(x[:, half:])],
        compiled=[lambda x: torch.nn.functional.silu(x[:, :half]) * x[:, half:]],
        onnx=in_f32(nodes, x),
    )


def clamp(name: str, x: Operand) -> Case:
    bounds = "low = Constant<value_float = -1.0>()\nhigh = Constant<value_float = 1.0>()\n"
    return Case(
        name,
        {"x": x, "out": x},
        toprope=lambda x, out: aclnn("Clamp", x, -1.0, 1.0, out),
        eager=[lambda x, out: torch.clamp(x, -1.0, 1.0, out=out)],
        compiled=[lambda x: x.clamp(-1.0, 1.0)],
        onnx=in_f32(bounds + "{result} = Clip({x}, low, high)", x),
        numpy=[lambda x, out: np.clip(x, -1.0, 1.0, out=out)],
    )


def greater(name: str, x: Operand) -> Case:
    return Case(
        name,
        {"x": x, "out": tensor("bool", *x.shape)},
        toprope=lambda x, out: aclnn("GtScalar", x, 0.5, out),
        eager=[lambda x, out: torch.gt(x, 0.5, out=out)],
        compiled=[lambda x: x > 0.5],
        onnx=["bound = Constant<value_float = 0.5>()\nresult = Greater(x, bound)"],
        numpy=[lambda x, out: np.greater(x, 0.5, out=out)],
    )


def positive(*shape: int) -> Operand:
    return tensor("f32", *shape, fill=lambda rng, size: rng.uniform(0.01, 100, size))


def cases(n: Sizer) -> Iterator[Case]:
    gelu = "{result} = Gelu({x})"
    yield unary("silu-one-token", "Silu", tensor("f32", 1, n(4864)), SILU)
    yield unary("gelu", "Gelu", tensor("f32", n(197), n(3072)), gelu)
    yield unary("exp", "Exp", tensor("f32", n(512), n(1000)))
    yield unary("log", "Log", positive(n(300), n(1001)))
    yield unary("tanh-f16", "Tanh", tensor("f16", n(256), n(2048)))
    yield unary("sin", "Sin", positive(n(2048), n(64)))
    yield unary("sigmoid-sliced", "Sigmoid", tensor("f32", n(512), 1024)[:, 256:512])
    yield gelu_tanh("gelu-tanh-bf16", tensor("bf16", n(128), n(4096)))
    yield softplus("softplus", tensor("f32", n(256), n(1536)))
    yield swiglu("swiglu-f16", tensor("f16", n(256), n(9728, 2)))
    yield clamp("clamp-huge", tensor("f32", n(4096), n(4096)))
    yield greater("greater", tensor("f32", n(700), n(1000)))
