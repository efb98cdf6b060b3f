"""Triangular solves. As torch.triangular_solve does, each also returns a copy of the matrix."""

from collections.abc import Iterator

import numpy as np

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.operand import Shape, tensor
from tools.binding.arrays import Array

TARGET = MODEL


def well_conditioned(rng: np.random.Generator, shape: Shape) -> Array:
    return np.eye(shape[-1]) + rng.uniform(-1, 1, shape) / shape[-1]


def solve(name: str, batch: int, rows: int, columns: int) -> Case:
    a = tensor("f32", batch, rows, rows, fill=well_conditioned)
    b = tensor("f32", batch, rows, columns)
    return Case(
        name,
        {"a": a, "b": b, "copy": tensor("f32", *a.shape), "out": b},
        toprope=lambda a, b, copy, out: aclnn(
            "TriangularSolve", b, a, False, False, False, out, copy
        ),
        eager=[
            lambda a, b, copy, out: (
                torch.linalg.solve_triangular(a, b, upper=False, out=out),
                copy.copy_(a),
            )
        ],
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield solve("delta-net-chunks", n(64), 64, 64)
    yield solve("large", 1, n(768), n(256))
    yield solve("one-column", 1, n(1024), 1)
