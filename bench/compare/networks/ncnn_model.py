"""Converts a float model of architectures.py to ncnn's files, fused as ncnn's own tools would."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..cases import Array
from ..cases.network import NCNN_INT8_TAG

_WEIGHTED = ("Conv", "ConvTranspose", "Gemm")
_ACTIVATIONS: dict[str, dict[int, Any]] = {
    "Relu": {9: 1},
    "Clip": {9: 3, -23310: "2,0.0,6.0"},
}
_PLAIN: dict[str, tuple[str, dict[int, Any]]] = {
    "Add": ("BinaryOp", {0: 0}),
    "Concat": ("Concat", {}),
    "Flatten": ("Flatten", {}),
    "GlobalAveragePool": ("Pooling", {0: 1, 4: 1}),
    "MaxPool": ("Pooling", {5: 1}),
    "Relu": ("ReLU", {}),
}


class _Converter:
    def __init__(self, graph: onnx.GraphProto, limits: Mapping[str, float] | None) -> None:
        self.lines = ["Input input 0 1 input"]
        self.weights = b""
        self._limits = limits
        self._constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self._readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in graph.node:
            for name in node.input:
                self._readers[name].append(node)
        self._fused: set[str] = set()

    def add(self, node: onnx.NodeProto) -> None:
        if node.name in self._fused:
            return
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        params: dict[int, Any] = {}
        if "kernel_shape" in attributes:
            stride, pad = (2, 3) if node.op_type == "MaxPool" else (3, 4)
            params = {1: attributes["kernel_shape"][0], stride: attributes["strides"][0]}
            params[pad] = attributes.get("pads", [0])[0]
        output = node.output[0]
        if node.op_type in _WEIGHTED:
            if (follower := self._sole_reader(output)) and follower.op_type in _ACTIVATIONS:
                params |= _ACTIVATIONS[follower.op_type]
                self._fused.add(follower.name)
                output = follower.output[0]
            kind, more = self._add_weights(node, attributes.get("group", 1), output)
        else:
            kind, more = _PLAIN[node.op_type]
        inputs = [self._branch(name, node) for name in node.input if name not in self._constants]
        settings = " ".join(f"{key}={value}" for key, value in (params | more).items())
        self.lines.append(
            f"{kind} {node.name} {len(inputs)} 1 {' '.join(inputs)} {output} {settings}"
        )
        # In ncnn, a blob has one reader.
        if len(branches := [self._branch(output, each) for each in self._readers[output]]) > 1:
            self.lines.append(
                f"Split {output}_split 1 {len(branches)} {output} {' '.join(branches)}"
            )

    def _sole_reader(self, name: str) -> onnx.NodeProto | None:
        return self._readers[name][0] if len(self._readers[name]) == 1 else None

    def _branch(self, name: str, reader: onnx.NodeProto) -> str:
        return name if self._sole_reader(name) else f"{name}_{reader.name}"

    def _add_weights(
        self, node: onnx.NodeProto, groups: int, output: str
    ) -> tuple[str, dict[int, Any]]:
        weights, bias = (self._constants[name] for name in node.input[1:])
        kind, params = "Convolution", {0: bias.size, 5: 1, 6: weights.size}
        if node.op_type == "Gemm":
            kind, params = "InnerProduct", {0: bias.size, 1: 1, 2: weights.size}
        elif node.op_type == "ConvTranspose":
            kind, weights = "Deconvolution", weights.swapaxes(0, 1)
        elif groups > 1:
            kind, params[7] = "ConvolutionDepthWise", groups
        if self._limits is None or kind == "Deconvolution":  # which has no int8 form
            self.weights += bytes(4) + weights.tobytes() + bias.tobytes()
            return kind, params

        rows: Array = weights.reshape(bias.size, -1)
        scales = 127 / np.abs(rows).max(axis=1)
        floats = [*bias, *scales, 127 / self._limits[node.input[0]]]
        params[8] = 1
        # From one convolution to the next, the activations stay int8.
        if (reader := self._sole_reader(output)) and reader.op_type == node.op_type == "Conv":
            params[8] = 101
            floats.append(127 / self._limits[output])
        stored = np.rint(rows * scales[:, None]).astype(np.int8).tobytes()
        self.weights += NCNN_INT8_TAG + stored.ljust(4 * math.ceil(len(stored) / 4), b"\0")
        self.weights += np.array(floats, np.float32).tobytes()
        return kind, params


def convert(model: onnx.ModelProto, limits: Mapping[str, float] | None) -> tuple[str, bytes]:
    """The param file and the model file: in int8, given each tensor's largest magnitude."""
    converter = _Converter(model.graph, limits)
    for node in model.graph.node:
        converter.add(node)
    blobs = sum(int(line.split()[3]) for line in converter.lines)
    return "\n".join(
        ["7767517", f"{len(converter.lines)} {blobs}", *converter.lines, ""]
    ), converter.weights
