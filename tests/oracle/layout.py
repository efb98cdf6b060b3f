"""Operators that move, repeat and pad elements."""

import dataclasses

import numpy as np

from .harness.numbers import convert
from .scatter import summed

SLICE_MASKS = ("begin", "end", "ellipsis", "newAxis", "shrinkAxis")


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


def edge_pad(mode):
    return lambda self, padding: padded(self, padding, mode=mode)


def edge_pad_backward(mode):
    def oracle(gradOutput, self, padding):
        places = padded(np.arange(self.size).reshape(self.shape), padding, mode=mode)
        flat = summed(self.size, 0, places.reshape(-1), gradOutput.reshape(-1))
        value, scale = flat.value.reshape(self.shape), flat.scale.reshape(self.shape)
        return dataclasses.replace(flat, value=value, scale=scale)

    return oracle


def strided_slice(self, begin, end, strides, **masks):
    def item(k):
        has = {name: masks[f"{name}Mask"] >> k & 1 for name in SLICE_MASKS}
        if has["ellipsis"] or has["newAxis"]:
            return ... if has["ellipsis"] else None
        if has["shrinkAxis"]:
            return begin[k]
        return slice(None if has["begin"] else begin[k], None if has["end"] else end[k], strides[k])

    return np.asarray(self[tuple(map(item, range(len(begin))))])


def channel_shuffle(self, groups):
    return self[:, np.arange(self.shape[1]).reshape(groups, -1).T.reshape(-1)]


def origins(repeats):
    return np.repeat(np.arange(repeats.size), repeats)


ORACLES = {
    "Permute": lambda self, dims: self.transpose(dims),
    "Slice": take_slice,
    "Cat": cat,
    "Roll": roll,
    "Repeat": lambda self, repeats: np.tile(self, repeats),
    "RepeatInterleaveIntWithDim": lambda self, repeats, dim: np.repeat(self, repeats, dim),
    "UpsampleNearest2d": upsample,
    "ConstantPadNd": constant_pad,
    "Stack": lambda tensors, dim, out: np.stack([convert(x, out.dtype) for x in tensors], dim),
    "SplitWithSize": lambda self, splitSize, dim: np.split(self, np.cumsum(splitSize)[:-1], dim),
    "StridedSlice": strided_slice,
    "Flip": lambda self, dims: np.flip(self, tuple(dims)),
    "ChannelShuffle": channel_shuffle,
    "RepeatInterleaveInt": lambda self, repeats: np.repeat(self, repeats),
    "RepeatInterleave": lambda self, repeats: np.repeat(self, repeats),
    "RepeatInterleaveWithDim": lambda self, repeats, dim: np.repeat(self, repeats, dim),
    "RepeatInterleaveTensor": origins,
    "RepeatInterleaveGrad": lambda yGrad, repeats, axis, out: summed(
        out.shape, axis, origins(repeats), yGrad
    ),
} | {
    f"{kind}Pad{axes}d{suffix}": oracle(mode)
    for kind, mode in (("Reflection", "reflect"), ("Replication", "edge"))
    for axes in (1, 2, 3)
    for suffix, oracle in (("", edge_pad), ("Backward", edge_pad_backward))
}
