"""Random operators, from a Philox generator of its own. test_random.py checks that generator
against published values, and the distributions against their laws."""

import ml_dtypes
import numpy as np

from tools.binding.arrays import is_exact

from .harness.expected import Expected, size
from .harness.numbers import F32, F64, compute_type, convert, result_type, widen

LOW = np.uint64(0xFFFFFFFF)
BUMPS = (0x9E3779B9, 0xBB67AE85)


def philox(counter, key):
    """Philox4x32-10 on arrays of 32-bit words, held in uint64."""
    a, b, c, d = (np.asarray(word, np.uint64) for word in counter)
    for turn in range(10):
        k0, k1 = ((k + turn * bump) % 2**32 for k, bump in zip(key, BUMPS, strict=True))
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, b, c, d = second >> 32 ^ b ^ k0, second & LOW, first >> 32 ^ d ^ k1, first & LOW
    return np.stack([a, b, c, d], -1)


class Stream:
    def __init__(self, seed=0, offset=0, seedTensor=None, offsetTensor=None):
        if seedTensor is not None:
            seed, offset = seedTensor.item(), offset + offsetTensor.item()
        self.key, self.offset = (divmod(x % 2**64, 2**32)[::-1] for x in (seed, offset))

    def words(self, count):
        block = np.arange(-(-count // 4), dtype=np.uint64)
        return philox((block & LOW, block >> 32, *self.offset), self.key).ravel()[:count]

    def pairs(self, count):
        words = self.words(2 * count)
        return words[0::2] | words[1::2] << 32

    def fractions(self, shape, dtype, last_bit=0):
        count = np.prod(shape, dtype=int)
        if dtype == F64:
            return ((self.pairs(count) >> 11 | last_bit) * 2.0**-53).reshape(shape)
        return ((self.words(count) >> 8 | last_bit) * 2.0**-24).reshape(shape)

    def normal(self, shape, dtype):
        count = np.prod(shape, dtype=int)
        u, v = self.fractions((-(-count // 2), 2), dtype).T
        points = np.sqrt(-2 * np.log1p(-u)) * np.exp(2j * np.pi * v)
        return points.view(F64)[:count].reshape(shape)

    def whole(self, shape, first, count):
        pairs = self.pairs(np.prod(shape, dtype=int)).tolist()
        return np.array([first + (x * count >> 64) for x in pairs], np.int64).reshape(shape)


def seeded(oracle):
    """Gives an oracle its Stream first, and then the arguments that it names."""
    names = oracle.__code__.co_varnames[1 : oracle.__code__.co_argcount]
    seeds = ("seed", "offset", "seedTensor", "offsetTensor")

    def call(**given):
        given |= {"lower": given.get("from", given.get("lower"))}
        given |= {"upper": given.get("to", given.get("upper"))}
        stream = Stream(**{name: given[name] for name in seeds if name in given})
        return oracle(stream, *(given[name] for name in names))

    return call


def parts_of(out):
    """The shape and dtype in which an output is drawn."""
    return ((*out.shape, 2), out.real.dtype) if out.dtype.kind == "c" else (out.shape, out.dtype)


def join_parts(parts, out):
    return parts[..., 0] + 1j * parts[..., 1] if out.dtype.kind == "c" else parts


def uniform(stream, out, lower, upper):
    shape, dtype = parts_of(out)
    first, last = (convert(np.asarray(float(end)), dtype) for end in (lower, upper))
    top = widen(np.maximum(np.nextafter(last, np.array(-np.inf, dtype)), first))
    value = np.minimum(lower + (upper - lower) * stream.fractions(shape, dtype), top)
    return Expected(join_parts(value, out), out.dtype, 1, np.asarray(abs(lower) + abs(upper)))


def normal(stream, out, mean, std):
    tensors = [x for x in (mean, std) if isinstance(x, np.ndarray)]
    shape, dtype = (out.shape, result_type(*tensors)) if tensors else parts_of(out)
    mean, std = (widen(convert(np.asarray(x), compute_type(dtype))) for x in (mean, std))
    std = std * np.sqrt(0.5) if out.dtype.kind == "c" else std
    value = join_parts(mean + std * stream.normal(shape, dtype), out)
    return Expected(value, dtype if tensors else out.dtype, 8, size(value) + size(mean) + 4 * std)


def exponential(stream, out, rate):
    return Expected(-np.log(stream.fractions(out.shape, out.dtype, 1)) / rate, out.dtype, 4)


def whole_numbers(stream, out, lower, upper):
    return convert(stream.whole(out.shape, lower, upper - lower), out.dtype)


def any_whole_numbers(stream, out):
    if out.dtype == bool:
        last = 1
    elif is_exact(out.dtype):
        last = min(np.iinfo(out.dtype).max, 2**63 - 1)
    else:
        last = 2 ** (ml_dtypes.finfo(out.dtype).nmant + 1)
    return whole_numbers(stream, out, 0, last + 1)


def bernoulli(stream, out, prob):
    dtype = prob.dtype if type(prob) is np.ndarray else F32
    return np.asarray(stream.fractions(out.shape, dtype) < widen(prob))


def randperm(stream, n):
    return np.argsort(stream.pairs(n).view(np.int64), kind="stable")


def multinomial(stream, self, numSamples, replacement, out):
    weights = np.atleast_2d(widen(self))
    if not replacement and numSamples > 1:
        speeds = weights / -np.log(stream.fractions(weights.shape, F64, 1))
        return np.argsort(-speeds, kind="stable")[:, :numSamples].reshape(out.shape)
    sums = np.cumsum(weights, -1)
    targets = stream.fractions((len(sums), numSamples), F64) * sums[:, -1:]
    chosen = [np.searchsorted(*row, side="right") for row in zip(sums, targets, strict=True)]
    return np.reshape(chosen, out.shape)


def dropout_mask(stream, prob, out):
    return np.packbits(stream.fractions(8 * out.size, F32) < 1 - prob, bitorder="little")


def masked_dropout(self, mask, prob):
    kept = np.unpackbits(mask, count=self.size, bitorder="little").reshape(self.shape)
    return Expected(widen(self) * (kept * (1 / (1 - prob) if prob < 1 else 0)), self.dtype, 1)


def dropout(stream, self, prob, maskOut):
    mask = dropout_mask(stream, prob, maskOut)
    return masked_dropout(self, mask, prob), mask


def rrelu(stream, self, noise, lower, upper, training):
    """The noise, and then the result."""
    x, lower, upper = widen(self), float(lower), float(upper)
    if not training:
        return noise, Expected(np.where(x > 0, x, x * (lower + upper) / 2), self.dtype, 1)
    noise = convert(np.where(x <= 0, uniform(stream, noise, lower, upper).value, 1), noise.dtype)
    return noise, Expected(x * widen(noise), self.dtype, 1)


ORACLES = {
    "Uniform": seeded(uniform),
    "Normal": seeded(normal),
    "NormalFloatFloat": seeded(normal),
    "NormalTensorFloat": seeded(normal),
    "NormalFloat": seeded(normal),
    "SimThreadExponential": seeded(exponential),
    "Random": seeded(whole_numbers),
    "RandomWithoutFromTo": seeded(any_whole_numbers),
    "Bernoulli": seeded(bernoulli),
    "Randperm": seeded(randperm),
    "Multinomial": seeded(multinomial),
    "DropoutGenMask": seeded(dropout_mask),
    "DropoutGenMaskV2": seeded(dropout_mask),
    "DropoutDoMask": masked_dropout,
    "DropoutV3": seeded(dropout),
    "RReluWithNoise": seeded(rrelu),
    "InplaceRReluWithNoise": lambda **given: seeded(rrelu)(**given)[::-1],
}
