"""Comparisons and clamps."""

import numpy as np

from tools.binding.arrays import is_exact

from .harness.expected import Expected, elementwise
from .harness.numbers import convert, operand, result_type, widen


def comparison(relation):
    """Both sides are rounded to the promoted type itself, even a 16-bit one."""

    def oracle(self, other):
        dtype = result_type(self, other)
        return np.asarray(relation(widen(convert(self, dtype)), widen(convert(other, dtype))))

    return oracle


def saturated(bound, dtype):
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return widen(np.array(sorted([limits.min, int(bound), limits.max])[1], dtype))
    return operand(bound, dtype)


def clamp(self, min=None, max=None):
    limits = [pair for pair in ((min, np.less), (max, np.greater)) if pair[0] is not None]
    dtype = result_type(self, *(bound for bound, _ in limits))
    value = operand(self, dtype)
    for given, is_past in limits:
        bound = saturated(given, dtype)
        is_nan = not is_exact(dtype) and np.isnan(bound)
        value = np.where(is_past(value, bound) | is_nan, bound, value)
    return Expected(value, dtype)


ORACLES = {
    "Eq": comparison(np.equal),
    "Gt": comparison(np.greater),
    "LogicalNot": lambda self: np.asarray(widen(self) == 0),
    "Clamp": clamp,
    "ClampMin": clamp,
    "ClampMax": clamp,
    "Threshold": elementwise(
        lambda self, threshold, value: np.where(self <= threshold, value, self),
        attributes=("threshold", "value"),
    ),
}
