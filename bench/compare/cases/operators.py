"""The operators around convolution, on NHWC tensors.

Each case describes itself as ONNX nodes. The right answer is what ONNX Runtime makes of those in
f32, on the inputs' real values.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import (
    STORAGE,
    UNQUANTIZED,
    Array,
    Expectation,
    Quantization,
    is_quantized,
    random_tensor,
    saturate,
)

_LARGEST_INPUT = 6
ACTIVATIONS = ("relu6", "leaky_relu", "sigmoid", "hard_sigmoid", "hard_swish", "silu")
TO_NCHW, TO_NHWC = (0, 3, 1, 2), (0, 2, 3, 1)


class Node(NamedTuple):
    """An ONNX node. Its inputs are the previous node's output, and then `constants`."""

    operator: str
    attributes: dict[str, Any]
    constants: Sequence[Array | None] = ()


def _joined(sizes: Sequence[object]) -> str:
    return "x".join(map(str, sizes))


@dataclass(frozen=True)
class Operation:
    dtype: str
    shape: tuple[int, ...]  # of the first input

    wants_nchw = False  # whether ONNX defines the operator on NCHW
    gives_probabilities = False

    @property
    def kind(self) -> str:
        raise NotImplementedError

    def nodes(self) -> list[Node]:
        raise NotImplementedError

    @property
    def name(self) -> str:
        return f"{self.kind}/{_joined(self.shape)}"

    @property
    def input_shapes(self) -> list[tuple[int, ...]]:
        return [self.shape]

    @property
    def input_type(self) -> tuple[str, Quantization]:
        return _type(self.dtype, 2 * _LARGEST_INPUT / 256, 131)

    @property
    def output_type(self) -> tuple[str, Quantization]:
        return _type(self.dtype, 1 / 256, 0) if self.gives_probabilities else self.input_type

    @property
    def output_shape(self) -> tuple[int, ...]:
        return _exact_output(self).shape

    def inputs(self) -> list[Array]:
        rng, dtype = np.random.default_rng(1), self.input_type[0]
        factor = 1 if is_quantized(dtype) else _LARGEST_INPUT
        return [random_tensor(rng, shape, dtype) * factor for shape in self.input_shapes]

    def sample(self, output: Array) -> Array:
        return output

    def expectation(self) -> Expectation:
        exact = _exact_output(self).astype(np.float64)
        dtype, (scale, zero_point) = self.output_type
        if is_quantized(dtype):
            steps = saturate(exact / scale + zero_point, dtype)
            return Expectation(steps, 1.0, convlet_limit=0.501, peer_limit=3)
        # ONNX Runtime's own error sets the limit: it finds a resize's coordinates in f32.
        relative = 1e-3 if dtype == "f16" else 1e-5
        unit = relative * np.abs(exact) + 2e-5 * np.abs(exact).max() + 1e-7
        return Expectation(exact, unit, convlet_limit=1, peer_limit=200)


def _type(dtype: str, scale: float, unsigned_zero_point: int) -> tuple[str, Quantization]:
    if not is_quantized(dtype):
        return dtype, UNQUANTIZED
    return dtype, Quantization(scale, unsigned_zero_point + int(np.iinfo(STORAGE[dtype]).min))


@functools.lru_cache(maxsize=1)
def _exact_output(case: Operation) -> Array:
    from . import onnx_model  # not at the top: only this suite needs ONNX Runtime loaded

    scale, zero_point = case.input_type[1]
    inputs = [(x.astype(np.float32) - zero_point) * np.float32(scale) for x in case.inputs()]
    if case.wants_nchw:
        inputs = [x.transpose(TO_NCHW) for x in inputs]
    output = onnx_model.evaluate(case.nodes(), inputs)
    return output.transpose(TO_NHWC) if case.wants_nchw else output


@dataclass(frozen=True)
class Pooling(Operation):
    method: str  # max or average
    kernel: int = 0  # 0 is global
    stride: int = 1
    pad: int = 0
    dilation: int = 1
    ceil_mode: bool = False
    count_padding: bool = False

    wants_nchw = True

    @property
    def kind(self) -> str:
        window = f"k{self.kernel}s{self.stride}p{self.pad}" if self.kernel else "global"
        options = {
            "-dilated": self.dilation > 1,
            "-ceil": self.ceil_mode,
            "-padded": self.count_padding,
        }
        return f"{self.method}_pool/{window}" + "".join(k for k, on in options.items() if on)

    def nodes(self) -> list[Node]:
        operator = f"{self.method.capitalize()}Pool"
        if not self.kernel:
            return [Node(f"Global{operator}", {})]
        attributes: dict[str, Any] = {
            "kernel_shape": [self.kernel] * 2,
            "strides": [self.stride] * 2,
            "pads": [self.pad] * 4,
            "ceil_mode": int(self.ceil_mode),
        }
        if self.dilation > 1:
            attributes["dilations"] = [self.dilation] * 2
        if self.count_padding:
            attributes["count_include_pad"] = 1
        return [Node(operator, attributes)]


@dataclass(frozen=True)
class Softmax(Operation):
    kind = "softmax"
    gives_probabilities = True

    def nodes(self) -> list[Node]:
        return [Node("Softmax", {"axis": -1})]


@dataclass(frozen=True)
class Unary(Operation):
    """A conversion is between `dtype` and f32, except `requantize`."""

    function: str

    @property
    def kind(self) -> str:
        return self.function

    @property
    def parameters(self) -> dict[str, float]:
        known = {"leaky_relu": {"alpha": 0.1}, "hard_sigmoid": {"alpha": 1 / 6, "beta": 0.5}}
        return known.get(self.function, {})

    @property
    def input_type(self) -> tuple[str, Quantization]:
        return ("f32", UNQUANTIZED) if self.function == "from_f32" else super().input_type

    @property
    def output_type(self) -> tuple[str, Quantization]:
        if self.function == "to_f32":
            return "f32", UNQUANTIZED
        if self.function == "requantize":
            return _type(self.dtype, 0.06, 120)
        if self.function.endswith("sigmoid"):
            return _type(self.dtype, 1 / 256, 0)
        return super().input_type

    def nodes(self) -> list[Node]:
        if self.function == "relu6":
            return [Node("Clip", {}, [np.array(limit, np.float32) for limit in (0, 6)])]
        if self.function == "silu":
            return [Node("Sigmoid", {}), Node("Mul", {})]
        if self.function in ("from_f32", "to_f32", "requantize"):
            return [Node("Identity", {})]
        return [Node(self.function.title().replace("_", ""), self.parameters)]


@dataclass(frozen=True)
class Resize(Operation):
    """The coordinates and the rounding have ONNX's names."""

    method: str  # nearest or bilinear
    size: tuple[int, int] | None = None
    scale: float = 0
    coordinates: str = "half_pixel"
    rounding: str = "round_prefer_ceil"

    wants_nchw = True

    @property
    def kind(self) -> str:
        target = _joined(self.size) if self.size else f"by{self.scale}"
        options = [
            o
            for o in (self.coordinates, self.rounding)
            if o not in (Resize.coordinates, Resize.rounding)
        ]
        return f"{self.method}/" + "-".join([target, *options])

    def nodes(self, order: Sequence[int] = TO_NCHW) -> list[Node]:
        attributes = {
            "mode": self.method.removeprefix("bi"),
            "coordinate_transformation_mode": self.coordinates,
            "nearest_mode": self.rounding,
        }
        if self.size:
            sizes = np.array([self.shape[0], *self.size, self.shape[3]])
            return [Node("Resize", attributes, [None, None, sizes[list(order)]])]
        scales = np.array([1, self.scale, self.scale, 1], np.float32)
        return [Node("Resize", attributes, [None, scales[list(order)]])]


@dataclass(frozen=True)
class Concatenate(Operation):
    axis: int
    others: tuple[int, ...]  # the further inputs' sizes along the axis

    @property
    def kind(self) -> str:
        return f"concatenate/axis{self.axis}+{'+'.join(map(str, self.others))}"

    @property
    def input_shapes(self) -> list[tuple[int, ...]]:
        before, after = self.shape[: self.axis], self.shape[self.axis + 1 :]
        return [self.shape, *((*before, size, *after) for size in self.others)]

    def nodes(self) -> list[Node]:
        return [Node("Concat", {"axis": self.axis})]


@dataclass(frozen=True)
class Transpose(Operation):
    permutation: tuple[int, ...]

    @property
    def kind(self) -> str:
        return f"transpose/{''.join(map(str, self.permutation))}"

    def nodes(self) -> list[Node]:
        return [Node("Transpose", {"perm": list(self.permutation)})]
