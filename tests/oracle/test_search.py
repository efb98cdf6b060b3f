"""A sequence that is too long for a case file, since the runner would hold all its elements."""

import numpy as np
import pytest

from tools.binding.device import Device


@pytest.mark.parametrize("right", [False, True])
def test_places_past_32_bits(right):
    length = 5_000_000_001
    sequence = np.broadcast_to(np.ones(1, np.float32), length)
    out = np.zeros(3, np.int64)
    with Device() as device:
        values = np.array([0, 1, 2], np.float32)
        device.call("aclnnSearchSorted", sequence, values, False, right, None, out)
        device.download(out)
    assert out.tolist() == [0, length * right, length]
