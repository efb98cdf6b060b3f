"""Activations. Their tails below zero are judged relative to their own small values."""

import dataclasses
import math

import numpy as np

from .harness.expected import Expected, elementwise, size
from .harness.numbers import widen

# As a scale, it lets an f32 exponential that would be subnormal be 0.
FLUSHED = 2.0**-103
erfc = np.vectorize(math.erfc, otypes="d")


def decaying(formula, exponent=lambda x: 0):
    """The oracle of a formula that falls as exp(-exponent(|x|)), whose rounding exp magnifies."""
    plain = elementwise(formula, floating=True)

    def oracle(self):
        expected, x = plain(self=self), widen(self).astype(float)
        ulps = 4 + 2 * exponent(size(np.minimum(x, 0)))
        scale = size(expected.value) + FLUSHED * (1 + size(x))
        return dataclasses.replace(expected, ulps=ulps, scale=scale)

    return oracle


def logistic(x):
    return 1 / (1 + np.exp(-x))


def tanh_argument(x):
    return math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)


silu = decaying(lambda self: self * logistic(self))
GELU = [
    decaying(lambda self: self / 2 * erfc(-self / math.sqrt(2)), lambda x: x * x),
    decaying(lambda self: self * logistic(2 * tanh_argument(self)), lambda x: 2 * tanh_argument(x)),
]


def gated(activated, other):
    scale = activated.scale * size(widen(other))
    return Expected(activated.value * widen(other), activated.dtype, activated.ulps + 1, scale)


def swiglu(self, dim):
    first, second = np.split(self, 2, dim)
    return gated(silu(first), second)


def geglu(self, dim, approximate, activateLeft):
    gate, other = np.split(self, 2, dim)[:: 1 if activateLeft else -1]
    activated = GELU[approximate](gate)
    return gated(activated, other), activated


def softplus(self, beta, threshold):
    return np.where(beta * self > threshold, self, np.logaddexp(0, beta * self) / beta)


def softplus_expected(**arguments):
    expected = elementwise(softplus, 5, attributes=("beta", "threshold"))(**arguments)
    return dataclasses.replace(expected, scale=size(expected.value) + FLUSHED)


def elu(self, alpha, scale, inputScale):
    return scale * np.where(self > 0, self, alpha * np.expm1(inputScale * self))


ORACLES = {
    "Relu": elementwise(lambda self: np.where(self < 0, 0, self)),
    "LeakyRelu": elementwise(
        lambda self, negativeSlope: np.where(self > 0, self, self * negativeSlope),
        attributes=("negativeSlope",),
    ),
    "Hardsigmoid": elementwise(lambda self: np.clip(self + 3, 0, 6) / 6, 2),
    "Hardswish": elementwise(lambda self: self * np.clip(self + 3, 0, 6) / 6, 2),
    "Elu": elementwise(elu, 4, attributes=("alpha", "scale", "inputScale")),
    "Softplus": softplus_expected,
    "Sigmoid": elementwise(lambda self: logistic(self), 4, floating=True),
    "Silu": silu,
    "Gelu": GELU[0],
    "GeluV2": lambda self, approximate: GELU[approximate](self),
    "SwiGlu": swiglu,
    "GeGluV3": geglu,
}
