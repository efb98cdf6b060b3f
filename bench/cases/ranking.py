"""Extremes, moments and top-k, as generation and training loops call them."""

from collections.abc import Iterator

from bench.calls import aclnn
from bench.case import MODEL, Case, Sizer, torch
from bench.cases.reduce import reduced
from bench.operand import Operand, tensor

TARGET = MODEL


def no_indices(out: Operand) -> Operand:
    return tensor("i64", *out.shape)


def top(name: str, x: Operand, k: int) -> Case:
    out = tensor(x.dtype, x.shape[0], k)
    return Case(
        name,
        {"x": x, "at": no_indices(out), "out": out},
        toprope=lambda x, at, out: aclnn("Topk", x, k, 1, True, True, out, at),
        eager=[lambda x, at, out: torch.topk(x, k, 1, out=(out, at))],
    )


def sort(name: str, x: Operand) -> Case:
    return Case(
        name,
        {"x": x, "at": no_indices(x), "out": x},
        toprope=lambda x, at, out: aclnn("Sort", x, False, 1, True, out, at),
        eager=[lambda x, at, out: torch.sort(x, 1, True, out=(out, at))],
    )


def largest(name: str, x: Operand, *dims: int) -> Case:
    return Case(
        name,
        {"x": x, "out": reduced(x, dims, x.dtype)},
        toprope=lambda x, out: aclnn("Amax", x, list(dims), True, out),
        eager=[lambda x, out: torch.amax(x, dims, True, out=out)],
    )


def variance(name: str, x: Operand, *dims: int) -> Case:
    return Case(
        name,
        {"x": x, "out": reduced(x, dims, x.dtype)},
        toprope=lambda x, out: aclnn("VarCorrection", x, list(dims), 1, True, out),
        eager=[lambda x, out: torch.var(x, dims, keepdim=True, out=out)],
    )


def any_in_rows(name: str, x: Operand) -> Case:
    return Case(
        name,
        {"x": x, "out": reduced(x, (1,), "bool")},
        toprope=lambda x, out: aclnn("Any", x, [1], True, out),
        eager=[lambda x, out: torch.any(x, 1, True, out=out)],
    )


def cases(n: Sizer) -> Iterator[Case]:
    yield top("top-50-vocabulary", tensor("f32", 1, n(50257)), 50)
    yield top("top-8-experts-bf16", tensor("bf16", n(512), 128), 8)
    yield sort("sort-vocabulary", tensor("f32", 1, n(50257)))
    yield largest("max-rows", tensor("f32", n(1024), n(1000)), 1)
    yield variance("variance-columns", tensor("f32", n(2048), n(768)), 0)
    yield any_in_rows("any-rows", tensor("bool", n(2048), n(512)))
