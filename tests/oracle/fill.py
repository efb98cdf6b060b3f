"""Fills, triangles and ranges."""

import numpy as np

from tools.binding.arrays import is_exact

from .harness.expected import Expected
from .harness.numbers import F64, convert


def fill(self, value, mask=True):
    return np.where(mask, convert(value.reshape(()), self.dtype), self)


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


def closed_range(start, end, step, out):
    if all(is_exact(each.dtype) for each in (start, end, step)):
        return convert(np.arange(int(start), int(end) + np.sign(int(step)), int(step)), out.dtype)
    count = int((float(end) - float(start)) / float(step)) + 1
    return convert(float(start) + np.arange(count) * float(step), out.dtype)


def spaced(start, end, steps, out):
    """The later half is counted back from the end."""
    start, end = (np.trunc(float(x)) if is_exact(out.dtype) else float(x) for x in (start, end))
    at, step = np.arange(steps), (end - start) / max(steps - 1, 1)
    return np.where(at < max(steps // 2, 1), start + at * step, end - at[::-1] * step)


def linspace(start, end, steps, out):
    real, imaginary = (spaced(part(start), part(end), steps, out) for part in (np.real, np.imag))
    return convert(np.stack([real, imaginary], -1).view(complex)[:, 0], out.dtype)


def logspace(start, end, steps, base, out):
    powers = base ** spaced(start, end, steps, out)
    return convert(powers, out.dtype) if is_exact(out.dtype) else Expected(powers, F64, 4)


def fill_diagonal(self, fillValue, wrap):
    result = self.copy()
    if self.size:
        np.fill_diagonal(result, convert(fillValue, self.dtype), wrap)
    return result


def one_hot(self, numClasses, onValue, offValue, axis):
    is_hot = self[..., None] == np.arange(numClasses)
    return np.moveaxis(np.where(is_hot, onValue[0], offValue[0]), -1, axis)


ORACLES = {
    "One": lambda self: np.ones(self.shape, self.dtype),
    "Eye": lambda n, m, out: np.eye(n, m, dtype=out.dtype),
    "FillDiagonal": fill_diagonal,
    "OneHot": one_hot,
    "Range": closed_range,
    "Linspace": linspace,
    "LogSpace": logspace,
    "Zero": lambda self: np.zeros(self.shape, self.dtype),
    "Fill": fill,
    "MaskedFill": fill,
    "Tril": triangle(np.tril),
    "Triu": triangle(np.triu),
    "Arange": arange,
}
