"""Optimiser steps and loss scaling, as TensorFlow's and PyTorch's manuals give them."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import compute_type, convert, widen

ULPS = 8


def number(x):
    return widen(np.asarray(x)).item()


def total(like, *terms, scale=0):
    return Expected(sum(terms), like.dtype, ULPS, sum(map(size, terms)) + scale)


def moments(m, v, grad, beta1, beta2):
    first = total(m, beta1 * widen(m), (1 - beta1) * grad)
    return first, total(v, beta2 * widen(v), (1 - beta2) * grad**2)


def adam(var, m, v, grad, useNesterov, useLocking, out, **factors):
    """useLocking has no effect; it is named to keep it out of the factors."""
    f = {name: number(x) for name, x in factors.items()}
    m, v = moments(m, v, widen(grad), f["beta1"], f["beta2"])
    ahead = f["beta1"] * m.value + (1 - f["beta1"]) * widen(grad) if useNesterov else m.value
    rate = f["lr"] * np.sqrt(1 - f["beta2Power"]) / (1 - f["beta1Power"])
    rate = rate / (np.sqrt(v.value) + f["eps"])
    return total(var, widen(var), -rate * ahead, scale=size(rate) * (m.scale + size(grad))), m, v


def adamw(var, m, v, maxGradNorm, grad, amsgrad, maximize, out, **factors):
    f = {name: number(x) for name, x in factors.items()}
    m, v = moments(m, v, -widen(grad) if maximize else widen(grad), f["beta1"], f["beta2"])
    first, second = (
        f[beta] ** (f["step"] + 1) if "step" in f else f[beta] * f[f"{beta}Power"]
        for beta in ("beta1", "beta2")
    )
    spread = v.value
    if amsgrad:
        spread = np.maximum(widen(maxGradNorm), spread)
        maxGradNorm = total(maxGradNorm, spread)
    rate = f["lr"] / (1 - first) / (np.sqrt(spread / (1 - second)) + f["eps"])
    decayed = widen(var) * (1 - f["lr"] * f["weightDecay"])
    return total(var, decayed, -rate * m.value, scale=size(rate) * m.scale), m, v, maxGradNorm


def sgd(params, grads, buffers, gradScale, lr, momentum, **given):
    grad = widen(grads) / (1 if gradScale is None else number(gradScale))
    terms = [-grad if given["maximize"] else grad]
    terms += [given["weightDecay"] * widen(params)] if given["weightDecay"] else []
    direction = total(params, *terms)
    value, scale, speed = direction.value, direction.scale, None
    if buffers is not None:
        kept = [momentum * widen(buffers), (1 - given["dampening"]) * value]
        speed = total(buffers, *([value] if given["isFirstStep"] else kept), scale=scale)
        value = value + momentum * speed.value if given["nesterov"] else speed.value
        scale = speed.scale
    return total(params, widen(params), -lr * value, scale=scale), total(grads, grad), speed


def unscale(scaledGrads, foundInf, invScale):
    is_finite = all(np.isfinite(widen(grad)).all() for grad in scaledGrads)
    grads = [Expected(widen(x) * number(invScale), compute_type(x.dtype)) for x in scaledGrads]
    return grads, foundInf if is_finite else np.ones_like(foundInf)


def update_scale(scale, tracker, foundInf, growthFactor, backoffFactor, growthInterval):
    if number(foundInf) != 0:
        return convert(widen(scale) * backoffFactor, scale.dtype), np.zeros_like(tracker)
    if number(tracker) + 1 != growthInterval:
        return scale, np.asarray(tracker + 1)
    grown = convert(widen(scale) * growthFactor, scale.dtype)
    return grown if np.isfinite(widen(grown)).all() else scale, np.zeros_like(tracker)


ORACLES = {
    "ApplyAdam": adam,
    "ApplyAdamW": adamw,
    "ApplyAdamWV2": adamw,
    "FusedSgd": sgd,
    "ForeachNonFiniteCheckAndUnscale": unscale,
    "AmpUpdateScale": update_scale,
}
