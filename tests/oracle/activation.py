"""Activations. Their tails below zero are judged relative to their own small values."""

import dataclasses
import math

import numpy as np

from .formulas import FLUSHED, cancelling, erfc, logistic, rounded
from .harness.expected import Expected, elementwise, size
from .harness.numbers import convert, widen


def decaying(formula, exponent=lambda x: 0):
    """The oracle of a formula that falls as exp(-exponent(|x|)), whose rounding exp magnifies."""
    plain = elementwise(formula, floating=True)

    def oracle(self):
        expected, x = plain(self=self), widen(self).astype(float)
        ulps = 4 + 2 * exponent(size(np.minimum(x, 0)))
        scale = size(expected.value) + FLUSHED * (1 + size(x))
        return dataclasses.replace(expected, ulps=ulps, scale=scale)

    return oracle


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


def glu(self, dim):
    first, second = np.split(self, 2, dim)
    return gated(decaying(lambda self: logistic(self))(second), first)


def gelu_mul(self, approximate):
    return geglu(self, -1, approximate == "tanh", True)[0]


def clipped_swiglu(self, dim, alpha, limit, bias, interleaved):
    if interleaved:
        a, b = (np.take(self, range(first, self.shape[dim], 2), dim) for first in (0, 1))
    else:
        a, b = np.split(self, 2, dim)
    gate, other = np.minimum(widen(a), limit), np.clip(widen(b), -limit, limit) + bias
    value = gate * logistic(alpha * gate) * other
    return Expected(value, self.dtype, 8 + size(alpha * gate), size(value) + FLUSHED)


def along_channels(weight, self):
    shape = [weight.size if axis == 1 else 1 for axis in range(self.ndim)]
    return weight.reshape(shape)


leaky_relu = elementwise(
    lambda self, negativeSlope: np.where(self > 0, self, self * negativeSlope),
    attributes=("negativeSlope",),
)


def celu(self, alpha):
    return np.where(self > 0, self, alpha * np.expm1(self / alpha))


def softshrink(self, lambd):
    return np.where(np.abs(self) <= lambd, 0, self - np.sign(self) * lambd)


def add_relu(self, other, alpha):
    plain = elementwise(
        lambda self, other, alpha: self + alpha * other,
        1,
        lambda self, other, alpha: self + alpha * other,
        attributes=("alpha",),
    )(self=self, other=other, alpha=alpha)
    total = (
        plain.value if plain.value.dtype.kind == "f" else widen(convert(plain.value, plain.dtype))
    )
    return dataclasses.replace(plain, value=np.where(total < 0, 0, total))


def logit(self, eps):
    plain = elementwise(lambda self: self, floating=True)(self=self)
    bounds = [-np.inf, np.inf] if eps < 0 else rounded(np.array([eps, 1 - eps]), plain.dtype)
    z = np.clip(plain.value, *bounds)
    value = np.log(z / (1 - z))
    return Expected(value, plain.dtype, 2, size(value) + 1)


log_sigmoid = cancelling(lambda self: -np.logaddexp(0, -self), 5, lambda: 0)


def softplus(self, beta, threshold):
    return np.where(beta * self > threshold, self, np.logaddexp(0, beta * self) / beta)


def softplus_expected(**arguments):
    expected = elementwise(softplus, 5, attributes=("beta", "threshold"))(**arguments)
    return dataclasses.replace(expected, scale=size(expected.value) + FLUSHED)


def elu(self, alpha, scale, inputScale):
    return scale * np.where(self > 0, self, alpha * np.expm1(inputScale * self))


ORACLES = {
    "Relu": elementwise(lambda self: np.where(self < 0, 0, self)),
    "AddRelu": add_relu,
    "LeakyRelu": leaky_relu,
    "Prelu": lambda self, weight: leaky_relu(self=self, negativeSlope=along_channels(weight, self)),
    "Celu": elementwise(celu, 5, attributes=("alpha",)),
    "Hardshrink": elementwise(
        lambda self, lambd: np.where(np.abs(self) <= lambd, 0, self), attributes=("lambd",)
    ),
    "Softshrink": elementwise(softshrink, attributes=("lambd",)),
    "Mish": decaying(lambda self: self * np.tanh(np.logaddexp(0, self)), lambda x: 1),
    "FastGelu": decaying(lambda self: self * logistic(1.702 * self), lambda x: 1.702 * x),
    "LogSigmoid": log_sigmoid,
    "LogSigmoidForward": log_sigmoid,
    "Logit": logit,
    "Glu": glu,
    "GeluMul": gelu_mul,
    "ClippedSwiglu": clipped_swiglu,
    "Hardsigmoid": elementwise(lambda self: np.clip(self + 3, 0, 6) / 6, 2, floating=True),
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
