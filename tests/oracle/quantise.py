"""Between floats and the levels of an integer type."""

import numpy as np

from .harness.expected import Expected, elementwise
from .harness.numbers import operand


def dequantise(x, scale, sqrtMode, offset=0):
    return (x + offset) * scale ** (1 + sqrtMode)


def fake_quantise(self, scale, zeroPoint, quantMin, quantMax, axis=0, fakeQuantEnabled=1):
    if fakeQuantEnabled < 1:
        return self, np.ones(self.shape, bool)
    along = [scale.size if at == axis % self.ndim else 1 for at in range(self.ndim)]
    x, scale, zero = (operand(each, self.dtype) for each in (self, scale, zeroPoint))
    scale, zero = scale.reshape(along), zero.reshape(along)
    level = np.rint(x / scale) + zero
    kept = np.fmin(np.fmax(level, quantMin), quantMax)
    return Expected((kept - zero) * scale, self.dtype), kept == level


ORACLES = {
    "AscendAntiQuant": elementwise(dequantise, 3, dequantise, attributes=("offset",)),
    "FakeQuantPerTensorAffineCachemask": fake_quantise,
    "FakeQuantPerChannelAffineCachemask": fake_quantise,
}
