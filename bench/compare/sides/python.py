"""Convlet's Python package (option `package`), with an `out` array. Nothing is subtracted."""

import functools
import importlib
import sys
from collections.abc import Iterator
from typing import Any

from ..cases import STORAGE, Quantization, is_quantized
from ..cases.binary import Binary
from ..cases.convolution import Convolution
from . import Runner, Setting, aligned_copy, aligned_zeros, channel_slice, python_loop


def _package(setting: Setting) -> Any:
    if setting.options["package"] not in sys.path:
        sys.path.insert(0, setting.options["package"])
    return importlib.import_module("convlet")


def _type(setting: Setting, dtype: str, quantization: Quantization) -> Any:
    storage = STORAGE[dtype]
    return _package(setting).Quantized(storage, *quantization) if is_quantized(dtype) else storage


def version(setting: Setting) -> str:
    return str(_package(setting).__version__)


@functools.singledispatch
def prepare(case: object, setting: Setting) -> Iterator[Runner]:
    yield from ()


@prepare.register
def _convolution(case: Convolution, setting: Setting) -> Iterator[Runner]:
    data = case.data()
    layer = _package(setting).Convolution(
        data.weights,
        data.bias,
        stride=case.stride,
        padding="same" if case.same_padding else 0,
        dilation=case.dilation,
        groups=case.groups,
        input_type=_type(setting, case.dtype, data.input_quantization),
        output_type=_type(setting, case.dtype, data.output_quantization),
        weight_scale=data.weight_scales,
        weight_zero_point=data.weight_zero_point,
    )
    image, output = (
        channel_slice(shape, STORAGE[case.dtype], case.spare_channels)
        for shape in (case.input_shape, case.output_shape)
    )
    image[...] = data.input
    call = functools.partial(layer, image, out=output, threads=setting.threads)
    yield Runner(python_loop(call), lambda: output)


@prepare.register
def _binary(case: Binary, setting: Setting) -> Iterator[Runner]:
    types = (_type(setting, case.dtype, each) for each in case.quantizations)
    operator = getattr(_package(setting), case.operation.capitalize())(*types)
    output = aligned_zeros(case.shape, STORAGE[case.dtype])
    operands = map(aligned_copy, case.operands())
    call = functools.partial(operator, *operands, out=output, threads=setting.threads)
    yield Runner(python_loop(call), lambda: output)
