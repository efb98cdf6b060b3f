"""A plain copy that reads and writes as many bytes as the case does.

The fastest of three counts: memcpy, a loop, and aclrtMemcpy, which has streaming stores. On a GPU
it is the card's own copy.
"""

import functools
import os
import platform
from collections.abc import Iterator
from ctypes import c_int64, c_size_t, c_void_p

from bench.calls import native
from bench.case import Case
from bench.operand import tensor
from tools.binding.arrays import Array
from tools.binding.device import DEVICE_TO_DEVICE, Device, invoke

from . import ON_CUDA, Attempt, repeated

VERSION = "cudaMemcpyAsync" if ON_CUDA else " ".join(platform.libc_ver())


def on_device(buffers: list[Array]) -> Attempt:
    device, size = Device(), c_size_t(buffers[0].size)
    target, source = map(device.upload, buffers)
    arguments = target, size, source, size, DEVICE_TO_DEVICE, device.stream
    copies = repeated(invoke, "aclrtMemcpyAsync", *arguments)

    def repeat(count: int) -> None:
        copies(count)
        invoke("aclrtSynchronizeStream", device.stream)

    return Attempt(repeat, None, device.close)


def attempts(case: Case, threads: int) -> Iterator[Attempt]:
    buffers = [tensor("u8", case.moved_bytes // 2).make(position) for position in (2, 0)]

    def repeat(by_loop: bool, count: int) -> None:
        target, source = (c_void_p(buffer.ctypes.data) for buffer in buffers)
        copy, size = native("copy").bench_repeat_copy, c_size_t(buffers[0].size)
        if error := copy(target, source, size, by_loop, threads, c_int64(count)):
            raise OSError(error, os.strerror(error))

    for by_loop in () if ON_CUDA else (False, True):
        yield Attempt(functools.partial(repeat, by_loop), None)
    yield on_device(buffers)
