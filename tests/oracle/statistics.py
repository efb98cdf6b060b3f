"""Variances, log-sum-exp and histograms."""

import numpy as np

from tools.binding.arrays import is_exact

from .harness.expected import Expected, size
from .harness.numbers import F32, F64, compute_type, convert, operand, widen
from .reduce import SUM_ULPS, over


def moments(finish, with_mean):
    def oracle(self, dim, correction, keepDim, out):
        # NumPy adds up columns one row at a time, which in float64 loses too much.
        x, axes = widen(self).astype(np.longdouble), over(self, dim, keepDim)
        count = np.float64(self.size // max(out.size, 1))
        mean = x.sum(axes["axis"], keepdims=True) / count
        deviations = x - mean
        squares = (deviations**2).sum(**axes) - deviations.sum(**axes) ** 2 / count
        value = finish(squares / np.maximum(count - correction, 0)).astype(F64)
        spread = Expected(value, self.dtype, 1 if self.dtype == F32 else SUM_ULPS)
        center = np.where(np.isinf(mean), np.nan, mean).reshape(np.shape(value)).astype(F64)
        scale = size(widen(self)).sum(**axes) / count
        return (spread, Expected(center, self.dtype, spread.ulps, scale)) if with_mean else spread

    return oracle


def log_sum_exp(self, dim, keepDim):
    dtype = F32 if is_exact(self.dtype) else self.dtype
    x, axes = operand(self, dtype), over(self, dim, keepDim)
    largest = x.max(axes["axis"], keepdims=True, initial=-np.inf)
    shift = np.where(np.isfinite(largest), largest, 0)
    logarithm = np.log(np.exp(x - shift).sum(**axes))
    value = logarithm + shift.reshape(np.shape(logarithm))
    return Expected(value, dtype, SUM_ULPS, size(value) + size(logarithm) + 1)


def histogram(self, bins, min, max):
    """An element's bin is rounded as PyTorch rounds it, in the compute type."""
    dtype = F64 if is_exact(self.dtype) else compute_type(self.dtype)
    x, low, high = (convert(each, dtype) for each in (self.ravel(), min, max))
    if low == high and x.size:
        margin = dtype.type(x.min() == x.max())
        low, high = x.min() - margin, x.max() + margin
    places = (x[(low <= x) & (x <= high)] - low) * dtype.type(bins) / (high - low)
    return np.bincount(np.minimum(places.astype(np.int64), bins - 1), minlength=bins)


def bincount(self, weights, out):
    terms = None if weights is None else convert(weights, F64)
    totals = np.bincount(self.astype(np.int64), terms, out.size)
    return totals if weights is None else totals.astype(F64)


ORACLES = {
    "VarCorrection": moments(np.asarray, with_mean=False),
    "VarMean": moments(np.asarray, with_mean=True),
    "Std": moments(np.sqrt, with_mean=False),
    "StdMeanCorrection": moments(np.sqrt, with_mean=True),
    "LogSumExp": log_sum_exp,
    "Histc": histogram,
    "Bincount": bincount,
}
