"""Well-known networks, with the nodes that PyTorch exports for them."""

from collections.abc import Callable
from functools import partial

import onnx

from .sketch import Image, Sketch

_CLASSES = 1000


def _classify(net: Sketch, x: Image) -> str:
    features = net.node("Flatten", net.node("GlobalAveragePool", x.name))
    weights = net.weights((_CLASSES, x.channels), x.channels, _CLASSES, 1)
    return net.node("Gemm", features, *weights, transB=1)


def _resnet(depths: tuple[int, ...], bottleneck: bool, net: Sketch, x: Image) -> str:
    relu = partial(net.apply, "Relu")
    x = relu(net.conv(x, 64, 7, 2))
    x = net.apply("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, depth in enumerate(depths):
        width = 64 << stage
        for block in range(depth):
            stride = 2 if stage > 0 and block == 0 else 1
            y = relu(net.conv(x, width, 1)) if bottleneck else x
            y = relu(net.conv(y, width, 3, stride))
            y = (
                net.conv(y, 4 * width, 1, gain=0.5)
                if bottleneck
                else net.conv(y, width, 3, gain=0.5)
            )
            if y.channels != x.channels:
                x = net.conv(x, y.channels, 1, stride, gain=1)
            x = relu(net.apply("Add", y, x.name))
    return _classify(net, x)


def _inverted_residual(
    net: Sketch,
    x: Image,
    activate: Callable[[Image], Image],
    width: int,
    outputs: int,
    stride: int,
    kernel: int = 3,
    excite: bool = False,
) -> Image:
    y = x if width == x.channels else activate(net.conv(x, width, 1))
    y = activate(net.conv(y, width, kernel, stride, groups=width))
    if excite:
        gate = net.conv(net.apply("GlobalAveragePool", y), (width + 31) // 32 * 8, 1)
        gate = net.conv(net.apply("Relu", gate), width, 1)
        y = net.apply("Mul", net.apply("HardSigmoid", gate, alpha=1 / 6), y.name)
    y = net.conv(y, outputs, 1, gain=1)
    return net.apply("Add", x, y.name) if stride == 1 and outputs == x.channels else y


def _mobilenetv2(net: Sketch, x: Image) -> str:
    def relu6(x: Image) -> Image:
        return net.apply("Clip", x, net.constant(0), net.constant(6))

    x = _inverted_residual(net, relu6(net.conv(x, 32, 3, 2)), relu6, 32, 16, 1)
    stages = ((24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
    for outputs, depth, stride in stages:
        for block in range(depth):
            x = _inverted_residual(net, x, relu6, 6 * x.channels, outputs, 1 if block else stride)
    return _classify(net, relu6(net.conv(x, 1280, 1)))


def _mobilenetv3(net: Sketch, x: Image) -> str:
    """The small one, with one layer in its classifier."""
    relu, swish = partial(net.apply, "Relu"), partial(net.apply, "HardSwish")
    x = _inverted_residual(net, swish(net.conv(x, 16, 3, 2)), relu, 16, 16, 2, excite=True)
    x = _inverted_residual(net, x, relu, 72, 24, 2)
    x = _inverted_residual(net, x, relu, 88, 24, 1)
    widths = (96, 240, 240, 120, 144, 288, 576, 576)
    for width, outputs in zip(widths, (40, 40, 40, 48, 48, 96, 96, 96), strict=True):
        stride = 2 if width in (96, 288) else 1
        x = _inverted_residual(net, x, swish, width, outputs, stride, kernel=5, excite=True)
    return _classify(net, swish(net.conv(x, 576, 1)))


def _unet(net: Sketch, x: Image) -> str:
    """Four levels of 32 to 256 channels, and two classes for each pixel."""

    def convolve_twice(x: Image, width: int) -> Image:
        for _ in range(2):
            x = net.apply("Relu", net.conv(x, width, 3))
        return x

    skips = []
    for width in (32, 64, 128):
        skips.append(convolve_twice(x, width))
        x = net.apply("MaxPool", skips[-1], kernel_shape=[2, 2], strides=[2, 2])
    x = convolve_twice(x, 256)
    for skip in reversed(skips):
        weights = net.weights((x.channels, skip.channels, 2, 2), x.channels, skip.channels, 1)
        up = net.node("ConvTranspose", x.name, *weights, kernel_shape=[2, 2], strides=[2, 2])
        x = convolve_twice(
            Image(net.node("Concat", skip.name, up, axis=1), x.channels), skip.channels
        )
    return net.conv(x, 2, 1).name


ARCHITECTURES: dict[str, Callable[[Sketch, Image], str]] = {
    "resnet18": partial(_resnet, (2, 2, 2, 2), False),
    "resnet50": partial(_resnet, (3, 4, 6, 3), True),
    "mobilenetv2": _mobilenetv2,
    "mobilenetv3": _mobilenetv3,
    "unet": _unet,
}


def build(name: str, size: int | None) -> onnx.ModelProto:
    """For one RGB image of this size, or for any batch and size."""
    net = Sketch()
    output = ARCHITECTURES[name](net, Image("input", 3))
    dims = [1, 3, size, size] if size else ["batch", 3, "height", "width"]
    return net.model(dims, output, [None] * (4 if name == "unet" else 2))
