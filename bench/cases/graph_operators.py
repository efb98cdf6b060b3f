"""MulNoNan and MapIndex, called by name, against their best spellings in NumPy and PyTorch."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bench.by_name import Direct
from bench.case import Case, Sizer, Target, torch
from bench.operand import Shape, tensor
from tools.binding.arrays import Array

TARGET = Target("MulNoNan and MapIndex", mean=2.0, worst=2.0)


def with_zeros(rng: np.random.Generator, shape: Shape) -> Array:
    return rng.integers(0, 4, shape, np.int8)


def numpy_mul_no_nan(x: Array, y: Array, mask: Array, out: Array) -> None:
    np.copyto(np.multiply(x, y, out=out), 0, where=np.equal(y, 0, out=mask))


def mul_no_nan(name: str, dtype: str, *shape: int) -> Case:
    x = tensor(dtype, *shape)
    return Case(
        f"mul-no-nan-{name}",
        {"x": x, "y": tensor(dtype, *shape, fill=with_zeros), "out": x},
        toprope=lambda x, y, out: Direct("MulNoNan", [x, y, out]),
        eager=[
            lambda x, y, mask, out: torch.mul(x, y, out=out).masked_fill_(
                torch.eq(y, 0, out=mask), 0
            ),
            lambda x, y, mask, out: torch.where(
                torch.eq(y, 0, out=mask), y, torch.mul(x, y, out=out), out=out
            ),
        ],
        compiled=[lambda x, y: torch.where(y == 0, 0, x * y)],
        numpy=[numpy_mul_no_nan],
        extras={"mask": lambda y: np.zeros(y.shape, bool)},
    )


def first_match(equal: Any, out: Any) -> None:
    row = equal.argmax()
    out[0] = row if equal[row] else -1


def sift(key: Array, table: Array, out: Array) -> None:
    """Narrows the rows down column by column, which beats comparing the whole table."""
    rows = np.flatnonzero(table[:, 0] == key[0])
    column = 1
    while column < len(key) and len(rows) > 16:
        rows = rows[table[rows, column] == key[column]]
        column += 1
    rows = rows[(table[rows] == key).all(1)]
    out[0] = rows[0] if len(rows) else -1


def map_index(name: str, rows: int, width: int, transpose: bool) -> Case:
    """Only the last row matches, so the whole table is searched."""

    def as_table(flat: Any) -> Any:
        return flat.reshape(width, rows).T if transpose else flat.reshape(rows, width)

    def fill(rng: np.random.Generator, shape: Shape) -> Array:
        flat = rng.integers(0, 32, shape, np.int32)
        as_table(flat)[:, -1] += 32
        as_table(flat)[-1] = 1
        return flat

    key = tensor("i32", width, fill=lambda _, shape: np.ones(shape))
    return Case(
        f"map-index-{name}{'-transposed' * transpose}",
        {"x": key, "flat": tensor("i32", rows * width, fill=fill), "out": tensor("i32", 1)},
        toprope=lambda x, flat, out: Direct("MapIndex", [x, flat, out], {"transpose": transpose}),
        eager=[lambda x, flat, out: first_match((as_table(flat) == x).all(1).byte(), out)],
        numpy=[
            lambda x, flat, out: first_match((as_table(flat) == x).all(1), out),
            lambda x, flat, out: sift(x, as_table(flat), out),
        ],
        sparse_bytes=rows * (8 if transpose else min(4 * width, 64)),
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield mul_no_nan("f32", "f32", n(256), n(1024))
    yield mul_no_nan("f16", "f16", n(1024), n(1024))
    yield mul_no_nan("f32-large", "f32", n(4096), n(4096))
    for transpose in (False, True):
        yield map_index("short", n(200_000), 4, transpose)
        yield map_index("long", n(20_000), n(64), transpose)
