"""Add, Sub, Mul, Div and small composites of them."""

import numpy as np

from .harness.expected import Expected, elementwise

SUM = {
    "ulps": 1,
    "scale": lambda self, other, alpha: self + alpha * other,
    "attributes": ("alpha",),
}

add = elementwise(lambda self, other, alpha: self + alpha * other, **SUM)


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
    "Rsub": elementwise(
        lambda self, other, alpha: other - alpha * self,
        **SUM | {"scale": lambda self, other, alpha: other + alpha * self},
    ),
    "Addcmul": elementwise(addcmul, 2, addcmul, attributes=("value",)),
    "Lerp": elementwise(lerp, 2, lambda self, end, weight: (self + end) * (1 + weight)),
    "MaskedScale": masked_scale,
    "Sub": elementwise(lambda self, other, alpha: self - alpha * other, **SUM),
    "Mul": elementwise(lambda self, other: self * other),
    "Div": elementwise(lambda self, other: self / other, floating=True),
}
