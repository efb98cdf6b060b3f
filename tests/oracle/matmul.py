"""Matrix products."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import F32, operand, promote, widen


def product(a, b):
    """BLAS libraries may skip a zero factor, and so lose a NaN. einsum never does."""
    subscripts = {(1, 1): "k,k", (1, 2): "k,...kn", (2, 1): "...mk,k->...m"}
    ranks = min(a.ndim, 2), min(b.ndim, 2)
    return np.einsum(subscripts.get(ranks, "...mk,...kn"), a, b)


def sum_ulps(depth):
    return 4 + np.sqrt(depth)


def matmul(self, out, mat2=None, vec=None):
    other = vec if mat2 is None else mat2
    dtype = promote(promote(self.dtype, other.dtype), out.dtype)
    a, b = operand(self, dtype), operand(other, dtype)
    return Expected(product(a, b), dtype, sum_ulps(a.shape[-1]), product(size(a), size(b)))


def quantised_matmul(x, weight, antiquantScale, bias, antiquantGroupSize):
    x, scale = widen(x), widen(antiquantScale)
    depth = x.shape[-1]
    if antiquantGroupSize:
        scale = scale[..., np.arange(depth) // antiquantGroupSize, :]
    w = widen(weight) * scale
    bias = 0 if bias is None else widen(bias)
    terms = product(size(x), size(w)) + size(bias)
    return Expected(product(x, w) + bias, F32, sum_ulps(depth), terms)


ORACLES = dict.fromkeys(["Matmul", "Mm", "BatchMatMul", "Mv"], matmul) | {
    "WeightQuantBatchMatmulV2": quantised_matmul,
    "TransMatmulWeight": lambda mmWeightRef: mmWeightRef,
}
