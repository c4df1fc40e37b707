"""Reads bench/layers.txt."""

from dataclasses import dataclass
from pathlib import Path

from .convolution import Convolution


@dataclass(frozen=True)
class Layer:
    network: str
    kind: str
    count: int
    case: Convolution


def read_layers(dtype: str) -> list[Layer]:
    layers = []
    for line in (Path(__file__).parents[2] / "layers.txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        network, kind, *numbers = line.split()
        count, size, inputs, outputs, kernel, stride, groups = map(int, numbers)
        geometry = ((size, size), inputs, outputs, (kernel, kernel), (stride, stride))
        case = Convolution(dtype, *geometry, groups=groups, prefix=f"{network}/{kind}/")
        layers.append(Layer(network, kind, count, case))
    return layers
