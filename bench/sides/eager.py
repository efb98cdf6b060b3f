"""PyTorch eager."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from bench.case import Case, Spelling, wanted
from tools.binding.arrays import DTYPES, Array

from . import Attempt, repeated

VERSION = str(torch.__version__)


def to_torch(array: Array) -> Any:
    """A tensor on the same memory."""
    if array.dtype == DTYPES["bf16"]:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def to_numpy(tensor: Any) -> Array:
    is_bf16 = tensor.dtype == torch.bfloat16
    array: Array = (tensor.view(torch.int16) if is_bf16 else tensor).numpy()
    return array.view(DTYPES["bf16"]) if is_bf16 else array


def tensors(case: Case) -> dict[str, Any]:
    """PyTorch has no i4 tensors, so a case with one gives it extras to read instead."""
    arrays = case.arrays().items()
    return {name: to_torch(array) for name, array in arrays if array.dtype != DTYPES["i4"]}


def attempt(case: Case, spelling: Spelling) -> Attempt:
    operands = tensors(case)
    repeat = repeated(spelling, *wanted(spelling, operands))
    return Attempt(repeat, lambda: to_numpy(operands["out"]))


def attempts(case: Case, threads: int) -> Iterator[Attempt]:
    torch.set_num_threads(threads)
    return (attempt(case, spelling) for spelling in case.eager)
