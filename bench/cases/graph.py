"""Chains of element-wise operators as graphs, and the cost of a call by name."""

import functools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bench.by_name import Direct, GraphRun
from bench.calls import Calls, aclnn
from bench.case import Case, Rival, Sizer, Target
from bench.operand import Operand, tensor
from tools.binding.arrays import Array
from tools.binding.graph import Graph

TARGET = Target("graph", mean=1.0, worst=1.0)
PYTHON = {"Add": operator.add, "Sub": operator.sub, "Mul": operator.mul}
# Each link applies an operator to the value so far, which starts as x, and to x, y or a number.
Links = Sequence[tuple[str, str | float]]
OF_NUMBERS: Links = list(
    zip(["Mul", "Add", "Mul", "Sub"] * 2, [2, 9, 0.5, 0.25, 4, 1, 8, 3], strict=True)
)
OF_TENSORS: Links = list(
    zip(["Mul", "Add", "Mul", "Sub"] * 2, ["x", 9, "y", "x", 4, "y", "x", 3], strict=True)
)


def formula(links: Links, x: Any, y: Any = None) -> Any:
    value = x
    for op, other in links:
        value = PYTHON[op](value, x if other == "x" else y if other == "y" else other)
    return value


def as_graph(links: Links, out: Array, **feeds: Array) -> GraphRun:
    def build(graph: Graph) -> bytes:
        inputs = {name: graph.input(feed) for name, feed in feeds.items()}
        value = inputs["x"]
        for op, other in links:
            is_input = isinstance(other, str)
            source = inputs[str(other)] if is_input else graph.constant(np.array(other, out.dtype))
            value = graph.node(op, value, source)
        return value

    return GraphRun(build, out)


def as_calls(links: Links, out: Array, **feeds: Array) -> Calls:
    """Every call but the first works in place, which moves the least memory."""
    calls = []
    for at, (op, other) in enumerate(links):
        name, value = (
            (op, feeds[other]) if isinstance(other, str) else (f"{op}s", np.float32(other))
        )
        alpha = () if op == "Mul" else (np.float32(1),)
        calls.append(aclnn(name, out if at else feeds["x"], value, *alpha, out))
    return functools.reduce(operator.add, calls)


def as_onnx(links: Links) -> str:
    lines, value = [], "x"
    for at, (op, other) in enumerate(links):
        source = other if isinstance(other, str) else f"c{at}"
        if source != other:
            lines.append(f"{source} = Constant<value_float = {float(other)}>()")
        result = "result" if at == len(links) - 1 else f"v{at}"
        lines.append(f"{result} = {op}({value}, {source})")
        value = result
    return "\n".join(lines)


def chain(name: str, links: Links, x: Operand, y: Operand) -> Iterator[Case]:
    operands = {"x": x, "y": y, "out": x}
    yield Case(f"{name}-call-by-call", operands, lambda x, y, out: as_calls(links, out, x=x, y=y))
    yield Case(
        name,
        operands,
        toprope=lambda x, y, out: as_graph(links, out, x=x, y=y),
        compiled=[lambda x, y: formula(links, x, y)],
        onnx=[as_onnx(links)],
        rival=Rival(3, "toprope", f"graph/{name}-call-by-call"),
    )


def small_call(name: str, x: Operand) -> Iterator[Case]:
    operands = {"x": x, "y": x, "out": x}
    yield Case(f"aclnn-{name}", operands, lambda x, y, out: aclnn("Mul", x, y, out))
    yield Case(
        f"direct-{name}",
        operands,
        toprope=lambda x, y, out: Direct("Mul", [x, y, out]),
        numpy=[lambda x, y, out: np.multiply(x, y, out=out)],
        rival=Rival(1 / 1.5, "toprope", f"graph/aclnn-{name}"),
    )


def cases(n: Sizer) -> Iterator[Case]:
    large = tensor("f32", n(4096), n(4096))
    yield from chain("chain-of-numbers", OF_NUMBERS, large, tensor("f32", 1))
    yield from chain("chain-of-tensors", OF_TENSORS, large, large)
    yield from chain("chain-with-bias", OF_TENSORS, large, tensor("f32", n(4096)))
    yield from small_call("tiny", tensor("f32", 2, n(8)))
