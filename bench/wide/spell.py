"""Turns an equivalent's expression into a PyTorch call: allocating, with out=, or in place."""

import ast
import functools
from collections.abc import Callable
from typing import Any

import torch

from . import formulas
from .equivalents import Equivalent

Call = Callable[[], Any]


@functools.cache
def functions() -> dict[str, Any]:
    """By name. Python's own bindings cost less to call than torch.ops, so they win."""
    names = (name.partition("::") for name in torch._C._dispatch_get_all_op_names())
    aten = {name.partition(".")[0] for space, _, name in names if space == "aten"}
    found = {name: getattr(torch.ops.aten, name) for name in sorted(aten)}
    for module in (torch._C._special, torch._C._linalg, torch._C._nn, torch._C._VariableFunctions):
        found |= {name: getattr(module, name) for name in aten if hasattr(module, name)}
    return found | {name: x for name, x in vars(formulas).items() if not name.startswith("__")}


@functools.cache
def function_named(line: str) -> str:
    """The function whose name is the line's, but for case and underscores."""
    alike = [name for name in functions() if name.replace("_", "") == line.lower()]
    if not alike:
        raise NameError(f"PyTorch has no function like {line}")
    return min(alike, key=lambda name: (len(name), name))


class Spelling:
    """An expression and the values of its names."""

    def __init__(self, equivalent: Equivalent, values: dict[str, Any], args: list[str]) -> None:
        text = equivalent.expression.replace("*args", ", ".join(args))
        self._tree = ast.parse(text, mode="eval").body
        names = {node.id for node in ast.walk(self._tree) if isinstance(node, ast.Name)}
        self._scope = {name: functions()[name] for name in names & functions().keys()} | values
        self._op = function_named(equivalent.name) if "op" in names else ""
        self._scope["op"] = functions().get(self._op)
        for call in (node for node in ast.walk(self._tree) if isinstance(node, ast.Call)):
            call.keywords = [
                each
                for each in call.keywords
                if not isinstance(each.value, ast.Name) or each.value.id in self._scope
            ]

    def _compiled(self, text: str, **more: Any) -> Call:
        call: Call = eval(f"lambda: {text}", self._scope | more)
        return call

    def _parts(self) -> tuple[str, list[str]]:
        """The outermost function and its arguments, if the expression is a call."""
        if not isinstance(self._tree, ast.Call):
            return "", []
        arguments = [ast.unparse(each) for each in (*self._tree.args, *self._tree.keywords)]
        return ast.unparse(self._tree.func), arguments

    def as_written(self) -> Call:
        return self._compiled(ast.unparse(self._tree))

    def with_outputs(self, outs: list[Any]) -> Call | None:
        """None if the function takes no outputs. Otherwise it has been called once."""
        name, arguments = self._parts()
        function = self._scope.get(name)
        forms = [(function, {"out": tuple(outs) if len(outs) > 1 else outs[0]})]
        if isinstance(function, torch._ops.OpOverloadPacket):
            forms = list(overloads_with_outputs(function, outs))
        for form, named in forms if function else ():
            listed = ", ".join([*arguments, *(f"{key}=_{key}" for key in named)])
            given = {f"_{key}": value for key, value in named.items()}
            call = self._compiled(f"_form({listed})", _form=form, **given)
            try:
                call()
            except (TypeError, RuntimeError):
                continue
            return call
        return None

    def in_place(self, target: Any) -> Call:
        """It may have been called once."""
        name, arguments = self._parts()
        name = self._op if name == "op" else name
        if name.endswith("_"):
            return self.as_written()
        if arguments[:1] == ["self"] and hasattr(torch.Tensor, f"{name}_"):
            return self._compiled(f"self.{name}_({', '.join(arguments[1:])})")
        copied = self._compiled(f"_target.copy_({ast.unparse(self._tree)})", _target=target)
        return self.with_outputs([target]) or copied


def overloads_with_outputs(packet: Any, outs: list[Any]) -> Any:
    """Less the generated ones, which allocate and then copy."""
    for overload in (getattr(packet, name) for name in packet.overloads()):
        names = [each.name for each in overload._schema.arguments if each.is_out]
        if len(names) == len(outs) and torch.Tag.generated not in overload.tags:
            yield overload, dict(zip(names, outs, strict=True))
