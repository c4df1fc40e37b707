"""A whole network on one image. networks/files.py writes its files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..builds import ROOT
from . import Array, Expectation, is_float, random_tensor

SIZE = 224
NCNN_INT8_TAG = (0x000D4B38).to_bytes(4, "little")


@dataclass(frozen=True)
class Network:
    name: str
    dtype: str

    def file(self, suffix: str) -> Path:
        return ROOT / "build-compare/networks" / f"{self.name}-{self.dtype}.{suffix}"

    def input(self) -> Array:
        """NCHW floats, whatever the network's type."""
        return random_tensor(np.random.default_rng(0), (1, 3, SIZE, SIZE), "f32")

    def sample(self, output: Array) -> Array:
        return output.ravel()

    def expectation(self) -> Expectation:
        """In int8, a rounding that falls the other way spreads through all later layers."""
        values = np.load(self.file("npy")).ravel().astype(np.float64)
        limit = 1e-4 if is_float(self.dtype) else 0.05
        return Expectation(values, np.abs(values).max(), limit, limit)
