"""The foreach operators whose arguments differ from the plain operator's. The harness calls an
oracle once for each member."""

import numpy as np

from tools.binding.arrays import is_exact

from .harness.expected import Expected
from .harness.judge import oracle_of
from .harness.numbers import Number, widen

ONE = np.array(1).view(Number)
FRACTION = 7
ROUNDINGS = {1: np.rint, 2: np.floor, 3: np.ceil, 5: np.trunc, FRACTION: np.trunc}


def scaled_sum(name):
    def oracle(self, other, alpha=ONE):
        return oracle_of(name)(self=self, other=other, alpha=alpha.reshape(()))

    return oracle


def weighted(name):
    def oracle(member, value=None, values=None, **terms):
        value = value.reshape(()) if values is None else values[member, ...]
        return oracle_of(name)(value=value, **terms)

    return oracle


def round_off(self, mode):
    x = widen(self)
    whole = x if is_exact(x.dtype) else ROUNDINGS[int(mode)](x)
    return Expected(x - whole if mode == FRACTION else whole, self.dtype)


ORACLES = {
    "ForeachRoundOffNumber": round_off,
    "ForeachAddcmul": weighted("Addcmul"),
    "ForeachAdd": scaled_sum("Add"),
    "ForeachSub": scaled_sum("Sub"),
    "ForeachAddcdiv": weighted("Addcdiv"),
    "ForeachNorm": lambda **given: oracle_of("Norm")(dim=None, keepDim=False, **given),
    "ForeachZeroInplace": lambda self: np.zeros_like(self),
}
