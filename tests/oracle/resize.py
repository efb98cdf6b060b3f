"""Interpolation and adaptive pooling. Along each axis a result has a few taps: places, and weights.

As in PyTorch, positions are computed in f32 unless the data is f64.
"""

import math
from functools import partial

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import widen
from .window import elements, routed, winners


def runs(first, end):
    """Places, padded to one length, and which of them are real."""
    places = first[:, None] + np.arange((end - first).max(initial=1))
    return places, places < end[:, None]


def adaptive(samples, results, *_):
    result = np.arange(results)
    places, real = runs(result * samples // results, -(-(result + 1) * samples // results))
    return places, real / real.sum(1, keepdims=True), real


def nearest(shift, samples, results, scale, _):
    position = scale * (np.arange(results) + shift).astype(scale.dtype)
    return position.astype(int)[:, None], np.ones((results, 1)), True


def triangle(distance):
    return np.maximum(1 - distance, 0)


def keys(a, d):
    near, far = (a + 2) * d**3 - (a + 3) * d**2 + 1, a * (d**3 - 5 * d**2 + 8 * d - 4)
    return np.where(d.real <= 1, near, np.where(d.real <= 2, far, 0))


def interpolating(reach, kernel, samples, results, scale, aligns):
    result = np.arange(results, dtype=scale.dtype)
    position = (scale * result if aligns else scale * (result + 0.5) - 0.5).astype(float)
    position = np.clip(position, 0 if reach == 1 else -1, samples)[:, None]
    places = np.minimum(np.floor(position), samples - 1) + np.arange(1 - reach, reach + 1)
    return places.astype(int), kernel(abs(places - position)), True


def smoothing(reach, kernel, samples, results, scale, _):
    center = (scale * (np.arange(results, dtype=scale.dtype) + 0.5)).astype(float)
    stretch = max(float(scale), 1)
    ends = (np.floor(center + side * reach * stretch + 0.5) for side in (-1, 1))
    places, real = runs(*(np.clip(end, 0, samples).astype(int) for end in ends))
    weights = real * kernel(abs(places + 0.5 - center[:, None]) / stretch)
    total = weights.sum(1, keepdims=True)
    return places, weights / np.where(total == 0, 1, total), real


CUBIC = partial(interpolating, 2, partial(keys, -0.75))
LINEAR = partial(interpolating, 1, triangle)


def taps_by_axis(rule, old, new, dtype, arguments):
    real = np.float64 if dtype == np.float64 else np.float32
    aligns = bool(arguments.get("alignCorners"))
    given = [value for name, value in arguments.items() if name.startswith("scales")]
    for axis in range(-len(new), 0):
        samples, results = old[axis], new[axis]
        scale = real(samples - aligns) / real(results - aligns) if results > aligns else real(0)
        if given and given[axis] > 0 and not aligns:
            scale = real(1 / given[axis])
        if samples != results or (rule in (CUBIC, NEAREST_EXACT) and scale != 1 and not aligns):
            places, weights, is_real = rule(samples, results, scale, aligns)
            is_real = np.broadcast_to(is_real, places.shape)
            result = np.nonzero(is_real)[0]
            yield axis, result, np.clip(places, 0, samples - 1)[is_real], weights[is_real]


def resample(x, old, new, rule, arguments, backward=False):
    value, scale, ulps = widen(x).astype(float), size(widen(x)), 0

    def add_up(terms, start, axis, source, target, weights):
        terms = np.moveaxis(terms, axis, 0)
        sums = np.full(((old if backward else new)[axis], *terms.shape[1:]), start)
        np.add.at(sums, target, terms[source] * weights.reshape(-1, *[1] * (x.ndim - 1)))
        return np.moveaxis(sums, 0, axis)

    for axis, result, place, weights in taps_by_axis(rule, old, new, x.dtype, arguments):
        source, target = (result, place) if backward else (place, result)
        value = add_up(value, 0.0 if backward else -0.0, axis, source, target, weights)
        # A weight near 0 is the difference of numbers near 1.
        bounds = weights if rule is adaptive else abs(weights) + 1
        scale = add_up(scale, 0.0, axis, source, target, bounds)
        if backward or np.any(weights != 1) or len(target) > new[axis]:
            ulps += 4 + 2 * math.sqrt(np.bincount(target).max(initial=0))
    return value.astype(x.dtype) if x.dtype == np.uint8 else Expected(value, x.dtype, ulps, scale)


def forward(rule, /, self, outputSize, **arguments):
    return resample(self, self.shape, outputSize, rule, arguments)


def backward(rule, /, gradOutput, outputSize, inputSize, **arguments):
    return resample(gradOutput, inputSize, outputSize, rule, arguments, backward=True)


def nearest_by_floats(self, outputSize, **arguments):
    scales = {name: float(x) for name, x in arguments.items() if name.startswith("scales")}
    decimals = {name: round(x, 4) for name, x in scales.items() if np.float32(round(x, 4)) == x}
    return forward(NEAREST, self, outputSize, **scales | decimals)


def adaptive_backward(axes, gradOutput, self):
    return backward(adaptive, gradOutput, gradOutput.shape[-axes:], self.shape)


def adaptive_max(self, outputSize):
    extents = self.shape[-len(outputSize) :]
    rules = [adaptive(*pair) for pair in zip(extents, outputSize, strict=True)]
    # A shorter run repeats its last place, which changes nothing.
    lists = [np.maximum.accumulate(places * real, 1).T for places, _, real in rules]
    taps = np.ndindex(*map(len, lists))
    picks = [np.ix_(*(each[t] for each, t in zip(lists, tap, strict=True))) for tap in taps]
    x, index = widen(self), elements(extents)
    best, where = winners(np.stack([x[(..., *at)] for at in picks]), [index[at] for at in picks])
    return Expected(best, self.dtype), where


NEAREST, NEAREST_EXACT = partial(nearest, 0), partial(nearest, 0.5)
SMOOTH_CUBIC = partial(smoothing, 2, partial(keys, -0.5))
RULES = {
    "Nearest1d": NEAREST,
    "Nearest3d": NEAREST,
    "NearestExact1d": NEAREST_EXACT,
    "NearestExact2d": NEAREST_EXACT,
    "NearestExact3d": NEAREST_EXACT,
    "Linear1d": LINEAR,
    "Bilinear2d": LINEAR,
    "Trilinear3d": LINEAR,
    "Bicubic2d": CUBIC,
    "Bilinear2dAA": partial(smoothing, 1, triangle),
}
ORACLES = {
    **{f"Upsample{name}": partial(forward, rule) for name, rule in RULES.items()},
    **{f"Upsample{name}Backward": partial(backward, rule) for name, rule in RULES.items()},
    "UpsampleNearest1dV2": nearest_by_floats,
    "UpsampleNearest2dV2": nearest_by_floats,
    "UpsampleNearest2dBackward": partial(backward, NEAREST),
    "UpsampleBilinear2dBackwardV2": partial(backward, LINEAR),
    "UpsampleBicubic2dAA": partial(forward, SMOOTH_CUBIC),
    "UpsampleBicubic2dAAGrad": partial(backward, SMOOTH_CUBIC),
    "AdaptiveAvgPool2d": partial(forward, adaptive),
    "AdaptiveAvgPool3d": partial(forward, adaptive),
    "AdaptiveAvgPool2dBackward": partial(adaptive_backward, 2),
    "AdaptiveAvgPool3dBackward": partial(adaptive_backward, 3),
    "AdaptiveMaxPool2d": adaptive_max,
    "AdaptiveMaxPool3d": adaptive_max,
    "AdaptiveMaxPool2dBackward": partial(routed, 2),
    "AdaptiveMaxPool3dBackward": partial(routed, 3),
}
