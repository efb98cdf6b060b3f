"""Indexing by tensors and masks, and the indexed steps of training."""

from collections.abc import Iterator

import numpy as np

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.operand import Operand, indices, tensor

TARGET = MODEL


def index_pairs(name: str, x: Operand, picks: int) -> Case:
    rows, cols = (indices("i64", picks, below=extent) for extent in x.shape)
    return Case(
        name,
        {"x": x, "rows": rows, "cols": cols, "out": tensor(x.dtype, picks)},
        toprope=lambda x, rows, cols, out: aclnn("Index", x, [rows, cols], out),
        eager=[
            lambda x, rows, cols, out: torch.ops.aten.index.Tensor_out(x, [rows, cols], out=out)
        ],
        numpy=[lambda x, rows, cols, out: np.copyto(out, x[rows, cols])],
        sparse_bytes=2 * (rows.nbytes + picks * x.nbytes // int(np.prod(x.shape))),
    )


def masked_select(name: str, x: Operand) -> Case:
    """Half of the flags are true, at random. Both sides write the front of `out`."""
    count = x.shape[0]
    mask = tensor("bool", count, fill=lambda rng, _: rng.permutation(count) < count // 2)
    out = tensor(x.dtype, count // 2)
    return Case(
        name,
        {"x": x, "mask": mask, "out": tensor(x.dtype, count)},
        toprope=lambda x, mask, out: aclnn("MaskedSelect", x, mask, out),
        eager=[lambda x, mask, front: torch.masked_select(x, mask, out=front)],
        numpy=[lambda x, mask, front: np.compress(mask, x, out=front)],
        extras={"front": lambda out: out[: count // 2]},
        in_place=True,
        sparse_bytes=x.nbytes + mask.nbytes + out.nbytes,
    )


def embedding_gradient(name: str, table: Operand, tokens: int) -> Case:
    rows, width = table.shape
    grad, index = tensor(table.dtype, tokens, width), indices("i64", tokens, below=rows)
    return Case(
        name,
        {"grad": grad, "index": index, "out": table},
        toprope=lambda grad, index, out: aclnn(
            "EmbeddingDenseBackward", grad, index, rows, -1, False, out
        ),
        eager=[lambda grad, index, out: out.zero_().index_add_(0, index, grad)],
    )


def likelihood_gradient(name: str, scores: Operand) -> Case:
    samples, classes = scores.shape
    one = tensor(scores.dtype, fill=lambda _, size: np.ones(size))
    return Case(
        name,
        {"one": one, "target": indices("i64", samples, below=classes), "out": scores},
        toprope=lambda one, target, out: aclnn(
            "NLLLossBackward", one, out, target, None, 1, -100, one, out
        ),
        eager=[
            lambda one, target, out: torch.ops.aten.nll_loss_backward.grad_input(
                one, out, target, None, 1, -100, one, grad_input=out
            )
        ],
    )


def reflect(name: str, x: Operand, pad: int) -> Case:
    out = tensor(x.dtype, *x.shape[:2], *(extent + 2 * pad for extent in x.shape[2:]))
    return Case(
        name,
        {"x": x, "out": out},
        toprope=lambda x, out: aclnn("ReflectionPad2d", x, [pad] * 4, out),
        eager=[lambda x, out: torch.ops.aten.reflection_pad2d.out(x, [pad] * 4, out=out)],
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield index_pairs("index-pairs", tensor("f32", n(512), n(1000)), n(100000))
    yield masked_select("masked-select", tensor("f32", n(1000000)))
    yield embedding_gradient("embedding-gradient", tensor("f32", n(8000), n(512)), n(2048))
    yield embedding_gradient("embedding-gradient-bf16", tensor("bf16", n(30522), n(768)), n(512))
    yield likelihood_gradient("likelihood-gradient", tensor("f32", n(256), n(8000)))
    yield reflect("reflect-images", tensor("f32", 4, n(64), n(56), n(56)), 1)
