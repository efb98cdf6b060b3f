"""Pooling and unfolding, one tap of the kernel at a time."""

import math
from functools import partial

import ml_dtypes
import numpy as np

from tools.binding.arrays import is_exact

from .harness.expected import Expected, size
from .harness.numbers import widen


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


def elements(extents):
    return np.arange(math.prod(extents)).reshape(extents)


def planes(x, axes):
    return x.reshape(math.prod(x.shape[: x.ndim - axes]), math.prod(x.shape[x.ndim - axes :]))


def added_at(shape, axes, index, terms):
    """Adds each row of terms into a plane of zeros, but for those whose index is -1."""

    def total(x):
        sums = planes(np.zeros(shape), axes)
        sums = np.pad(sums, [(0, 0), (0, 1)])
        np.add.at(sums, (np.arange(len(sums))[:, None], index), x)
        return sums[:, :-1].reshape(shape)

    count = total(np.ones(terms.shape))
    return total(terms), 4 + 2 * np.sqrt(count), total(size(terms))


def averaging(axes, self, kernelSize, ceilMode, countIncludePad, divisorOverride, **others):
    """A function that gives the taps of a tensor, and the divisor of each place."""
    kernel = spread(kernelSize, axes)
    stride, padding = (others.get(name, others.get(name + "s")) for name in ("stride", "padding"))

    def seen(x, value=0, beyond=0):
        return taps(x, kernel, stride or kernel, padding, [1], value, ceilMode, beyond)

    return seen, divisorOverride or seen(np.ones(self.shape[-axes:]), countIncludePad).sum(0)


def average_pool(axes, /, **arguments):
    seen, divisor = averaging(axes, **arguments)
    x = seen(widen(arguments["self"]))
    dtype, ulps = arguments["self"].dtype, 4 + np.sqrt(len(x))
    return Expected(x.sum(0) / divisor, dtype, ulps, size(x).sum(0) / abs(divisor))


def average_pool_backward(axes, /, gradOutput, **arguments):
    seen, divisor = averaging(axes, **arguments)
    shape = arguments["self"].shape
    index = seen(elements(shape[-axes:]), -1, -1)
    shares = np.tile(planes(widen(gradOutput) / divisor, axes), len(index))
    value, *error = added_at(shape, axes, index.ravel(), shares)
    return Expected(value, gradOutput.dtype, *error)


def winners(values, index):
    """Along the first axis, the last NaN or else the first largest. An index of -1 is padding."""
    best, where = np.full(values.shape[1:], -np.inf), np.full(values.shape[1:], -1)
    for value, at in zip(values, index, strict=True):
        wins = (at >= 0) & ((where < 0) | (value > best) | np.isnan(value))
        best, where = np.where(wins, value, best), np.where(wins, at, where)
    return best, where


def max_pool_indices(axes, /, self, kernelSize, stride, padding, dilation, ceilMode, **_):
    kernel = spread(kernelSize, axes)
    window = (kernel, stride or kernel, padding, dilation, -1, ceilMode)
    best, where = winners(taps(widen(self), *window), taps(elements(self.shape[-axes:]), *window))
    return Expected(best, self.dtype), np.maximum(where, 0)


def routed(axes, /, gradOutput, self, indices, **_):
    value, *error = added_at(
        self.shape, axes, planes(indices, axes), planes(widen(gradOutput), axes)
    )
    return Expected(value, gradOutput.dtype, *error)


def max_pool_mask(self, kernelSize, stride, padding, dilation, ceilMode, indices):
    return max_pool(self, kernelSize, stride, padding, dilation, ceilMode), np.zeros_like(indices)


def max_pool_mask_backward(gradOutput, **arguments):
    return routed(2, gradOutput, arguments["self"], max_pool_indices(2, **arguments)[1])


def max_unpool(self, indices, outputSize):
    axes = len(outputSize)
    out = np.zeros((*self.shape[:-axes], *outputSize), self.dtype)
    rows = planes(out, axes)
    for place, value in zip(planes(indices, axes).T, planes(self, axes).T, strict=True):
        rows[np.arange(len(rows)), place] = value
    return out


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


def fold(gradOutput, inputSize, kernelSize, dilation, padding, stride):
    index = taps(elements(inputSize), spread(kernelSize, 2), stride, padding, dilation, -1)
    shape = (*gradOutput.shape[:-2], gradOutput.shape[-2] // len(index), *inputSize)
    value, *error = added_at(shape, 2, index.ravel(), widen(gradOutput).reshape(-1, index.size))
    return Expected(value, gradOutput.dtype, *error)


ORACLES = {
    "AvgPool2d": partial(average_pool, 2),
    "AvgPool3d": partial(average_pool, 3),
    "AvgPool2dBackward": partial(average_pool_backward, 2),
    "AvgPool3dBackward": partial(average_pool_backward, 3),
    "MaxPool": max_pool,
    "MaxPool2dWithIndices": partial(max_pool_indices, 2),
    "MaxPool3dWithArgmax": partial(max_pool_indices, 3),
    "MaxPool2dWithIndicesBackward": partial(routed, 2),
    "MaxPool3dWithArgmaxBackward": partial(routed, 3),
    "MaxPool2dWithMask": max_pool_mask,
    "MaxPool2dWithMaskBackward": max_pool_mask_backward,
    "MaxUnpool2d": max_unpool,
    "MaxUnpool3d": max_unpool,
    "Im2col": im2col,
    "Im2colBackward": fold,
}
