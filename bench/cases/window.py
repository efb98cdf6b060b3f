"""Convolution, pooling and unfolding, on layers of image and audio models."""

import math
from collections.abc import Iterator
from typing import Any

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, Spelling, torch
from bench.operand import Operand, tensor
from bench.spelling import onnx_widened

TARGET = MODEL


def channels_last(dtype: str, images: int, channels: int, *extents: int) -> Operand:
    axes = len(extents)
    return tensor(dtype, images, *extents, channels).permute(0, axes + 1, *range(1, axes + 1))


def places(x: Operand, kernel: int, stride: int, padding: int, dilation: int = 1) -> list[int]:
    return [(n + 2 * padding - dilation * (kernel - 1) - 1) // stride + 1 for n in x.shape[2:]]


def result_like(x: Operand, channels: int, extents: list[int]) -> Operand:
    return (tensor if x.is_dense else channels_last)(x.dtype, x.shape[0], channels, *extents)


def deliver(out: Any, result: Any) -> None:
    """These operators of PyTorch's allocate their results. Adopting one spares it a copy."""
    if out.stride() == result.stride():
        out.set_(result)
    else:
        out.copy_(result)


def convolution(
    name: str,
    x: Operand,
    channels: int,
    kernel: int,
    stride: int = 1,
    padding: int = 0,
    dilation: int = 1,
    groups: int = 1,
    transposed: bool = False,
    weight_dtype: str = "f32",
    out: Operand | None = None,
) -> Case:
    axes = len(x.shape) - 2
    strides, paddings, dilations = [stride] * axes, [padding] * axes, [dilation] * axes
    attributes = (strides, paddings, dilations, transposed, [0] * axes, groups)
    extents, ends = places(x, kernel, stride, padding, dilation), (channels, x.shape[1])
    if transposed:
        extents, ends = [(n - 1) * stride - 2 * padding + kernel for n in x.shape[2:]], ends[::-1]

    def convolve(x: Any, w: Any, bias: Any) -> Any:
        return torch.convolution(x, w.to(x.dtype), bias, *attributes)

    node = (
        f"{{result}} = {'ConvTranspose' if transposed else 'Conv'}<strides = {strides},"
        f" pads = {paddings * 2}, dilations = {dilations}, group = {groups}>({{x}}, {{w}}, bias)"
    )
    return Case(
        name,
        {
            "x": x,
            "w": tensor(weight_dtype, ends[0], ends[1] // groups, *[kernel] * axes),
            "bias": tensor("f32", channels),
            "out": out or result_like(x, channels, extents),
        },
        toprope=lambda x, w, bias, out: aclnn("Convolution", x, w, bias, *attributes, out, 0),
        eager=[lambda x, w, bias, out: deliver(out, convolve(x, w, bias))],
        compiled=[convolve],
        onnx=[onnx_widened(node, {"x": x.dtype, "w": weight_dtype}, "f32", x.dtype)],
        constants=("w", "bias"),
    )


def pooling(name: str, is_max: bool, x: Operand, kernel: int, stride: int, padding: int) -> Case:
    window = ([kernel] * 2, [stride] * 2, [padding] * 2)

    def pool(x: Any) -> Any:
        return (torch.max_pool2d if is_max else torch.nn.functional.avg_pool2d)(x, *window)

    ours: Spelling = (
        (lambda x, out: aclnn("MaxPool", x, *window[:2], 0, window[2], [1, 1], False, out))
        if is_max
        else (lambda x, out: aclnn("AvgPool2d", x, *window, False, True, 0, 0, out))
    )
    node = (
        f"{{result}} = {'MaxPool<' if is_max else 'AveragePool<count_include_pad = 1, '}"
        f"kernel_shape = {window[0]}, strides = {window[1]}, pads = {window[2] * 2}>({{x}})"
    )
    return Case(
        name,
        {"x": x, "out": result_like(x, x.shape[1], places(x, kernel, stride, padding))},
        toprope=ours,
        eager=[lambda x, out: deliver(out, pool(x))],
        compiled=[pool],
        onnx=[onnx_widened(node, {"x": x.dtype}, "f32", x.dtype)],
    )


def im2col(name: str, x: Operand, kernel: int, stride: int, padding: int) -> Case:
    window = ([kernel] * 2, [1, 1], [padding] * 2, [stride] * 2)
    columns = math.prod(places(x, kernel, stride, padding))
    return Case(
        name,
        {"x": x, "out": tensor(x.dtype, x.shape[0], x.shape[1] * kernel**2, columns)},
        toprope=lambda x, out: aclnn("Im2col", x, *window, out),
        eager=[lambda x, out: torch.ops.aten.im2col.out(x, *window, out=out)],
        compiled=[lambda x: torch.nn.functional.unfold(x, *window)],
    )


def square(n: Sizer, images: int, channels: int, side: int) -> Operand:
    return tensor("f32", images, channels, n(side), n(side))


def cases(n: Sizer) -> Iterator[Case]:
    yield convolution("resnet-stem", square(n, 1, 3, 224), 64, 7, stride=2, padding=3)
    yield convolution("resnet-3x3", square(n, 1, 128, 28), 128, 3, padding=1)
    yield convolution("depthwise-3x3", square(n, 1, 144, 56), 144, 3, padding=1, groups=144)
    nhwc = channels_last("f32", 1, 192, n(28), n(28))
    yield convolution("depthwise-7x7-nhwc", nhwc, 192, 7, padding=3, groups=192)
    mel = tensor("f32", 1, 80, n(3000))
    yield convolution("whisper-f16-weights", mel, 384, 3, padding=1, weight_dtype="f16")
    audio = tensor("f32", 1, 256, n(400))
    yield convolution("vocoder-upsample", audio, 128, 16, stride=8, padding=4, transposed=True)
    states, out = tensor("f32", 1, 1536, n(64) + 3), channels_last("f32", 1, 1536, n(64))
    yield convolution("mamba-causal", states, 1536, 4, groups=1536, out=out)
    yield pooling("max-3x3-stride-2", True, square(n, 1, 64, 112), 3, 2, 1)
    yield pooling("max-2x2-nhwc-f16", True, channels_last("f16", 4, 128, n(56), n(56)), 2, 2, 0)
    yield pooling("average-3x3", False, square(n, 2, 192, 35), 3, 1, 1)
    yield pooling("average-global", False, square(n, 8, 1024, 7), n(7), 1, 0)
    yield im2col("im2col-3x3", square(n, 1, 64, 56), 3, 1, 1)
