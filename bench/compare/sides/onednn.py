"""oneDNN, through native/onednn.cc (option `shim`). The timed loop is native."""

import ctypes
import functools
import weakref
from collections.abc import Iterator
from ctypes import byref, c_int64, c_void_p

import numpy as np

from ..cases import STORAGE, Array
from ..cases.convolution import Convolution
from . import Runner, Setting, address


class _Problem(ctypes.Structure):
    _fields_ = (
        ("counts", c_int64 * 4),
        ("pairs", c_int64 * 2 * 7),
        ("any_layout", c_int64),
        ("arrays", c_void_p * 4),
    )


@functools.cache
def _load(path: str) -> ctypes.CDLL:
    shim = ctypes.CDLL(path)
    shim.create_convolution.restype = c_void_p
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
    if case.dtype == "f16":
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
        yield from _runners(_load(setting.options["shim"]), problem, case)


def _runners(shim: ctypes.CDLL, problem: _Problem, case: Convolution) -> Iterator[Runner]:
    handle = c_void_p(shim.create_convolution(byref(problem)))
    if not handle:
        return

    def output() -> Array:
        result = np.empty(case.output_shape, STORAGE[case.dtype])
        shim.read_output(handle, c_void_p(address(result)))
        return result

    run = functools.partial(shim.run_convolution, handle)
    runner = Runner(run, output, shim.implementation(handle).decode())
    weakref.finalize(runner, shim.destroy_convolution, handle)
    yield runner
