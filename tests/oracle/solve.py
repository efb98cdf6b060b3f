"""Linear systems, by the inverse matrix."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import F64, promote, widen


def triangular_solve(self, A, upper, transpose, unitriangular, xOut):
    n = A.shape[-1]
    a = np.triu(widen(A)) if upper else np.tril(widen(A))
    if unitriangular:
        a = np.where(np.eye(n, dtype=bool), 1, a)
    a = a.swapaxes(-1, -2) if transpose else a
    inverse = np.linalg.inv(a)
    x = inverse @ widen(self)
    # Substitution solves exactly a system whose coefficients are each off by some roundings.
    scale = size(inverse) @ size(a) @ size(x)
    dtype = promote(promote(self.dtype, A.dtype), xOut.dtype)
    return Expected(x, dtype, 8 + 2 * n, scale), np.broadcast_to(A, (*x.shape[:-1], n))


def inverse(self, out):
    value = np.linalg.inv(widen(self))
    largest = np.broadcast_to(size(value).max(initial=0), value.shape)
    return Expected(value, promote(self.dtype, out.dtype), 8 + 2 * self.shape[-1], largest)


def slogdet(self):
    sign, logarithm = map(np.asarray, np.linalg.slogdet(widen(self)))
    return sign, Expected(logarithm, F64, 8 + 2 * self.shape[-1], size(logarithm) + 1)


ORACLES = {"TriangularSolve": triangular_solve, "Inverse": inverse, "Slogdet": slogdet}
