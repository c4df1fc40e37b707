"""NumPy, on one thread, writing into an existing array."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from ..cases import STORAGE, Array, is_quantized
from ..cases.binary import Binary
from ..timing import best_seconds
from . import Runner, Setting, aligned_copy, aligned_zeros, python_loop


def version(_setting: Setting) -> str:
    return np.__version__


def _binary_loop(case: Binary, a: Array, b: Array, output: Array) -> Callable[[int], None]:
    if not is_quantized(case.dtype):
        return python_loop(case.ufunc, a, b, output)

    # NumPy has no quantized types, so this is the formula, without temporary arrays.
    qa, qb, qy = case.quantizations
    limits = np.iinfo(output.dtype)
    x, y = (aligned_zeros(operand.shape, np.float32) for operand in (a, b))
    scale_b = qb.scale / qy.scale if case.operation == "add" else qb.scale

    def compute() -> None:
        np.multiply(np.subtract(a, qa.zero_point, x, dtype=x.dtype), qa.scale / qy.scale, x)
        np.multiply(np.subtract(b, qb.zero_point, y, dtype=y.dtype), scale_b, y)
        np.add(np.rint(case.ufunc(x, y, x), x), qy.zero_point, x)
        output[...] = x.clip(limits.min, limits.max, x)

    return python_loop(compute)


@functools.singledispatch
def prepare(case: object, setting: Setting) -> Iterator[Runner]:
    yield from ()


@prepare.register
def _binary(case: Binary, setting: Setting) -> Iterator[Runner]:
    storage = STORAGE[case.dtype]
    a, b = map(aligned_copy, case.operands())
    output = aligned_zeros(case.shape, storage)
    tiny_a, tiny_b, tiny_output = (np.ones(2, storage) for _ in range(3))
    overhead = functools.partial(best_seconds, _binary_loop(case, tiny_a, tiny_b, tiny_output))
    yield Runner(_binary_loop(case, a, b, output), lambda: output, overhead=overhead)
