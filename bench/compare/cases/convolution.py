"""A convolution with a bias, on NHWC tensors."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from . import (
    STORAGE,
    UNQUANTIZED,
    Array,
    Expectation,
    Quantization,
    is_float,
    random_tensor,
    repeated,
    sample_points,
    saturate,
)

Pair = tuple[int, int]  # height, width

_SAMPLED_PIXELS = 128


@dataclass(frozen=True)
class ConvolutionData:
    input: Array
    weights: Array  # OHWI
    bias: Array
    weight_scales: Array | None = None
    input_quantization: Quantization = UNQUANTIZED
    output_quantization: Quantization = UNQUANTIZED
    weight_zero_point: int = 0


@dataclass(frozen=True)
class Convolution:
    dtype: str  # f32, f16, qs8 or qu8
    image: Pair
    input_channels: int
    output_channels: int
    kernel: Pair = (1, 1)
    stride: Pair = (1, 1)
    dilation: Pair = (1, 1)
    groups: int = 1
    batch: int = 1
    same_padding: bool = True  # TensorFlow's SAME, or none
    # Convlet gets its tensors as channel slices of buffers with this many more channels. The peers
    # take no strides, so theirs stay dense.
    spare_channels: int = 0
    prefix: str = ""

    @property
    def name(self) -> str:
        def pair(letter: str, value: Pair) -> str:
            return f"{letter}{value[0]}" + (f"x{value[1]}" if value[0] != value[1] else "")

        parts = [
            f"{self.image[0]}x{self.image[1]}x{self.input_channels}-{self.output_channels}",
            pair("k", self.kernel) + pair("s", self.stride),
            pair("d", self.dilation) if self.dilation != (1, 1) else "",
            f"g{self.groups}" if self.groups > 1 else "",
            f"n{self.batch}" if self.batch > 1 else "",
            "" if self.same_padding else "valid",
            f"view{self.spare_channels}" if self.spare_channels else "",
        ]
        return self.prefix + "-".join(filter(None, parts))

    @property
    def is_depthwise(self) -> bool:
        return self.groups == self.input_channels and self.groups > 1

    @property
    def taps(self) -> int:
        return math.prod(self.kernel) * self.input_channels // self.groups

    @property
    def input_shape(self) -> tuple[int, int, int, int]:
        return (self.batch, *self.image, self.input_channels)

    @property
    def output_shape(self) -> tuple[int, int, int, int]:
        height, width = (
            (self.image[axis] + sum(self.padding(axis)) - self.span(axis)) // self.stride[axis] + 1
            for axis in (0, 1)
        )
        return (self.batch, height, width, self.output_channels)

    @property
    def multiply_adds(self) -> int:
        return math.prod(self.output_shape) * self.taps

    def span(self, axis: int) -> int:
        return (self.kernel[axis] - 1) * self.dilation[axis] + 1

    def padding(self, axis: int) -> tuple[int, int]:
        """Pixels before and after the image."""
        if not self.same_padding:
            return 0, 0
        last_start = (self.image[axis] - 1) // self.stride[axis] * self.stride[axis]
        total = max(last_start + self.span(axis) - self.image[axis], 0)
        return total // 2, total - total // 2

    def data(self) -> ConvolutionData:
        return _make_data(self)

    def sample(self, output: Array) -> Array:
        return output.reshape(self.output_shape)[self._sampled_pixels()]

    def expectation(self) -> Expectation:
        data = self.data()
        weights = data.weights.reshape(self.groups, -1, self.taps).astype(np.float64)
        weights -= data.weight_zero_point
        sums = self._sampled_patches(data) @ weights.transpose(0, 2, 1)
        sums = sums.transpose(1, 0, 2).reshape(-1, self.output_channels) + data.bias
        if data.weight_scales is None:
            # max|x| * sum|w| + |bias|, the unit of Convlet's accuracy promise; max|x| is 1.
            unit = np.abs(weights).sum(axis=2).ravel() + np.abs(data.bias)
            limit = 1e-5 if self.dtype == "f32" else 1e-3
            return Expectation(sums, unit, limit, limit)
        multipliers = (
            np.float32(data.input_quantization.scale)
            * data.weight_scales
            / np.float32(data.output_quantization.scale)
        )
        steps = np.rint(sums.astype(np.float32) * multipliers)
        values = saturate(steps + data.output_quantization.zero_point, self.dtype)
        return Expectation(values, 1.0, convlet_limit=0, peer_limit=1)

    def _sampled_pixels(self) -> tuple[Array, ...]:
        pixels = self.output_shape[:3]
        return np.unravel_index(sample_points(math.prod(pixels), _SAMPLED_PIXELS), pixels)

    def _sampled_patches(self, data: ConvolutionData) -> Array:
        """The inputs of the sampled pixels less the zero point, as [group, pixel, tap]."""
        images, *positions = self._sampled_pixels()
        rows, columns = (
            positions[axis][:, None] * self.stride[axis]
            + np.arange(self.kernel[axis]) * self.dilation[axis]
            for axis in (0, 1)
        )
        zero = data.input_quantization.zero_point
        borders = ((0, 0), self.padding(0), self.padding(1), (0, 0))
        padded = np.pad(data.input, borders, constant_values=zero)
        patches = padded[images[:, None, None], rows[:, :, None], columns[:, None, :]]
        grouped = patches.reshape(len(images), math.prod(self.kernel), self.groups, -1)
        by_group = grouped.transpose(2, 0, 1, 3).reshape(self.groups, len(images), self.taps)
        return np.asarray(by_group, np.float64) - zero


@functools.lru_cache(maxsize=1)
def _make_data(case: Convolution) -> ConvolutionData:
    rng = np.random.default_rng(1)
    inputs = random_tensor(rng, case.input_shape, case.dtype)
    weights = repeated(
        lambda count: rng.normal(0, case.taps**-0.5, count).astype(np.float32),
        (case.output_channels, *case.kernel, case.input_channels // case.groups),
    )
    bias = rng.uniform(-0.5, 0.5, case.output_channels)
    if is_float(case.dtype):
        storage = STORAGE[case.dtype]
        return ConvolutionData(inputs, weights.astype(storage), bias.astype(storage))

    if case.dtype == "qu8":
        # As in TensorFlow's older models: one scale for all weights, and a zero point off centre.
        scale, zero_point = np.abs(weights).max() / np.float32(135), 120
        return ConvolutionData(
            inputs,
            saturate(np.rint(weights / scale) + zero_point, "qu8").astype(np.uint8),
            np.rint(bias * 256 / scale).astype(np.int32),
            np.full(case.output_channels, scale, np.float32),
            Quantization(1 / 256, 1),
            Quantization(3 / 128, 128),
            zero_point,
        )

    # As in a converted network: inputs that follow a ReLU, and weights scaled for each channel.
    # So that ncnn can compute the same, no input is -128 and the output's zero point is 0.
    input_quantization = Quantization(1 / 256, -127)
    scales = np.abs(weights).max(axis=(1, 2, 3)) / np.float32(127)
    return ConvolutionData(
        np.maximum(inputs, -127),
        np.rint(weights / scales[:, None, None, None]).astype(np.int8),
        np.rint(bias / (scales * input_quantization.scale)).astype(np.int32),
        scales,
        input_quantization,
        Quantization(3 / 128, 0),
    )
