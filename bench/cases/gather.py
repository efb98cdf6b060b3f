"""GatherV2, GatherV3 and IndexSelect."""

from collections.abc import Iterator

import numpy as np

from bench.calls import aclnn
from bench.case import CORE, Case, Sizer, Spelling, torch
from bench.operand import Operand, indices, tensor

TARGET = CORE


def gather(name: str, x: Operand, dim: int, *index_shape: int, index_dtype: str = "i64") -> Case:
    index = indices(index_dtype, *index_shape, below=x.shape[dim])
    out = tensor(x.dtype, *x.shape[:dim], *index_shape, *x.shape[dim + 1 :])
    op = "IndexSelect" if len(index_shape) == 1 else "GatherV2"
    flat_shape = (*x.shape[:dim], -1, *x.shape[dim + 1 :])
    along_dim = [-1 if axis == dim else 1 for axis in range(len(x.shape))]
    eager: list[Spelling] = [
        lambda x, flat_index, flat_out: torch.index_select(x, dim, flat_index, out=flat_out)
    ]
    if dim == len(x.shape) - 1:
        eager.append(
            lambda x, wide_index, flat_out: torch.gather(
                x, dim, wide_index.expand(flat_out.shape), out=flat_out
            )
        )
    # In its default mode, take() goes through a temporary. In any, it packs a strided x first.
    numpy: list[Spelling] = [lambda x, index, out: np.take(x, index, dim, out, mode="clip")]
    if not x.is_dense:
        numpy.append(lambda x, index, out: np.copyto(out, x[(slice(None),) * dim + (index,)]))
    shape = out.shape
    return Case(
        name,
        {"x": x, "index": index, "out": out},
        toprope=lambda x, index, out: aclnn(op, x, dim, index, out),
        eager=eager,
        compiled=[lambda x, flat_index: x.index_select(dim, flat_index).view(shape)],
        onnx=[f"result = Gather<axis = {dim}>(x, index)"],
        numpy=numpy,
        extras={
            "flat_index": lambda index: index.reshape(-1),
            "wide_index": lambda index: index.astype(np.int64).reshape(along_dim),
            "flat_out": lambda out: out.reshape(flat_shape),
        },
        sparse_bytes=min(x.nbytes, out.nbytes) + index.nbytes + out.nbytes,
    )


def batched(name: str, x: Operand, picks: int) -> Case:
    """Each x[b] has its own indices into axis 1."""
    batch, length, *inner = x.shape
    index, out = indices("i64", batch, picks, below=length), tensor(x.dtype, batch, picks, *inner)
    shape, column = out.shape, (batch, picks, *[1] * len(inner))
    return Case(
        name,
        {"x": x, "index": index, "out": out},
        toprope=lambda x, index, out: aclnn("GatherV3", x, 1, index, 1, 0, out),
        eager=[
            lambda x, column, out: torch.gather(x, 1, column.expand(shape), out=out),
            lambda rows, index, starts, out: torch.index_select(
                rows, 0, (index + starts).view(-1), out=out.view(-1, *inner)
            ),
        ],
        compiled=[lambda x, column: x.gather(1, column.expand(shape))],
        onnx=[
            "result = GatherND<batch_dims = 1>(x, column)"
            if inner
            else "result = GatherElements<axis = 1>(x, index)"
        ],
        numpy=[lambda rows, index, starts, out: np.take(rows, index + starts, 0, out, mode="clip")],
        extras={
            "column": lambda index: index.reshape(column),
            "rows": lambda x: x.reshape(-1, *inner),
            "starts": lambda: np.arange(batch)[:, None] * length,
        },
        sparse_bytes=index.nbytes + 2 * out.nbytes,
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield gather("one-token", tensor("f16", n(8000), n(1024)), 0, 1)
    yield gather("embedding-f32", tensor("f32", n(30522), n(768)), 0, n(8), n(128))
    yield gather("embedding-bf16-huge", tensor("bf16", n(16000), n(4096)), 0, n(4), n(3072))
    yield gather("short-rows", tensor("f32", n(500000), 16), 0, n(100000), index_dtype="i32")
    yield gather("inner-3", tensor("f32", n(100000), 3), 0, n(200000), 3, index_dtype="i32")
    yield gather("elements-i64", tensor("i64", n(1000000)), 0, n(500000))
    yield gather("lookup-u8", tensor("u8", 256), 0, n(720), n(1280), index_dtype="i32")
    yield gather("middle-axis", tensor("f16", n(32), n(1024), 128), 1, n(300))
    yield gather("last-axis-f32", tensor("f32", n(1024), n(2048)), 1, n(777))
    yield gather("last-axis-bf16", tensor("bf16", n(128), n(4096)), 1, n(4096))
    yield gather("sliced-table", tensor("f32", n(4096), 2 * n(256))[:, : n(256)], 0, n(200))
    yield batched("batched-rows", tensor("f32", n(32), n(196), n(768)), n(49))
    yield batched("batched-elements", tensor("f32", n(256), n(8192)), n(512))
