"""Comparisons, truth values and selections."""

import numpy as np

from tools.binding.arrays import is_exact

from .formulas import rounded
from .harness.expected import Expected, elementwise
from .harness.numbers import F32, I64, Number, convert, operand, result_type, widen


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


def clamp_between(self, min=None, max=None):
    dtype = result_type(*(each for each in (self, min, max) if each is not None))
    value = operand(self, dtype)
    for bound, keep in ((min, larger), (max, smaller)):
        value = value if bound is None else keep(operand(bound, dtype), value)
    return Expected(value, dtype)


def hardtanh(self, min, max):
    if is_exact(self.dtype):
        min, max = (convert(bound, I64).view(Number) for bound in (min, max))
    return clamp(self, min, max)


def larger(self, other):
    """np.maximum does not say which of two zeros it gives."""
    return np.where((self > other) | np.isnan(self), self, other)


def smaller(self, other):
    return np.where((self < other) | np.isnan(self), self, other)


def logical(relation):
    return lambda self, other: np.asarray(relation(widen(self) != 0, widen(other) != 0))


def property_of(predicate):
    return lambda self: np.asarray(predicate(widen(self)))


def is_close(self, other, rtol, atol, equalNan):
    dtype = result_type(self, other)
    if is_exact(dtype) and (rtol or atol):
        dtype = F32
    a, b = (widen(convert(each, dtype)) for each in (self, other))
    if is_exact(dtype):
        return np.asarray(a == b)
    error, allowed = rounded(abs(a - b), dtype), rounded(atol + rtol * abs(b), dtype)
    both_nan = np.isnan(a) & np.isnan(b) & bool(equalNan)
    return np.asarray((a == b) | (np.isfinite(error) & (error <= allowed)) | both_nan)


def where(condition, self, other):
    dtype = result_type(self, other)
    return Expected(np.where(widen(condition), operand(self, dtype), operand(other, dtype)), dtype)


def nan_to_num(self, nan, posinf, neginf):
    value = widen(self)
    if not is_exact(self.dtype):
        value = np.nan_to_num(value, nan=nan, posinf=posinf, neginf=neginf)
    return Expected(value, self.dtype)


ORACLES = {
    "Eq": comparison(np.equal),
    "Ne": comparison(np.not_equal),
    "Gt": comparison(np.greater),
    "Ge": comparison(np.greater_equal),
    "Lt": comparison(np.less),
    "Le": comparison(np.less_equal),
    "Less": comparison(np.less_equal),
    "LogicalAnd": logical(np.logical_and),
    "LogicalOr": logical(np.logical_or),
    "LogicalXor": logical(np.logical_xor),
    "IsFinite": property_of(np.isfinite),
    "IsInf": property_of(np.isinf),
    "IsPosInf": property_of(np.isposinf),
    "IsNegInf": property_of(np.isneginf),
    "Signbit": property_of(np.signbit),
    "IsClose": is_close,
    "SWhere": where,
    "Maximum": elementwise(larger),
    "Minimum": elementwise(smaller),
    "NanToNum": nan_to_num,
    "Hardtanh": hardtanh,
    "ClampTensor": clamp_between,
    "ClampMinTensor": clamp_between,
    "ClampMaxTensor": clamp_between,
    "LogicalNot": lambda self: np.asarray(widen(self) == 0),
    "Clamp": clamp,
    "ClampMin": clamp,
    "ClampMax": clamp,
    "Threshold": elementwise(
        lambda self, threshold, value: np.where(self <= threshold, value, self),
        attributes=("threshold", "value"),
    ),
}
