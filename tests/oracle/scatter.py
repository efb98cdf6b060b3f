"""Writes by index."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import convert, widen


def entries(x, dim):
    """A view with the indexed axis first."""
    return np.moveaxis(np.atleast_1d(x), dim, 0)


def index_copy(self, dim, index, source):
    result = self.copy()
    for place, entry in zip(np.atleast_1d(index), entries(source, dim), strict=True):
        entries(result, dim)[place] = entry
    return result


def index_fill(self, dim, index, value):
    result = self.copy()
    entries(result, dim)[list(index)] = convert(value, self.dtype)
    return result


def scattered(self, dim, index, src, combine):
    """One entry of index at a time: within one, no two elements reach the same place."""
    result = self.copy()
    if index.size:
        picks, target = entries(index, dim), entries(result, dim)
        source = entries(src, dim)[tuple(map(slice, picks.shape))]
        others = tuple(np.indices(picks.shape[1:]))
        for pick, values in zip(picks, source, strict=True):
            target[(pick, *others)] = combine(target[(pick, *others)], values)
    return result


def scatter(self, dim, index, src, reduce):
    if reduce == 0:
        return scattered(self, dim, index, src, lambda _, new: new)
    formula = np.add if reduce == 1 else np.multiply
    result = scattered(
        self, dim, index, src, lambda a, b: convert(formula(widen(a), widen(b)), self.dtype)
    )
    if self.dtype.kind != "c":
        return result
    terms = scattered(np.ones(self.shape), dim, index, np.ones(src.shape), np.add)
    scale = scattered(size(widen(self)), dim, index, size(widen(src)), formula)
    return Expected(widen(result), self.dtype, 4 * terms, scale)


ORACLES = {"IndexCopy": index_copy, "IndexFill": index_fill, "Scatter": scatter}
