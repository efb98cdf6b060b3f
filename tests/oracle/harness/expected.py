"""What an oracle returns, and the one judgement of a result against it."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from tools.binding.arrays import Array, DType, is_exact

from .numbers import F32, compute_type, convert, operand, result_type, widen

COMPLEX_ULPS = 2  # a complex product or quotient is itself several roundings


@dataclass(frozen=True)
class Expected:
    """A result computed in `dtype` (f32 for the 16-bit floats), then rounded to the output's.

    It may be off by `ulps` epsilons of that type, times `scale`. The scale is the size of the
    value, unless terms can cancel: then give the sum of their sizes.
    """

    value: Array
    dtype: DType
    ulps: float | Array = 0
    scale: Array | None = None


def size(x: Array) -> Array:
    """Absolute values for a scale. Infinities and NaNs settle the result, so they count as 0."""
    return np.where(np.isfinite(x), np.abs(x), 0)


def call_by_name(function: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
    params = inspect.signature(function).parameters.values()
    if any(param.kind is param.VAR_KEYWORD for param in params):
        return function(**arguments)
    return function(
        **{each.name: arguments[each.name] for each in params if each.name in arguments}
    )


def elementwise(
    formula: Callable[..., Array],
    ulps: float = 0,
    scale: Callable[..., Array] | None = None,
    floating: bool = False,
    attributes: tuple[str, ...] = (),
) -> Callable[..., Expected]:
    """The oracle of a formula over broadcast, promoted operands.

    With `floating`, integers compute as f32. `attributes` name the operands that are converted
    but have no say in promotion. `scale` gets the sizes of the operands. With 0 ulps, a real
    result must be correctly rounded.
    """

    def oracle(**arguments: Any) -> Expected:
        given = {
            name: arguments[name]
            for name in inspect.signature(formula).parameters
            if arguments.get(name) is not None
        }
        tensors = {name: x for name, x in given.items() if isinstance(x, np.ndarray)}
        dtype = result_type(*(x for name, x in tensors.items() if name not in attributes))
        dtype = F32 if floating and is_exact(dtype) else dtype
        wide = {name: operand(x, dtype) for name, x in tensors.items()}
        sizes = {name: size(x) for name, x in wide.items()}
        allowed = ulps + COMPLEX_ULPS * (dtype.kind == "c")
        return Expected(formula(**given | wide), dtype, allowed, scale and scale(**given | sizes))

    return oracle


def _within(got: Array, value: Array, slack: Array, compute: DType) -> Array:
    """Whether some real within `slack` of `value` rounds to `got`, directly or by `compute`."""
    dtype, got = got.dtype, widen(got)
    slack = np.where(np.isfinite(value), slack, 0)
    ends = [
        widen(convert(end, dtype))
        for exact in (value - slack, value + slack)
        for end in (exact, convert(exact, compute))
    ]
    inside = (np.min(ends, axis=0) <= got) & (got <= np.max(ends, axis=0))
    wrong_zero = (slack == 0) & (value == 0) & (np.signbit(got) != np.signbit(value))
    return np.where(np.isnan(value), np.isnan(got), inside & ~wrong_zero)


def _close(got: Array, expected: Expected) -> Array:
    value = np.asarray(expected.value)
    limits = ml_dtypes.finfo(compute_type(expected.dtype))
    scale = size(value) if expected.scale is None else expected.scale
    slack = expected.ulps * (float(limits.eps) * scale + float(limits.smallest_subnormal))
    slack = np.nan_to_num(slack, nan=0, posinf=np.inf)
    right = _within(got.real, value.real, slack, limits.dtype)
    if got.dtype.kind == "c":
        right &= _within(got.imag, value.imag, slack, limits.dtype)
    lost = ~np.isfinite(widen(got))
    if expected.dtype.kind == "c" and np.any(expected.ulps):
        # Libraries differ in which parts of a complex result are infinite and which are NaN.
        right |= lost & ~np.isfinite(convert(value, expected.dtype))
    if expected.scale is not None:
        right |= lost & (scale > float(limits.max))  # a term overflowed, though the sum need not
    return right


def matches(got: Array, expected: Expected | Array) -> Array:
    """For each element of an output, whether it is right."""
    if not isinstance(expected, Expected):
        expected = Expected(widen(expected), expected.dtype)
    if not is_exact(expected.dtype) and not is_exact(got.dtype):
        return _close(got, expected)
    value = convert(expected.value, compute_type(expected.dtype))
    ways = (value, convert(value, compute_type(got.dtype)))
    directly, by_f32 = (widen(convert(way, got.dtype)) for way in ways)
    return (widen(got) == directly) | (widen(got) == by_f32)
