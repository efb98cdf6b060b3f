"""Largest and smallest elements, and questions about any or all of them."""

import numpy as np

from tools.binding.arrays import is_exact

from .harness.expected import Expected
from .harness.numbers import convert, result_type, widen
from .reduce import over


def extreme(function):
    def oracle(self, dim=None, keepDim=False):
        dims = [dim] if isinstance(dim, int) else dim
        value = np.asarray(function(widen(self), **over(self, dims, keepDim)))
        # The least slack there is, and only so that a zero may have either sign.
        slack = 0 if is_exact(self.dtype) else value == 0
        return Expected(value, self.dtype, slack, np.zeros(value.shape))

    return oracle


def place(function):
    def oracle(self, dim, keepDim):
        return np.asarray(function(widen(self), dim if self.ndim else None, keepdims=keepDim))

    return oracle


def both(first, second):
    def oracle(self, dim=None, keepDim=False):
        return first(self, dim, keepDim), second(self, dim, keepDim)

    return oracle


def truth(function):
    return lambda self, dim, keepDim: np.asarray(
        function(widen(self) != 0, **over(self, dim, keepDim))
    )


def matching(a, b):
    dtype = result_type(a, b)
    return np.asarray(widen(convert(a, dtype)) == widen(convert(b, dtype)))


def equal(self, other, out):
    return np.full(out.shape, self.shape == other.shape and matching(self, other).all())


def is_in(element, testElements, invert, out):
    found = matching(element, testElements)
    return np.reshape((found.any() if testElements.ndim else found) != invert, out.shape)


largest, smallest = extreme(np.max), extreme(np.min)

ORACLES = {
    **dict.fromkeys(("Max", "Amax"), largest),
    **dict.fromkeys(("Min", "Amin"), smallest),
    **dict.fromkeys(("Aminmax", "AminmaxAll", "AminmaxDim"), both(smallest, largest)),
    "ArgMax": place(np.argmax),
    "ArgMin": place(np.argmin),
    "MaxDim": both(largest, place(np.argmax)),
    "MinDim": both(smallest, place(np.argmin)),
    "All": truth(np.all),
    "Any": truth(np.any),
    "Equal": equal,
    "IsIn": is_in,
}
