"""Rotary position embedding."""

import numpy as np

from .flash import sum_to_shape
from .harness.expected import Expected, size
from .harness.numbers import result_type, widen

HALF, INTERLEAVE, QUARTER, INTERLEAVE_HALF = range(4)


def rotated(x, mode):
    """In each block of the last axis, the halves (a, b) become (-b, a)."""
    blocks = {INTERLEAVE: x.shape[-1] // 2, QUARTER: 2}.get(mode, 1)
    halves = x.reshape(*x.shape[:-1], blocks, 2, x.shape[-1] // max(2 * blocks, 1))
    return np.stack([-halves[..., 1, :], halves[..., 0, :]], -2).reshape(x.shape)


def rope(x, cos, sin, mode, rotate=None):
    dtype = result_type(x, cos, sin)
    x, cos, sin = widen(x), widen(cos), widen(sin)
    if rotate is not None:
        turned = np.einsum("...i,ij", x, widen(rotate))
        turned_size, ulps = size(x) @ size(widen(rotate)), 1 + x.shape[-1]
    else:
        if mode == INTERLEAVE_HALF:
            x = np.concatenate([x[..., 0::2], x[..., 1::2]], -1)
        turned = rotated(x, mode)
        turned_size, ulps = size(turned), 1
    scale = size(x) * size(cos) + turned_size * size(sin)
    return Expected(x * cos + turned * sin, dtype, ulps, scale)


def rope_in_place(queryRef, keyRef, cos, sin, rotaryMode="half"):
    mode = ["half", "interleave", "quarter"].index(rotaryMode)
    return rope(queryRef, cos, sin, mode), rope(keyRef, cos, sin, mode)


def rope_grad(dy, cos, sin, x, mode):
    g, cos, sin = widen(dy), widen(cos), widen(sin)
    width = g.shape[-1]
    order = np.r_[0:width:2, 1:width:2] if mode == INTERLEAVE_HALF else np.arange(width)
    straight, turned = g * cos, rotated(g * sin, mode)
    dx, terms = (
        (each)[..., order.argsort()] for each in (straight - turned, size(straight) + size(turned))
    )
    seen = np.zeros_like(g) if x is None else widen(x)[..., order]
    tables = [
        Expected(
            sum_to_shape(g * each, cos.shape), dy.dtype, 16, sum_to_shape(size(g * each), cos.shape)
        )
        for each in (seen, rotated(seen, mode))
    ]
    return Expected(dx, dy.dtype, 1, terms), *tables


ORACLES = {
    "RotaryPositionEmbedding": rope,
    "RotaryPositionEmbeddingV2": rope,
    "RotaryPositionEmbeddingGrad": rope_grad,
    "ApplyRotaryPosEmb": rope_in_place,
    "ApplyRotaryPosEmbV2": rope_in_place,
}
