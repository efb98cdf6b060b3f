"""Softmax and the norms."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import F32, F64, convert, widen

ULPS = 16
# Times an f32 epsilon this is the smallest normal number, below which an exponential may be 0.
FLUSHED = 2.0 ** (23 - 126)


def compute_type(*tensors):
    return F64 if any(each is not None and each.dtype == F64 for each in tensors) else F32


def total(x, axes):
    """NumPy adds up an outer axis term by term, which is too rough to judge f64 by."""
    return x.sum(axes, np.longdouble, keepdims=True).astype(F64)


def log_softmax_of(x, dim):
    """The logarithms, and the size of their terms."""
    shifted = x - x.max(dim, keepdims=True, initial=-np.inf)
    log_sum = np.log(total(np.exp(shifted), dim))
    return shifted - log_sum, size(shifted) + size(log_sum) + 1


def probabilities(logs, terms, dtype):
    """An error in a logarithm is a relative one here."""
    value = np.exp(logs)
    return Expected(value, dtype, 1, size(value) * (ULPS + terms) + FLUSHED * (dtype == F32))


def log_softmax(self, dim, out):
    logs, terms = log_softmax_of(np.atleast_1d(widen(self)), dim)
    dtype = compute_type(self, out)
    return Expected(logs.reshape(self.shape), dtype, ULPS, terms.reshape(self.shape))


def softmax(self, dim, out):
    logs = log_softmax(self, dim, out)
    return probabilities(logs.value, logs.scale, logs.dtype)


def cross_entropy(features, labels, loss, backprop):
    dtype = compute_type(features, labels, loss, backprop)
    logs, terms = log_softmax_of(widen(features), -1)
    given = widen(labels).reshape(labels.shape[-features.ndim :])
    soft = probabilities(logs, terms, dtype)
    losses = (-(given * logs).sum(-1), (size(given) * terms).sum(-1))
    return (
        Expected(losses[0].reshape(loss.shape), dtype, ULPS, losses[1].reshape(loss.shape)),
        Expected(soft.value - given, dtype, 1, soft.scale + size(given)),
    )


def statistic(value, tensor, dtype, scale=None):
    if tensor is None:
        return None
    scale = None if scale is None else scale.reshape(tensor.shape)
    return Expected(value.reshape(tensor.shape), dtype, ULPS, scale)


def average(x, count):
    """The mean over the last `count` axes, and NaN if they are empty."""
    axes = tuple(range(-count, 0))
    return total(x, axes) / np.prod(x.shape[-count:], dtype=F64)


def rms_of(x, gamma, epsilon, rstd, dtype):
    scale = 1 / np.sqrt(average(x * x, gamma.ndim) + epsilon)
    return Expected(x * scale * widen(gamma), dtype, ULPS), statistic(scale, rstd, dtype)


def rms_norm(x, gamma, epsilon, y, rstd):
    return rms_of(widen(x), gamma, epsilon, rstd, compute_type(x, gamma, y, rstd))


def add_rms_norm(x1, x2, gamma, epsilon, y, rstd, sum):
    dtype = compute_type(x1, x2, gamma, y, rstd, sum)
    total = convert(convert(widen(x1) + widen(x2), dtype), sum.dtype)
    return *rms_of(widen(total), gamma, epsilon, rstd, dtype), total


def centered(x, count, factors, eps, outputs, dtype):
    """Normalises the last `count` axes. The factors are wide, or None."""
    (weight, bias), (out, mean, rstd) = factors, outputs
    weight, bias = 1.0 if weight is None else weight, 0.0 if bias is None else bias
    center, terms = average(x, count), average(size(x), count)
    scale = 1 / np.sqrt(average((x - center) ** 2, count) + eps)
    value = (x - center) * scale * weight + bias
    sizes = (size(x) + terms) * size(scale * weight) + size(bias)
    return (
        statistic(value, out, dtype, sizes),
        statistic(center, mean, dtype, terms),
        statistic(scale, rstd, dtype),
    )


def layer_norm(input, normalizedShape, weight, bias, eps, out, mean, rstd):
    dtype = compute_type(input, weight, bias, out, mean, rstd)
    factors = [each if each is None else widen(each) for each in (weight, bias)]
    return centered(widen(input), len(normalizedShape), factors, eps, (out, mean, rstd), dtype)


def add_layer_norm(x1, x2, gamma, beta, epsilon, y, mean, rstd, sum):
    dtype = compute_type(x1, x2, gamma, beta, y, mean, rstd, sum)
    total = convert(convert(widen(x1) + widen(x2), dtype), sum.dtype)
    factors = widen(gamma), widen(beta)
    return *centered(widen(total), gamma.ndim, factors, epsilon, (y, mean, rstd), dtype), total


def gemma_rms_norm(x, gamma, epsilon, y, rstd):
    weight = convert(widen(gamma) + 1, compute_type(x, gamma))
    return rms_norm(x, weight, epsilon, y, rstd)


def hidden_scores(x, mask, fixedTriuMask):
    if fixedTriuMask:
        return np.triu(np.ones(x.shape[-2:], bool), 1)
    return widen(mask).reshape(mask.shape[-x.ndim :]) != 0


def masked_softmax(x, mask, scale, fixedTriuMask, out):
    scores = np.where(hidden_scores(x, mask, fixedTriuMask), -10000, widen(x) * scale)
    logs, terms = log_softmax_of(scores, -1)
    return probabilities(logs, terms + size(widen(x)), compute_type(x, out))


def group_norm(self, gamma, beta, N, C, HxW, group, eps, out, mean, rstd):
    dtype = compute_type(self, gamma, beta, out, mean, rstd)
    channels = (group, C // group)
    factors = [x if x is None else widen(x).reshape(*channels, 1) for x in (gamma, beta)]
    x = widen(self).reshape(N, *channels, HxW)
    return centered(x, 2, factors, eps, (out, mean, rstd), dtype)


ORACLES = {
    "Softmax": softmax,
    "LogSoftmax": log_softmax,
    "SoftmaxCrossEntropyWithLogits": cross_entropy,
    "RmsNorm": rms_norm,
    "AddRmsNorm": add_rms_norm,
    "LayerNorm": layer_norm,
    "FastLayerNorm": layer_norm,
    "AddLayerNorm": add_layer_norm,
    "GemmaRmsNorm": gemma_rms_norm,
    "ScaledMaskedSoftmax": masked_softmax,
    "GroupNorm": group_norm,
}
