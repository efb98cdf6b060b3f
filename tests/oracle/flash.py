"""Fused attention for training and its gradient, with the whole score matrix."""

import numpy as np

from .attention import by_heads, covering, hidden_in, in_layout
from .draws import Stream
from .harness.expected import Expected, size
from .harness.numbers import F32, widen


def sequences(call, queries, keys):
    """The rows and columns of the scores that each sequence has."""
    ends = [call.get("actualSeqQLen") or [queries], call.get("actualSeqKvLen") or [keys]]
    return zip(*(map(slice, [0, *each], each) for each in ends), strict=True)


def kept_bits(call, count):
    if call["dropMask"] is None:
        return Stream(call["seed"], call["offset"]).fractions(count, F32) < call["keepProb"]
    return np.unpackbits(call["dropMask"], bitorder="little")


class Scores:
    """The scores of a call, as [B, N, S, T], with keys and values repeated for each head."""

    def __init__(self, call):
        self.layout, self.heads, self.scale = (
            call["inputLayout"],
            call["headNum"],
            call["scaleValue"],
        )
        self.q = by_heads(call["query"], self.layout, self.heads)
        self.key_heads = call["key"].shape[2] // self.q.shape[3]  # for BSH and SBH
        self.k, self.v = (by_heads(call[x], self.layout, self.key_heads) for x in ("key", "value"))
        self.group = self.heads // self.k.shape[1]
        self.k, self.v = self.k.repeat(self.group, 1), self.v.repeat(self.group, 1)
        dots = self.q @ self.k.swapaxes(2, 3)
        pse = np.zeros_like(dots) if call["pse"] is None else covering(call["pse"], dots)
        self.pse_scale = self.scale if call.get("pseType", 1) else 1
        self.hidden, self.factor = np.ones(dots.shape, bool), np.ones(dots.shape)
        drops = call["keepProb"] < 1
        bits = kept_bits(call, dots.size) if drops else None
        for rows, cols in sequences(call, *dots.shape[2:]):
            block = pse[:, :, rows, cols]
            self.hidden[:, :, rows, cols] = (block == -np.inf) | hidden_in(block, call)
            if drops:
                kept, bits = bits[: block.size], bits[block.size :]
                self.factor[:, :, rows, cols] = kept.reshape(block.shape) / call["keepProb"]
        self.value = np.where(self.hidden, -np.inf, self.scale * dots + self.pse_scale * pse)
        sizes = abs(self.scale) * size(self.q) @ size(self.k).swapaxes(2, 3) + size(pse)
        self.largest = sizes.max(initial=0)
        self.ulps = 8 + 2 * self.largest  # an error in a score is a relative error in its weight
        self.statistics_layout = "TND" if self.layout == "TND" else "BNSD"

    def expect(self, value, terms, layout=None):
        value, terms = (in_layout(each, layout or self.layout) for each in (value, terms))
        return Expected(value, F32, self.ulps, terms)

    def statistic(self, value, terms):
        return self.expect(value.repeat(8, 3), terms.repeat(8, 3), self.statistics_layout)

    def by_key_heads(self, x):
        return x.reshape(x.shape[0], self.heads // self.group, self.group, *x.shape[2:]).sum(2)


NOTHING = np.zeros(0, F32)


def flash(**call):
    s = Scores(call)
    top = s.value.max(3, keepdims=True, initial=-np.inf)
    weights = np.where(s.hidden, 0, np.exp(s.value - top))
    total = weights.sum(3, keepdims=True)
    weights = weights * s.factor / total
    terms = np.where(s.hidden[..., None], 0, weights[..., None] * s.v[:, :, None])
    return (
        s.statistic(top, np.full_like(top, 1)),
        s.statistic(total, total),
        NOTHING,
        s.expect(terms.sum(3), size(terms).sum(3)),
    )


def sum_to_shape(x, shape):
    kept = (1,) * (x.ndim - len(shape)) + shape[-x.ndim :]
    return x.sum(tuple(i for i in range(x.ndim) if kept[i] == 1), keepdims=True).reshape(shape)


def flash_grad(**call):
    s = Scores(call)
    dy, out = (by_heads(call[x], s.layout, s.heads) for x in ("dy", "attentionIn"))
    top, total = (
        by_heads(call[x], s.statistics_layout, s.heads)[..., :1]
        for x in ("softmaxMax", "softmaxSum")
    )
    weights = np.where(s.hidden | (total == 0), 0, np.exp(s.value - top) / total)

    def gradients(see, sign):
        """With `size` and +1, the sizes of their terms."""
        mean = (see(dy) * see(out)).sum(3, keepdims=True)
        ds = weights * (s.factor * (see(dy) @ see(s.v).swapaxes(2, 3)) + sign * mean)
        return (
            see(s.scale) * ds @ see(s.k),
            s.by_key_heads(see(s.scale) * ds.swapaxes(2, 3) @ see(s.q)),
            s.by_key_heads((weights * s.factor).swapaxes(2, 3) @ see(dy)),
            see(s.pse_scale) * ds,
        )

    *pairs, dpse = zip(gradients(widen, -1), gradients(size, 1), strict=True)
    results = [s.expect(*pair) for pair in pairs] + [NOTHING]
    if call["pse"] is not None:
        value, terms = (sum_to_shape(each, call["pse"].shape) for each in dpse)
        results[3] = Expected(value, F32, s.ulps, terms)
    if "dsink" in call:
        return *results[:3], None, None, results[3], NOTHING
    return tuple(results)


FORMS = {
    flash: ["Score", "ScoreV2", "ScoreV4", "VarLenScore"],
    flash_grad: ["ScoreGrad", "ScoreGradV2", "ScoreGradV4", "UnpaddingScoreGrad"],
}
ORACLES = {f"FlashAttention{form}": oracle for oracle, forms in FORMS.items() for form in forms}
