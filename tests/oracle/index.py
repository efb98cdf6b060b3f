"""Indexing by several tensors and by masks, and the operators whose shapes depend on data."""

import numpy as np

from .harness.numbers import convert, widen

FLAT = 1000  # in place of a dim


def subscript(indices):
    return tuple(slice(None) if each.shape == (0,) else each for each in indices)


def put(self, where, values, accumulate=False):
    """Writes the elements in order, and rounds each sum."""
    places = np.asarray(np.arange(self.size).reshape(self.shape)[where])
    values = convert(values, self.dtype)
    values = np.broadcast_to(values, places.shape)
    places, values, result = places.reshape(-1), values.reshape(-1), self.flatten()
    while places.size:
        _, first = np.unique(places, return_index=True)
        new = values[first]
        sums = convert(widen(result[places[first]]) + widen(new), self.dtype)
        result[places[first]] = sums if accumulate else new
        places, values = np.delete(places, first), np.delete(values, first)
    return result.reshape(self.shape)


def put_flat(self, index, source, accumulate):
    flat = put(self.reshape(-1), index.reshape(-1), source.reshape(-1), accumulate)
    return flat.reshape(self.shape)


def scatter_update(self, indices, updates, axis):
    result = self.copy()
    pairs = indices if indices.ndim == 2 else enumerate(indices)
    for (batch, start), part in zip(pairs, np.moveaxis(updates, axis, 1), strict=True):
        np.moveaxis(result, axis, 1)[batch, start : start + len(part)] = part
    return result


def masked_select(self, mask):
    self, mask = np.broadcast_arrays(self, widen(mask) != 0)
    return self[mask]


def masked_scatter(self, mask, source):
    result, mask = self.copy(), np.broadcast_to(widen(mask) != 0, self.shape)
    result[mask] = source.reshape(-1)[: mask.sum()]
    return result


def nonzero(self):
    return np.argwhere(widen(self) != 0)


def unique(sorts):
    def oracle(self, returnInverse, inverseOut, dim=FLAT, returnCounts=False, countsOut=None):
        items = self.reshape(-1) if dim == FLAT else np.moveaxis(self, dim, 0)
        keys = widen(items).reshape(len(items), items[:1].size)
        order = np.lexsort(keys.T[::-1]) if sorts and keys.size else np.arange(len(keys))
        starts = np.ones(len(keys), bool)
        starts[1:] = (keys[order[1:]] != keys[order[:-1]]).any(axis=1)
        runs, kept = np.cumsum(starts) - 1, items[order[starts]]
        inverse = runs[np.argsort(order)].reshape(self.shape if dim == FLAT else -1)
        gives_all = sorts and dim != FLAT
        results = (
            kept if dim == FLAT else np.moveaxis(kept, 0, dim),
            inverse if returnInverse or gives_all else inverseOut,
            np.bincount(runs) if returnCounts or gives_all else countsOut,
        )
        return results[: 2 if countsOut is None else 3]

    return oracle


ORACLES = {
    "Index": lambda self, indices: np.asarray(self[subscript(indices)]),
    "IndexPutImpl": lambda self, indices, values, accumulate: put(
        self, subscript(indices), values, accumulate
    ),
    "Take": lambda self, index: np.asarray(self.reshape(-1)[index]),
    "Put": put_flat,
    "ScatterNdUpdate": lambda self, indices, updates: put(
        self, tuple(np.moveaxis(indices, -1, 0)), updates
    ),
    "ScatterUpdate": scatter_update,
    "MaskedSelect": masked_select,
    "MaskedScatter": masked_scatter,
    "Nonzero": nonzero,
    "NonzeroV2": lambda self: nonzero(self).T,
    "Unique": unique(sorts=True),
    "Unique2": unique(sorts=True),
    "UniqueDim": unique(sorts=True),
    "UniqueConsecutive": unique(sorts=False),
}
