"""Running sums."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import C64, C128, F32, F64, convert, widen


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


ORACLES = {"Cumsum": cumsum, "CumsumV2": cumsum}
