"""Turns arguments into the fields of the C descriptors."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import QUANTIZED_DTYPES, check_dtype


@dataclass(frozen=True)
class Quantized:
    """Elements of uint8, int8 or int16 that stand for `scale * (stored - zero_point)`."""

    dtype: DTypeLike
    scale: float
    zero_point: int = 0


ElementType = DTypeLike | Quantized

# Here and in the operators, a Literal lists its names in the order of the C enum.
Rounding = Literal["float", "fixed_point"]


def type_field(element: ElementType, name: str) -> tuple[int, float, int]:
    if isinstance(element, Quantized):
        dtype = check_dtype(np.dtype(element.dtype), name, QUANTIZED_DTYPES)
        return dtype, element.scale, element.zero_point
    return check_dtype(np.dtype(element), name), 1.0, 0


def enum_field(value: str, name: str, literal: object) -> int:
    names = get_args(literal)
    if value not in names:
        raise ValueError(f"{name} is {value!r}; expected one of {', '.join(map(repr, names))}")
    return names.index(value)
