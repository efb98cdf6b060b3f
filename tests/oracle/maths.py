"""Elementary functions, powers and small composites."""

import numpy as np

from .harness.expected import elementwise


def power(self, exponent):
    if self.dtype.kind == "f":
        return np.power(self, exponent)
    # Of the negative powers, only those of 1 and -1 are whole.
    inverse = np.where(np.abs(self) == 1, np.power(self, exponent % 2), 0).astype(self.dtype)
    return np.where(exponent < 0, inverse, np.power(self, np.maximum(exponent, 0)))


def unary(function, ulps):
    return elementwise(lambda self: function(self), ulps, floating=True)


product = elementwise(lambda self, other: self * other)

ORACLES = {
    "Abs": elementwise(lambda self: np.abs(self)),
    "Neg": elementwise(lambda self: -self),
    "Sign": elementwise(lambda self: (self > 0).astype(self.dtype) - (self < 0)),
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
