"""A call with its data, in a form that can be sent to another process."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tools.binding.arrays import Array
from tools.binding.sdk import operators

Storages = dict[str, Array]


@dataclass(frozen=True)
class View:
    storage: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0

    def on(self, storages: Storages) -> Array:
        flat = storages[self.storage]
        strides = [stride * flat.itemsize for stride in self.strides]
        return np.ndarray(self.shape, flat.dtype, flat, self.offset * flat.itemsize, strides)


@dataclass(frozen=True)
class Call:
    operator: str
    text: str  # says which call this is, when it fails
    values: dict[str, Any]  # by parameter; a tensor is a View, and a tensor list a tuple of them
    storages: Storages  # flat, as they are before the call

    def arguments(self, storages: Storages) -> dict[str, Any]:
        def resolve(value: Any) -> Any:
            if isinstance(value, tuple):
                return [view.on(storages) for view in value]
            return value.on(storages) if isinstance(value, View) else value

        return {name: resolve(value) for name, value in self.values.items()}

    def output_arrays(self, storages: Storages) -> dict[str, Array]:
        """Every output that is present, and every member of a list of them."""
        arguments = self.arguments(storages)
        return {k: x for name in self.outputs for k, x in members(name, arguments[name]).items()}

    @property
    def outputs(self) -> list[str]:
        params = operators()[self.operator].params
        return [each.name for each in params if each.kind in ("out", "inout", "outs", "inouts")]


def members(name: str, value: Any) -> dict[str, Any]:
    """A tensor by its name, or the members of a list by theirs. Nothing if it is absent."""
    if isinstance(value, list | tuple):
        return {f"{name}[{at}]": each for at, each in enumerate(value)}
    return {} if value is None else {name: value}


def dense_call(operator: str, text: str, **arguments: Any) -> Call:
    """A call on dense copies of the given arrays. Name the arguments in the table's order."""
    tensors = {name: x.copy() for name, x in arguments.items() if type(x) is np.ndarray}
    views = {
        name: View(name, x.shape, tuple(stride // x.itemsize for stride in x.strides))
        for name, x in tensors.items()
    }
    storages = {name: x.flatten() for name, x in tensors.items()}
    return Call(operator, f"{operator} {text}", arguments | views, storages)
