"""Distances between rows, and limiting the norms of slices."""

import numpy as np

from .harness.expected import Expected
from .harness.numbers import widen
from .reduce import SUM_ULPS, norm


def distances(x1, x2, order):
    differences = widen(x1)[..., None, :] - widen(x2)[..., None, :, :]
    if differences.shape[-1] == 0:
        return Expected(differences.sum(-1), x1.dtype)
    return Expected(norm(differences, order, [-1], False, x1).value, x1.dtype, SUM_ULPS)


def pair_distances(self, order):
    square = distances(self, self, order).value
    return Expected(square[np.triu_indices(len(self), 1)], self.dtype, SUM_ULPS)


def renorm(self, order, dim, maxNorm):
    if not self.size:
        return self
    others = [axis for axis in range(self.ndim) if axis != dim % self.ndim]
    norms, limit = norm(self, order, others, True, self).value, float(maxNorm)
    factors = np.where(norms > limit, limit / (norms + 1e-7), 1)
    return Expected(widen(self) * factors, self.dtype, SUM_ULPS)


ORACLES = {"Cdist": distances, "Pdist": pair_distances, "Renorm": renorm}
