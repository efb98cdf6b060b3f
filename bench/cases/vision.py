"""What a convolutional network needs beyond its forward convolutions."""

from collections.abc import Iterator
from typing import Any

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.cases.window import deliver, places, square
from bench.operand import Operand, tensor

TARGET = MODEL
ALLOW_HF32 = 3  # the cubeMathType that torch-npu passes


def gradient(name: str, x: Operand, channels: int, stride: int, of_weight: bool) -> Case:
    weight = tensor("f32", channels, x.shape[1], 3, 3)
    layer = (
        None,
        [stride] * 2,
        [1, 1],
        [1, 1],
        False,
        [0, 0],
        1,
        [not of_weight, of_weight, False],
    )

    def ours(g: Any, x: Any, w: Any, out: Any) -> Any:
        outputs = (None, out, None) if of_weight else (out, None, None)
        return aclnn("ConvolutionBackward", g, x, w, *layer, ALLOW_HF32, *outputs)

    def theirs(g: Any, x: Any, w: Any) -> Any:
        return torch.ops.aten.convolution_backward(g, x, w, *layer)[of_weight]

    g = tensor("f32", x.shape[0], channels, *places(x, 3, stride, 1))
    return Case(
        name,
        {"g": g, "x": x, "w": weight, "out": weight if of_weight else x},
        toprope=ours,
        eager=[lambda g, x, w, out: deliver(out, theirs(g, x, w))],
        compiled=[theirs],
    )


def batch_norm(name: str, x: Operand) -> Case:
    def theirs(x: Any, w: Any) -> Any:
        return torch.nn.functional.batch_norm(x, None, None, w, w, True)

    return Case(
        name,
        {"x": x, "w": tensor("f32", x.shape[1]), "out": x},
        toprope=lambda x, w, out: aclnn(
            "BatchNorm", x, w, w, None, None, True, 0.1, 1e-5, out, None, None
        ),
        eager=[lambda x, w, out: deliver(out, theirs(x, w))],
        compiled=[theirs],
    )


def doubling(name: str, x: Operand) -> Case:
    size = [2 * extent for extent in x.shape[2:]]
    return Case(
        name,
        {"x": x, "out": tensor(x.dtype, *x.shape[:2], *size)},
        toprope=lambda x, out: aclnn("UpsampleBilinear2d", x, size, False, 0.0, 0.0, out),
        eager=[lambda x, out: torch.ops.aten.upsample_bilinear2d.out(x, size, False, out=out)],
        compiled=[lambda x: torch.nn.functional.interpolate(x, size, mode="bilinear")],
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield gradient("input-gradient-3x3", square(n, 4, 64, 56), 64, 1, of_weight=False)
    yield gradient("weight-gradient-3x3", square(n, 4, 256, 14), 256, 1, of_weight=True)
    yield gradient("input-gradient-stride-2", square(n, 4, 128, 28), 256, 2, of_weight=False)
    yield gradient("weight-gradient-stride-2", square(n, 4, 128, 28), 256, 2, of_weight=True)
    yield batch_norm("batch-norm-training", square(n, 8, 64, 56))
    yield doubling("bilinear-by-2", square(n, 1, 128, 64))
