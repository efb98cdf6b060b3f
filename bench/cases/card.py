"""Cases large enough for a GPU's targets. They exist only with TOPROPE_DEVICE=cuda."""

from collections.abc import Iterator

from bench.calls import aclnn
from bench.case import CORE, Case, Sizer, torch
from bench.operand import indices, tensor
from bench.sides import ON_CUDA

from .arithmetic import binary, same
from .copies import cast, transfer
from .rope import BSND, HALF, INTERLEAVE, rope
from .scan import cumsum

TARGET = CORE


def embedding(name: str, dtype: str, rows: int, width: int, picks: int) -> Case:
    out = tensor(dtype, picks, width)
    return Case(
        name,
        {"x": tensor(dtype, rows, width), "index": indices("i64", picks, below=rows), "out": out},
        toprope=lambda x, index, out: aclnn("IndexSelect", x, 0, index, out),
        eager=[lambda x, index, out: torch.index_select(x, 0, index, out=out)],
        compiled=[lambda x, index: x[index]],
        sparse_bytes=2 * out.nbytes,
    )


def product(dtype: str, size: int) -> Case:
    square = tensor(dtype, size, size)
    return Case(
        f"matmul-{dtype}",
        {"a": square, "b": square.permute(1, 0), "out": square},
        toprope=lambda a, b, out: aclnn("Mm", a, b, out, 0),
        eager=[lambda a, b, out: torch.mm(a, b, out=out)],
    )


def cases(n: Sizer) -> Iterator[Case]:
    if not ON_CUDA:
        return
    rows, width = n(8192, 64), n(8192, 64)
    for dtype in ("f32", "bf16"):
        x = tensor(dtype, rows, width)
        heads = tensor(dtype, 4, n(4096), 32, 128)
        yield same(f"add-{dtype}", "Add", x)
        yield binary(f"add-bias-{dtype}", "Add", x, tensor(dtype, width))
        yield transfer(
            f"transpose-{dtype}",
            x.permute(1, 0),
            tensor(dtype, width, rows),
            lambda x, out: aclnn("InplaceCopy", out, x),
        )
        yield rope(f"rotary-half-{dtype}", heads, BSND, HALF)
        yield rope(f"rotary-pairs-{dtype}", heads, BSND, INTERLEAVE)
        yield embedding(f"gather-{dtype}", dtype, n(32000), 4096, n(16384))
        yield product(dtype, n(4096, 128))
    yield cast("cast", tensor("f32", rows, width), "bf16")
    yield cumsum("cumsum-rows", tensor("f32", rows, width), 1)
    yield cumsum("cumsum-columns", tensor("f32", rows, width), 0)
    yield cumsum("cumsum-line", tensor("i32", rows * width), 0)
