"""What equivalents.ini cannot say in one short expression. A name that ends in _ works in place."""

from typing import Any

import torch
from torch.nn import functional as F

aten = torch.ops.aten
GELU = ["none", "tanh"]
REDUCTIONS = ["none", "mean", "sum"]
SCATTER_REDUCTIONS = [None, "sum", "prod", "amax", "amin", "mean"]
ROUNDINGS = [None, "trunc", "floor"]
ORDERS = {"BNSD": (0, 1, 2, 3), "BSND": (0, 2, 1, 3), "BSH": (0, 2, 1, 3), "SBH": (1, 2, 0, 3)}


def by_head(layout: str, heads: int, query: Any, *others: Any) -> list[Any]:
    """Views of shape [B, N, S, D]."""
    split = (-1, query.shape[-1] // heads)
    tensors = [x if x.dim() == 4 else x.unflatten(-1, split) for x in (query, *others)]
    return [x.permute(ORDERS[layout]) for x in tensors]


def in_layout(x: Any, layout: str) -> Any:
    x = x.permute([ORDERS[layout].index(axis) for axis in range(4)])
    return x.flatten(2) if len(layout) == 3 else x


def sequences(ends: list[int], *tensors: Any) -> Any:
    """For each sequence of a TND layout, its part of each tensor in the layout BSND."""
    return zip(*(x[None].tensor_split(ends[:-1], 1) for x in tensors), strict=True)


def attention(
    query: Any, key: Any, value: Any, *how: Any, query_ends: Any = None, key_ends: Any = None
) -> Any:
    layout, heads, scale = how
    if layout == "TND":
        parts = zip(sequences(query_ends, query), sequences(key_ends, key, value), strict=True)
        return torch.cat([attention(*a, *b, "BSND", heads, scale) for a, b in parts], 1)
    query, key, value = by_head(layout, heads, query, key, value)
    return in_layout(
        F.scaled_dot_product_attention(query, key, value, scale=scale, enable_gqa=True), layout
    )


def attention_backward(
    of_queries: Any, of_keys: Any, *how: Any, query_ends: Any = None, key_ends: Any = None
) -> list[Any]:
    """`of_queries` are query, dy, the result and the two statistics; `of_keys`, key and value."""
    layout, heads, scale = how
    if layout == "TND":
        pairs = zip(sequences(query_ends, *of_queries), sequences(key_ends, *of_keys), strict=True)
        parts = [sequence_backward(a, b, heads, scale) for a, b in pairs]
        return [torch.cat(grads, 1) for grads in zip(*parts, strict=True)]
    query, dy, result, key, value = by_head(layout, heads, *of_queries[:3], *of_keys)
    log_sum = (of_queries[3][..., 0] + of_queries[4][..., 0].log()).float()
    backward = aten._scaled_dot_product_flash_attention_for_cpu_backward
    grads = backward(dy, query, key, value, result, log_sum, 0, False, scale=scale)
    return [in_layout(grad, layout) for grad in grads]


def sequence_backward(of_queries: Any, of_keys: Any, heads: int, scale: float) -> list[Any]:
    if not of_queries[0].numel() or not of_keys[0].numel():  # PyTorch would divide by zero
        return [torch.zeros_like(x) for x in (of_queries[0], *of_keys)]
    statistics = [x.transpose(1, 2) for x in of_queries[3:]]
    return attention_backward([*of_queries[:3], *statistics], of_keys, "BSND", heads, scale)


def rope(x: Any, cos: Any, sin: Any) -> Any:
    first, second = x.chunk(2, -1)
    return torch.addcmul(x * cos, torch.cat((-second, first), -1), sin)


def rope_(query: Any, key: Any, cos: Any, sin: Any) -> None:
    for x in (query, key):
        x.copy_(rope(x, cos, sin))


def rope_backward(dy: Any, cos: Any, sin: Any) -> Any:
    first, second = (dy * sin).chunk(2, -1)
    return torch.addcmul(torch.cat((second, -first), -1), dy, cos)


def gated(activation: Any, x: Any, dim: int, **options: Any) -> Any:
    first, second = x.chunk(2, dim)
    return activation(first, **options).mul_(second)


def geglu(x: Any, dim: int, approximate: int) -> Any:
    first, second = x.chunk(2, dim)
    activated = F.gelu(second, approximate=GELU[approximate])
    return activated * first, activated


def geglu_backward(grad: Any, x: Any, activated: Any, dim: int, approximate: int) -> Any:
    first, second = x.chunk(2, dim)
    inner = aten.gelu_backward(grad * first, second, approximate=GELU[approximate])
    return torch.cat((grad * activated, inner), dim)


def swiglu_backward(grad: Any, x: Any, dim: int) -> Any:
    first, second = x.chunk(2, dim)
    return torch.cat((aten.silu_backward(grad * second, first), F.silu(first).mul_(grad)), dim)


def clipped_swiglu(x: Any, dim: int, alpha: float, limit: float, bias: float) -> Any:
    first, second = x.chunk(2, dim)
    first = first.clamp(max=limit)
    return (first * alpha).sigmoid_().mul_(first).mul_(second.clamp(-limit, limit).add_(bias))


def scattered(x: Any, dim: int, index: Any, source: Any, reduce: int, own: bool = True) -> Any:
    if not reduce:
        return x.scatter(dim, index, source)
    return x.scatter_reduce(dim, index, source, SCATTER_REDUCTIONS[reduce], include_self=own)


def gathered(x: Any, dim: int, index: Any, batch_axes: int) -> Any:
    if not batch_axes:
        return x.index_select(dim, index.reshape(-1))
    batches, dim = x.shape[:batch_axes].numel(), dim % x.dim()
    x = x.reshape(batches, x.shape[batch_axes:dim].numel(), x.shape[dim], -1)
    return x.gather(2, index.reshape(batches, 1, -1, 1).expand(-1, x.shape[1], -1, x.shape[3]))


def total(tensors: list[Any]) -> Any:
    result = tensors[0] + tensors[1] if len(tensors) > 1 else tensors[0].clone()
    for each in tensors[2:]:
        result += each
    return result


def indexer(indices: list[Any]) -> list[Any]:
    """An empty tensor stands for a whole axis."""
    return [index if index.numel() else None for index in indices]


def spread(statistic: Any, x: Any) -> Any:
    """A vector of channels, ready to broadcast over x."""
    return statistic.view(-1, *[1] * (x.dim() - 2))


def off_channels(x: Any) -> list[int]:
    return [0, *range(2, x.dim())]


def batch_statistics(x: Any, eps: float) -> Any:
    mean, variance = torch.batch_norm_update_stats(x, None, None, 0)
    return mean, (variance + eps).rsqrt_()


def rms_norm_backward(dy: Any, x: Any, rstd: Any, gamma: Any) -> Any:
    dy, x = (each.reshape(-1, gamma.numel()).float() for each in (dy, x))
    rstd = rstd.reshape(-1, 1)
    normal, scaled = x * rstd, dy * gamma.reshape(-1)
    dx = torch.addcmul(scaled, normal, (scaled * normal).mean(1, True), value=-1).mul_(rstd)
    return dx.to(gamma.dtype), (dy * normal).sum(0)


def cross_entropy_with_logits(features: Any, labels: Any) -> Any:
    logs = features.log_softmax(-1)
    return -torch.linalg.vecdot(logs, labels), logs.exp_().sub_(labels)


def cross_entropy_backward(grad: Any, logs: Any, target: Any, weight: Any, reduction: str) -> Any:
    how, total_weight = REDUCTIONS.index(reduction), weight[target].mul_(target >= 0).sum()
    grad = aten.nll_loss_backward(grad, logs, target, weight, how, -1, total_weight)
    return torch._log_softmax_backward_data(grad, logs, 1, logs.dtype)


def fused_(optimiser: Any, params: list[Any], *lists: list[Any], **options: Any) -> None:
    """PyTorch's fused optimisers ignore strides, and the parameters may have any."""
    dense = [each.contiguous() for each in params]
    optimiser(dense, *lists, **options)
    for param, result in zip(params, dense, strict=True):
        if param is not result:
            param.copy_(result)


def adamw_(var: Any, m: Any, v: Any, grad: Any, step: Any, *factors: float) -> None:
    options = dict(zip(["lr", "beta1", "beta2", "weight_decay", "eps"], factors, strict=True))
    steps = [step.float().reshape(()) + 1]
    fused_(
        torch._fused_adamw_,
        [var],
        [grad],
        [m],
        [v],
        [],
        steps,
        **options,
        amsgrad=False,
        maximize=False,
    )


def unpool(x: Any, indices: Any, size: list[int]) -> Any:
    if len(size) == 2:
        return torch._C._nn.max_unpool2d(x, indices, size)
    return torch._C._nn.max_unpool3d(x, indices, size, [1] * 3, [0] * 3)
