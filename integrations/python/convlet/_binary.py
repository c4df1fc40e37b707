"""Add and multiply, with NumPy's broadcasting."""

import math
from typing import Any, Literal, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, as_numpy
from ._fields import ElementType, Rounding, enum_field, type_field

Out = TypeVar("Out")
Overflow = Literal["saturate", "wrap"]
_NUMBERS = (int, float)


def _as_arrays(a: Any, b: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """As in NumPy, a Python number takes the other operand's dtype if it is of that kind."""
    a = a if type(a) in _NUMBERS else as_numpy(a)
    b = b if type(b) in _NUMBERS else as_numpy(b)
    dtype = np.result_type(a, b)
    return np.asarray(a, dtype), np.asarray(b, dtype)


@overload
def add(a: Array, b: Array, *, out: None = None, threads: int = 1) -> NDArray[Any]: ...
@overload
def add(a: Array, b: Array, *, out: Out, threads: int = 1) -> Out: ...
def add(a: Array, b: Array, *, out: object = None, threads: int = 1) -> Any:
    """a + b, for one dtype. Integers saturate. `out` may be `a` or `b`."""
    if type(a) in _NUMBERS or type(b) in _NUMBERS:
        a, b = _as_arrays(a, b)
    return _core.add(a, b, out, threads)


@overload
def multiply(a: Array, b: Array, *, out: None = None, threads: int = 1) -> NDArray[Any]: ...
@overload
def multiply(a: Array, b: Array, *, out: Out, threads: int = 1) -> Out: ...
def multiply(a: Array, b: Array, *, out: object = None, threads: int = 1) -> Any:
    """a * b, for one dtype. Integers saturate. `out` may be `a` or `b`."""
    if type(a) in _NUMBERS or type(b) in _NUMBERS:
        a, b = _as_arrays(a, b)
    return _core.multiply(a, b, out, threads)


class _Binary:
    _create: "staticmethod[[dict[str, object]], _core.Operator]"

    def __init__(
        self,
        a_type: ElementType = np.float32,
        b_type: ElementType | None = None,
        output_type: ElementType | None = None,
        *,
        output_min: float = -math.inf,
        output_max: float = math.inf,
        overflow: Overflow = "saturate",
        rounding: Rounding = "float",
        scale: float = 1.0,
        shift: int = 0,
    ) -> None:
        fields = {
            "a": type_field(a_type, "a_type"),
            "b": type_field(a_type if b_type is None else b_type, "b_type"),
            "output": type_field(a_type if output_type is None else output_type, "output_type"),
            "output_min": output_min,
            "output_max": output_max,
            "overflow": enum_field(overflow, "overflow", Overflow),
            "rounding": enum_field(rounding, "rounding", Rounding),
            "scale": scale,
            "shift": shift,
        }
        self._operator = self._create(fields)

    @overload
    def __call__(
        self, a: Array, b: Array, *, out: None = None, threads: int = 1
    ) -> NDArray[Any]: ...
    @overload
    def __call__(self, a: Array, b: Array, *, out: Out, threads: int = 1) -> Out: ...
    def __call__(self, a: Array, b: Array, *, out: object = None, threads: int = 1) -> Any:
        """Computes into `out`, which may be `a` or `b`, or into a new NumPy array."""
        return self._operator.run_two(a, b, out, threads)


class Add(_Binary):
    """An add with quantized or mixed types, a clamp in real units, or wrapping integers.

    `b_type` and `output_type` default to `a_type`.
    """

    _create = staticmethod(_core.create_add)


class Multiply(_Binary):
    """As Add. A float or quantized product takes a `scale`, and an integer one a right `shift`."""

    _create = staticmethod(_core.create_multiply)
