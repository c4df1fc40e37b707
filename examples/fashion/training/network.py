"""The demo's network, as a list of the operators that Convlet will run."""

import enum
import math
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

NO_CLAMP = (-math.inf, math.inf)
RELU6 = (0.0, 6.0)
UNIT_INTERVAL = (0.0, 1.0)


class Kind(enum.IntEnum):
    """A layer's operator, numbered as in the model file."""

    CONVOLUTION = 1
    ADD = 2
    MULTIPLY = 3


@dataclass(eq=False)
class Layer(nn.Module):
    """One operator. Tensor 0 is the image, and tensor n is the output of the n-th layer."""

    name: str
    kind: Kind
    inputs: tuple[int, ...]
    clamp: tuple[float, float] = NO_CLAMP

    def __post_init__(self) -> None:
        super().__init__()

    def forward(self, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        return a + b if self.kind == Kind.ADD else a * b


class Convolution(Layer):
    """A convolution, a batch norm that is folded into it after training, and a clamp."""

    def __init__(self, name: str, source: int, conv: nn.Conv2d, clamp: tuple[float, float]) -> None:
        super().__init__(name, Kind.CONVOLUTION, (source,), clamp)
        self.conv = conv
        self.norm: nn.Module = nn.BatchNorm2d(conv.out_channels)
        if clamp == UNIT_INTERVAL:
            # A gate learns only while it is between its limits, so it starts in the middle.
            nn.init.constant_(self.norm.weight, 0.2)
            nn.init.constant_(self.norm.bias, 0.5)

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = self.norm(self.conv(inputs[0]))
        return result if self.clamp == NO_CLAMP else nn.functional.hardtanh(result, *self.clamp)

    def fold_batch_norm(self) -> None:
        assert isinstance(self.norm, nn.BatchNorm2d)
        self.conv = fuse_conv_bn_eval(self.conv, self.norm)
        self.norm = nn.Identity()


class Network(nn.Module):
    """A small MobileNet: 28x28x1 images in, ten scores out."""

    def __init__(self) -> None:
        super().__init__()
        self.layers: list[Layer] = []
        self.channels = [1]

        stem = self.convolve("stem", 0, 32, kernel=3, stride=2)
        x = self.depthwise("block1.dw", stem, kernel=3)
        x = self.convolve("block1.pw", x, 32, clamp=NO_CLAMP)
        x = self.combine("block1.add", Kind.ADD, stem, x)

        x = self.depthwise("block2.dw", x, kernel=3, stride=2)
        skip = self.convolve("block2.pw", x, 80)

        x = self.depthwise("block3.dw", skip, kernel=5)
        gate = self.depthwise("gate.pool", x, kernel=7, padded=False)
        gate = self.convolve("gate.squeeze", gate, 16)
        gate = self.convolve("gate.excite", gate, 80, clamp=UNIT_INTERVAL)
        x = self.combine("gate.multiply", Kind.MULTIPLY, x, gate)
        x = self.convolve("block3.pw", x, 80, clamp=NO_CLAMP)
        x = self.combine("block3.add", Kind.ADD, skip, x)

        x = self.depthwise("block4.dw", x, kernel=3, stride=2)
        x = self.convolve("block4.pw", x, 160)
        x = self.depthwise("pool", x, kernel=4, padded=False)
        self.convolve("classifier", x, 10, clamp=NO_CLAMP)

    def append(self, layer: Layer, channels: int) -> int:
        """Returns the number of the layer's output tensor."""
        self.add_module(layer.name.replace(".", "_"), layer)
        self.layers.append(layer)
        self.channels.append(channels)
        return len(self.layers)

    def convolve(
        self,
        name: str,
        source: int,
        channels: int,
        *,
        kernel: int = 1,
        stride: int = 1,
        clamp: tuple[float, float] = RELU6,
    ) -> int:
        conv = nn.Conv2d(self.channels[source], channels, kernel, stride, kernel // 2, bias=False)
        return self.append(Convolution(name, source, conv, clamp), channels)

    def depthwise(
        self, name: str, source: int, *, kernel: int, stride: int = 1, padded: bool = True
    ) -> int:
        """Unpadded and as large as its input, this is a pooling with learned weights."""
        channels = self.channels[source]
        padding = kernel // 2 if padded else 0
        conv = nn.Conv2d(channels, channels, kernel, stride, padding, groups=channels, bias=False)
        return self.append(Convolution(name, source, conv, RELU6), channels)

    def combine(self, name: str, kind: Kind, a: int, b: int) -> int:
        return self.append(Layer(name, kind, (a, b)), self.channels[a])

    def tensors(self, images: torch.Tensor) -> list[torch.Tensor]:
        """The images, followed by every layer's output."""
        tensors = [images]
        for layer in self.layers:
            tensors.append(layer(*(tensors[index] for index in layer.inputs)))
        return tensors

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.tensors(images)[-1].flatten(1)

    def fold_batch_norms(self) -> None:
        self.eval()
        for layer in self.layers:
            if isinstance(layer, Convolution):
                layer.fold_batch_norm()
