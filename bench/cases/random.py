"""Random draws and dropout. Each side has its own generator, so only the times are compared."""

from collections.abc import Iterator

import numpy as np

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.operand import tensor

TARGET = MODEL


def normal(dtype: str, *shape: int) -> Case:
    return Case(
        f"normal-{dtype}",
        {"out": tensor(dtype, *shape)},
        toprope=lambda out: aclnn("InplaceNormal", out, 0.0, 0.02, 1, 0),
        eager=[lambda out: out.normal_(0, 0.02)],
        is_random=True,
    )


def uniform(*shape: int) -> Case:
    return Case(
        "uniform",
        {"out": tensor("f32", *shape)},
        toprope=lambda out: aclnn("InplaceUniform", out, -0.1, 0.1, 1, 0),
        eager=[lambda out: out.uniform_(-0.1, 0.1)],
        is_random=True,
    )


def dropout(dtype: str, *shape: int) -> Case:
    x = tensor(dtype, *shape)
    return Case(
        f"dropout-{dtype}",
        {"x": x, "out": x},
        extras={"mask": lambda x: np.zeros(x.size // 8 + 1, np.uint8)},
        toprope=lambda x, out, mask: aclnn("DropoutV3", x, None, 0.1, 1, 0, out, mask),
        eager=[lambda x: torch.dropout(x, 0.1, True)],
        is_random=True,
    )


def next_token(rows: int, vocabulary: int) -> Case:
    weights = tensor("f32", rows, vocabulary, fill=lambda rng, shape: rng.random(shape))
    return Case(
        "multinomial",
        {"weights": weights, "out": tensor("i64", rows, 1)},
        toprope=lambda weights, out: aclnn("Multinomial", weights, 1, False, 1, 0, out),
        eager=[lambda weights, out: torch.multinomial(weights, 1, out=out)],
        is_random=True,
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield normal("f32", n(768), n(768))
    yield uniform(n(768), n(768))
    yield dropout("f32", 8, n(128), n(768))
    yield dropout("bf16", 8, n(128), n(768))
    yield next_token(1, n(50257))
