"""Sorts."""

import numpy as np

from .harness.numbers import widen


def argsort(self, dim, descending):
    # Ranks can be negated whatever the dtype. np.unique merges NaNs and puts them last.
    ranks = np.unique(widen(self), return_inverse=True)[1].reshape(self.shape or 1)
    return np.argsort(-ranks if descending else ranks, dim, kind="stable").reshape(self.shape)


ORACLES = {"Argsort": argsort}
