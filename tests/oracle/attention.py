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


def hidden_in(block, call):
    mask, mode = call["attenMask"], call.get("sparseMode")
    if mask is None:
        return False
    if mode not in (2, 3, 4):
        return covering(mask[:, None] if mask.ndim == 3 else mask, block) != 0
    queries, keys = block.shape[2:]
    ahead = np.arange(keys) - np.arange(queries)[:, None] - (0 if mode == 2 else keys - queries)
    return (ahead > call["nextTokens"]) | (-ahead > call["preTokens"]) if mode == 4 else ahead > 0


def hidden_in_batches(scores, call):
    """What the mask hides, and all past each batch's actual lengths."""
    hidden = np.ones(scores.shape, bool)
    queries, keys = (
        np.broadcast_to(call.get(name) or rows, len(scores))
        for name, rows in zip(
            ("actualSeqLengths", "actualSeqLengthsKv"), scores.shape[2:], strict=True
        )
    )
    is_band = call.get("sparseMode") in (2, 3, 4)
    masked = np.broadcast_to(hidden_in(scores, call), scores.shape)
    for batch, (rows, cols) in enumerate(zip(queries, keys, strict=True)):
        part = np.s_[batch : batch + 1, :, :rows, :cols]
        hidden[part] = hidden_in(scores[part], call) if is_band else masked[part]
    return hidden


def attention(query, key, value, pseShift, inputLayout, scaleValue, **others):
    heads = others["numHeads"]
    key_heads = others["numKeyValueHeads"] or heads
    q = by_heads(query, inputLayout, heads)
    k, v = (
        by_heads(x, inputLayout, key_heads).repeat(heads // key_heads, 1) for [x] in (key, value)
    )
    scores = scaleValue * q @ k.swapaxes(2, 3)
    bias = np.zeros_like(scores) if pseShift is None else covering(pseShift, scores)
    hidden = (bias == -np.inf) | hidden_in_batches(scores, others)
    scores = np.where(hidden, -np.inf, scores + bias)
    weights = np.exp(scores - scores.max(3, keepdims=True, initial=-np.inf))
    weights = np.where(hidden, 0, weights / weights.sum(3, keepdims=True))
    terms = np.where(hidden[..., None], 0, weights[..., None] * v[:, :, None])
    # An error in a score is a relative error in its weight.
    score_sizes = abs(scaleValue) * size(q) @ size(k).swapaxes(2, 3) + size(bias)
    ulps = 8 + 2 * score_sizes.max(initial=0)
    result, scale = (in_layout(each.sum(3), inputLayout) for each in (terms, size(terms)))
    return Expected(result, F32, ulps, scale)


ORACLES = {
    "FusedInferAttentionScoreV2": lambda **call: (attention(**call), None),
    "IncreFlashAttentionV4": attention,
    "PromptFlashAttentionV3": lambda key, value, **call: attention(
        key=[key], value=[value], **call
    ),
}
