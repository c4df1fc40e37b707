"""The operators around convolution.

The options that do not affect speed are only checked, against ONNX Runtime. The rest is also timed.
"""

import itertools
from collections.abc import Iterator

from .. import report
from ..cases import is_quantized
from ..cases.operators import (
    ACTIVATIONS,
    TO_NCHW,
    TO_NHWC,
    Concatenate,
    Operation,
    Pooling,
    Resize,
    Softmax,
    Transpose,
    Unary,
)
from ..cases.weighted import FullyConnected, TransposedConvolution
from ..comparison import Comparison

_PEERS = ("XNNPACK", "oneDNN", "ORT")


def _checked_cases(dtype: str) -> Iterator[Operation]:
    image = (2, 10, 9, 5)
    for kernel, stride, pad, ceil in itertools.product((2, 3), (1, 2, 4), (0, 1), (False, True)):
        yield Pooling(dtype, image, "max", kernel, stride, pad, 1, ceil)
        yield Pooling(dtype, image, "max", kernel, stride, pad, 2, ceil)
        yield Pooling(dtype, image, "average", kernel, stride, pad, 1, ceil)
        yield Pooling(dtype, image, "average", kernel, stride, pad, 1, ceil, count_padding=True)
    yield Pooling(dtype, image, "max")
    modes = ("half_pixel", "align_corners", "asymmetric", "pytorch_half_pixel")
    targets = (((1, 4), 0), ((20, 13), 0), (None, 0.7), (None, 1.5), (None, 2))
    for coordinates, (size, scale) in itertools.product(modes, targets):
        yield Resize(dtype, image, "bilinear", size, scale, coordinates)
        for rounding in ("round_prefer_ceil", "round_prefer_floor", "floor", "ceil"):
            yield Resize(dtype, image, "nearest", size, scale, coordinates, rounding)
    for axis in range(4):
        yield Concatenate(dtype, image, axis, (1, 7))
    for permutation in itertools.permutations(range(4)):
        yield Transpose(dtype, image, permutation)
    yield FullyConnected(dtype, (3, 37), 21)
    for kernel, stride, pads in itertools.product((1, 2, 3, 5), (1, 2, 3), ((0, 0), (2, 1))):
        yield TransposedConvolution(dtype, image, 3, kernel, stride, pads)
        yield TransposedConvolution(dtype, (1, 5, 4, 6), 4, kernel, stride, pads, 2, stride - 1, 2)


def _timed_cases(dtype: str) -> Iterator[Operation]:
    for shape, kernel, stride, pad in (
        ((1, 113, 113, 64), 3, 2, 1),
        ((1, 28, 28, 32), 2, 2, 0),
        ((1, 20, 20, 256), 5, 1, 2),
    ):
        yield Pooling(dtype, shape, "max", kernel, stride, pad)
    yield Pooling(dtype, (1, 56, 56, 128), "average", 2, 2)
    yield Pooling(dtype, (1, 17, 17, 48), "average", 3, 1, 1)
    for image in ((1, 7, 7, 1280), (1, 56, 56, 72), (1, 112, 112, 256)):
        yield Pooling(dtype, image, "average")
    for logits in ((4, 1000), (4096, 21), (16384, 3), (2364, 197), (8, 50257)):
        yield Softmax(dtype, logits)
    conversions = () if dtype == "f32" else ("from_f32", "to_f32")
    for function in (*ACTIVATIONS, *conversions, *["requantize"] * is_quantized(dtype)):
        yield Unary(dtype, (1, 14, 14, 192), function)
        yield Unary(dtype, (1, 112, 112, 96), function)
    for method in ("nearest", "bilinear"):
        yield Resize(dtype, (1, 16, 16, 32), method, (32, 32))
        yield Resize(dtype, (1, 64, 64, 128), method, (128, 128))
        yield Resize(dtype, (1, 32, 32, 21), method, (256, 256))
        yield Resize(dtype, (1, 128, 128, 3), method, (256, 256))
        yield Resize(dtype, (1, 448, 672, 3), method, (224, 224))
    yield Concatenate(dtype, (1, 14, 14, 192), 3, (208, 48, 64))
    yield Concatenate(dtype, (1, 128, 128, 32), 3, (32,))
    yield Concatenate(dtype, (1, 224, 224, 3), 3, (1,))
    yield Concatenate(dtype, (1, 6400, 85), 1, (1600, 400))
    for channels, side in ((3, 224), (64, 28), (64, 112), (1280, 7)):
        yield Transpose(dtype, (1, channels, side, side), TO_NHWC)
        yield Transpose(dtype, (1, side, side, channels), TO_NCHW)
    yield Transpose(dtype, (1024, 1024), (1, 0))
    yield Transpose(dtype, (1, 197, 12, 64), (0, 2, 1, 3))
    for rows, inputs, outputs in ((1, 256, 64), (1, 1280, 1000), (1, 4096, 4096), (197, 384, 1536)):
        yield FullyConnected(dtype, (rows, inputs), outputs)
    yield TransposedConvolution(dtype, (1, 8, 8, 32), 16, 2, 2)
    yield TransposedConvolution(dtype, (1, 128, 128, 64), 32, 2, 2)
    yield TransposedConvolution(dtype, (1, 32, 32, 128), 64, 3, 2, (0, 1))
    yield TransposedConvolution(dtype, (1, 16, 16, 256), 128, 4, 2, (1, 1))
    yield TransposedConvolution(dtype, (1, 64, 64, 64), 3, 4, 2, (1, 1))


def run(comparison: Comparison) -> None:
    dtypes = comparison.dtypes(("f32", "f16", "qs8"), also=("qu8",))
    sides = comparison.sides(*_PEERS)
    comparison.begin("The operators around convolution", sides)
    checked = comparison.check(itertools.chain.from_iterable(map(_checked_cases, dtypes)), sides[0])
    print(f"{checked} small cases were compared with ONNX Runtime's outputs")
    cases = itertools.chain.from_iterable(map(_timed_cases, dtypes))
    rows = report.Table(sides).print_measured(comparison.measure(cases, sides))
    report.print_spreads(
        comparison, "Beside the fastest peer", rows, _PEERS, report.Goals(1.0, 1.0)
    )
