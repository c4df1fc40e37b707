"""OpenVINO, tuned for latency and held to f32 where the model has floats."""

import functools
import importlib
import sys
from collections.abc import Iterator

from ..cases.network import Network
from . import Runner, Setting, python_loop

# Importing OpenVINO reports to its maker, unless this package seems to be missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
openvino = importlib.import_module("openvino")


def version(_setting: Setting) -> str:
    return str(openvino.__version__).partition("-")[0]


@functools.singledispatch
def prepare(case: object, setting: Setting) -> Iterator[Runner]:
    yield from ()


@prepare.register
def _network(case: Network, setting: Setting) -> Iterator[Runner]:
    configuration = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": setting.threads,
        "ENABLE_HYPER_THREADING": True,  # the worker has one CPU of each core already
        "ENABLE_CPU_PINNING": False,
    }
    model = openvino.Core().compile_model(case.file("onnx"), "CPU", configuration)
    request = model.create_infer_request()
    request.get_input_tensor().data[...] = case.input()
    infer = functools.partial(request.infer, share_outputs=True)
    yield Runner(python_loop(infer), lambda: infer()[0].copy())
