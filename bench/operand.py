"""The tensors of a case: stated without data, and made alike in every process."""

import dataclasses
import math
import mmap
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tools.binding.arrays import DTYPES, Array, DType, is_exact

Shape = tuple[int, ...]
Fill = Callable[[np.random.Generator, Shape], Array]
PATTERN_LENGTH = 65521  # a prime, so that rows differ
STAGGER = 19 * 64  # operands that start alike in their pages compete for the same cache sets


def allocate(shape: Shape, dtype: DType, skip: int) -> Array:
    """Aligned memory on huge pages, so that no peer has worse memory than aclrtMalloc gives."""
    memory = mmap.mmap(-1, skip + math.prod(shape) * dtype.itemsize, mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype, offset=skip).reshape(shape)


def pattern(rng: np.random.Generator, dtype: DType) -> Array:
    """Values of moderate size. None but a bool is zero, so any operand may be a divisor."""
    if dtype == np.bool_:
        return rng.random(PATTERN_LENGTH) < 0.5
    if is_exact(dtype):
        return rng.integers(1, 8 if dtype == DTYPES["i4"] else 100, PATTERN_LENGTH).astype(dtype)
    real, imaginary = rng.uniform(0.25, 2, (2, PATTERN_LENGTH)) * rng.choice(
        [-1, 1], PATTERN_LENGTH
    )
    values: Array = real + 1j * imaginary if dtype.kind == "c" else real
    return values.astype(dtype)


@dataclass(frozen=True)
class Operand:
    """A dense storage, then optionally sliced, then optionally permuted."""

    dtype: str
    storage_shape: Shape
    fill: Fill | None = None  # makes the storage's values, if any values will not do
    slices: tuple[slice, ...] = ()
    order: Shape = ()

    def __getitem__(self, slices: tuple[slice, ...]) -> "Operand":
        return dataclasses.replace(self, slices=slices)

    def permute(self, *order: int) -> "Operand":
        return dataclasses.replace(self, order=order)

    def view(self, storage: Array) -> Array:
        sliced: Array = storage[self.slices] if self.slices else storage
        return sliced.transpose(self.order) if self.order else sliced

    @property
    def shape(self) -> Shape:
        return self.view(np.broadcast_to(0, self.storage_shape)).shape

    @property
    def nbytes(self) -> int:
        size = math.prod(self.shape) * DTYPES[self.dtype].itemsize
        return size // 2 if self.dtype == "i4" else size

    @property
    def is_dense(self) -> bool:
        return not self.slices and not self.order

    def make(self, position: int) -> Array:
        """The view, on new memory whose values depend only on this operand and its position."""
        rng = np.random.default_rng(position)
        storage = allocate(self.storage_shape, DTYPES[self.dtype], position * STAGGER)
        if self.fill:
            storage[...] = self.fill(rng, self.storage_shape)
        else:
            flat, values = storage.reshape(-1), pattern(rng, storage.dtype)
            for start in range(0, flat.size, PATTERN_LENGTH):
                flat[start : start + PATTERN_LENGTH] = values[: flat.size - start]
        return self.view(storage)

    def __str__(self) -> str:
        marks = "s" * bool(self.slices) + "t" * bool(self.order)
        return f"{self.dtype}[{','.join(map(str, self.shape))}]{marks}"


def tensor(dtype: str, *shape: int, fill: Fill | None = None) -> Operand:
    return Operand(dtype, shape, fill)


def indices(dtype: str, *shape: int, below: int) -> Operand:
    return Operand(dtype, shape, lambda rng, size: rng.integers(0, below, size))
