"""Writes and loads ONNX models that are a chain of nodes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

from . import Array

if TYPE_CHECKING:
    from .operators import Node


def session(nodes: Sequence["Node"], inputs: Sequence[Array], options: Any) -> Any:
    """The inputs are x0, x1 and so on, and the output is y. A later Mul's second operand is x0."""
    names = [f"x{i}" for i in range(len(inputs))]
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in zip(names, inputs, strict=True)
    ]
    made = []
    initializers: list[Any] = []
    for index, (operator, attributes, constants) in enumerate(nodes):
        operands = [*names, "x0"] if operator == "Mul" and index > 0 else [*names]
        for constant in constants:
            operands.append("" if constant is None else f"c{len(initializers)}")
            if constant is not None:
                initializers.append(numpy_helper.from_array(constant, operands[-1]))
        names = ["y" if index == len(nodes) - 1 else f"t{index}"]
        domain, _, name = operator.rpartition(".")
        made.append(helper.make_node(name, operands, names, domain=domain, **attributes))
    graph = helper.make_graph(
        made, "case", declared, [helper.make_empty_tensor_value_info("y")], initializers
    )
    opsets = [helper.make_opsetid("", 19), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
    return onnxruntime.InferenceSession(model.SerializeToString(), options, enable_fallback=0)


def feeds(inputs: Sequence[Array]) -> dict[str, Array]:
    return {f"x{i}": np.ascontiguousarray(x) for i, x in enumerate(inputs)}


def evaluate(nodes: Sequence["Node"], inputs: Sequence[Array]) -> Array:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return np.asarray(session(nodes, inputs, options).run(None, feeds(inputs))[0])
