"""What a transformer's training spends its time in."""

from collections.abc import Iterator
from typing import Any

from bench.calls import Calls, aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.cases.attention import NO_LIMIT
from bench.cases.matmul import weight
from bench.operand import Operand, Shape, tensor
from tools.binding.arrays import Array

TARGET = MODEL
CAUSAL = 2


def linear(name: str, a: Operand, b: Operand) -> Case:
    cols = b.shape[1]
    return Case(
        name,
        {"a": a, "b": b, "bias": tensor(a.dtype, cols), "out": tensor(a.dtype, a.shape[0], cols)},
        toprope=lambda a, b, bias, out: aclnn("Addmm", bias, a, b, 1, 1, out, 0),
        eager=[lambda a, b, bias, out: torch.addmm(bias, a, b, out=out)],
    )


def attention_both_ways(name: str, dtype: str, shape: Shape) -> Case:
    """Causal attention on [B, N, S, D] and its gradients, of which the query's is compared."""
    x, rows = tensor(dtype, *shape), tensor("f32", *shape[:3], 8)
    options = [None, shape[3] ** -0.5, 1.0, NO_LIMIT, 0, shape[1], "BNSD", 0, CAUSAL]

    def ours(q: Array, k: Array, v: Array, dy: Array, out: Array, **own: Array) -> Calls:
        masks, statistics = [None, None, None, own["mask"]], [own["top"], own["total"]]
        results, gradients = [*statistics, None, own["y"]], [out, own["dk"], own["dv"], None]
        forward = aclnn("FlashAttentionScore", q, k, v, *masks, *options, *results)
        return forward + aclnn(
            "FlashAttentionScoreGrad", q, k, v, dy, *masks, *results, *options, *gradients
        )

    def eager(q: Any, k: Any, v: Any, dy: Any, out: Any) -> None:
        forward = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        backward = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward
        out.set_(backward(dy, q, k, v, *forward(q, k, v, 0.0, True), 0.0, True)[0])

    operands = dict.fromkeys(["q", "k", "v", "dy", "y", "dk", "dv", "out"], x)
    return Case(
        name,
        operands | {"top": rows, "total": rows, "mask": tensor("bool", 1, 1)},
        toprope=lambda q, k, v, dy, y, dk, dv, top, total, mask, out: ours(
            q, k, v, dy, out, y=y, dk=dk, dv=dv, top=top, total=total, mask=mask
        ),
        eager=[eager],
    )


def layer_norm_backward(name: str, x: Operand) -> Case:
    line, wanted = [x.shape[1]], [True, True, True]
    factor, statistic = tensor(x.dtype, *line), tensor(x.dtype, x.shape[0], 1)
    operands = dict.fromkeys(["dy", "x", "out"], x) | dict.fromkeys(["w", "dw", "db"], factor)
    return Case(
        name,
        operands | {"mean": statistic, "rstd": statistic},
        toprope=lambda dy, x, mean, rstd, w, dw, db, out: aclnn(
            "LayerNormBackward", dy, x, line, mean, rstd, w, None, wanted, out, dw, db
        ),
        eager=[
            lambda dy, x, mean, rstd, w, out: out.set_(
                torch.ops.aten.native_layer_norm_backward(dy, x, line, mean, rstd, w, w, wanted)[0]
            )
        ],
    )


def softmax_backward(name: str, x: Operand, op: str) -> Case:
    function = "_softmax_backward_data" if op == "Softmax" else "_log_softmax_backward_data"
    result = "grad_input" if op == "Softmax" else "out"
    return Case(
        name,
        {"dy": x, "y": x, "out": x},
        toprope=lambda dy, y, out: aclnn(f"{op}Backward", dy, y, -1, out),
        eager=[lambda dy, y, out: getattr(torch, function)(dy, y, -1, y.dtype, **{result: out})],
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield linear("linear", tensor("f32", n(512), n(256)), weight("f32", n(256), n(1024)))
    yield linear("weight-grad", weight("f32", n(768), n(512)), tensor("f32", n(512), n(768)))
    yield attention_both_ways("attention-both-ways", "f32", (4, n(8), n(256), 64))
    yield layer_norm_backward("layer-backward", tensor("f32", n(1024), n(768)))
    yield layer_norm_backward("layer-backward-bf16", tensor("bf16", n(1024), n(768)))
    yield softmax_backward("softmax-backward", tensor("f32", n(32), n(128), n(128)), "Softmax")
    yield softmax_backward("loss-backward", tensor("f32", n(128), n(32000)), "LogSoftmax")
