"""Samples at a grid of points. As in PyTorch, positions are rounded to the compute type."""

import itertools
import math

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import compute_type, widen
from .resize import keys
from .window import added_at, planes

LINEAR, NEAREST = 0, 1
ZEROS, REFLECTION = 0, 2


def padded(at, extent, padding, aligns):
    """The position, and the sign of its derivative."""
    sign = np.ones(at.shape)
    low, span = (0, extent - 1) if aligns else (-0.5, extent)
    if padding == REFLECTION and span:
        flips, rest = np.divmod(abs(at - low), span)
        sign = np.where(at < low, -1, 1) * (-1) ** flips
        at = low + np.where(flips % 2, span - rest, rest)
    if padding == ZEROS:
        return at, sign
    return np.clip(at, 0, extent - 1), sign * (at > 0) * (at < extent - 1)


def axis_taps(coordinate, extent, dtype, mode, padding, aligns):
    """For each tap its place, its weight, and that one's derivative."""
    half = (extent - aligns) / 2
    shifted = (coordinate + 1).astype(compute_type(dtype)).astype(float)
    at = (shifted * half - (not aligns) / 2).astype(compute_type(dtype)).astype(float)
    inside, sign = padded(at, extent, padding, aligns)
    if mode == NEAREST:
        return [(np.rint(inside), 1, 0)]
    if mode == LINEAR:
        low = np.floor(inside)
        return [(low, 1 - (inside - low), -half * sign), (low + 1, inside - low, half * sign)]
    taps = []
    for place in (np.floor(at) + tap for tap in range(-1, 3)):
        weight = keys(-0.75, np.where(at < place, -1, 1) * (at - place + 1e-30j))  # a complex step
        taps.append(
            (padded(place, extent, padding, aligns)[0], weight.real, half * weight.imag * 1e30)
        )
    return taps


def point_taps(input, grid, interpolationMode, paddingMode, alignCorners, **_):
    """For each tap of the points [N, 1, P]: its index or -1, its weight and its derivatives."""
    extents, how = input.shape[:1:-1], (interpolationMode, paddingMode, alignCorners)
    points = widen(grid).reshape(len(grid), 1, math.prod(grid.shape[1:-1]), len(extents))
    lists = [axis_taps(points[..., i], n, input.dtype, *how) for i, n in enumerate(extents)]
    for taps in itertools.product(*lists):
        places, weights, slopes = zip(*taps, strict=True)
        inside = np.all([(at >= 0) & (at < n) for at, n in zip(places, extents, strict=True)], 0)
        index = sum(at * math.prod(extents[:i]) for i, at in enumerate(places))
        others = [math.prod(weights[:i] + weights[i + 1 :]) for i in range(len(taps))]
        factors = [math.prod(weights), *(a * b for a, b in zip(slopes, others, strict=True))]
        yield np.where(inside, index, -1).astype(int), [inside * each for each in factors]


def by_channel(x):
    return widen(x).reshape(*x.shape[:2], math.prod(x.shape[2:]))


def samples(which, input, **arguments):
    """The sum of the taps times one of their factors, and the sum of their sizes."""
    taps = point_taps(input, **arguments)
    seen = [(np.take_along_axis(by_channel(input), at, 2), of[which]) for at, of in taps]
    return sum(x * factor for x, factor in seen), sum(size(x) for x, _ in seen)


def grid_sample(out, **arguments):
    value, scale = samples(0, **arguments)
    return Expected(value.reshape(out.shape), out.dtype, 16, scale.reshape(out.shape))


def grid_sample_backward(gradOutput, **arguments):
    x, grid, g = arguments["input"], arguments["grid"], by_channel(gradOutput)
    taps, axes = list(point_taps(**arguments)), x.ndim - 2
    index = planes(np.concatenate([np.broadcast_to(at, g.shape) for at, _ in taps], 2), 1)
    terms = planes(np.concatenate([g * of[0] for _, of in taps], 2), 1)
    value, ulps, _ = added_at(x.shape, axes, index, terms)
    bound = added_at(x.shape, axes, index, planes(np.tile(g, len(taps)), 1))[2]
    slopes = [samples(1 + axis, **arguments) for axis in range(axes)]
    slope = np.stack([(g * each).sum(1) for each, _ in slopes], -1).reshape(grid.shape)
    scale = np.stack([(size(g) * each).sum(1) for _, each in slopes], -1).reshape(grid.shape)
    return Expected(value, x.dtype, ulps, bound), Expected(
        slope, x.dtype, 16, scale * max(x.shape[2:])
    )


def affine_grid(theta, alignCorners, out):
    extents = out.shape[1:-1]
    lines = [(2 * np.arange(n) + 1 - n) / max(n - alignCorners, 1) for n in extents]
    base = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(extents)], -1)
    value = np.einsum("...k,nik->n...i", base, widen(theta))
    scale = np.einsum("...k,nik->n...i", np.ones(base.shape), size(widen(theta)))
    return Expected(value, theta.dtype, 8, scale)


ORACLES = {
    "GridSampler2D": grid_sample,
    "GridSampler3D": grid_sample,
    "GridSampler2DBackward": grid_sample_backward,
    "GridSampler3DBackward": grid_sample_backward,
    "AffineGrid": affine_grid,
}
