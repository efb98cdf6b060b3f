"""Bits, rounding, and division with a whole quotient. Integers are worked in Python's own."""

import math

import numpy as np

from tools.binding.arrays import is_exact

from .arithmetic import ORACLES as ARITHMETIC
from .formulas import rounded
from .harness.expected import Expected, elementwise
from .harness.numbers import operand, result_type, widen


def on_integers(function, otherwise=None):
    """The oracle of function(a, b, width of the promoted type), which then wraps."""

    def oracle(self, other):
        dtype = result_type(self, other)
        a, b = operand(self, dtype), operand(other, dtype)
        if not is_exact(dtype):
            return otherwise(a, b, dtype)
        wrapped = np.vectorize(
            lambda a, b: function(int(a), int(b), 8 * dtype.itemsize) % 2**64, otypes=[np.uint64]
        )
        return Expected(wrapped(a, b).astype(a.dtype), dtype)

    return oracle


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def rounding(function):
    return elementwise(lambda self: function(self) if self.dtype.kind == "f" else self)


def round_decimals(self, decimals):
    if is_exact(self.dtype):
        return self
    scale, unscale = (np.multiply, np.divide)[:: 1 if decimals >= 0 else -1]
    unit = 10.0 ** abs(decimals)
    return Expected(
        unscale(np.rint(rounded(scale(widen(self), unit), self.dtype)), unit), self.dtype
    )


def remainder(a, b, dtype):
    """As in PyTorch, a zero keeps the sign of the dividend."""
    return Expected(np.where(np.fmod(a, b) == 0, np.fmod(a, b), np.remainder(a, b)), dtype)


def floor_divide(a, b, dtype):
    """A quotient too large to be exact is rounded twice."""
    value = np.floor_divide(a, b)
    return Expected(value, dtype, np.where(np.abs(value) < 2**22, 0, 2))


QUOTIENT = [
    ARITHMETIC["Div"],
    on_integers(
        lambda a, b, _: truncated(a, b),
        lambda a, b, dtype: Expected(np.trunc(rounded(a / b, dtype)), dtype),
    ),
    on_integers(lambda a, b, _: a // b, floor_divide),
]

ORACLES = {
    "BitwiseAnd": elementwise(lambda self, other: self & other),
    "BitwiseOr": elementwise(lambda self, other: self | other),
    "BitwiseXor": elementwise(lambda self, other: self ^ other),
    "BitwiseNot": lambda self: np.asarray(widen(self) == 0 if self.dtype == bool else ~self),
    "LeftShift": on_integers(lambda a, b, bits: a << (b if 0 <= b < bits else bits)),
    "RightShift": on_integers(lambda a, b, bits: a >> (b if 0 <= b < bits else bits)),
    "Gcd": on_integers(lambda a, b, _: math.gcd(a, b)),
    "Floor": rounding(np.floor),
    "Ceil": rounding(np.ceil),
    "Trunc": rounding(np.trunc),
    "Round": rounding(np.rint),
    "RoundDecimals": round_decimals,
    "Frac": elementwise(lambda self: self - np.trunc(self)),
    "FloorDivide": QUOTIENT[2],
    "DivMod": lambda self, other, mode: QUOTIENT[mode](self=self, other=other),
    "Fmod": on_integers(
        lambda a, b, _: a - truncated(a, b) * b, lambda a, b, dtype: Expected(np.fmod(a, b), dtype)
    ),
    "Remainder": on_integers(lambda a, b, _: a % b, remainder),
}
