"""Losses that are an element-wise function of an input and a target, and their gradients."""

import numpy as np

from .formulas import FLUSHED, logistic
from .harness.expected import Expected, call_by_name, size
from .harness.numbers import operand, result_type

NONE, MEAN, SUM = range(3)
ULPS = 6


def evaluate(formula, arguments):
    """The formula gives a value or, if it may cancel, that and the size of its terms."""
    names = ("gradOutput", "self", "target")
    dtype = result_type(*(arguments[name] for name in names if name in arguments))
    given = {
        name: operand(x, dtype) if isinstance(x, np.ndarray) else x
        for name, x in arguments.items()
        if x is not None
    }
    result = call_by_name(formula, given)
    value, terms = result if isinstance(result, tuple) else (result, 0)
    scale = size(value) + size(terms) + FLUSHED
    shape = np.broadcast_shapes(*(given[name].shape for name in names if name in given))
    return np.broadcast_to(value, shape), np.broadcast_to(scale, shape), dtype


def loss(formula):
    def oracle(reduction, **arguments):
        value, scale, dtype = evaluate(formula, arguments)
        if reduction != NONE:
            count = np.float64(value.size if reduction == MEAN else 1)
            value, scale = value.sum() / count, size(scale.sum() / count)
        return Expected(value, dtype, ULPS, scale)

    return oracle


def backward(formula):
    def oracle(reduction, **arguments):
        value, scale, dtype = evaluate(formula, arguments)
        count = max(np.broadcast(arguments["self"], arguments["target"]).size, 1)
        count = count if reduction == MEAN else 1
        return Expected(value / count, dtype, ULPS, scale / count)

    return oracle


def sign(x):
    """0 for NaN, as in PyTorch."""
    return (x > 0) * 1.0 - (x < 0)


def smooth_l1(self, target, beta):
    distance = np.abs(self - target)
    return np.where(distance < beta, distance**2 / (2 * beta), distance - beta / 2)


def smooth_l1_backward(gradOutput, self, target, beta):
    gap = self - target
    return gradOutput * np.where(np.abs(gap) >= beta, sign(gap), gap / beta)


def bce(self, target, weight=1):
    hit, miss = (np.maximum(each, -100) for each in (np.log(self), np.log1p(-self)))
    return -weight * (target * hit + (1 - target) * miss)


def bce_backward(gradOutput, self, target, weight=1):
    return weight * gradOutput * (self - target) / np.maximum(self * (1 - self), 1e-12)


def bce_with_logits(self, target, weight=1, posWeight=1):
    hit, miss = np.logaddexp(0, -self), np.logaddexp(0, self)
    return weight * (posWeight * target * hit + (1 - target) * miss)


def bce_with_logits_backward(gradOutput, self, target, weight=1, posWeight=1):
    slope = (posWeight * target + 1 - target) * logistic(self) - posWeight * target
    return gradOutput * slope * weight, gradOutput * weight * (1 + posWeight)


def kl_div(self, target, logTarget):
    if logTarget:
        return np.exp(target) * (target - self)
    return np.where(target == 0, 0, target * np.log(target)) - target * self, target * self


def kl_div_target_backward(gradOutput, self, target, logTarget):
    if logTarget:
        return gradOutput * np.exp(target) * (target - self + 1)
    slope = np.where(target == 0, 0, gradOutput * (np.log(target) + 1 - self))
    return slope, gradOutput * self


ORACLES = {
    "MseLoss": loss(lambda self, target: (self - target) ** 2),
    "MseLossBackward": backward(lambda gradOutput, self, target: 2 * (self - target) * gradOutput),
    "L1Loss": loss(lambda self, target: np.abs(self - target)),
    "L1LossBackward": backward(lambda gradOutput, self, target: gradOutput * sign(self - target)),
    "SmoothL1Loss": loss(smooth_l1),
    "SmoothL1LossBackward": backward(smooth_l1_backward),
    "SoftMarginLoss": loss(lambda self, target: np.logaddexp(0, -self * target)),
    "SoftMarginLossBackward": backward(
        lambda gradOutput, self, target: -gradOutput * target * logistic(-self * target)
    ),
    "BinaryCrossEntropy": loss(bce),
    "BinaryCrossEntropyBackward": backward(bce_backward),
    "BinaryCrossEntropyWithLogits": loss(bce_with_logits),
    "BinaryCrossEntropyWithLogitsBackward": backward(bce_with_logits_backward),
    "KlDiv": loss(kl_div),
    "KlDivBackward": backward(
        lambda gradOutput, target, logTarget: (
            -gradOutput * (np.exp(target) if logTarget else target)
        )
    ),
    "KlDivTargetBackward": backward(kl_div_target_backward),
}
