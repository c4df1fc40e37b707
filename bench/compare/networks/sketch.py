"""Writes an ONNX model a node at a time, with seeded weights."""

import math
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET = 17


class Image(NamedTuple):
    """An NCHW tensor."""

    name: str
    channels: int


class Sketch:
    """The weights keep activations near 1, as a batch normalization folded into them would."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._rng = np.random.default_rng(0)

    def constant(self, values: Any, dtype: Any = np.float32) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def apply(self, kind: str, x: Image, *others: str, **attributes: Any) -> Image:
        """A node that keeps the number of channels."""
        return Image(self.node(kind, x.name, *others, **attributes), x.channels)

    def weights(self, shape: tuple[int, ...], terms: int, outputs: int, gain: float) -> list[str]:
        """The weights and bias of outputs that each sum so many terms."""
        weights = self._rng.standard_normal(shape, np.float32) * gain / math.sqrt(terms)
        return [self.constant(weights), self.constant(self._rng.normal(0, 0.1, outputs))]

    def conv(
        self,
        x: Image,
        outputs: int,
        kernel: int,
        stride: int = 1,
        groups: int = 1,
        gain: float = 1.4,
    ) -> Image:
        shape = (outputs, x.channels // groups, kernel, kernel)
        weights = self.weights(shape, math.prod(shape[1:]), outputs, gain)
        window = {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "pads": [kernel // 2] * 4}
        return Image(self.node("Conv", x.name, *weights, group=groups, **window), outputs)

    def model(self, input_dims: list[Any], output: str, output_dims: list[Any]) -> onnx.ModelProto:
        """The input is named `input`. A dimension that is a string is dynamic."""
        source = helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, input_dims)
        result = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, output_dims)
        graph = helper.make_graph(self._nodes, "network", [source], [result], self._constants)
        return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
