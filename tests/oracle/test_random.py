"""The oracles' generator against published values, and the library's draws against their laws."""

import math
from dataclasses import replace

import numpy as np
import pytest

from tests.oracle.draws import philox
from tests.oracle.harness.call import dense_call
from tests.oracle.harness.judge import assert_right
from tools.binding.arrays import DTYPES
from tools.binding.device import Device

COUNT = 200_000
# A true law passes the Kolmogorov-Smirnov test below 999 times in 1,000.
GAP = 1.95 / math.sqrt(COUNT)


@pytest.mark.parametrize(
    ("counter", "key", "words"),
    [  # the known-answer vectors of the Random123 library
        ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        ([0xFFFFFFFF] * 4, [0xFFFFFFFF] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
        (
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
            [0xA4093822, 0x299F31D0],
            [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
        ),
    ],
)
def test_philox_gives_the_published_words(counter, key, words):
    assert philox(counter, key).tolist() == words


def drawn(operator, out, *arguments):
    """`out` after a call that has it among its arguments."""
    with Device() as device:
        device.call(f"aclnn{operator}", *arguments)
        device.download(out)
    return out


def filled(operator, dtype, *arguments, seed=1, offset=0):
    out = np.zeros(COUNT, DTYPES[dtype])
    return drawn(operator, out, out, *arguments, seed, offset).astype(np.float64)


def assert_frequencies(values, chances):
    """Each count is within 4.5 standard deviations, so one of chance 0 is 0."""
    counts = np.bincount(values.astype(int).ravel(), minlength=len(chances))
    means = values.size * np.array(chances)
    assert (np.abs(counts - means) <= 4.5 * np.sqrt(means)).all(), counts


@pytest.mark.parametrize("dtype", ["f32", "f64"])
@pytest.mark.parametrize(
    ("operator", "arguments", "law"),
    [
        ("InplaceUniform", (-1, 3), lambda x: (x + 1) / 4),
        ("InplaceNormal", (2, 3), np.vectorize(lambda x: math.erfc((2 - x) / 18**0.5) / 2)),
        ("SimThreadExponential", (COUNT, 4), lambda x: -np.expm1(-4 * x)),
    ],
)
def test_continuous_laws(operator, arguments, law, dtype):
    values = filled(operator, dtype, *arguments)
    assert np.abs(law(np.sort(values)) - (np.arange(COUNT) + 0.5) / COUNT).max() < GAP
    others = [filled(operator, dtype, *arguments, **{key: 2}) for key in ("seed", "offset")]
    for other in [np.roll(values, 1), *others]:
        assert abs(np.corrcoef(values, other)[0, 1]) < 4.5 / math.sqrt(COUNT)


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_rounding_never_reaches_the_open_end(dtype):
    assert filled("InplaceUniform", dtype, 0, 1).max() < 1
    whole = filled("InplaceRandom", dtype, 4097, 8192)
    assert whole.min() >= 4097
    assert whole.max() < 8192


def test_discrete_laws():
    assert_frequencies(filled("InplaceRandom", "i32", 2, 7), [0, 0, *[0.2] * 5])
    assert_frequencies(filled("InplaceBernoulli", "u8", 0.3), [0.7, 0.3])
    mask = np.zeros(COUNT // 8, np.uint8)
    drawn("DropoutGenMask", mask, [COUNT], 0.1, 1, 0, mask)
    assert_frequencies(np.unpackbits(mask), [0.1, 0.9])


def test_multinomial_follows_its_weights():
    weights, out = np.array([1, 0, 2, 5], np.float32), np.zeros(COUNT, np.int64)
    drawn("Multinomial", out, weights, COUNT, True, 1, 0, out)
    assert_frequencies(out, [1 / 8, 0, 2 / 8, 5 / 8])
    pairs = np.zeros((COUNT, 2), np.int64)
    drawn("Multinomial", pairs, np.broadcast_to(weights, (COUNT, 4)), 2, False, 1, 0, pairs)
    chances = weights[:, None] / 8 * weights / (8 - weights[:, None]) * (1 - np.eye(4))
    assert_frequencies(4 * pairs[:, 0] + pairs[:, 1], chances.ravel())


def test_a_permutation_has_no_order():
    out = np.zeros(COUNT, np.int64)
    drawn("Randperm", out, COUNT, 1, 0, out)
    assert np.array_equal(np.sort(out), np.arange(COUNT))
    assert_frequencies(out[0::2] < out[1::2], [0.5, 0.5])


@pytest.mark.parametrize("dtype", ["bf16", "f32", "f64"])
def test_blocks_that_start_inside_a_counter_or_a_byte(dtype):
    """Rows of an odd length that is above a block's, which the drawn calls seldom have."""
    rows = np.ones((3, 4099), DTYPES[dtype])
    calls = [
        dense_call("aclnnInplaceNormal", "", self=rows, mean=0.0, std=1.0, seed=3, offset=4),
        dense_call(
            "aclnnDropoutDoMask",
            "",
            self=rows,
            mask=np.arange(1600).astype(np.uint8),
            prob=0.5,
            out=rows,
        ),
    ]
    for call in calls:
        call.values["self"] = replace(call.values["self"], strides=(1, 3))
    assert_right(calls)
