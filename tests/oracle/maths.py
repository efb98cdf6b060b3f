"""Elementary functions, powers and small composites."""

from statistics import NormalDist

import numpy as np

from .formulas import cancelling, erf, erfc
from .harness.expected import Expected, elementwise
from .harness.numbers import C64, F32, F64, operand, promote, result_type, widen


def power(self, exponent):
    if self.dtype.kind == "f":
        return np.power(self, exponent)
    # Of the negative powers, only those of 1 and -1 are whole.
    inverse = np.where(np.abs(self) == 1, np.power(self, exponent % 2), 0).astype(self.dtype)
    return np.where(exponent < 0, inverse, np.power(self, np.maximum(exponent, 0)))


def sign(self):
    if self.dtype.kind == "c":
        return np.where(self == 0, 0, self / np.abs(self))
    return (self > 0).astype(self.dtype) - (self < 0)


def unary(function, ulps):
    return elementwise(lambda self: function(self), ulps, floating=True)


def scalar_power(self, exponent):
    """As in PyTorch, some powers are other functions, which differ at -0, -inf and complex 0."""
    dtype = result_type(self, exponent)
    x = operand(self, dtype)
    if dtype.kind == "c":
        return Expected(np.prod([x] * int(exponent), 0), dtype, 6)
    if x.dtype.kind == "f" and abs(float(exponent)) == 0.5:
        return Expected(np.sqrt(x) if exponent > 0 else 1 / np.sqrt(x), dtype, 2)
    return elementwise(power, 2)(self=self, exponent=exponent)


def inverse_erf(y):
    a = abs(y)
    if not 0 < a < 1:
        return y if a == 0 else y * np.inf if a == 1 else np.nan
    x = -NormalDist().inv_cdf((1 - a) / 2) / np.sqrt(2)
    error = erf(x) - a if a < 0.5 else 1 - a - erfc(x)
    return np.copysign(x - error * np.exp(x * x) * np.sqrt(np.pi) / 2, y)


def measure(of_real, of_complex, ulps):
    def oracle(self):
        if self.dtype.kind != "c":
            return of_real(self=self)
        return Expected(of_complex(widen(self)), F32 if self.dtype == C64 else F64, ulps)

    return oracle


def of_parts(real, imag, dtype, ulps=0):
    value = np.empty(np.broadcast_shapes(real.shape, imag.shape), complex)
    value.real, value.imag = real, imag
    return Expected(value, promote(dtype, C64), ulps)


def polar(abs, angle):
    dtype = result_type(abs, angle)
    size, turn = operand(abs, dtype), operand(angle, dtype)
    return of_parts(size * np.cos(turn), size * np.sin(turn), dtype, 4)


def log_of_sum(function):
    """Where the larger operand is just below zero, the result cancels."""
    return cancelling(lambda self, other: function(self, other), 4, lambda: 1, floating=True)


xlogy = elementwise(
    lambda self, other: np.where((self == 0) & ~np.isnan(other), 0, self * np.log(other)),
    3,
    floating=True,
)
product = elementwise(lambda self, other: self * other)

ORACLES = {
    "Abs": measure(elementwise(lambda self: np.abs(self)), np.abs, 1),
    "AngleV2": measure(
        unary(lambda x: np.where(np.isnan(x), x, np.pi * (x < 0)), 0), np.angle, 3.5
    ),
    "Complex": lambda real, imag, out: of_parts(widen(real), widen(imag), out.dtype),
    "Polar": polar,
    "Reciprocal": unary(lambda x: 1 / x, 0),
    "Rsqrt": unary(lambda x: 1 / np.sqrt(x), 1.5),
    "Exp2": unary(np.exp2, 1),
    "Expm1": unary(np.expm1, 2),
    "Log2": unary(np.log2, 3.5),
    "Log10": unary(np.log10, 1.5),
    "Log1p": unary(np.log1p, 2.5),
    "Tan": unary(np.tan, 3.5),
    "Asin": unary(np.arcsin, 3.5),
    "Acos": unary(np.arccos, 3.5),
    "Atan": unary(np.arctan, 3.5),
    "Atan2": elementwise(lambda self, other: np.arctan2(self, other), 3.5, floating=True),
    "Sinc": cancelling(lambda self: np.sinc(self), 4, lambda: 1, floating=True),
    "Sinh": unary(np.sinh, 5),
    "Cosh": unary(np.cosh, 4),
    "Asinh": unary(np.arcsinh, 4),
    "Acosh": unary(np.arccosh, 4),
    "Atanh": unary(np.arctanh, 4),
    "Erf": unary(erf, 6),
    "Erfc": unary(erfc, 3),
    "Erfinv": unary(np.vectorize(inverse_erf, otypes="d"), 8),
    "LogAddExp": log_of_sum(np.logaddexp),
    "LogAddExp2": log_of_sum(np.logaddexp2),
    "XLogY": xlogy,
    "XLogYScalarOther": xlogy,
    "XLogYScalarSelf": xlogy,
    "PowTensorScalar": scalar_power,
    "Neg": elementwise(lambda self: -self),
    "Sign": elementwise(sign),
    "Sqrt": unary(np.sqrt, 0),
    "Exp": unary(np.exp, 1.5),
    "Log": unary(np.log, 1.5),
    "Sin": unary(np.sin, 3.5),
    "Cos": unary(np.cos, 3.5),
    "Tanh": unary(np.tanh, 3.5),
    "Pow": elementwise(power, 2),
    "Addcdiv": elementwise(
        lambda self, tensor1, tensor2, value: self + value * tensor1 / tensor2,
        ulps=2,
        scale=lambda self, tensor1, tensor2, value: self + value * tensor1 / tensor2,
        attributes=("value",),
    ),
    "Ger": lambda self, vec2: product(self=self[:, None], other=vec2),
}
