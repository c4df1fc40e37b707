"""Convlet, through its C interface. The timed loops are native, so nothing is subtracted.

Options: `library`, `loops` (native/convlet_loops.cc), and perhaps `algorithm`, `costs`, `graph`,
`rounding` and `unfused`.
"""

import ctypes
import dataclasses
import functools
import re
import weakref
from collections.abc import Callable, Iterator, Sequence
from ctypes import byref, c_int32, c_size_t, c_void_p, sizeof
from pathlib import Path
from time import perf_counter

from ..cases import STORAGE, Array, Quantization, is_float, is_quantized, operators
from ..cases.binary import Binary
from ..cases.convolution import Convolution
from ..cases.copies import Copies
from ..cases.model import MobileNet
from ..cases.weighted import TransposedConvolution, Weighted
from ..timing import best_seconds
from . import Runner, Setting, address, aligned_copy, aligned_zeros, channel_slice, python_loop
from . import convlet_abi as abi

_load = functools.cache(abi.load)
_load_loops = functools.cache(ctypes.CDLL)


class UnsupportedError(RuntimeError):
    """CONVLET_UNSUPPORTED"""


def _check(library: ctypes.CDLL, status: int) -> None:
    if status != 0:
        error = UnsupportedError if status == abi.UNSUPPORTED else RuntimeError
        raise error(library.convlet_last_error().decode())


@functools.cache
def _executor(library: ctypes.CDLL, threads: int) -> abi.Executor:
    pool = library.pthreadpool_create(c_size_t(threads)) if threads > 1 else None
    executor: abi.Executor = library.convlet_pthreadpool_executor(c_void_p(pool))
    return executor


def _type(dtype: str, quantization: Quantization) -> abi.Type:
    return abi.Type(abi.DTYPES[dtype], quantization.scale, quantization.zero_point)


def _buffers(arrays: Sequence[Array]) -> ctypes.Array[abi.Buffer]:
    buffers = (abi.Buffer * len(arrays))()
    for buffer, array in zip(buffers, arrays, strict=True):
        buffer.data = address(array)
        steps = zip(array.shape, array.strides, strict=True)
        buffer.bytes = array.itemsize + sum((size - 1) * stride for size, stride in steps)
        if not array.flags.c_contiguous:
            strides = (stride // array.itemsize for stride in array.strides)
            buffer.strides = (c_size_t * array.ndim)(*strides)
    return buffers


Create = Callable[[c_void_p | None, object], int]  # a create call, given its context and `out`


class Operator:
    """An operator that is set up for its tensors."""

    def __init__(
        self,
        setting: Setting,
        create: Create,
        inputs: Sequence[Array],
        output: Array,
        context: c_void_p | None = None,
    ) -> None:
        library = self._library = _load(setting.options["library"])
        self._loops = _load_loops(setting.options["loops"])
        self._handle = c_void_p()
        self._tensors = (inputs, output)
        self._shapes = (abi.Shape * len(inputs))(*(abi.Shape(x.ndim, x.shape) for x in inputs))

        start = perf_counter()
        _check(library, create(context, byref(self._handle)))
        self.create_seconds = perf_counter() - start
        self.destroy = weakref.finalize(self, library.convlet_destroy, self._handle)
        start = perf_counter()
        self.setup(1)
        self.first_setup_seconds = perf_counter() - start

        size = c_size_t()
        threads = c_size_t(setting.threads)
        _check(library, library.convlet_workspace_bytes(self._handle, threads, byref(size)))
        self.workspace = aligned_zeros((size.value,), "u1")
        self.kernel_name: str = library.convlet_kernel_name(self._handle).decode()
        self._run_arguments = (
            library.convlet_run,
            self._handle,
            _buffers(inputs),
            c_size_t(len(inputs)),
            _buffers([output]),
            c_void_p(address(self.workspace)),
            size,
            byref(_executor(library, setting.threads)),
        )

    def setup(self, count: int) -> None:
        arguments = (self._handle, self._shapes, c_size_t(len(self._shapes)))
        status = self._loops.repeat_setup(count, self._library.convlet_setup, *arguments)
        _check(self._library, status)

    def run(self, count: int) -> None:
        _check(self._library, self._loops.repeat_run(count, *self._run_arguments))


def _held_bytes(setting: Setting, create: Create, inputs: Sequence[Array], output: Array) -> int:
    """What an operator holds after its setup, as its context's allocator sees it."""
    library = _load(setting.options["library"])
    blocks: dict[int | None, Array] = {}

    def allocate(_user: object, size: int, alignment: int) -> int:
        block = aligned_zeros((size + alignment,), "u1")
        block = block[-block.ctypes.data % alignment :][:size]
        blocks[address(block)] = block
        return block.ctypes.data

    def free(_user: object, memory: int) -> None:
        del blocks[memory]

    desc, context = abi.ContextDesc(), c_void_p()
    library.convlet_init_context_desc(byref(desc), c_size_t(sizeof(desc)))
    desc.allocate, desc.free = abi.Allocate(allocate), abi.Free(free)
    _check(library, library.convlet_create_context(byref(desc), byref(context)))
    before = sum(map(len, blocks.values()))
    operator = Operator(setting, create, inputs, output, context)
    held = sum(map(len, blocks.values())) - before
    operator.destroy()
    library.convlet_destroy_context(context)
    return held


def _in_graph(library: ctypes.CDLL, create: Create, types: Sequence[abi.Type]) -> Create:
    """The create call of a graph whose one node is that operator."""

    def create_graph(context: c_void_p | None, out: object) -> int:
        operator, count = c_void_p(), len(types)
        if status := create(context, byref(operator)):
            return status
        inputs, output = (c_int32 * count)(*range(count)), (c_int32 * 1)(count)
        desc = abi.descriptor(
            library,
            abi.GraphDesc,
            inputs=(abi.GraphInput * count)(*map(abi.GraphInput, range(count), types)),
            input_count=count,
            outputs=output,
            output_count=1,
            nodes=ctypes.pointer(abi.GraphNode(operator, None, inputs, count, output, 1)),
            node_count=1,
        )
        status = library.convlet_create_graph(context, byref(desc), out)
        library.convlet_destroy(operator)
        return int(status)

    return create_graph


def runners(
    setting: Setting,
    create: Create,
    inputs: Sequence[Array],
    output: Array,
    types: Sequence[abi.Type] = (),
) -> Iterator[Runner]:
    """`types` are those of the inputs, which a graph declares."""
    if "graph" in setting.options:
        create = _in_graph(_load(setting.options["library"]), create, types)
    try:
        operator = Operator(setting, create, inputs, output)
    except UnsupportedError:
        if "algorithm" in setting.options:
            return
        raise
    facts: dict[str, float] = {"workspace_bytes": operator.workspace.size}
    if "costs" in setting.options:
        trials = [Operator(setting, create, inputs, output) for _ in range(3)]
        facts["create_seconds"] = min(trial.create_seconds for trial in trials)
        facts["first_setup_seconds"] = min(trial.first_setup_seconds for trial in trials)
        facts["setup_seconds"] = best_seconds(operator.setup)
        facts["held_bytes"] = _held_bytes(setting, create, inputs, output)
    yield Runner(operator.run, lambda: output, operator.kernel_name, facts=facts)


def version(setting: Setting) -> str:
    library = _load(setting.options["library"])
    number = library.convlet_version()
    binary = Path(setting.options["library"]).read_bytes()
    # Clang's builds name GCC too, for the C runtime's start-up files.
    clang = re.search(rb"clang version ([\d.]+)", binary)
    gcc = re.search(rb"GCC: \([^)]*\) ([\d.]+)", binary)
    compiler = f"Clang {clang[1].decode()}" if clang else f"GCC {gcc[1].decode()}" if gcc else "?"
    isa = library.convlet_context_isa(None).decode()
    return f"{number // 10000}.{number // 100 % 100}.{number % 100} ({compiler}, {isa})"


@functools.singledispatch
def prepare(case: object, setting: Setting) -> Iterator[Runner]:
    raise NotImplementedError(f"Convlet's side has no {type(case).__name__}")


@prepare.register
def _convolution(case: Convolution, setting: Setting) -> Iterator[Runner]:
    library = _load(setting.options["library"])
    data = case.data()
    desc = abi.ConvolutionDesc()
    library.convlet_init_convolution_desc(byref(desc), c_size_t(sizeof(desc)))
    desc.input = _type(case.dtype, data.input_quantization)
    desc.output = _type(case.dtype, data.output_quantization)
    desc.weight_type = _type(case.dtype, Quantization(1, data.weight_zero_point))
    desc.input_channels, desc.output_channels = case.input_channels, case.output_channels
    desc.groups = case.groups
    desc.kernel_height, desc.kernel_width = case.kernel
    desc.stride_height, desc.stride_width = case.stride
    desc.dilation_height, desc.dilation_width = case.dilation
    if case.same_padding:
        desc.padding = abi.PADDING_SAME
    desc.algorithm = abi.ALGORITHMS[setting.options.get("algorithm", "auto")]
    desc.weights, desc.bias = address(data.weights), address(data.bias)
    desc.weight_scales = address(data.weight_scales)

    def view(shape: tuple[int, ...]) -> Array:
        return channel_slice(shape, STORAGE[case.dtype], case.spare_channels)

    def create(context: c_void_p | None, out: object) -> int:
        return int(library.convlet_create_convolution(context, byref(desc), out))

    image = view(case.input_shape)
    image[...] = data.input
    yield from runners(setting, create, [image], view(case.output_shape), [desc.input])


@prepare.register
def _binary(case: Binary, setting: Setting) -> Iterator[Runner]:
    library = _load(setting.options["library"])
    desc = abi.BinaryDesc()
    library.convlet_init_binary_desc(byref(desc), c_size_t(sizeof(desc)))
    desc.a, desc.b, desc.output = (_type(case.dtype, each) for each in case.quantizations)
    if not is_float(case.dtype) and not is_quantized(case.dtype):
        desc.overflow = abi.WRAP

    def create(context: c_void_p | None, out: object) -> int:
        return int(getattr(library, f"convlet_create_{case.operation}")(context, byref(desc), out))

    inputs = [aligned_copy(operand) for operand in case.operands()]
    output = aligned_zeros(case.shape, STORAGE[case.dtype])
    yield from runners(setting, create, inputs, output, [desc.a, desc.b])


def _on_both_axes(**fields: int) -> dict[str, int]:
    return {f"{k}_{axis}": v for k, v in fields.items() for axis in ("height", "width")}


def _descriptor_fields(case: operators.Operation) -> dict[str, object]:
    """Those that differ from the defaults, but for the types."""
    match case:
        case TransposedConvolution(pads=(before, after)):
            return {
                "weight_layout": abi.IOHW,
                "groups": case.groups,
                **_on_both_axes(kernel=case.kernel, stride=case.stride, dilation=case.dilation),
                **_on_both_axes(output_padding=case.output_padding),
                "pad_top": before,
                "pad_left": before,
                "pad_bottom": after,
                "pad_right": after,
            }
        case operators.Pooling():
            return {
                "kind": case.method == "average",
                "is_global": not case.kernel,
                "ceil_mode": case.ceil_mode,
                "count_padding": case.count_padding,
                **_on_both_axes(
                    kernel=case.kernel or 1, stride=case.stride, dilation=case.dilation
                ),
                **{f"pad_{side}": case.pad for side in ("top", "right", "bottom", "left")},
            }
        case operators.Unary(function="relu6"):
            return {"output_min": 0, "output_max": 6}
        case operators.Unary() if case.function in abi.FUNCTIONS:
            return {"function": abi.FUNCTIONS.index(case.function), **case.parameters}
        case operators.Resize():
            return {
                "method": case.method == "bilinear",
                "coordinates": abi.COORDINATES.index(case.coordinates),
                "nearest_rounding": abi.NEAREST_ROUNDINGS.index(case.rounding),
                "size": case.size or (0, 0),
                "scales": (case.scale,) * 2,
            }
        case operators.Concatenate():
            return {"input_count": len(case.input_shapes), "axis": case.axis}
        case operators.Transpose():
            return {"rank": len(case.permutation), "permutation": case.permutation}
    return {}


@prepare.register
def _operation(case: operators.Operation, setting: Setting) -> Iterator[Runner]:
    library, kind = _load(setting.options["library"]), getattr(abi, f"{type(case).__name__}Desc")
    desc = abi.descriptor(
        library, kind, output=_type(*case.output_type), **_descriptor_fields(case)
    )
    if hasattr(desc, "input"):
        desc.input = _type(*case.input_type)
    if isinstance(case, Weighted):
        weights, bias, scale = case.parameters()
        desc.weight_type = _type(
            "qs8" if is_quantized(case.dtype) else case.dtype, Quantization(scale)
        )
        desc.input_channels, desc.output_channels = case.shape[-1], case.channels
        desc.weights, desc.bias = address(weights), address(bias)

    def create(context: c_void_p | None, out: object) -> int:
        return int(
            getattr(library, f"convlet_create_{abi.name_of(kind)}")(context, byref(desc), out)
        )

    output = aligned_zeros(case.output_shape, STORAGE[case.output_type[0]])
    inputs = [aligned_copy(x) for x in case.inputs()]
    yield from runners(setting, create, inputs, output, [_type(*case.input_type)] * len(inputs))


@prepare.register
def _copies(case: Copies, setting: Setting) -> Iterator[Runner]:
    copies = [next(prepare(case.case, setting)) for _ in range(case.times)]

    def run(count: int) -> None:
        for copy in copies * count:
            copy.run(1)

    yield dataclasses.replace(copies[0], run=run)


@prepare.register
def _mobilenet(case: MobileNet, setting: Setting) -> Iterator[Runner]:
    from models.importer import Model  # it loads LiteRT's schema, which no other case needs

    library = _load(setting.options["library"])
    model = Model(library, case.content(), setting.options.get("rounding", "float"))
    create = functools.partial(model.create, fused="unfused" not in setting.options)
    inputs, output = [aligned_copy(case.image())], model.empty(model.output)
    for runner in runners(setting, create, inputs, output):
        first_result = python_loop(lambda: Operator(setting, create, inputs, output).run(1))
        yield dataclasses.replace(runner, run=first_result) if case.from_weights else runner
