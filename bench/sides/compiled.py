"""torch.compile for fixed shapes, both writing the output in place and returning a new one."""

from collections.abc import Iterator
from typing import Any

import torch
from torch._inductor.cpu_vec_isa import pick_vec_isa

from bench.case import Case, Spelling, wanted

from . import ON_CUDA, Attempt
from .eager import finished, runnable, tensors, to_numpy

if not ON_CUDA and not pick_vec_isa():
    raise RuntimeError("torch.compile would emit scalar code here: check the C++ compiler")
VERSION = f"{torch.__version__} ({'CUDA' if ON_CUDA else pick_vec_isa()})"


def compiled(function: Spelling) -> Any:
    # Compiled code is kept by code object. With a shared one, each call would try others' guards.
    function.__code__ = function.__code__.replace()
    return torch.compile(function, dynamic=False, fullgraph=True)


def writing(case: Case, spelling: Spelling) -> Attempt:
    operands = tensors(case)
    out, args = operands["out"], wanted(spelling, operands)
    spelling(*args)  # resolves the lazy torch module, which cannot be traced

    def write(target: Any, *inputs: Any) -> None:
        target.copy_(spelling(*inputs))

    return Attempt(finished(compiled(write), out, *args), lambda: to_numpy(out))


def returning(case: Case, spelling: Spelling) -> Attempt:
    operands = tensors(case)
    dtype, args = operands["out"].dtype, wanted(spelling, operands)

    def produce(*inputs: Any) -> Any:
        # A view of an input is not yet the result. The compiler drops a clone that is not needed.
        return spelling(*inputs).to(dtype).clone(memory_format=torch.contiguous_format)

    function = compiled(produce)
    return Attempt(finished(function, *args), lambda: to_numpy(function(*args)))


def attempts(case: Case, threads: int) -> Iterator[Attempt]:
    torch.compiler.reset()
    torch.set_num_threads(threads)
    for spelling in case.compiled:
        yield from runnable(writing, case, spelling)
        if case.operands["out"].is_dense and not case.in_place:
            yield from runnable(returning, case, spelling)
