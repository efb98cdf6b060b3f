"""Writes by index."""

import numpy as np

from tools.binding.arrays import is_exact

from .harness.expected import Expected, size
from .harness.numbers import convert, operand, widen

REPLACE, ADD, MULTIPLY, LARGEST, SMALLEST, MEAN = range(6)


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
    entries(result, dim)[np.asarray(index, int)] = convert(value, self.dtype)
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


def largest(kept, new):
    return np.where((widen(new) > widen(kept)) | np.isnan(widen(new)), new, kept)


def smallest(kept, new):
    return np.where((widen(new) < widen(kept)) | np.isnan(widen(new)), new, kept)


def scatter(self, dim, index, src=None, value=None, reduce=ADD, includeSelf=True):
    if src is None:
        src = np.broadcast_to(convert(value, self.dtype), index.shape)
    if reduce == REPLACE:
        return scattered(self, dim, index, src, lambda _, new: new)
    hits = scattered(np.zeros(self.shape, int), dim, index, np.ones(src.shape, int), np.add)
    if reduce in (LARGEST, SMALLEST):
        # The first to arrive is as good a start as any.
        reverse = np.flip(np.atleast_1d(src)[tuple(map(slice, index.shape))], dim)
        first = self if includeSelf else scatter(self, dim, np.flip(index, dim), reverse, reduce=0)
        return scattered(first, dim, index, src, largest if reduce == LARGEST else smallest)
    if not includeSelf:
        self = np.where(hits, np.array(reduce == MULTIPLY, self.dtype), self)
    formula = np.multiply if reduce == MULTIPLY else np.add
    result = scattered(
        self, dim, index, src, lambda a, b: convert(formula(widen(a), widen(b)), self.dtype)
    )
    if reduce == MEAN and index.size:
        count = np.maximum(hits + includeSelf, 1).astype(widen(result).dtype)
        divide = np.floor_divide if is_exact(self.dtype) else np.divide
        result = convert(divide(widen(result), count), self.dtype)
    if self.dtype.kind != "c":
        return result
    scale = scattered(size(widen(self)), dim, index, size(widen(src)), formula)
    return Expected(widen(result), self.dtype, 4 * (hits + 1), scale)


def index_add(self, dim, index, source, alpha):
    factor = operand(alpha, self.dtype)
    terms = source if widen(alpha) == 1 else convert(widen(source) * factor, self.dtype)
    picks = np.broadcast_to(index, np.moveaxis(source, dim, -1).shape)
    return scatter(self, dim, np.moveaxis(picks, -1, dim), terms)


def summed(shape, dim, places, terms):
    """Sums of entries along dim, each of which goes to its place."""
    wide = widen(terms)
    total, scale = np.zeros(shape, wide.dtype), np.zeros(shape)
    np.add.at(entries(total, dim), places, entries(wide, dim))
    np.add.at(entries(scale, dim), places, size(entries(wide, dim)))
    return Expected(total, terms.dtype, np.bincount(places, minlength=1).max() + 1, scale)


def unfold_grad(gradOut, inputSizes, dim, size, step):
    dim %= len(inputSizes)
    places = (np.arange(gradOut.shape[dim])[:, None] * step + np.arange(size)).reshape(-1)
    shape = (*inputSizes[:dim], places.size, *inputSizes[dim + 1 :])
    return summed(inputSizes, dim, places, np.moveaxis(gradOut, -1, dim + 1).reshape(shape))


ORACLES = {
    "IndexCopy": index_copy,
    "IndexFill": index_fill,
    "IndexAdd": index_add,
    "IndexAddV2": index_add,
    "Scatter": scatter,
    "ScatterValue": scatter,
    "ScatterAdd": scatter,
    "ScatterReduce": scatter,
    "UnfoldGrad": unfold_grad,
}
