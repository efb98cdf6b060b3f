"""Linear systems, by the inverse matrix."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import promote, widen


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


ORACLES = {"TriangularSolve": triangular_solve}
