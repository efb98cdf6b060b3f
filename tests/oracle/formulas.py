"""What the oracles of element-wise families share. It has no oracles of its own."""

import dataclasses
import math

import numpy as np

from .harness.expected import call_by_name, elementwise, size
from .harness.numbers import compute_type, convert, widen

# As a scale, it lets an f32 exponential that would be subnormal be 0.
FLUSHED = 2.0**-103
erf = np.vectorize(math.erf, otypes="d")
erfc = np.vectorize(math.erfc, otypes="d")


def logistic(x):
    return 1 / (1 + np.exp(-x))


def rounded(x, dtype):
    """x as an intermediate result of an operator whose promoted type is dtype."""
    return widen(convert(x, compute_type(dtype)))


def cancelling(formula, ulps, terms, **options):
    """`elementwise`, with an error that is relative to the result and to the signed `terms`."""
    plain = elementwise(formula, ulps, **options)

    def oracle(**arguments):
        expected = plain(**arguments)
        given = {
            name: rounded(x, expected.dtype) if isinstance(x, np.ndarray) else x
            for name, x in arguments.items()
        }
        scale = size(expected.value) + size(call_by_name(terms, given)) + FLUSHED
        return dataclasses.replace(expected, scale=scale)

    return oracle


ORACLES = {}
