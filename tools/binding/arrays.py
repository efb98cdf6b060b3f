"""NumPy arrays as toprope sees them: dtype names, and views of a storage."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]

# The schema's name, NumPy's type and the aclDataType.
_TYPES = [
    ("bool", np.bool_, 12),
    ("u8", np.uint8, 4),
    ("i8", np.int8, 2),
    ("u16", np.uint16, 7),
    ("i16", np.int16, 6),
    ("u32", np.uint32, 8),
    ("i32", np.int32, 3),
    ("u64", np.uint64, 10),
    ("i64", np.int64, 9),
    ("f16", np.float16, 1),
    ("bf16", ml_dtypes.bfloat16, 27),
    ("f32", np.float32, 0),
    ("f64", np.float64, 11),
    ("c64", np.complex64, 16),
    ("c128", np.complex128, 17),
    ("i4", ml_dtypes.int4, 29),
]
DTYPES: dict[str, DType] = {name: np.dtype(kind) for name, kind, _ in _TYPES}
ACL_DTYPES: dict[DType, int] = {DTYPES[name]: code for name, _, code in _TYPES}


def is_exact(dtype: DType) -> bool:
    """Whether the dtype is bool or an integer."""
    return dtype.kind in "biu" or dtype == DTYPES["i4"]


def epsilon(dtype: DType) -> float:
    """The gap between 1 and the next value; 0 for an exact dtype."""
    return 0.0 if is_exact(dtype) else float(np.spacing(np.ones((), dtype).real))


def storage_of(view: Array) -> Array:
    """The array that owns the view's memory."""
    while isinstance(view.base, np.ndarray):
        view = view.base
    return view


def element_strides(view: Array) -> list[int]:
    return [stride // view.itemsize for stride in view.strides]


def element_offset(view: Array) -> int:
    """Where the view starts in its storage."""
    return (view.ctypes.data - storage_of(view).ctypes.data) // view.itemsize


def device_bytes(storage: Array) -> Array:
    """The storage as a device holds it. Only i4 differs: NumPy gives each value a whole byte."""
    raw = storage.ravel(order="K").view(np.uint8)
    if storage.dtype != DTYPES["i4"]:
        return raw
    nibbles = np.pad(raw & 15, (0, raw.size % 2))
    packed: Array = nibbles[0::2] | nibbles[1::2] << 4
    return packed
