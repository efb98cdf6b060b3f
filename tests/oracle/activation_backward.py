"""The gradients of activations, from the textbook derivatives."""

import math

import numpy as np

from .activation import along_channels, tanh_argument
from .formulas import cancelling, erfc, logistic, rounded
from .harness.expected import Expected, elementwise
from .harness.numbers import result_type, widen


def chained(slope, ulps=8):
    """The oracle of gradOutput * slope(self), for a slope whose terms are about 1 at most."""
    return cancelling(
        lambda gradOutput, self: gradOutput * slope(self), ulps, lambda gradOutput: gradOutput
    )


def passed_unless(is_blocked, *attributes):
    """The oracle of a gradient that is gradOutput or 0."""

    def oracle(gradOutput, self, **others):
        dtype = result_type(gradOutput, self)
        x, *bounds = (rounded(each, dtype) for each in (self, *map(others.get, attributes)))
        return Expected(np.where(is_blocked(x, *bounds), 0, rounded(gradOutput, dtype)), dtype)

    return oracle


def bell(x):
    return logistic(x) * logistic(-x)


def swish_slope(x):
    return logistic(x) + x * bell(x)


def gelu_slope(x):
    return erfc(-x / math.sqrt(2)) / 2 + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


def gelu_tanh_slope(x):
    x = np.clip(x, -100, 100)  # the slope has long reached its limits
    growth = math.sqrt(2 / math.pi) * (1 + 3 * 0.044715 * x * x)
    return (1 + np.tanh(tanh_argument(x))) / 2 + x / 2 * growth / np.cosh(tanh_argument(x)) ** 2


def mish_slope(x):
    soft = np.logaddexp(0, x)
    return np.tanh(soft) + x * logistic(x) / np.cosh(soft) ** 2


GELU_SLOPE = [gelu_slope, gelu_tanh_slope]


def hardswish(is_below, is_within):
    def formula(gradOutput, self):
        curved = np.where(is_within(self, 3), gradOutput * (self / 3 + 0.5), gradOutput)
        return np.where(is_below(self, -3), 0, curved)

    return cancelling(formula, 2, lambda gradOutput: gradOutput)


def elu(gradOutput, self, alpha, scale, inputScale, isResult):
    below = self + alpha * scale if isResult else alpha * scale * np.exp(inputScale * self)
    return gradOutput * np.where(self <= 0, inputScale * below, scale)


def logit(gradOutput, self, eps):
    low, high = (0, 1) if eps < 0 else (eps, 1 - eps)
    outside = np.nan if eps < 0 else 0
    return np.where((self >= low) & (self <= high), gradOutput / (self * (1 - self)), outside)


leaky_relu = elementwise(
    lambda gradOutput, self, negativeSlope: gradOutput * np.where(self > 0, 1, negativeSlope),
    attributes=("negativeSlope",),
)


def prelu(gradOutput, self, weight):
    of_self = leaky_relu(
        gradOutput=gradOutput, self=self, negativeSlope=along_channels(weight, self)
    )
    terms = np.where(widen(self) > 0, 0, widen(gradOutput) * widen(self))
    axes = tuple(axis for axis in range(self.ndim) if axis != 1 or weight.size == 1)
    return of_self, Expected(terms.sum(axes).reshape(weight.shape), of_self.dtype, 4)


def gated(gradOutput, self, dim, gates_first, slope, activate):
    """Of activate(gate) * other, where the two are the halves of self."""
    order = 1 if gates_first else -1
    gradient, (gate, other) = widen(gradOutput), np.split(widen(self), 2, dim)[::order]
    value = [gradient * slope(gate) * other, gradient * activate(gate)]
    scale = np.nan_to_num([gradient * other, gradient * (1 + abs(gate))], posinf=0, neginf=0)
    joined = [np.concatenate(list(each)[::order], dim) for each in (value, abs(scale))]
    narrowest = min(gradOutput.dtype, self.dtype, key=lambda dtype: dtype.itemsize)
    return Expected(joined[0], narrowest, 10, joined[1])


def geglu(gradOutput, self, gelu, dim, approximate, activateLeft):
    slope = GELU_SLOPE[approximate]
    return gated(gradOutput, self, dim, activateLeft, slope, lambda gate: widen(gelu))


shrink = passed_unless(lambda x, lambd: np.abs(x) <= lambd, "lambd")

ORACLES = {
    "ThresholdBackward": passed_unless(np.less_equal, "threshold"),
    "HardtanhBackward": passed_unless(lambda x, low, high: (x <= low) | (x >= high), "min", "max"),
    "HardshrinkBackward": shrink,
    "SoftshrinkBackward": shrink,
    "LeakyReluBackward": leaky_relu,
    "HardsigmoidBackward": elementwise(
        lambda gradOutput, self: np.where(np.abs(self) < 3, gradOutput / 6, 0), 1
    ),
    "HardswishBackward": hardswish(np.less, np.less_equal),
    "HardswishBackwardV2": hardswish(np.less_equal, np.less),
    "EluBackward": cancelling(
        elu,
        6,
        lambda gradOutput, alpha, scale: gradOutput * alpha * scale,
        attributes=("alpha", "scale", "inputScale"),
    ),
    "SoftplusBackward": cancelling(
        lambda gradOutput, self, beta, threshold: (
            gradOutput * np.where(beta * self > threshold, 1, logistic(beta * self))
        ),
        4,
        lambda gradOutput: gradOutput * 2.0**-100,
        attributes=("beta", "threshold"),
    ),
    "SigmoidBackward": elementwise(
        lambda gradOutput, output: gradOutput * (1 - output) * output, 2
    ),
    "TanhBackward": cancelling(
        lambda gradOutput, output: gradOutput * (1 - output * output),
        2,
        lambda gradOutput: gradOutput,
    ),
    "SiluBackward": chained(swish_slope),
    "FastGeluBackward": chained(lambda x: swish_slope(1.702 * x)),
    "GeluBackward": chained(gelu_slope),
    "GeluBackwardV2": lambda approximate, **arguments: chained(GELU_SLOPE[approximate == "tanh"])(
        **arguments
    ),
    "MishBackward": chained(mish_slope),
    "LogSigmoidBackward": chained(lambda x: logistic(-x), 3),
    "LogitGrad": elementwise(logit, 2),
    "PreluBackward": prelu,
    "GluBackward": lambda gradOutput, self, dim: gated(
        gradOutput, self, dim, False, bell, logistic
    ),
    "SwiGluGrad": lambda gradOutput, self, dim: gated(
        gradOutput, self, dim, True, swish_slope, lambda gate: gate * logistic(gate)
    ),
    "GeGluV3Backward": geglu,
}
