"""PyTorch eager."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from bench.calls import Repeat
from bench.case import Case, Spelling, wanted
from tools.binding.arrays import (
    DTYPES,
    Array,
    device_bytes,
    element_offset,
    element_strides,
    storage_of,
)

from . import ON_CUDA, Attempt, repeated

DEVICE = "cuda" if ON_CUDA else "cpu"
VERSION = (
    f"{torch.__version__} on {torch.cuda.get_device_name()}" if ON_CUDA else str(torch.__version__)
)
torch.backends.cudnn.allow_tf32 = False  # as in toprope, f32 means f32


def to_torch(array: Array) -> Any:
    """A tensor on the same memory."""
    if array.dtype == DTYPES["bf16"]:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def to_numpy(tensor: Any) -> Array:
    tensor = tensor.cpu()
    is_bf16 = tensor.dtype == torch.bfloat16
    array: Array = (tensor.view(torch.int16) if is_bf16 else tensor).numpy()
    return array.view(DTYPES["bf16"]) if is_bf16 else array


def on_device(array: Array, storages: dict[int, Any]) -> Any:
    """The same view of a copy of its storage, which other views of that storage share."""
    storage = storage_of(array)
    if id(storage) not in storages:
        storages[id(storage)] = torch.from_numpy(device_bytes(storage)).to(DEVICE)
    elements = storages[id(storage)].view(to_torch(array).dtype)
    return elements.as_strided(array.shape, element_strides(array), element_offset(array))


def tensors(case: Case) -> dict[str, Any]:
    """PyTorch has no i4 tensors, so a case with one gives it extras to read instead."""
    arrays = {name: each for name, each in case.arrays().items() if each.dtype != DTYPES["i4"]}
    storages: dict[int, Any] = {}
    return {
        name: on_device(array, storages) if ON_CUDA else to_torch(array)
        for name, array in arrays.items()
    }


def finished(function: Spelling, *args: object) -> Repeat:
    """Calls that are timed to their end, though a GPU only queues them."""
    repeat = repeated(function, *args)

    def repeat_and_wait(count: int) -> None:
        repeat(count)
        torch.cuda.synchronize()

    return repeat_and_wait if ON_CUDA else repeat


def runnable(
    make: Callable[[Case, Spelling], Attempt], case: Case, spelling: Spelling
) -> list[Attempt]:
    """Some spellings exist only on the CPU. On a GPU they sit out, and say so."""
    try:
        if ON_CUDA:
            make(case, spelling).repeat(1)
    except (RuntimeError, TypeError) as error:
        print(f"{case.name}: a spelling sits out: {error}".splitlines()[0], file=sys.stderr)
        return []
    return [make(case, spelling)]


def attempt(case: Case, spelling: Spelling) -> Attempt:
    operands = tensors(case)
    repeat = finished(spelling, *wanted(spelling, operands))
    return Attempt(repeat, lambda: to_numpy(operands["out"]))


def attempts(case: Case, threads: int) -> Iterator[Attempt]:
    torch.set_num_threads(threads)
    for spelling in case.eager:
        yield from runnable(attempt, case, spelling)
