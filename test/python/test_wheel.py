"""These need the wheel that scripts/build-wheel makes."""

import importlib.metadata
import json
import re
import subprocess
import sys
from pathlib import Path

import convlet
import numpy as np
import onnx
import onnxruntime as ort
import pytest
from numpy.testing import assert_allclose
from support import convolve, random

NCHW = random(1, 3, 8, 8)
OIHW = random(4, 3, 3, 3)
CONVOLVED = convolve(NCHW.transpose(0, 2, 3, 1), OIHW.transpose(0, 2, 3, 1)).transpose(0, 3, 1, 2)


def model(activation):
    result = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 17]>
        layer (float[1, 3, 8, 8] image) => (float[1, 4, 6, 6] result) {{
            sums = Conv(image, weights)
            result = {activation}(sums)
        }}""")
    result.graph.initializer.append(onnx.numpy_helper.from_array(OIHW, "weights"))
    return result.SerializeToString()


def run_with_providers(source, folder, **arguments):
    """The result, and the providers that ONNX Runtime's profile saw run a node."""
    options = ort.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(folder / "profile")
    session = convlet.onnxruntime_session(source, options, **arguments)
    (result,) = session.run(None, {"image": NCHW})
    events = json.loads(Path(session.end_profiling()).read_text())
    return result, {event["args"]["provider"] for event in events if event["cat"] == "Node"}


def test_a_model_runs_on_the_provider(tmp_path):
    result, providers = run_with_providers(model("Relu"), tmp_path)
    assert_allclose(result, np.maximum(CONVOLVED, 0), atol=0.01)
    assert providers == {"Convlet"}


def test_other_nodes_run_on_the_cpu_provider_only_if_allowed(tmp_path):
    with pytest.raises(convlet.UnsupportedError, match="allow_cpu_nodes=True"):
        convlet.onnxruntime_session(model("Sin"))
    result, providers = run_with_providers(model("Sin"), tmp_path, allow_cpu_nodes=True)
    assert_allclose(result, np.sin(CONVOLVED), atol=0.01)
    assert providers == {"Convlet", "CPUExecutionProvider"}


def test_options_serve_one_session():
    options = ort.SessionOptions()
    convlet.onnxruntime_session(model("Relu"), options)
    with pytest.raises(ValueError, match="already has a provider"):
        convlet.onnxruntime_session(model("Relu"), options)


def test_the_manual(tmp_path):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    (tmp_path / "model.onnx").write_bytes(model("Relu"))
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.splitlines() == re.findall(r"print\(.*  # (.*)", code) != []


def test_the_wheel_brings_its_libraries():
    convlet.onnxruntime_session(model("Relu"))
    loaded = re.findall(r"/\S*lib(?:cpuinfo|pthreadpool)\S*", Path("/proc/self/maps").read_text())
    assert {Path(path).parent.name for path in loaded} == {"convlet.libs"}


def test_metadata():
    assert convlet.__version__ == importlib.metadata.version("convlet")
    assert Path(convlet.__file__).with_name("py.typed").exists()
