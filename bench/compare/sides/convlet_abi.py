"""convlet.h for ctypes."""

import ctypes
import re
from ctypes import (
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_float,
    c_int32,
    c_size_t,
    c_void_p,
)
from typing import Any

UNSUPPORTED = 3
WRAP = 1
PADDING_SAME = 1
HWIO, IOHW = 1, 3
DTYPES = {
    name: value
    for value, name in enumerate(("f32", "f16", "qu8", "qs8", "qs16", "u8", "s8", "s16", "s32"), 1)
}
ALGORITHMS = {"auto": 0, "direct": 1, "winograd": 2, "fft": 3}
# In the order of their values.
FUNCTIONS = ("identity", "leaky_relu", "sigmoid", "hard_sigmoid", "hard_swish", "silu")
COORDINATES = ("half_pixel", "align_corners", "asymmetric", "pytorch_half_pixel")
NEAREST_ROUNDINGS = ("round_prefer_ceil", "round_prefer_floor", "floor", "ceil")

Allocate = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t, c_size_t)
Free = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)


def _fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, ctype) for ctype, names in groups for name in names.split()]


class Type(Structure):
    _fields_ = _fields((c_int32, "dtype"), (c_float, "scale"), (c_int32, "zero_point"))


class Shape(Structure):
    _fields_ = _fields((c_size_t, "rank"), (c_size_t * 8, "dims"))


class Buffer(Structure):
    _fields_ = _fields((c_void_p, "data"), (c_size_t, "bytes"), (POINTER(c_size_t), "strides"))


class Executor(Structure):
    _fields_ = _fields((c_void_p, "parallel_for pool"), (c_size_t, "threads"))


class ContextDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (c_char_p, "max_isa"),
        (Allocate, "allocate"),
        (Free, "free"),
        (c_void_p, "user"),
    )


class ConvolutionDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (Type, "input output weight_type"),
        (c_int32, "weight_layout"),
        (c_size_t, "input_channels output_channels groups kernel_height kernel_width"),
        (c_size_t, "stride_height stride_width dilation_height dilation_width"),
        (c_int32, "padding algorithm"),
        (c_size_t, "pad_top pad_right pad_bottom pad_left"),
        (c_void_p, "weights weight_scales weight_zero_points bias"),
        (c_double, "output_min output_max"),
        (c_int32, "rounding reserved"),
    )


class BinaryDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (Type, "a b output"),
        (c_int32, "overflow"),
        (c_float, "scale"),
        (c_int32, "rounding"),
        (c_size_t, "shift"),
        (c_double, "output_min output_max"),
    )


class FullyConnectedDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (Type, "input output weight_type"),
        (c_int32, "weight_layout"),
        (c_size_t, "input_channels output_channels"),
        (c_void_p, "weights weight_scales weight_zero_points bias"),
        (c_double, "output_min output_max"),
        (c_int32, "rounding reserved"),
    )


class TransposedConvolutionDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (Type, "input output weight_type"),
        (c_int32, "weight_layout"),
        (c_size_t, "input_channels output_channels groups kernel_height kernel_width"),
        (c_size_t, "stride_height stride_width dilation_height dilation_width"),
        (c_int32, "padding rounding"),
        (c_size_t, "pad_top pad_right pad_bottom pad_left"),
        (c_size_t, "output_padding_height output_padding_width"),
        (c_void_p, "weights weight_scales weight_zero_points bias"),
        (c_double, "output_min output_max"),
    )


class PoolingDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (Type, "input output"),
        (c_int32, "kind is_global ceil_mode count_padding"),
        (c_size_t, "kernel_height kernel_width stride_height stride_width"),
        (c_size_t, "dilation_height dilation_width"),
        (c_int32, "padding reserved"),
        (c_size_t, "pad_top pad_right pad_bottom pad_left"),
        (c_double, "output_min output_max"),
    )


class SoftmaxDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"), (Type, "input output"), (c_float, "beta"), (c_int32, "reserved")
    )


class UnaryDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (Type, "input output"),
        (c_int32, "function"),
        (c_float, "alpha beta"),
        (c_int32, "reserved"),
        (c_double, "output_min output_max"),
    )


class ReshapeDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (Type, "type"),
        (c_int32, "reserved"),
        (c_size_t, "rank"),
        (c_int32 * 8, "dims"),
        (Type, "output"),
        (c_int32, "reserved2"),
    )


class GraphInput(Structure):
    _fields_ = _fields((c_int32, "id"), (Type, "type"))


class GraphNode(Structure):
    _fields_ = _fields(
        (c_void_p, "op"),
        (c_char_p, "name"),
        (POINTER(c_int32), "inputs"),
        (c_size_t, "input_count"),
        (POINTER(c_int32), "outputs"),
        (c_size_t, "output_count"),
    )


class GraphDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (POINTER(GraphInput), "inputs"),
        (c_size_t, "input_count"),
        (POINTER(c_int32), "outputs"),
        (c_size_t, "output_count"),
        (c_void_p, "constants"),
        (c_size_t, "constant_count"),
        (POINTER(GraphNode), "nodes"),
        (c_size_t, "node_count"),
        (c_void_p, "after_step user"),
        (c_int32, "unfused reserved"),
    )


def name_of(kind: type[Structure]) -> str:
    """As in its functions' names: "fully_connected"."""
    return re.sub(r"\B(?=[A-Z])", "_", kind.__name__.removesuffix("Desc")).lower()


def descriptor(library: ctypes.CDLL, kind: type[Structure], /, **fields: object) -> Any:
    """Filled by its init function, and then with `fields`."""
    desc = kind()
    init = getattr(library, f"convlet_init_{name_of(kind)}_desc")
    init(ctypes.byref(desc), c_size_t(ctypes.sizeof(desc)))
    for field, value in fields.items():
        getattr(desc, field)  # refuses a misspelt one
        setattr(desc, field, value)
    return desc


class ResizeDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (Type, "output"),
        (c_int32, "method coordinates nearest_rounding"),
        (c_size_t * 2, "size"),
        (c_float * 2, "scales"),
    )


class ConcatenateDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size input_count axis"),
        (c_void_p, "input_types"),
        (Type, "output"),
        (c_int32, "reserved"),
    )


class TransposeDesc(Structure):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (Type, "output"),
        (c_int32, "reserved"),
        (c_size_t, "rank"),
        (c_size_t * 8, "permutation"),
    )


def load(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    for name, result in (
        ("convlet_last_error", c_char_p),
        ("convlet_context_isa", c_char_p),
        ("convlet_kernel_name", c_char_p),
        ("convlet_pthreadpool_executor", Executor),
        ("pthreadpool_create", c_void_p),
    ):
        getattr(library, name).restype = result
    return library
