"""Sorts, picks by rank and searches."""

import numpy as np

from .harness.numbers import convert, result_type, widen


def argsort(self, dim, descending):
    # Ranks can be negated whatever the dtype. np.unique merges NaNs and puts them last.
    ranks = np.unique(widen(self), return_inverse=True)[1].reshape(self.shape or 1)
    return np.argsort(-ranks if descending else ranks, dim, kind="stable").reshape(self.shape)


def take(self, places, dim, shape):
    """The values at some places, and those places."""
    values = np.take_along_axis(np.atleast_1d(self), np.atleast_1d(places), dim)
    return values.reshape(shape), places.reshape(shape)


def sort(self, dim, descending):
    return take(self, argsort(self, dim, descending), dim, self.shape)


def top(self, k, dim, largest, out):
    places = np.atleast_1d(argsort(self, dim, largest)).take(range(k), dim)
    return take(self, places, dim, places.shape if self.ndim else out.shape)


def at_rank(self, ranks, dim, keepDim):
    places = np.take_along_axis(np.atleast_1d(argsort(self, dim, False)), ranks, dim)
    shape = places.shape if keepDim else places.squeeze(dim).shape
    return take(self, places, dim, shape if self.ndim else ())


def kth_value(self, k, dim, keepDim):
    return at_rank(self, np.full([1] * max(self.ndim, 1), k - 1), dim, keepDim)


def median(skips_nan):
    def oracle(self, dim, keepDim):
        x = np.atleast_1d(widen(self))
        length, numbers = x.shape[dim], (x == x).sum(dim, keepdims=True)
        middle = (np.where(numbers, numbers, length) - 1) // 2
        ranks = middle if skips_nan else np.where(numbers < length, numbers, middle)
        return at_rank(self, ranks, dim, keepDim)

    return oracle


def whole(along):
    return lambda self: (
        along(self.ravel(), 0, False)[0] if self.size else convert(np.float64("nan"), self.dtype)
    )


def search(sequence, self, right, sorter=None):
    """PyTorch's bisection, which also settles where values go in an unsorted sequence."""
    dtype = result_type(sequence, self)
    rows = sequence if sorter is None else np.take_along_axis(sequence, sorter, -1)
    rows, values = widen(convert(rows, dtype)), np.atleast_1d(widen(convert(self, dtype)))
    rows = rows.reshape((1,) * (values.ndim - rows.ndim) + rows.shape)
    low, high = np.zeros(values.shape, np.int64), np.full(values.shape, rows.shape[-1])
    while (is_open := low < high).any():
        middle = (low + high) // 2
        x = np.take_along_axis(rows, middle * is_open, -1)
        goes_left = x > values if right else x >= values
        low = np.where(is_open & ~goes_left, middle + 1, low)
        high = np.where(goes_left, middle, high)
    return low.reshape(self.shape)


ORACLES = {
    "Argsort": argsort,
    "Sort": sort,
    "Topk": top,
    "Kthvalue": kth_value,
    "MedianDim": median(skips_nan=False),
    "NanMedianDim": median(skips_nan=True),
    "Median": whole(median(skips_nan=False)),
    "NanMedian": whole(median(skips_nan=True)),
    "SearchSorted": search,
    "Bucketize": search,
}
