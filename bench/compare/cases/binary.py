"""An add or multiply with broadcasting."""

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
    is_quantized,
    random_tensor,
    sample_points,
    saturate,
)

_SAMPLED_ELEMENTS = 4096


@dataclass(frozen=True)
class Binary:
    """`shape` is that of the first operand and the output. Plain integers wrap, as in NumPy."""

    dtype: str
    operation: str  # add or multiply
    shape: tuple[int, ...]
    second_shape: tuple[int, ...]
    prefix: str = ""

    @property
    def name(self) -> str:
        first, second = ("x".join(map(str, shape)) for shape in (self.shape, self.second_shape))
        return f"{self.operation}/{self.prefix}{first}-{second}"

    @property
    def quantizations(self) -> tuple[Quantization, Quantization, Quantization]:
        """Of the two operands and the output."""
        if not is_quantized(self.dtype):
            return UNQUANTIZED, UNQUANTIZED, UNQUANTIZED
        limits = np.iinfo(STORAGE[self.dtype])
        step = 1 / (limits.max - limits.min + 1)
        middle = (limits.max + limits.min + 1) // 2
        offset = 0 if self.dtype == "qs16" else 1
        return (
            Quantization(2.0 * step, middle + 3 * offset),
            Quantization(2.75 * step, middle - 5 * offset),
            Quantization(4.25 * step, middle + 7 * offset),
        )

    @property
    def ufunc(self) -> np.ufunc:
        return np.add if self.operation == "add" else np.multiply

    def operands(self) -> tuple[Array, Array]:
        return _make_operands(self)

    def sample(self, output: Array) -> Array:
        points = sample_points(math.prod(self.shape), _SAMPLED_ELEMENTS)
        return np.broadcast_to(output, self.shape)[np.unravel_index(points, self.shape)]

    def expectation(self) -> Expectation:
        a, b = map(self.sample, self.operands())
        if not is_quantized(self.dtype):
            rounding = float(np.finfo(a.dtype).eps) if is_float(self.dtype) else 0
            return Expectation(self.ufunc(a, b).astype(np.float64), 1.0, 0, 2 * rounding)
        qa, qb, qy = self.quantizations
        a, b = a.astype(np.int64) - qa.zero_point, b.astype(np.int64) - qb.zero_point
        f32 = np.float32
        if self.operation == "add":
            real = a.astype(f32) * f32(qa.scale / qy.scale)
            real += b.astype(f32) * f32(qb.scale / qy.scale)
        else:
            real = (a * b).astype(f32) * f32(qa.scale * qb.scale / qy.scale)
        values = saturate(np.rint(real) + qy.zero_point, self.dtype)
        return Expectation(values, 1.0, convlet_limit=0, peer_limit=1)


@functools.lru_cache(maxsize=1)
def _make_operands(case: Binary) -> tuple[Array, Array]:
    rng = np.random.default_rng(1)
    first = random_tensor(rng, case.shape, case.dtype)
    return first, random_tensor(rng, case.second_shape, case.dtype)
