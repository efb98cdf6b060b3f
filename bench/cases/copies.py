"""Cast, and InplaceCopy between views."""

from collections.abc import Iterator

import numpy as np

from bench.calls import aclnn
from bench.case import CORE, Case, Sizer, Spelling
from bench.operand import Operand, tensor
from bench.spelling import onnx_cast

TARGET = CORE


def transfer(name: str, x: Operand, out: Operand, toprope: Spelling) -> Case:
    nodes = onnx_cast("result", "x", out.dtype)
    if x.shape != out.shape:
        nodes = f"size = Constant<value_ints = {list(out.shape)}>()\nresult = Expand(x, size)"
    shape = out.shape
    return Case(
        name,
        {"x": x, "out": out},
        toprope=toprope,
        eager=[lambda x, out: out.copy_(x)],
        compiled=[lambda x: x.expand(shape)],
        onnx=[nodes],
        numpy=[lambda x, out: np.copyto(out, x, casting="unsafe")],
    )


def cast(name: str, x: Operand, dtype: str) -> Case:
    out = tensor(dtype, *x.shape)
    return transfer(name, x, out, lambda x, out: aclnn("Cast", x, out.dtype, out))


def copy(name: str, x: Operand, out: Operand | None = None) -> Case:
    out = out or tensor(x.dtype, *x.shape)
    return transfer(name, x, out, lambda x, out: aclnn("InplaceCopy", out, x))


def cases(n: Sizer) -> Iterator[Case]:
    yield cast("f32-to-f16-tiny", tensor("f32", n(768)), "f16")
    yield cast("f32-to-f16", tensor("f32", n(512), n(4096)), "f16")
    yield cast("f32-to-bf16-huge", tensor("f32", n(8192), n(4096)), "bf16")
    yield cast("bf16-to-f32", tensor("bf16", n(77), n(1001)), "f32")
    yield cast("u8-to-f32", tensor("u8", n(16), 3, n(224), n(224)), "f32")
    yield cast("i64-to-i32", tensor("i64", n(64), n(2048)), "i32")
    yield copy("dense-large", tensor("f32", n(3000), n(4096)))
    yield copy("transpose-f32", tensor("f32", n(2048), n(2048)).permute(1, 0))
    yield copy("transpose-f16-odd", tensor("f16", n(1023), n(769)).permute(1, 0))
    yield copy("split-heads", tensor("bf16", 2, n(512), n(32), 128).permute(0, 2, 1, 3))
    yield copy("hwc-to-chw", tensor("u8", n(1080), n(1920), 3).permute(2, 0, 1))
    yield copy("every-other", tensor("f32", n(1000), n(2000))[:, ::2])
    cache = tensor("f16", n(8), n(2048), 128)
    yield copy("into-cache", tensor("f32", n(8), n(256), 128), cache[:, 100 : 100 + n(256)])
    yield copy("repeat-heads", tensor("f16", 8, 1, n(640), 128), tensor("f16", 8, 4, n(640), 128))
