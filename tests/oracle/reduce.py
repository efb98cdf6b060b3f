"""Reductions, and the sum of a list."""

import functools
import math

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import BF16, F16, F32, F64, convert, operand, result_type, widen

# Sums run in several chains and tiers, and only those of 16-bit floats are narrower than f64.
SUM_ULPS = 16


def over(x, dims, keep):
    """The keywords of a NumPy reduction. No dims stand for all."""
    return {"axis": tuple(dims) if dims and x.ndim else None, "keepdims": keep}


def reduce_sum(self, dims, keepDims, out):
    x, axes = widen(convert(self, out.dtype)), over(self, dims, keepDims)
    ulps = SUM_ULPS if out.dtype in (F16, BF16, F64) or out.itemsize == 16 else 1
    return Expected(x.sum(**axes), out.dtype, ulps, size(x).sum(**axes))


def mean(self, dim, keepDim, out):
    total = reduce_sum(self, dim, keepDim, out)
    count = np.float64(self.size // max(out.size, 1))
    parts = [part / count for part in (total.value.real, total.value.imag)]
    value = np.stack(parts, -1).view(complex)[..., 0] if out.dtype.kind == "c" else parts[0]
    return Expected(value, out.dtype, total.ulps, total.scale / count)


def norm(self, order, dim, keepDim, out):
    x, axes, order = np.abs(widen(self)), over(self, dim, keepDim), float(order)
    if order == 0:
        value = (x != 0).sum(**axes).astype(F64)
    elif math.isinf(order):
        value = x.max(**axes) if order > 0 else x.min(**axes)
    else:
        value = (x**order).sum(**axes) ** (1 / order)
    return Expected(value, F64 if out.dtype == F64 else F32, SUM_ULPS)


def nansum(self, dims, keepDims, out):
    return reduce_sum(np.where(np.isnan(widen(self)), 0, widen(self)), dims, keepDims, out)


def product(self, out, dim=None, keepDim=False):
    x, axes = widen(convert(self, out.dtype)), over(self, None if dim is None else [dim], keepDim)
    return Expected(x.prod(**axes), F64 if out.dtype in (F16, BF16, F32) else out.dtype, x.size)


def trace(self, out):
    return reduce_sum(np.diagonal(self), None, False, out)


def list_sum(tensors):
    dtype = result_type(*tensors)
    terms = [operand(each, dtype) for each in tensors]
    value, scale = (functools.reduce(np.add, each) for each in (terms, map(size, terms)))
    return Expected(value, dtype, len(terms), scale)


ORACLES = {
    "ReduceSum": reduce_sum,
    "ReduceNansum": nansum,
    "Mean": mean,
    "Norm": norm,
    "LinalgVectorNorm": norm,
    "Prod": product,
    "ProdDim": product,
    "Trace": trace,
    "Sum": list_sum,
}
