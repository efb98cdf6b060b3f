"""ONNX Runtime, with inputs and output bound to memory that exists.

It has no strided tensors: it gets an input's storage, with Slice and Transpose nodes that its
optimiser may fuse, and sits out when the output is strided. A case's constants are tried both as
initializers, which it folds and prepacks before the timing, and as inputs.
"""

import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import onnx
import onnxruntime

from bench.case import Case
from bench.operand import Operand
from tools.binding.arrays import Array, storage_of

from . import Attempt, repeated

VERSION = str(onnxruntime.__version__)
HEADER = '<ir_version: 11, opset_import: ["": 23, "com.microsoft": 1]>'


def element_type(array: Array) -> int:
    return int(onnx.helper.np_dtype_to_tensor_dtype(array.dtype))


def declaration(name: str, array: Array) -> str:
    kind = onnx.TensorProto.DataType.Name(element_type(array)).lower()
    return f"{kind}{list(array.shape) or ''} {name}"


def view_nodes(name: str, operand: Operand) -> str:
    """Nodes that make `name` from `name_storage`."""
    nodes, source = [], f"{name}_storage"
    if operand.slices:
        sizes = zip(operand.slices, operand.storage_shape, strict=False)
        columns = zip(*(part.indices(size) for part, size in sizes), strict=True)
        for role, values in zip(("start", "stop", "step"), columns, strict=True):
            nodes.append(f"{name}_{role} = Constant<value_ints = {list(values)}>()")
        nodes.append(f'{name}_sliced = Slice({source}, {name}_start, {name}_stop, "", {name}_step)')
        source = f"{name}_sliced"
    last = f"Transpose<perm = {list(operand.order)}>" if operand.order else "Identity"
    return "\n".join([*nodes, f"{name} = {last}({source})\n"])


def create_session(text: str, initializers: dict[str, Array], threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    model = onnx.parser.parse_model(text)
    for name, array in initializers.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def names_in(nodes: str) -> set[str]:
    return set(re.findall(r"\w+", nodes))


def attempt(case: Case, nodes: str, constants: Collection[str], threads: int) -> Attempt:
    arrays = case.arrays()
    inputs: dict[str, Array] = {}
    initializers: dict[str, Array] = {}
    for name in sorted(names_in(nodes) & set(arrays)):
        operand = case.operands.get(name)
        if name in constants:
            initializers[name] = arrays[name]
        elif operand is None or operand.is_dense:
            # An extra may have any strides. `arrays` keeps its dense copy alive.
            inputs[name] = arrays[name] = np.asarray(arrays[name], order="C")
        else:
            inputs[f"{name}_storage"] = storage_of(arrays[name]).reshape(operand.storage_shape)
            nodes = view_nodes(name, operand) + nodes
    out = arrays["out"]
    signature = ", ".join(declaration(*each) for each in inputs.items())
    text = f"{HEADER} job ({signature}) => ({declaration('result', out)}) {{ {nodes} }}"
    session = create_session(text, initializers, threads)
    binding = session.io_binding()
    for name, array in inputs.items():
        binding.bind_input(name, "cpu", 0, element_type(array), array.shape, array.ctypes.data)
    binding.bind_output("result", "cpu", 0, element_type(out), out.shape, out.ctypes.data)
    return Attempt(repeated(session.run_with_iobinding, binding), lambda: arrays["out"])


def attempts(case: Case, threads: int) -> Iterator[Attempt]:
    for nodes in case.onnx if case.operands["out"].is_dense else ():
        yield attempt(case, nodes, (), threads)
        if constants := names_in(nodes).intersection(case.constants):
            yield attempt(case, nodes, constants, threads)
