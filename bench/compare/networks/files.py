"""Writes the files from which every side loads a network."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from ..cases import Array
from ..cases.network import SIZE, Network
from . import architectures, ncnn_model
from .quantization import quantize


def _run_plainly(model: onnx.ModelProto, image: Array) -> list[Array]:
    """Unoptimized, ONNX Runtime computes a QDQ model in floats, where no sum saturates."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(
        None, {"input": image}
    )


def _limits(model: onnx.ModelProto, image: Array) -> dict[str, float]:
    """The largest magnitude in each tensor."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    names = [node.output[0] for node in model.graph.node]
    exposed.graph.ClearField("output")
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    tensors = zip(["input", *names], [image, *_run_plainly(exposed, image)], strict=True)
    return {name: float(np.abs(tensor).max()) for name, tensor in tensors}


def write(case: Network) -> None:
    """Unless they are newer than the code that makes them."""
    changed = max(source.stat().st_mtime for source in Path(__file__).parent.glob("*.py"))
    if case.file("npy").exists() and case.file("npy").stat().st_mtime > changed:
        return
    path = case.file("onnx")
    path.parent.mkdir(parents=True, exist_ok=True)
    model, image, limits = architectures.build(case.name, SIZE), case.input(), None
    onnx.save(model, path)
    if case.dtype == "qs8":
        quantize(path, path, [image])
        limits = _limits(model, image)
    layers, weights = ncnn_model.convert(model, limits)
    case.file("param").write_text(layers)
    case.file("bin").write_bytes(weights)
    np.save(case.file("npy"), _run_plainly(onnx.load(path), image)[0])
