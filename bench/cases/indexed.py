"""InplaceIndexCopy, Scatter and Argsort."""

from collections.abc import Iterator

import numpy as np

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.operand import Operand, indices, tensor

TARGET = MODEL


def index_copy(name: str, out: Operand, rows: int) -> Case:
    """No two indices are alike, since the peers leave the order of writes open."""
    index = tensor("i64", rows, fill=lambda rng, _: rng.permutation(out.shape[0])[:rows])
    x = tensor(out.dtype, rows, *out.shape[1:])
    return Case(
        name,
        {"x": x, "index": index, "out": out},
        toprope=lambda x, index, out: aclnn("InplaceIndexCopy", out, 0, index, x),
        eager=[
            lambda x, index, out: out.index_copy_(0, index, x),
            lambda x, index, out: out.index_put_((index,), x),
        ],
        compiled=[lambda x, index, out: out.index_copy(0, index, x)],
        numpy=[lambda x, index, out: out.__setitem__(index, x)],
        in_place=True,
        sparse_bytes=2 * x.nbytes + index.nbytes,
    )


def scatter_add(name: str, base: Operand, picks: int) -> Case:
    """Along the last of two axes."""
    rows, entries = base.shape
    index, x = indices("i64", rows, picks, below=entries), tensor(base.dtype, rows, picks)
    return Case(
        name,
        {"base": base, "index": index, "x": x, "out": base},
        toprope=lambda base, index, x, out: aclnn("Scatter", base, 1, index, x, 1, out),
        eager=[lambda base, index, x, out: torch.scatter_add(base, 1, index, x, out=out)],
        compiled=[lambda base, index, x: base.scatter_add(1, index, x)],
        onnx=['result = ScatterElements<axis = 1, reduction = "add">(base, index, x)'],
    )


def argsort(name: str, dtype: str, *shape: int) -> Case:
    """Stable, along the last axis. torch.compile calls the eager kernel."""
    x = tensor(dtype, *shape, fill=lambda rng, size: rng.normal(0, 1000, size))
    length = f"k = Constant<value_ints = [{shape[-1]}]>()\n"
    return Case(
        name,
        {"x": x, "out": tensor("i64", *shape)},
        toprope=lambda x, out: aclnn("Argsort", x, -1, False, out),
        eager=[lambda x, values, out: torch.sort(x, stable=True, out=(values, out))],
        onnx=[length + "sorted, result = TopK<largest = 0>(x, k)"],
        numpy=[lambda x, out: np.copyto(out, np.argsort(x, kind="stable"))],
        extras={"values": lambda x: np.empty_like(x)},
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield index_copy("cache-token", tensor("f16", n(4096), n(1024)), 1)
    yield index_copy("cache-prompt", tensor("f16", n(4096), n(1024)), n(512))
    yield index_copy("cache-elements", tensor("f16", n(1000000), 1), n(65536))
    yield scatter_add("scatter-add", tensor("f32", n(512), n(1000)), n(300))
    yield argsort("argsort-experts", "f32", n(512), 64)
    yield argsort("argsort-rows-f16", "f16", n(64), n(1000))
    yield argsort("argsort-vocabulary", "f32", 1, n(151936))
    yield argsort("argsort-i64", "i64", n(100000))
