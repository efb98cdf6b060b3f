"""Running sums, products and extremes."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import BF16, C64, C128, F16, F32, F64, convert, widen
from .sort import take


def cumsum(self, dim, out, exclusive=False, reverse=False):
    def running(terms):
        rows = np.moveaxis(np.atleast_1d(terms), dim, 0)[:: -1 if reverse else 1]
        if exclusive:
            rows = np.concatenate([np.zeros_like(rows[:1]), rows[:-1]])
        sums = np.cumsum(rows, 0)[:: -1 if reverse else 1]
        return np.moveaxis(sums, 0, dim).reshape(self.shape)

    x = widen(convert(self, out.dtype))
    accumulator = {F32: F64, C64: C128}.get(out.dtype, out.dtype)
    additions = running(np.ones(self.shape))  # a bound for any order of summation
    return Expected(running(x), accumulator, additions + 1, running(size(x)))


def cumprod(self, dim, out):
    products = np.cumprod(np.atleast_1d(widen(convert(self, out.dtype))), int(dim))
    dtype = F64 if out.dtype in (F16, BF16, F32) else out.dtype
    return Expected(products.reshape(self.shape), dtype)


def running_extreme(function):
    def oracle(self, dim):
        x = np.moveaxis(np.atleast_1d(widen(self)), dim, -1)
        is_taken = (x == function.accumulate(x, -1)) | (x != x)
        places = np.maximum.accumulate(is_taken * np.arange(x.shape[-1]), -1)
        return take(self, np.moveaxis(places, -1, dim), dim, self.shape)

    return oracle


ORACLES = {
    "Cumsum": cumsum,
    "CumsumV2": cumsum,
    "Cumprod": cumprod,
    "Cummax": running_extreme(np.maximum),
    "Cummin": running_extreme(np.minimum),
}
