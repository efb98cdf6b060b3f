"""toprope's other spellings, repeated by libby_name.c: a single operator by name, and a graph."""

from collections.abc import Callable
from ctypes import c_int64
from dataclasses import dataclass, field

from tools.binding.arrays import Array
from tools.binding.device import Device, check
from tools.binding.graph import Graph, attrs, tensors

from .calls import Repeat, native


@dataclass(frozen=True)
class Direct:
    op: str
    operands: list[Array]  # the inputs, then the output
    integers: dict[str, int] = field(default_factory=dict)

    def bind(self, device: Device) -> Repeat:
        given, named = tensors(self.operands, device), attrs(self.integers)
        arguments = self.op.encode(), given, len(given), named, len(named), device.stream
        loop = native("by_name").bench_repeat_direct
        return lambda count: check(self.op, loop(*arguments, c_int64(count)))


@dataclass(frozen=True)
class GraphRun:
    build: Callable[[Graph], bytes]  # adds the nodes, and returns the last
    out: Array

    def bind(self, device: Device) -> Repeat:
        graph = Graph(device)
        graph.output(self.build(graph))
        feeds, result = tensors(graph.feeds, device), tensors([self.out], device)
        arguments = graph.handle, feeds, len(feeds), result, device.stream
        loop = native("by_name").bench_repeat_graph
        return lambda count: check("the graph", loop(*arguments, c_int64(count)))
