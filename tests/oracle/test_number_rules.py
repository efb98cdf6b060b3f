"""Conversion and promotion for every pair of dtypes, on values that a random draw would miss."""

import itertools

import numpy as np

from tests.oracle.harness.call import dense_call
from tests.oracle.harness.judge import assert_right
from tests.oracle.harness.numbers import C128, Number, convert
from tools.binding.arrays import DTYPES, is_exact
from tools.generate.table import DTYPE_SETS

ALL = [DTYPES[name] for name in DTYPE_SETS["ALL"]]
PAIRS = list(itertools.product(ALL, ALL))


def edge_values(dtype):
    """Values at and beside the limits and the rounding ties of every dtype."""
    if dtype.kind == "b":
        return np.arange(256, dtype=np.uint8).view(bool)
    if dtype.itemsize <= 2:
        return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
    if is_exact(dtype):
        powers = [2**bits + step for bits in range(64) for step in (-1, 0, 1, 3)]
        return np.array([sign * x % 2**64 for x in powers for sign in (1, -1)], "u8").astype(dtype)
    exponents = [-150, -149, -134, -133, -126, -25, -24, -14, -1, 0, 7, 8, 15, 16, 31, 32, 63, 64]
    fractions = [1 + sign * 2.0**-bits for bits in (8, 9, 11, 12, 23, 24, 52) for sign in (1, -1)]
    reals = np.outer(np.exp2([*exponents, 127, 128]), [1, 1.5, *fractions]).ravel()
    reals = np.concatenate([reals, [0, np.inf, np.nan]])
    with np.errstate(over="ignore"):
        values = np.concatenate([reals, -reals]).astype(dtype)
    if dtype.kind == "c":
        values.imag = np.roll(values.real, 1)
    return values


def test_casts_between_all_dtypes():
    calls = []
    for source, target in PAIRS:
        x = edge_values(source)
        out = np.zeros(x.shape, target)
        calls.append(dense_call("aclnnCast", f"{source} {target}", self=x, dtype=target, out=out))
    assert_right(calls)


def telling_values(dtype):
    """Values whose products wrap or round differently in each compute type."""
    if is_exact(dtype):
        return convert(np.array([0x7B3D5F71_7B3D7F7B, -0x1234567_89ABCDEF, 3]), dtype)
    return convert(np.array([1 / 3 + 0.7j, -1234.56789, 3]), dtype)


def test_promotion_of_tensors_rank_0_tensors_and_scalars():
    calls, out = [], np.zeros(3, C128)  # a wide output shows the type in which the product was made
    for first, second in PAIRS:
        a, b = telling_values(first), telling_values(second)
        for operator, other in (("Mul", b), ("Mul", b[0, ...]), ("Muls", b[0, ...].view(Number))):
            for self, result in ((a, out), (a[1, ...], out if other.ndim else out[0, ...])):
                text = f"{first}{list(self.shape)} {second}{list(other.shape)}"
                calls.append(
                    dense_call(f"aclnn{operator}", text, self=self, other=other, out=result)
                )
    assert_right(calls)
