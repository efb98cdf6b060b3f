"""Fused attention, with the whole score matrix."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import F32, widen


def by_heads(x, layout, heads):
    if layout in ("BSH", "SBH"):
        x = x.reshape(*x.shape[:2], heads, x.shape[2] // heads)
    x = x[None] if layout == "TND" else x.swapaxes(0, 1) if layout == "SBH" else x
    return widen(x if layout == "BNSD" else x.swapaxes(1, 2))


def in_layout(x, layout):
    batch, heads, length, width = x.shape
    x = x if layout == "BNSD" else x.swapaxes(1, 2)
    x = x.reshape(batch, length, heads * width) if layout in ("BSH", "SBH") else x
    return x[0] if layout == "TND" else x.swapaxes(0, 1) if layout == "SBH" else x


def covering(x, scores):
    """A bias or a mask, cut to the scores and broadcast over them."""
    x = np.atleast_2d(widen(x))[..., : scores.shape[2], : scores.shape[3]]
    return np.broadcast_to(x, scores.shape)


def attention(query, key, value, pseShift, attenMask, inputLayout, scaleValue, **others):
    heads = others["numHeads"]
    key_heads = others["numKeyValueHeads"] or heads
    q = by_heads(query, inputLayout, heads)
    k, v = (
        by_heads(x, inputLayout, key_heads).repeat(heads // key_heads, 1) for [x] in (key, value)
    )
    scores = scaleValue * q @ k.swapaxes(2, 3)
    bias = np.zeros_like(scores) if pseShift is None else covering(pseShift, scores)
    hidden = bias == -np.inf
    if attenMask is not None:
        hidden |= covering(attenMask[:, None] if attenMask.ndim == 3 else attenMask, scores) != 0
    scores = np.where(hidden, -np.inf, scores + bias)
    weights = np.exp(scores - scores.max(3, keepdims=True, initial=-np.inf))
    weights = np.where(hidden, 0, weights / weights.sum(3, keepdims=True))
    terms = np.where(hidden[..., None], 0, weights[..., None] * v[:, :, None])
    # An error in a score is a relative error in its weight.
    score_sizes = abs(scaleValue) * size(q) @ size(k).swapaxes(2, 3) + size(bias)
    ulps = 8 + 2 * score_sizes.max(initial=0)
    result, scale = (in_layout(each.sum(3), inputLayout) for each in (terms, size(terms)))
    return Expected(result, F32, ulps, scale), None


ORACLES = {"FusedInferAttentionScoreV2": attention}
