"""What an optimiser does on every step. Each row of an operand is one member of a list."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.operand import tensor

TARGET = MODEL
LR, BETA1, BETA2, DECAY, EPS = 1e-3, 0.9, 0.999, 0.01, 1e-8


@functools.lru_cache(2)
def rows_of(matrix: Any) -> Any:
    """Cached, since an optimiser has its lists ready."""
    return matrix.unbind()


def lerp(name: str, dtype: str, members: int, length: int) -> Case:
    x = tensor(dtype, members, length)
    return Case(
        name,
        {"end": x, "out": x},
        toprope=lambda end, out: aclnn("ForeachLerpScalar", list(out), list(end), 0.1, list(out)),
        eager=[lambda end, out: torch._foreach_lerp_(rows_of(out), rows_of(end), 0.1)],
        in_place=True,
    )


def adamw(dtype: str, length: int) -> Case:
    x = tensor(dtype, length)
    v = tensor(dtype, length, fill=lambda rng, shape: rng.uniform(1, 2, shape))
    step = np.full(1, 9, np.float32)
    return Case(
        f"adamw-{dtype}",
        {"m": x, "v": v, "grad": x, "out": x},
        toprope=lambda m, v, grad, out: aclnn(
            "ApplyAdamWV2", out, m, v, None, grad, step, LR, BETA1, BETA2, DECAY, EPS, False, False
        ),
        eager=[
            lambda m, v, grad, out: torch._fused_adamw_(
                *([out], [grad], [m], [v], [], [torch.tensor(10.0)]),
                lr=LR,
                beta1=BETA1,
                beta2=BETA2,
                weight_decay=DECAY,
                eps=EPS,
                amsgrad=False,
                maximize=False,
            )
        ],
        in_place=True,
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield lerp("lerp-biases", "f32", 2000, n(768))
    yield lerp("lerp-weights", "f32", 24, n(65536))
    yield lerp("lerp-weights-bf16", "bf16", 24, n(65536))
    yield adamw("f32", n(768 * 768))
    yield adamw("bf16", n(768 * 768))
