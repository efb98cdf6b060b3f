"""toprope, through its C ABI: descriptors, both phases and the synchronise are all timed."""

import os
from collections.abc import Iterator

from bench.case import Case, wanted
from tools.binding.arrays import Array
from tools.binding.device import Device

from . import Attempt

VERSION = f"{os.environ.get('TOPROPE_DEVICE', 'cpu')} back end"


def attempts(case: Case, _threads: int) -> Iterator[Attempt]:
    arrays, device = case.arrays(), Device()

    def result() -> Array:
        device.download(arrays["out"])
        return arrays["out"]

    work = case.toprope(*wanted(case.toprope, arrays))
    yield Attempt(work.bind(device), result, device.close)
