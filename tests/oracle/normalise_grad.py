"""The gradients of softmax and the norms."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import widen
from .normalise import ULPS, average, compute_type, hidden_scores, statistic, total


def softmax_grad(gradOutput, output, dim, out):
    g, y = np.atleast_1d(widen(gradOutput), widen(output))
    value, terms = y * (g - total(g * y, dim)), size(y) * (size(g) + total(size(g * y), dim))
    return statistic(value, out, compute_type(gradOutput, output, out), terms)


def log_softmax_grad(gradOutput, output, dim, out):
    g, y = np.atleast_1d(widen(gradOutput), widen(output))
    value, terms = g - np.exp(y) * total(g, dim), size(g) + np.exp(y) * total(size(g), dim)
    return statistic(value, out, compute_type(gradOutput, output, out), terms)


def masked_softmax_grad(gradOutput, y, mask, scale, fixedTriuMask, out):
    plain = softmax_grad(gradOutput, y, -1, out)
    value = np.where(hidden_scores(y, mask, fixedTriuMask), 0, plain.value * scale)
    return Expected(value, compute_type(gradOutput, out), ULPS, plain.scale * abs(scale) + 1e-30)


def norm_grad(inputs, count, summed, outputs, dsum=0.0):
    """Over the last `count` axes; the factors' gradients are summed over `summed`."""
    grad, x, mean, rstd, weight = inputs
    lines = x.shape[:-count] + (1,) * count
    scale = widen(rstd).reshape(lines)
    center = np.zeros(lines) if mean is None else widen(mean).reshape(lines)
    factor = 1.0 if weight is None else widen(weight)

    def gradients(see, sign):
        """With `size` and +1, the sizes of their terms."""
        g = see(widen(grad) * factor)
        normal = (see(widen(x)) + sign * see(center)) * see(scale)
        shift = normal * average(g * normal, count) + (0 if mean is None else average(g, count))
        each = see(widen(grad))
        return (
            see(scale) * (g + sign * shift) + see(dsum),
            total(each * normal, summed),
            total(each, summed),
        )

    types = compute_type(*inputs, outputs[0]), *[compute_type(grad, x)] * 2
    results = zip(gradients(widen, -1), outputs, types, gradients(size, 1), strict=False)
    return tuple(statistic(*each) for each in results)


def over_last_axes(inputs, count, outputs, dsum=0.0):
    return norm_grad(inputs, count, tuple(range(inputs[0].ndim - count)), outputs, dsum)


def layer_norm_grad(gradOut, input, normalizedShape, mean, rstd, weight, **others):
    outputs = [others[name] for name in ("gradInput", "gradWeight", "gradBias")]
    return over_last_axes((gradOut, input, mean, rstd, weight), len(normalizedShape), outputs)


def add_layer_norm_grad(dy, x1, x2, rstd, mean, gamma, dsum, dx, dgamma, dbeta):
    x = (widen(x1) + widen(x2)).astype(compute_type(x1, x2))
    added = 0.0 if dsum is None else widen(dsum)
    first, *rest = over_last_axes(
        (dy, x, mean, rstd, gamma), gamma.ndim, (dx, dgamma, dbeta), added
    )
    return Expected(first.value, x.dtype, ULPS, first.scale), *rest


def rms_norm_grad(dy, x, rstd, gamma, dx, dgamma):
    return over_last_axes((dy, x, None, rstd, gamma), gamma.ndim, (dx, dgamma))


def group_norm_grad(gradOut, input, mean, rstd, gamma, N, C, HxW, group, **others):
    outputs = [others[name] for name in ("gradInput", "gradWeight", "gradBias")]
    grad, x = (each.reshape(N, group, C // group, HxW) for each in (gradOut, input))
    weight = None if gamma is None else gamma.reshape(group, C // group, 1)
    return norm_grad((grad, x, mean, rstd, weight), 2, (0, 3), outputs)


ORACLES = {
    "SoftmaxBackward": softmax_grad,
    "LogSoftmaxBackward": log_softmax_grad,
    "ScaledMaskedSoftmaxBackward": masked_softmax_grad,
    "LayerNormBackward": layer_norm_grad,
    "AddLayerNormGrad": add_layer_norm_grad,
    "RmsNormGrad": rms_norm_grad,
    "GroupNormBackward": group_norm_grad,
}
