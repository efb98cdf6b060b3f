"""Tables of embeddings, and losses over classes."""

import dataclasses

import ml_dtypes
import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import operand, widen
from .scatter import summed

SUM, MEAN, LARGEST = range(3)
REDUCTIONS = ["none", "mean", "sum"]


def mean_of(total, counts):
    counts = np.maximum(counts, 1)[:, None]
    return dataclasses.replace(total, value=total.value / counts, scale=total.scale / counts)


def embedding_backward(grad, indices, numWeights, paddingIdx, scaleGradByFreq, out):
    rows, picks = grad.reshape(-1, grad.shape[-1]), indices.reshape(-1)
    total = summed(out.shape, 0, picks[picks != paddingIdx], rows[picks != paddingIdx])
    return mean_of(total, np.bincount(picks, minlength=numWeights)) if scaleGradByFreq else total


def embedding_renorm(self, indices, maxNorm, normType):
    rows = widen(self)
    norms = np.linalg.norm(rows, normType, axis=1)
    is_cut = np.isin(np.arange(len(rows)), indices) & (norms > maxNorm)
    return Expected(rows * np.where(is_cut, maxNorm / (norms + 1e-7), 1)[:, None], self.dtype, 16)


def largest_of_bags(weight, picks, bags, shape):
    values, names = np.zeros(shape, weight.dtype), np.zeros(shape, int)
    for bag in np.unique(bags):
        own = picks[bags == bag]
        rows = widen(weight[own])
        values[bag] = weight[own[rows.argmax(axis=0)], np.arange(shape[1])]
        names[bag] = np.where(np.isnan(rows).any(axis=0), 0, own[rows.argmax(axis=0)])
    return values, names


def embedding_bag(weight, indices, offsets, mode, perSampleWeights, paddingIdx, output, maxIndices):
    bags = np.searchsorted(offsets[1:], np.arange(indices.size), side="right")
    is_used = (indices != paddingIdx) & (bags < len(output))
    sizes = np.bincount(bags[is_used], minlength=len(output))
    if mode == LARGEST:
        values, names = largest_of_bags(weight, indices[is_used], bags[is_used], output.shape)
        return values, bags, sizes, names
    rows = widen(weight[indices])
    if perSampleWeights is not None:
        rows = rows * widen(perSampleWeights)[:, None]
    total = summed(output.shape, 0, bags[is_used], rows[is_used])
    total = dataclasses.replace(total, dtype=weight.dtype)
    return mean_of(total, sizes) if mode == MEAN else total, bags, sizes, np.zeros_like(maxIndices)


def wanted(scores, target, weight, ignored, smoothing=0):
    """The weight of each score in the loss, with the classes last, and that of each sample."""
    classes = scores.shape[scores.ndim > 1]
    weight = np.ones(classes) if weight is None else operand(weight, scores.dtype)
    is_own = widen(target)[..., None] == np.arange(classes)
    counts = (widen(target) != ignored)[..., None]
    shares = counts * weight * (is_own * (1 - smoothing) + smoothing / classes)
    return shares, (counts * weight * is_own).sum(axis=-1)


def classes_last(scores):
    return np.moveaxis(widen(scores), int(scores.ndim > 1), -1)


def reduced(losses, weights, reduction):
    if reduction == "none":
        return losses
    return losses.sum() / (weights.sum() if reduction == "mean" else 1)


def nll_loss(self, target, weight, reduction, ignoreIndex):
    shares, weights = wanted(self, target, weight, ignoreIndex)
    losses = -(shares * classes_last(self)).sum(axis=-1)
    total = weights.sum() * (reduction != 0 or self.ndim == 1)
    results = reduced(losses, weights, REDUCTIONS[reduction]), total
    return tuple(Expected(np.asarray(each), self.dtype, 4) for each in results)


def nll_loss_backward(gradOutput, self, target, weight, reduction, ignoreIndex, totalWeight):
    shares, _ = wanted(self, target, weight, ignoreIndex)
    divisor = operand(totalWeight, self.dtype) if REDUCTIONS[reduction] == "mean" else 1
    each = np.asarray(operand(gradOutput, self.dtype) / divisor)[..., None]
    result = np.where(shares != 0, -shares * each, 0)
    return Expected(np.moveaxis(result, -1, int(self.ndim > 1)), self.dtype, 4)


def cross_entropy(x, target, weight, reduction, ignoreIndex, labelSmoothing, **outputs):
    shares, weights = wanted(x, target, weight, ignoreIndex, labelSmoothing)
    log_prob = widen(x) - np.log(np.exp(widen(x)).sum(axis=1, keepdims=True))
    loss = np.atleast_1d(reduced(-(shares * log_prob).sum(axis=1), weights, reduction))
    scale = np.atleast_1d(reduced((shares * (8 - log_prob)).sum(axis=1), weights, reduction))
    # The loss is taken from the rounded logs.
    rounding = float(ml_dtypes.finfo(x.dtype).eps / np.finfo("f").eps) * (x.itemsize == 2)
    return (
        Expected(loss, x.dtype, 16 + rounding, size(scale)),
        Expected(log_prob, x.dtype, 16, 8 - log_prob),
        np.zeros_like(outputs["zlossOut"]),
        outputs["lseForZlossOut"],
    )


def cross_entropy_grad(gradLoss, logProb, target, weight, reduction, ignoreIndex, labelSmoothing):
    shares, weights = wanted(logProb, target, weight, ignoreIndex, labelSmoothing)
    each = operand(gradLoss, logProb.dtype) / (weights.sum() if reduction == "mean" else 1)
    each = np.where(target != ignoreIndex, each, 0)[:, None]
    rise = shares.sum(axis=1, keepdims=True) * np.exp(widen(logProb))
    return Expected(each * rise - each * shares, logProb.dtype, 16, size(each) * (rise + shares))


ORACLES = {
    "Embedding": lambda weight, indices: weight[indices],
    "EmbeddingDenseBackward": embedding_backward,
    "EmbeddingRenorm": embedding_renorm,
    "EmbeddingBag": embedding_bag,
    "NLLLoss": nll_loss,
    "NLLLoss2d": nll_loss,
    "NLLLossBackward": nll_loss_backward,
    "NLLLoss2dBackward": nll_loss_backward,
    "CrossEntropyLoss": cross_entropy,
    "CrossEntropyLossGrad": cross_entropy_grad,
}
