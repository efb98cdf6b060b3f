"""Softmax, LogSoftmax, RmsNorm, LayerNorm and GroupNorm. NumPy has none of them."""

from collections.abc import Iterator

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.cases.reduce import HALVES
from bench.operand import Operand, tensor
from bench.spelling import onnx_widened

EPSILON = 1e-5
WEIGHTS = ("w", "b")

TARGET = MODEL


def onnx_forms(nodes: str, operands: dict[str, Operand]) -> list[str]:
    """In f32 and, for f16, also as it is."""
    dtypes = {name: each.dtype for name, each in operands.items() if name != "out"}
    own = operands["out"].dtype
    computes = ["f32", own] if own == "f16" else ["f32" if own in HALVES else own]
    return [onnx_widened(nodes, dtypes, compute, own) for compute in computes]


def softmax(name: str, x: Operand, dim: int, op: str = "Softmax") -> Case:
    function = "softmax" if op == "Softmax" else "log_softmax"
    operands = {"x": x, "out": tensor(x.dtype, *x.shape)}
    return Case(
        name,
        operands,
        toprope=lambda x, out: aclnn(op, x, dim, out),
        eager=[lambda x, out: getattr(torch, f"_{function}")(x, dim, False, out=out)],
        compiled=[lambda x: getattr(x, function)(dim)],
        onnx=onnx_forms(f"{{result}} = {op}<axis = {dim}>({{x}})", operands),
    )


def rms_norm(name: str, x: Operand) -> Case:
    line = x.shape[-1:]
    operands = {"x": x, "w": tensor(x.dtype, *line), "out": x}
    nodes = f"{{result}} = RMSNormalization<epsilon = {EPSILON}>({{x}}, {{w}})"
    return Case(
        name,
        operands,
        toprope=lambda x, w, out: aclnn("RmsNorm", x, w, EPSILON, out, None),
        eager=[lambda x, w, out: out.set_(torch.rms_norm(x, line, w, EPSILON))],
        compiled=[lambda x, w: torch.rms_norm(x, line, w, EPSILON)],
        onnx=onnx_forms(nodes, operands),
        constants=WEIGHTS,
    )


def layer_norm(name: str, x: Operand) -> Case:
    line = x.shape[-1:]
    operands = {"x": x, "w": tensor(x.dtype, *line), "b": tensor(x.dtype, *line), "out": x}
    nodes = f"{{result}} = LayerNormalization<epsilon = {EPSILON}>({{x}}, {{w}}, {{b}})"
    return Case(
        name,
        operands,
        toprope=lambda x, w, b, out: aclnn(
            "LayerNorm", x, list(line), w, b, EPSILON, out, None, None
        ),
        eager=[lambda x, w, b, out: out.set_(torch.layer_norm(x, line, w, b, EPSILON))],
        compiled=[lambda x, w, b: torch.layer_norm(x, line, w, b, EPSILON)],
        onnx=onnx_forms(nodes, operands),
        constants=WEIGHTS,
    )


def group_norm(name: str, x: Operand, groups: int) -> Case:
    batch, channels, height, width = x.shape
    factor = tensor(x.dtype, channels)
    operands = {"x": x, "w": factor, "b": factor, "out": x}
    sizes = (batch, channels, height * width, groups)
    node = f"GroupNormalization<num_groups = {groups}, epsilon = {EPSILON}>"
    return Case(
        name,
        operands,
        toprope=lambda x, w, b, out: aclnn("GroupNorm", x, w, b, *sizes, EPSILON, out, None, None),
        eager=[lambda x, w, b, out: out.set_(torch.group_norm(x, groups, w, b, EPSILON))],
        compiled=[lambda x, w, b: torch.group_norm(x, groups, w, b, EPSILON)],
        onnx=onnx_forms(f"{{result}} = {node}({{x}}, {{w}}, {{b}})", operands),
        constants=WEIGHTS,
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield softmax("softmax-decode", tensor("f32", n(14), 1, n(256)), 2)
    yield softmax("softmax-scores", tensor("f32", n(12), n(512), n(512)), 2)
    yield softmax("softmax-vocabulary", tensor("f32", 1, n(151936)), 1)
    yield softmax("softmax-short-rows", tensor("f32", n(50000), 10), 1)
    yield softmax("softmax-columns", tensor("f32", n(1000), n(1000)), 0)
    yield softmax("log-softmax-bf16", tensor("bf16", n(64), n(32000)), 1, "LogSoftmax")
    yield rms_norm("rms-decode", tensor("f32", 1, n(896)))
    yield rms_norm("rms-huge", tensor("f32", n(2048), n(4096)))
    yield rms_norm("rms-heads-f16", tensor("f16", n(512), n(16), 128))
    yield layer_norm("layer", tensor("f32", n(512), n(768)))
    yield layer_norm("layer-bf16", tensor("bf16", n(1024), n(1024)))
    yield group_norm("group", tensor("f32", 2, 320, n(32), n(32)), 32)
    image = tensor("f32", 2, n(32), n(32), 320).permute(0, 3, 1, 2)
    yield group_norm("group-channels-last", image, 32)
