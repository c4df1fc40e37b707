"""ncnn. A layer is called directly, from and to its own packed layout, with pooled memory."""

import functools
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import ncnn
import numpy as np

from ..cases import Array
from ..cases.convolution import Convolution
from ..cases.network import NCNN_INT8_TAG, Network
from ..timing import best_seconds
from . import Runner, Setting, python_loop

_WINOGRAD_TILES = ("23", "43", "63")
_ALLOCATORS = (ncnn.UnlockedPoolAllocator(), ncnn.PoolAllocator())


def version(_setting: Setting) -> str:
    return str(ncnn.__version__)


def _empty_net(threads: int, switches: dict[str, bool]) -> Any:
    net = ncnn.Net()
    net.opt.num_threads = threads
    net.opt.blob_allocator, net.opt.workspace_allocator = _ALLOCATORS
    narrow_floats = ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage")
    for name, value in (dict.fromkeys(narrow_floats, False) | switches).items():
        setattr(net.opt, "use_" + name, value)
    return net


def _load_net(layer: str, weights: bytes, threads: int, switches: dict[str, bool]) -> Any:
    net = _empty_net(threads, switches)
    net.load_param_mem(f"7767517\n2 2\nInput input 0 1 x\n{layer}\n")
    with tempfile.NamedTemporaryFile() as file:
        file.write(weights)
        file.flush()
        net.load_model(file.name)
    return net


def _layer_loop(net: Any, pairs: list[tuple[Any, Any]]) -> Callable[[int], None]:
    """Runs the net's layer from each pair's input to its output. A layer takes no batch."""
    forward = net.layers()[1].forward

    def run(count: int) -> None:
        options = net.opt  # also keeps the net, which owns the layer, alive
        for _ in range(count):
            for image, result in pairs:
                # Without the keywords, the binding takes a Mat for a list of them.
                forward(bottom_blob=image, top_blob=result, opt=options)

    return run


@functools.cache
def _empty_call() -> Callable[[int], None]:
    return _layer_loop(_load_net("Flatten layer 1 1 x y", b"", 1, {}), [(ncnn.Mat(1), ncnn.Mat())])


def _describe(case: Convolution) -> tuple[str, bytes]:
    """The layer's line in a param file, and its model file."""
    data = case.data()
    weights = data.weights.transpose(0, 3, 1, 2)
    (top, bottom), (left, right) = case.padding(0), case.padding(1)
    params: dict[int, float] = {0: case.output_channels, 5: 1, 6: weights.size}
    for key, (height, width) in enumerate((case.kernel, case.dilation, case.stride), 1):
        params |= {key: width, key + 10: height}
    params |= {4: left, 14: top, 15: right, 16: bottom}
    if case.groups > 1:
        params[7] = case.groups

    if data.weight_scales is None:
        model = bytes(4) + weights.tobytes() + data.bias.tobytes()
    else:
        # ncnn has no zero points, so the input's goes into the bias and the padding value.
        source, zero = data.input_quantization.scale, data.input_quantization.zero_point
        # It spreads the value over packed channels by shifts, so the byte must be unsigned.
        params |= {8: 101, 18: float(zero % 256)}
        bias = (data.bias - zero * weights.sum(axis=(1, 2, 3))) * data.weight_scales * source
        floats = np.r_[bias, 1 / data.weight_scales, 1 / source, 1 / data.output_quantization.scale]
        model = NCNN_INT8_TAG + weights.tobytes()
        model += bytes(-weights.size % 4) + floats.astype(np.float32).tobytes()
    kind = "ConvolutionDepthWise" if case.groups > 1 else "Convolution"
    return f"{kind} layer 1 1 x y " + " ".join(f"{k}={v}" for k, v in params.items()), model


def _configurations(case: Convolution) -> dict[str, dict[str, bool]]:
    """ncnn's own choice of algorithm is not always its fastest."""
    configurations: dict[str, dict[str, bool]] = {"default": {}}
    if (case.kernel, case.stride, case.dilation, case.groups) == ((3, 3), (1, 1), (1, 1), 1):
        for tile in _WINOGRAD_TILES[: 3 if case.dtype == "f32" else 2]:
            switches = {f"winograd{each}_convolution": each == tile for each in _WINOGRAD_TILES}
            configurations["winograd" + tile] = switches
    elif not case.is_depthwise:
        configurations["no sgemm"] = {"sgemm_convolution": False}
    return configurations


def _packed(image: Array, options: Any) -> Any:
    """An HWC image as the layer before would have left it."""
    widths = (8,) if image.dtype == np.int8 else _float_packings()
    packing = next((width for width in widths if image.shape[2] % width == 0), 1)
    planes = np.ascontiguousarray(image.transpose(2, 0, 1))
    return ncnn.convert_packing(ncnn.Mat(planes).clone(), packing, options)


@functools.cache
def _float_packings() -> tuple[int, ...]:
    """The widest packing is the one that a layer gives to 16 output channels."""
    net = _load_net("Convolution layer 1 1 x y 0=16 1=1 6=16", bytes(4 + 16 * 4), 1, {})
    image, output = ncnn.Mat(1, 1, 1), ncnn.Mat()
    image.fill(0.0)
    _layer_loop(net, [(image, output)])(1)
    return tuple(width for width in (16, 8, 4) if width <= output.elempack)


def _runner(case: Convolution, net: Any, label: str) -> Runner:
    pairs = [(_packed(image, net.opt), ncnn.Mat()) for image in case.data().input]

    def output() -> Array:
        planes = [ncnn.convert_packing(result, 1, net.opt) for _, result in pairs]
        return np.stack([np.array(each) for each in planes]).transpose(0, 2, 3, 1)

    return Runner(
        _layer_loop(net, pairs), output, label, lambda: case.batch * best_seconds(_empty_call())
    )


@functools.singledispatch
def prepare(case: object, setting: Setting) -> Iterator[Runner]:
    yield from ()


@prepare.register
def _convolution(case: Convolution, setting: Setting) -> Iterator[Runner]:
    if case.dtype not in ("f32", "qs8"):
        return
    if case.dtype == "qs8" and 1 < case.groups < case.output_channels:
        return  # ncnn has one weight scale for a whole group.
    layer, model = _describe(case)
    for label, switches in _configurations(case).items():
        yield _runner(case, _load_net(layer, model, setting.threads, switches), label)


@prepare.register
def _network(case: Network, setting: Setting) -> Iterator[Runner]:
    net = _empty_net(setting.threads, {})
    net.load_param(str(case.file("param")))
    net.load_model(str(case.file("bin")))
    planes = case.input()[0]
    image = ncnn.Mat(planes).clone()

    def infer() -> Any:
        with net.create_extractor() as extractor:
            extractor.input("input", image)
            return extractor.extract(net.output_names()[0])[1]

    yield Runner(python_loop(infer), lambda: np.array(infer()))
