"""Gathers."""

import numpy as np


def gather(self, dim, index, out, batchDims=0):
    self = np.atleast_1d(self)
    dim %= self.ndim
    batchDims += index.ndim * (batchDims < 0)
    result = np.empty(
        self.shape[:dim] + index.shape[batchDims:] + self.shape[dim + 1 :], self.dtype
    )
    for batch in np.ndindex(index.shape[:batchDims] if result.size else 0):
        result[batch] = np.take(self[batch], index[batch], dim - batchDims)
    keeps_axis = index.ndim == 0 and out.ndim > result.ndim  # either shape is legal
    return np.expand_dims(result, dim) if keeps_axis else result


def index_select(self, dim, index):
    picked = np.take(np.atleast_1d(self), np.atleast_1d(index), dim)
    return picked if self.ndim else picked.reshape(())


def gather_elements(self, dim, index):
    self, picks = np.atleast_1d(self, index)
    places = list(np.indices(picks.shape, sparse=True))
    places[dim] = picks
    return self[tuple(places)].reshape(index.shape)


ORACLES = {
    "GatherV2": gather,
    "GatherV3": gather,
    "IndexSelect": index_select,
    "Gather": gather_elements,
}
