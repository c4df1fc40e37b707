"""Convlet as an execution provider of ONNX Runtime."""

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from . import _core

if TYPE_CHECKING:
    from onnxruntime import InferenceSession, SessionOptions

_PROVIDER = "Convlet"
_registration = threading.Lock()


def onnxruntime_library() -> str:
    """The path of the plugin, for `onnxruntime.register_execution_provider_library`."""
    for path in Path(_core.__file__).parent.glob("*convlet_onnxruntime.*"):
        return str(path)
    raise FileNotFoundError(
        "This convlet was built without ONNX Runtime's headers, so it has no plugin. Get those of "
        "version 1.23 or later from a release archive or from conda-forge's onnxruntime-cpp. Then "
        "run, in Convlet's checkout: CMAKE_PREFIX_PATH=<their prefix> pip install ."
    )


def onnxruntime_session(
    model: str | bytes | os.PathLike[str],
    options: "SessionOptions | None" = None,
    *,
    allow_cpu_nodes: bool = False,
) -> "InferenceSession":
    """A session that runs `model`, a path or its bytes, on Convlet.

    A node that Convlet does not take is an error, unless `allow_cpu_nodes` lets ONNX Runtime run
    it. A failed run is never retried on another provider. `options` gets the provider added, so it
    serves one session.
    """
    library = onnxruntime_library()
    try:
        import onnxruntime as ort
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{error}; run: pip install 'onnxruntime>=1.23'") from error
    if [int(part) for part in ort.__version__.split(".")[:2]] < [1, 23]:
        raise ImportError(f"onnxruntime is {ort.__version__}; plugins need 1.23 or later")

    with _registration:
        if all(device.ep_name != _PROVIDER for device in ort.get_ep_devices()):
            ort.register_execution_provider_library(_PROVIDER, library)
    options = ort.SessionOptions() if options is None else options
    if options.has_providers():
        raise ValueError("options already has a provider; give each session new SessionOptions")
    devices = [device for device in ort.get_ep_devices() if device.ep_name == _PROVIDER]
    options.add_provider_for_devices(devices, {})
    if not allow_cpu_nodes:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    try:
        return ort.InferenceSession(model, options, enable_fallback=0)
    except ort.capi.onnxruntime_pybind11_state.Fail as error:
        if allow_cpu_nodes or "fallback to CPU EP" not in str(error):
            raise
        raise _core.UnsupportedError(
            "Convlet does not take every node of this model. Pass allow_cpu_nodes=True to leave "
            "the others to ONNX Runtime, or options with log_severity_level = 0 to see which and why."
        ) from error
