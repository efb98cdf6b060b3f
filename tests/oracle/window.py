"""Convolution, pooling and unfolding, one tap of the kernel at a time."""

import math

import ml_dtypes
import numpy as np

from tools.binding.arrays import is_exact

from .harness.expected import Expected, size
from .harness.numbers import promote, widen


def spread(values, axes):
    return list(values) * axes if len(values) == 1 else list(values)


def sides(padding, axes):
    """The padding before and after each axis."""
    if len(padding) == 2 * axes:
        return list(zip(padding[0::2], padding[1::2], strict=True))
    return [(each, each) for each in spread(padding, axes)]


def pad(x, widths, value):
    return np.pad(x, [(0, 0)] * (x.ndim - len(widths)) + widths, constant_values=value)


def tap_slices(tap, places, stride, dilation):
    axes = zip(tap, places, spread(stride, len(tap)), spread(dilation, len(tap)), strict=True)
    return (..., *(slice(t * d, t * d + (count - 1) * s + 1, s) for t, count, s, d in axes))


def taps(x, kernel, stride, padding, dilation, value=0, ceil=False, beyond=None):
    """What each tap sees, along a new first axis. `beyond` lies past the padding."""
    axes = len(kernel)
    widths, places = sides(padding, axes), []
    for extent, (before, after), k, s, d in zip(
        x.shape[-axes:], widths, kernel, spread(stride, axes), spread(dilation, axes), strict=True
    ):
        count = (extent + before + after - (k - 1) * d - 1 + (s - 1) * ceil) // s + 1
        places.append(count - (ceil and (count - 1) * s >= extent + before))
    x = pad(x, widths, value)
    x = pad(x, [(0, s) for s in spread(stride, axes)], value if beyond is None else beyond)
    return np.stack([x[tap_slices(tap, places, stride, dilation)] for tap in np.ndindex(*kernel)])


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


def convolution(input, weight, bias, stride, padding, dilation, groups, **others):
    def result(of):
        x = of(widen(input)).reshape(len(input), groups, input.shape[1] // groups, *input.shape[2:])
        w = of(widen(weight)).reshape(groups, len(weight) // groups, *weight.shape[1:])
        if others["transposed"]:
            y = convolve_transposed(x, w, stride, padding, dilation, others["outputPadding"])
        else:
            y = convolve(x, w, stride, padding, dilation)
        y = y.reshape(len(y), groups * y.shape[2], *y.shape[3:])
        return y if bias is None else y + of(widen(bias)).reshape(-1, *[1] * (y.ndim - 2))

    dtype = promote(promote(input.dtype, weight.dtype), others["output"].dtype)
    depth = input.shape[1] // groups * math.prod(weight.shape[2:])
    return Expected(result(np.asarray), dtype, 4 + np.sqrt(depth), result(size))


def average_pool(self, kernelSize, strides, paddings, ceilMode, countIncludePad, divisorOverride):
    kernel = spread(kernelSize, 2)

    def total(x, value=0):
        return taps(x, kernel, strides or kernel, paddings, [1], value, ceilMode, beyond=0).sum(0)

    divisor = divisorOverride or total(np.ones(self.shape), countIncludePad)
    x, ulps = widen(self), 4 + np.sqrt(math.prod(kernel))
    return Expected(total(x) / divisor, self.dtype, ulps, total(size(x)) / abs(divisor))


def max_pool(self, kernelShape, strides, pads, dilations, ceilMode):
    kernel = spread(kernelShape, 2)
    lowest = ml_dtypes.iinfo(self.dtype).min if is_exact(self.dtype) else -np.inf
    seen = taps(widen(self), kernel, strides or kernel, pads, dilations, lowest, ceilMode)
    largest = seen.max(0)
    return Expected(largest, self.dtype, largest == 0)  # either zero may win


def im2col(self, kernelSize, dilation, padding, stride):
    seen = np.moveaxis(taps(widen(self), spread(kernelSize, 2), stride, padding, dilation), 0, -3)
    shape = (*seen.shape[:-4], math.prod(seen.shape[-4:-2]), math.prod(seen.shape[-2:]))
    return Expected(seen.reshape(shape), self.dtype)


ORACLES = {
    "Convolution": convolution,
    "AvgPool2d": average_pool,
    "MaxPool": max_pool,
    "Im2col": im2col,
}
