"""The project's rules for promotion and conversion, written without reference to its C code."""

import functools

import numpy as np

from tools.binding.arrays import DTYPES, Array, DType, is_exact

BOOL, INTEGER, FLOAT, COMPLEX = range(4)
F16, BF16, F32, F64 = (DTYPES[name] for name in ("f16", "bf16", "f32", "f64"))
I32, I64, U64, C64, C128 = (DTYPES[name] for name in ("i32", "i64", "u64", "c64", "c128"))


class Number(np.ndarray):
    """An aclScalar: an array of rank 0 that promotes as a Python number does."""


def dtype_class(dtype: DType) -> int:
    if is_exact(dtype):
        return BOOL if dtype.kind == "b" else INTEGER
    return COMPLEX if dtype.kind == "c" else FLOAT


def compute_type(dtype: DType) -> DType:
    return F32 if dtype in (F16, BF16) else dtype


def promote(a: DType, b: DType) -> DType:
    """torch.promote_types, extended to the wide unsigned types."""
    low, high = sorted((a, b), key=dtype_class)
    if low == high or (is_exact(low) and dtype_class(low) < dtype_class(high)):
        return high
    wider = np.promote_types(compute_type(low), compute_type(high))
    return I64 if is_exact(high) and not is_exact(wider) else wider


def result_type(*operands: Array) -> DType:
    """torch.result_type: tensors, then tensors of rank 0, then numbers. A later rank has a say
    only if it is of a higher class."""
    number_types = [DTYPES["bool"], I64, F32, C64]
    tensors = [each for each in operands if not isinstance(each, Number)]
    ranks = [
        [each.dtype for each in tensors if each.ndim],
        [each.dtype for each in tensors if not each.ndim],
        [number_types[dtype_class(each.dtype)] for each in operands if isinstance(each, Number)],
    ]

    def overrule(weak: DType, strong: DType) -> DType:
        if dtype_class(weak) <= dtype_class(strong):
            return strong
        return promote(strong, C64) if dtype_class(strong) == FLOAT else weak

    winners = [functools.reduce(promote, rank) for rank in reversed(ranks) if rank]
    return functools.reduce(overrule, winners)


def widen(x: Array) -> Array:
    """The same values in int64 (uint64 for itself), float64 or complex128."""
    x = np.asarray(x)
    if x.dtype == bool:
        return (x.view(np.uint8) != 0).astype(I64)
    return x.astype(U64 if x.dtype == U64 else [I64, I64, F64, C128][dtype_class(x.dtype)])


def _truncate(x: Array, dtype: DType) -> Array:
    limits = np.iinfo(dtype if dtype.itemsize >= 4 else I32)
    too_high, too_low = x >= float(limits.max), x <= float(limits.min)
    whole = np.where(too_high | too_low | np.isnan(x), 0, x).astype(limits.dtype)
    whole[too_high], whole[too_low] = limits.max, limits.min
    return whole.astype(dtype)


def _round_to_bf16(x: Array) -> Array:
    """Rounds once. ml_dtypes goes by way of f32, which rounds twice."""
    if is_exact(x.dtype):  # the bits that f64 would round away become one sticky bit
        sticky = (x >> 11 | (x & 2047 != 0)) << 11
        x = np.where(np.abs(x.astype(F64)) < 2**53, x, sticky).astype(F64)
    step = np.ldexp(1.0, np.maximum(np.frexp(x)[1], -125) - 8)
    return np.asarray(np.rint(x / step) * step).astype(BF16)


def convert(x: Array, dtype: DType) -> Array:
    """x in dtype, as aclnnCast gives it."""
    x = widen(x)
    if dtype_class(dtype) == BOOL:
        return np.asarray(x != 0)
    if dtype_class(dtype) < COMPLEX:
        x = x.real
    if is_exact(dtype) and not is_exact(x.dtype):
        return _truncate(x, dtype)
    return _round_to_bf16(x) if dtype == BF16 else x.astype(dtype)


def operand(x: Array, dtype: DType) -> Array:
    """The wide values of x as an operator whose promoted type is dtype sees them."""
    return widen(convert(x, compute_type(dtype)))
