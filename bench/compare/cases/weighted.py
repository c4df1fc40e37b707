"""Fully connected layers and transposed convolutions, whose right answer is ONNX Runtime's too."""

import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import STORAGE, Array, Expectation, is_quantized, repeated
from .operators import Node, Operation


class Parameters(NamedTuple):
    weights: Array  # in ONNX's layout
    bias: Array
    weight_scale: float = 1.0


@dataclass(frozen=True)
class Weighted(Operation):
    channels: int  # of the output

    @property
    def weight_shape(self) -> tuple[int, ...]:
        raise NotImplementedError

    def parameters(self) -> Parameters:
        """As they are stored."""
        rng = np.random.default_rng(2)
        limit = 1 / math.sqrt(self.shape[-1])
        weights = repeated(lambda count: rng.uniform(-limit, limit, count), self.weight_shape)
        bias = rng.uniform(-1, 1, self.channels)
        if not is_quantized(self.dtype):
            return Parameters(weights.astype(STORAGE[self.dtype]), bias.astype(STORAGE[self.dtype]))
        scale = float(np.float32(limit / 127))
        steps = np.rint(bias / (scale * self.input_type[1].scale)).astype(np.int32)
        return Parameters(np.rint(weights / scale).astype(np.int8), steps, scale)

    def real_parameters(self) -> list[Array]:
        weights, bias, scale = self.parameters()
        bias_scale = scale * self.input_type[1].scale
        return [(weights * scale).astype(np.float32), (bias * bias_scale).astype(np.float32)]

    def expectation(self) -> Expectation:
        """ONNX Runtime's long sums are a little further from exact than its other results."""
        expectation = super().expectation()
        return dataclasses.replace(expectation, convlet_limit=1.02 * expectation.convlet_limit)


@dataclass(frozen=True)
class FullyConnected(Weighted):
    @property
    def kind(self) -> str:
        return f"fully_connected/{self.channels}"

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return self.channels, self.shape[1]

    def nodes(self) -> list[Node]:
        return [Node("Gemm", {"transB": 1}, self.real_parameters())]


@dataclass(frozen=True)
class TransposedConvolution(Weighted):
    kernel: int
    stride: int
    pads: tuple[int, int] = (0, 0)  # before and after, on both axes
    dilation: int = 1
    output_padding: int = 0
    groups: int = 1

    wants_nchw = True

    @property
    def kind(self) -> str:
        rare = f"d{self.dilation}o{self.output_padding}g{self.groups}".removesuffix("d1o0g1")
        window = f"k{self.kernel}s{self.stride}p{self.pads[0]}+{self.pads[1]}"
        return f"transposed/{self.channels}-{window}{rare}"

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return self.shape[3], self.channels // self.groups, self.kernel, self.kernel

    def nodes(self) -> list[Node]:
        attributes = {
            "strides": [self.stride] * 2,
            "pads": [self.pads[0]] * 2 + [self.pads[1]] * 2,
            "dilations": [self.dilation] * 2,
            "output_padding": [self.output_padding] * 2,
            "group": self.groups,
        }
        return [Node("ConvTranspose", attributes, self.real_parameters())]
