"""Convolutions and their gradients, one tap of the kernel at a time."""

import math

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import promote, widen
from .window import sides, spread, tap_slices, taps


def grouped(x, groups, axis=1):
    return x.reshape(*x.shape[:axis], groups, x.shape[axis] // groups, *x.shape[axis + 1 :])


def merged(x, axis=1):
    return x.reshape(*x.shape[:axis], x.shape[axis] * x.shape[axis + 1], *x.shape[axis + 2 :])


def corner(x, extents):
    return x[(..., *map(slice, extents))]


def convolve(x, w, stride, padding, dilation):
    """x is [image, group, channel, ...], and w [group, output, channel, ...]."""
    seen = taps(x, w.shape[3:], stride, padding, dilation)
    return np.einsum("tngc...,gmct->ngm...", seen, w.reshape(*w.shape[:3], len(seen)))


def convolve_transposed(x, w, stride, padding, dilation, extra):
    """w is [group, channel, output, ...]."""
    axes = x.ndim - 3
    attributes = (spread(each, axes) for each in (stride, dilation, extra or [0]))
    lengths = zip(x.shape[3:], w.shape[3:], *attributes, strict=True)
    reach = [(count - 1) * s + (k - 1) * d + 1 + e for count, k, s, d, e in lengths]
    sums = np.zeros((*x.shape[:2], w.shape[2], *reach))
    for tap in np.ndindex(*w.shape[3:]):
        products = np.einsum("ngc...,gcm->ngm...", x, w[(..., *tap)])
        sums[tap_slices(tap, x.shape[3:], stride, dilation)] += products
    kept = (slice(a, n - b) for n, (a, b) in zip(reach, sides(padding, axes), strict=True))
    return sums[(..., *kept)]


def sums(result, operands, out, depth):
    """`result` is a sum of `depth` products, given a function to apply to each factor."""
    dtype = promote(promote(*(each.dtype for each in operands)), out.dtype)
    value, scale = result(widen), result(lambda x: size(widen(x)))
    return Expected(value, dtype, 4 + np.sqrt(depth), scale)


def convolution(input, weight, bias, stride, padding, dilation, groups, **others):
    def result(of):
        x, w = grouped(of(input), groups), grouped(of(weight), groups, 0)
        if others["transposed"]:
            y = convolve_transposed(x, w, stride, padding, dilation, others["outputPadding"])
        else:
            y = convolve(x, w, stride, padding, dilation)
        return merged(y) if bias is None else merged(y) + of(bias).reshape(-1, *[1] * (y.ndim - 3))

    depth = input.shape[1] // groups * math.prod(weight.shape[2:])
    return sums(result, (input, weight), others["output"], depth)


def convolution_backward(gradOutput, input, weight, stride, padding, dilation, groups, **others):
    motion, kernel = (stride, padding, dilation), weight.shape[2:]

    def of_input(of):
        g, w = grouped(of(gradOutput), groups), grouped(of(weight), groups, 0)
        x = (
            convolve(g, w, *motion)
            if others["transposed"]
            else convolve_transposed(g, w, *motion, stride)
        )
        return corner(merged(x), input.shape[2:])

    def of_weight(of):
        pair = [grouped(of(each), groups) for each in (gradOutput, input)]
        places, image = pair[::-1] if others["transposed"] else pair
        seen = corner(taps(image, kernel, *motion), places.shape[3:])
        axes = "dhw"[: len(kernel)]
        return np.einsum(f"tngc{axes},ngm{axes}->gmct", seen, places).reshape(weight.shape)

    def of_bias(of):
        return of(gradOutput).sum((0, *range(2, input.ndim)))

    places = gradOutput.size // max(gradOutput.shape[1], 1)
    gradients = [
        (
            of_input,
            (gradOutput, weight),
            others["gradInput"],
            weight.size // max(input.shape[1], 1),
        ),
        (of_weight, (gradOutput, input), others["gradWeight"], places),
        (of_bias, (gradOutput, gradOutput), others["gradBias"], places),
    ]
    return tuple(None if each[2] is None else sums(*each) for each in gradients)


def depthwise(self, weight, bias, stride, padding, dilation, out):
    motion = (stride, padding, dilation)
    return convolution(self, weight, bias, *motion, self.shape[1], transposed=False, output=out)


def with_axes(expected, *order):
    value, scale = (each.transpose(order) for each in (expected.value, expected.scale))
    return Expected(value, expected.dtype, expected.ulps, scale)


def time_first(self, weight, bias, pad, out):
    x = self.transpose(1, 2, 0)
    y = convolution(x, weight.T, bias, [1], [pad], [1], 1, transposed=False, output=out)
    return with_axes(y, 2, 0, 1)


def time_first_backward(self, input, weight, pad, **others):
    g, x = self.transpose(1, 2, 0), input.transpose(1, 2, 0)
    of = convolution_backward(g, x, weight.T, [1], [pad], [1], 1, transposed=False, **others)
    return with_axes(of[0], 2, 0, 1), with_axes(of[1], 2, 1, 0), of[2]


ORACLES = {
    "Convolution": convolution,
    "ConvolutionBackward": convolution_backward,
    "ConvDepthwise2d": depthwise,
    "ConvTbc": time_first,
    "ConvTbcBackward": time_first_backward,
}
