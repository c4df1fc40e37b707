"""The arrays that the library cannot use as they are. The extension module calls back to here."""

from typing import Any, NoReturn, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Array = ArrayLike | SupportsDLPack

# The values of convlet_dtype.
PLAIN_DTYPES = {"float32": 1, "float16": 2, "uint8": 6, "int8": 7, "int16": 8, "int32": 9}
QUANTIZED_DTYPES = {"uint8": 3, "int8": 4, "int16": 5}


def check_dtype(dtype: np.dtype[Any], name: str, served: dict[str, int] = PLAIN_DTYPES) -> int:
    if dtype.name not in served:
        raise TypeError(f"{name} is {dtype.name}; expected one of {', '.join(served)}")
    return served[dtype.name]


def as_numpy(value: Any) -> NDArray[Any]:
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        if hasattr(value, "resolve_neg"):  # DLPack loses PyTorch's lazy negation
            value = value.resolve_neg()
        # PyTorch does not export a tensor that records gradients, as a layer's weights do.
        return np.from_dlpack(value.detach() if getattr(value, "requires_grad", False) else value)
    return np.asarray(value)


def dense(value: Array, name: str) -> NDArray[Any]:
    """The value, contiguous, aligned and in the machine's byte order. Copies only if it must."""
    array = as_numpy(value)
    check_dtype(array.dtype, name)
    return np.require(array, array.dtype.name, ["C_CONTIGUOUS", "ALIGNED"])


def refuse_output(value: object, name: str) -> NoReturn:
    if not isinstance(value, np.ndarray):
        raise TypeError(f"{name} is a {type(value).__name__}; expected a writable array on the CPU")
    check_dtype(value.dtype, name)
    if not value.flags.writeable:
        raise ValueError(f"{name} is read-only")
    obstacle = "is not aligned to its elements" if value.dtype.isnative else "is byte-swapped"
    raise ValueError(f"{name} {obstacle}, so it cannot be written in place")
