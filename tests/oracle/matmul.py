"""Matrix products."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import F32, I64, INTEGER, convert, dtype_class, operand, promote, widen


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


def transposed_matmul(x1, x2, permX1, permX2, batchSplitFactor, out):
    plain = matmul(x1.transpose(permX1), out, x2.transpose(permX2))

    def arranged(x):
        parts = x.reshape(batchSplitFactor, len(x) // batchSplitFactor, *x.shape[1:])
        return parts.swapaxes(1, 2).reshape(out.shape)

    return Expected(arranged(plain.value), plain.dtype, plain.ulps, arranged(plain.scale))


def cross(self, other, dim):
    dtype = promote(self.dtype, other.dtype)
    a, b = operand(self, dtype), operand(other, dtype)
    first, second = (np.roll(a, -step, dim) * np.roll(b, step, dim) for step in (1, -1))
    return Expected(first - second, dtype, 4, size(first) + size(second))


def with_addend(multiply, left, right):
    """The oracle of beta * self + alpha * multiply(left, right), given those two's names."""

    def oracle(beta, alpha, out, **given):
        self, a, b = given.get("self", out), given[left], given[right]
        summed = promote(promote(a.dtype, b.dtype), out.dtype)
        dtype = promote(summed, self.dtype)
        x, a, b = (operand(each, dtype) for each in (self, a, b))
        beta, alpha = (
            operand(convert(each, I64) if dtype_class(dtype) == INTEGER else each, dtype)
            for each in (beta, alpha)
        )
        x = beta * x.reshape(x.shape[-out.ndim :]) if beta else np.zeros((), x.dtype)
        terms = size(alpha) * multiply(size(a), size(b)) + size(x)
        value = (alpha if a.size else 1) * multiply(a, b) + x
        depth = a.size // max(a.shape[-2], 1) if a.ndim > 1 else 1
        return Expected(
            value, summed if dtype_class(summed) > INTEGER else dtype, sum_ulps(depth), terms
        )

    return oracle


ORACLES = dict.fromkeys(["Matmul", "Mm", "BatchMatMul", "Mv"], matmul) | {
    "WeightQuantBatchMatmulV2": quantised_matmul,
    "Dot": lambda self, tensor, out: matmul(self, out, tensor),
    "TransposeBatchMatMul": transposed_matmul,
    "LinalgCross": cross,
    "Addmm": with_addend(product, "mat1", "mat2"),
    "Baddbmm": with_addend(product, "batch1", "batch2"),
    "Addbmm": with_addend(lambda a, b: product(a, b).sum(0), "batch1", "batch2"),
    "Addmv": with_addend(product, "mat", "vec"),
    "Addr": with_addend(np.multiply.outer, "vec1", "vec2"),
    "TransMatmulWeight": lambda mmWeightRef: mmWeightRef,
}
