"""The foreach operators whose arguments differ from the plain operator's. The harness calls an
oracle once for each member."""

import numpy as np

from .harness.judge import oracle_of
from .harness.numbers import Number

ONE = np.array(1).view(Number)


def scaled_sum(name):
    def oracle(self, other, alpha=ONE):
        return oracle_of(name)(self=self, other=other, alpha=alpha.reshape(()))

    return oracle


def weighted(name):
    def oracle(member, value=None, values=None, **terms):
        value = value.reshape(()) if values is None else values[member, ...]
        return oracle_of(name)(value=value, **terms)

    return oracle


ORACLES = {
    "ForeachAdd": scaled_sum("Add"),
    "ForeachSub": scaled_sum("Sub"),
    "ForeachAddcdiv": weighted("Addcdiv"),
    "ForeachNorm": lambda **given: oracle_of("Norm")(dim=None, keepDim=False, **given),
    "ForeachZeroInplace": lambda self: np.zeros_like(self),
}
