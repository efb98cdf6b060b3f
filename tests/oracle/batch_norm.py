"""Batch normalisation and its pieces. Inside, the channels are the last axis."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import widen

ULPS = 16


def last(x):
    return np.moveaxis(widen(x), 1, -1)


def total(x):
    return x.sum(tuple(range(x.ndim - 1)))


def count(x):
    return total(np.ones(x.shape))


def given(x, otherwise):
    return otherwise if x is None else widen(x)


def image(value, like, scale):
    return Expected(np.moveaxis(value, -1, 1), like.dtype, ULPS, np.moveaxis(scale, -1, 1))


def moments(x):
    mean = total(x) / count(x)
    return mean, total((x - mean) ** 2) / count(x)


def blended(running, value, momentum, dtype, scale):
    old = given(running, 0)
    return Expected(momentum * value + (1 - momentum) * old, dtype, ULPS, scale + size(old))


def normalised(input, weight, bias, mean, invstd):
    x, mean, factor = last(input), widen(mean), widen(invstd) * given(weight, 1)
    scale = (size(x) + size(mean) + 1) * size(factor) + size(given(bias, 0))
    return image((x - mean) * factor + given(bias, 0), input, scale)


def statistics(input, eps):
    x = last(input)
    mean, variance = moments(x)
    invstd = Expected((variance + eps) ** -0.5, input.dtype, ULPS)
    return Expected(mean, input.dtype, ULPS, size(total(size(x)) / count(x))), invstd


def batch_norm(input, weight, bias, runningMean, runningVar, training, momentum, eps):
    x, running = last(input), (runningMean, runningVar)
    if training:
        saved = statistics(input, eps)
    else:
        invstd = Expected((widen(runningVar) + eps) ** -0.5, input.dtype, ULPS)
        saved = Expected(widen(runningMean), runningMean.dtype), invstd
    if training and x.size:
        unbiased = moments(x)[1] * count(x) / (count(x) - 1)
        running = (
            blended(runningMean, saved[0].value, momentum, input.dtype, saved[0].scale),
            blended(runningVar, unbiased, momentum, input.dtype, size(unbiased)),
        )
    return *running, normalised(input, weight, bias, saved[0].value, saved[1].value), *saved


def gradient_sums(gradOut, input, mean, invstd):
    g, x, mean, invstd = last(gradOut), last(input), widen(mean), widen(invstd)
    products, scale = total(g * (x - mean)), total(size(g) * (size(x) + size(mean)))
    plain = Expected(total(g), input.dtype, ULPS, total(size(g)))
    of_weight = Expected(products * invstd, input.dtype, ULPS, scale * invstd)
    return plain, Expected(products, input.dtype, ULPS, scale), of_weight, plain


def gradient(gradOut, input, mean, invstd, weight, sumDy, sumDyXmu, counter, sizes=None):
    g, x, mean, invstd = last(gradOut), last(input), widen(mean), widen(invstd)
    n, factor = widen(counter).sum(), invstd * given(weight, 1)
    sums = widen(sumDy), widen(sumDyXmu)
    sizes = sizes or [size(each) for each in sums]
    value = (g - sums[0] / n - (x - mean) * invstd**2 * sums[1] / n) * factor
    scale = size(g) + sizes[0] / n + (size(x) + size(mean)) * invstd**2 * sizes[1] / n
    return image(value, input, scale * size(factor))


def batch_norm_backward(gradOut, input, weight, training, eps, **given_statistics):
    names = ("saveMean", "saveInvstd") if training else ("runningMean", "runningVar")
    mean, spread = (widen(given_statistics[name]) for name in names)
    invstd = spread if training else (spread + eps) ** -0.5
    plain, products, *of_parameters = gradient_sums(gradOut, input, mean, invstd)
    n, sizes = count(last(input))[:1], (plain.scale, products.scale)
    sums = (plain.value, products.value) if training else (0 * mean, 0 * mean)
    return gradient(gradOut, input, mean, invstd, weight, *sums, n, sizes), *of_parameters


def batch_sums(input):
    x = last(input)
    squares = Expected(total(x**2), input.dtype, ULPS)
    return Expected(total(x), input.dtype, ULPS, total(size(x))), squares


def gathered(dtype, mean, variance, tracked, runningMean, runningVar, momentum, eps, **_):
    """The sampled means are at most 2."""
    return (
        blended(runningMean, mean, momentum, dtype, 2),
        blended(runningVar, tracked, momentum, dtype, size(tracked) + 1),
        Expected(mean, dtype, ULPS, np.full(mean.shape, 2)),
        Expected((variance + eps) ** -0.5, dtype, ULPS),
    )


def gather_statistics(mean, invstd, counts, **others):
    shares, n = widen(counts)[:, None], widen(counts).sum()
    center = total(widen(mean) * shares) / n
    squares = total((widen(invstd) ** -2 - others["eps"] + (widen(mean) - center) ** 2) * shares)
    return gathered(mean.dtype, center, squares / n, squares / (n - 1), **others)


def gather_sums(totalSum, totalSquareSum, counts, **others):
    mean, square = (total(widen(each)) / widen(counts).sum() for each in (totalSum, totalSquareSum))
    return gathered(totalSum.dtype, mean, square - mean**2, square - mean**2, **others)


ORACLES = {
    "BatchNorm": batch_norm,
    "BatchNormBackward": batch_norm_backward,
    "BatchNormStats": statistics,
    "BatchNormReduce": batch_sums,
    "BatchNormElemt": normalised,
    "BatchNormReduceBackward": gradient_sums,
    "BatchNormElemtBackward": gradient,
    "BatchNormGatherStatsWithCounts": gather_statistics,
    "SyncBatchNormGatherStats": gather_sums,
}
