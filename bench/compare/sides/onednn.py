"""oneDNN, through native/onednn.cc (option `shim`). The timed loop is native."""

import ctypes
import functools
import weakref
from collections.abc import Iterator
from ctypes import byref, c_double, c_int64, c_void_p

import numpy as np

from ..cases import STORAGE, Array, is_quantized, operators
from ..cases.convolution import Convolution
from . import Runner, Setting, address

_POOLING, _SOFTMAX, _UNARY, _RESIZE, _CONCATENATE, _REORDER = range(6)

# From dnnl_types.h. Each function has its alpha and beta.
_TYPES = {"float16": 1, "float32": 3, "int8": 5, "uint8": 6}
_ALGORITHMS = {"max": 0x1FF, "average": 0x3FF, "nearest": 0x2FFF0, "bilinear": 0x2FFF1}
_ELTWISE = {
    "leaky_relu": (0x20, 0.1, 0),
    "hard_sigmoid": (0x28, 1 / 6, 0.5),
    "sigmoid": (0x29, 0, 0),
    "silu": (0x2C, 1, 0),
    "relu6": (0x2E, 0, 6),
    "hard_swish": (0x34, 1 / 6, 0.5),
}


class _Problem(ctypes.Structure):
    _fields_ = (
        ("counts", c_int64 * 4),
        ("pairs", c_int64 * 2 * 7),
        ("any_layout", c_int64),
        ("arrays", c_void_p * 4),
    )


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("type", c_int64),
        ("rank", c_int64),
        ("dims", c_int64 * 4),
        ("strides", c_int64 * 4),
        ("data", c_void_p),
    )


class _OperationProblem(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("kind", "algorithm", "axis")),
        *((name, c_int64 * 2) for name in ("kernel", "stride", "pad")),
        ("alpha", c_double),
        ("beta", c_double),
        ("input_count", c_int64),
        ("tensors", _Tensor * 5),
    )


@functools.cache
def _load(path: str) -> ctypes.CDLL:
    shim = ctypes.CDLL(path)
    shim.create_convolution.restype = shim.create_operation.restype = c_void_p
    shim.implementation.restype = ctypes.c_char_p
    shim.dnnl_version.restype = ctypes.POINTER(ctypes.c_int * 3)
    return shim


def version(setting: Setting) -> str:
    return ".".join(map(str, _load(setting.options["shim"]).dnnl_version().contents))


@functools.singledispatch
def prepare(case: object, setting: Setting) -> Iterator[Runner]:
    yield from ()


@prepare.register
def _convolution(case: Convolution, setting: Setting) -> Iterator[Runner]:
    if case.dtype not in ("f32", "qs8"):
        return
    data = case.data()
    image, bias, scales = data.input, data.bias, None
    if data.weight_scales is not None:
        # The same numbers as u8 without a zero point, which is oneDNN's fastest form.
        image = (image.astype(np.int16) - data.input_quantization.zero_point).astype(np.uint8)
        scales = data.weight_scales * data.input_quantization.scale / data.output_quantization.scale
        bias = (bias * scales).astype(np.float32)
    before, after = zip(case.padding(0), case.padding(1), strict=True)
    geometry = (case.image, case.output_shape[1:3], case.kernel, case.stride, case.dilation)
    for any_layout in (True, False):
        problem = _Problem(
            (case.batch, case.groups, case.input_channels, case.output_channels),
            (*geometry, before, after),
            any_layout,
            tuple(map(address, (image, data.weights, bias, scales))),
        )
        shim = _load(setting.options["shim"])
        yield from _runners(
            shim, shim.create_convolution(byref(problem)), case.output_shape, case.dtype
        )


def _tensor(array: Array) -> _Tensor:
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return _Tensor(_TYPES[array.dtype.name], array.ndim, array.shape, strides, address(array))


def _operation_problem(case: operators.Operation) -> _OperationProblem | None:
    """None where oneDNN would need scales and zero points, which it has only on some primitives."""
    is_real = not is_quantized(case.dtype)
    match case:
        case operators.Pooling():
            kernel = (case.kernel,) * 2 if case.kernel else case.shape[1:3]
            return _OperationProblem(
                _POOLING, _ALGORITHMS[case.method], 0, kernel, (case.stride,) * 2, (case.pad,) * 2
            )
        case operators.Softmax() if is_real:
            return _OperationProblem(_SOFTMAX, axis=len(case.shape) - 1)
        case operators.Unary() if is_real and case.function in _ELTWISE:
            algorithm, alpha, beta = _ELTWISE[case.function]
            return _OperationProblem(_UNARY, algorithm, alpha=alpha, beta=beta)
        case operators.Unary() if is_real:
            return _OperationProblem(_REORDER)
        case operators.Resize():
            return _OperationProblem(_RESIZE, _ALGORITHMS[case.method])
        case operators.Concatenate():
            return _OperationProblem(_CONCATENATE, axis=case.axis)
        case operators.Transpose():
            return _OperationProblem(_REORDER)
    return None


@prepare.register
def _operation(case: operators.Operation, setting: Setting) -> Iterator[Runner]:
    if (problem := _operation_problem(case)) is None:
        return
    inputs, dtype = case.inputs(), case.output_type[0]
    views = [np.empty(case.output_shape, STORAGE[dtype]), *inputs]
    if case.wants_nchw:
        views = [view.transpose(operators.TO_NCHW) for view in views]
    if isinstance(case, operators.Transpose):
        views[1] = views[1].transpose(case.permutation)
    problem.input_count, problem.tensors = len(inputs), tuple(map(_tensor, views))
    shim = _load(setting.options["shim"])
    yield from _runners(shim, shim.create_operation(byref(problem)), case.output_shape, dtype)


def _runners(
    shim: ctypes.CDLL, primitive: int | None, shape: tuple[int, ...], dtype: str
) -> Iterator[Runner]:
    handle = c_void_p(primitive)
    if not handle:
        return

    def output() -> Array:
        result = np.empty(shape, STORAGE[dtype])
        shim.read_output(handle, c_void_p(address(result)))
        return result

    run = functools.partial(shim.run_primitive, handle)
    runner = Runner(run, output, shim.implementation(handle).decode())
    weakref.finalize(runner, shim.destroy_primitive, handle)
    yield runner
