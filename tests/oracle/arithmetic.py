"""Add, Sub, Mul, Div and small composites of them."""

import numpy as np

from .harness.expected import Expected, elementwise
from .harness.numbers import BF16, F16, Number, convert, result_type

SUM = {
    "ulps": 1,
    "scale": lambda self, other, alpha: self + alpha * other,
    "attributes": ("alpha",),
}

add = elementwise(lambda self, other, alpha: self + alpha * other, **SUM)
sub = elementwise(lambda self, other, alpha: self - alpha * other, **SUM)


def rsub(self, other, alpha):
    if isinstance(other, Number) and result_type(self, other) in (F16, BF16):
        other = convert(other, self.dtype)
    return sub(self=other, other=self, alpha=alpha)


def addcmul(self, tensor1, tensor2, value):
    return self + value * tensor1 * tensor2


def lerp(self, end, weight):
    """From the nearer end, as in PyTorch, which settles what an infinity gives."""
    way = end - self
    return np.where(np.abs(weight) < 0.5, self + weight * way, end - (1 - weight) * way)


def masked_scale(self, mask, scale):
    product = elementwise(lambda self, mask: self * mask)(self=self, mask=mask)
    return Expected(product.value * scale, product.dtype, 2)


ORACLES = {
    "Add": add,
    "AddV3": add,
    "Rsub": rsub,
    "Addcmul": elementwise(addcmul, 2, addcmul, attributes=("value",)),
    "Lerp": elementwise(lerp, 2, lambda self, end, weight: (self + end) * (1 + weight)),
    "MaskedScale": masked_scale,
    "Sub": sub,
    "Mul": elementwise(lambda self, other: self * other),
    "Div": elementwise(lambda self, other: self / other, floating=True),
}
