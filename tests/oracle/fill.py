"""Fills, triangles and ranges."""

import numpy as np

from tools.binding.arrays import is_exact

from .harness.numbers import convert


def fill(self, value, mask=True):
    return np.where(mask, convert(value, self.dtype), self)


def triangle(keep):
    def oracle(self, diagonal):
        reach = sum(self.shape[-2:])
        return keep(self, max(-reach, min(diagonal, reach))) if self.size else self

    return oracle


def arange(start, end, step, out):
    bounds = (start, end, step)
    if all(is_exact(each.dtype) for each in bounds):
        return convert(np.arange(*map(int, bounds)), out.dtype)
    count = len(np.arange(*map(float, bounds)))
    return convert(float(start) + np.arange(count) * float(step), out.dtype)


ORACLES = {
    "Zero": lambda self: np.zeros(self.shape, self.dtype),
    "Fill": fill,
    "MaskedFill": fill,
    "Tril": triangle(np.tril),
    "Triu": triangle(np.triu),
    "Arange": arange,
}
