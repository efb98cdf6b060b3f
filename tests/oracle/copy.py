"""Cast and copy. Rounding to 16 bits may go by way of f32, as it does in PyTorch."""

import numpy as np

from tools.binding.arrays import is_exact

from .harness.expected import Expected
from .harness.numbers import widen


def copy(src, out):
    x = np.broadcast_to(src, out.shape)
    return x if is_exact(x.dtype) or is_exact(out.dtype) else Expected(widen(x), out.dtype)


ORACLES = {"Cast": lambda self, out: copy(self, out), "Copy": copy}
