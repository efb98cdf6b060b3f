"""Add, Sub, Mul and Div."""

from .harness.expected import elementwise

SUM = {
    "ulps": 1,
    "scale": lambda self, other, alpha: self + alpha * other,
    "attributes": ("alpha",),
}

ORACLES = {
    "Add": elementwise(lambda self, other, alpha: self + alpha * other, **SUM),
    "Sub": elementwise(lambda self, other, alpha: self - alpha * other, **SUM),
    "Mul": elementwise(lambda self, other: self * other),
    "Div": elementwise(lambda self, other: self / other, floating=True),
}
