"""Convolution, add and multiply on NumPy and DLPack arrays, and an ONNX Runtime provider."""

import os

from . import _core
from ._binary import Add, Multiply, add, multiply
from ._convolution import Convolution
from ._core import OutOfMemoryError, UnsupportedError
from ._fields import Quantized
from ._onnxruntime import onnxruntime_library, onnxruntime_session

__all__ = [
    "Add",
    "Convolution",
    "Multiply",
    "OutOfMemoryError",
    "Quantized",
    "UnsupportedError",
    "add",
    "multiply",
    "onnxruntime_library",
    "onnxruntime_session",
]
__version__ = _core.version()

if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(after_in_child=_core.forget_thread_pools)
