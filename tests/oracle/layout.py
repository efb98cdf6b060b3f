"""Operators that move, repeat and pad elements."""

import numpy as np

from .harness.numbers import convert


def cat(tensors, dim, out):
    parts = [each for each in tensors if each.shape != (0,)]
    return convert(np.concatenate(parts, dim) if parts else tensors[0], out.dtype)


def take_slice(self, dim, start, end, step):
    return np.moveaxis(np.moveaxis(self, dim, 0)[start:end:step], 0, dim)


def roll(self, shifts, dims):
    if not self.size:
        return self
    for shift, dim in zip(shifts, dims or [None], strict=True):
        self = np.roll(self, shift % self.size, dim)
    return self


def nearest(old, new):
    if new % old == 0:
        return np.arange(new) // (new // old)
    position = np.arange(new, dtype="f") * (np.float32(old) / np.float32(new))
    return np.minimum(position.astype(int), old - 1)


def upsample(self, outputSize):
    rows, columns = map(nearest, self.shape[2:], outputSize)
    return self[:, :, rows[:, None], columns]


def padded(self, pad, **how):
    """Pads by the positive entries, then crops by the negative ones."""
    pairs = [(0, 0)] * (self.ndim - len(pad) // 2) + list(zip(pad[-2::-2], pad[::-2], strict=True))
    grown = np.pad(self, np.maximum(pairs, 0), **how)
    ends = zip(np.minimum(pairs, 0), grown.shape, strict=True)
    return grown[tuple(slice(-before, extent + after) for (before, after), extent in ends)]


def constant_pad(self, pad, value):
    is_inside = padded(np.ones(self.shape, bool), pad)
    return np.where(is_inside, padded(self, pad), convert(value, self.dtype))


ORACLES = {
    "Permute": lambda self, dims: self.transpose(dims),
    "Slice": take_slice,
    "Cat": cat,
    "Roll": roll,
    "Repeat": lambda self, repeats: np.tile(self, repeats),
    "RepeatInterleaveIntWithDim": lambda self, repeats, dim: np.repeat(self, repeats, dim),
    "UpsampleNearest2d": upsample,
    "ConstantPadNd": constant_pad,
    "ReflectionPad1d": lambda self, padding: padded(self, padding, mode="reflect"),
    "Embedding": lambda weight, indices: weight[indices],
}
