"""ONNX's backend tests for the claimed operators, with their weights frozen into initializers."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from sessions import on_convlet

# Only these take more than one input at run time.
JOINS = {"Add", "Concat", "Mul"}
OPERATORS = JOINS | set(
    """AveragePool BatchNormalization Cast Clip Conv ConvTranspose DequantizeLinear Flatten Gemm
    GlobalAveragePool GlobalMaxPool HardSigmoid HardSwish Identity LeakyRelu MatMul MaxPool
    QLinearConv QLinearMatMul QuantizeLinear ReduceMean Relu Reshape Resize Sigmoid Softmax Squeeze
    Transpose Unsqueeze""".split()  # noqa: SIM905
)

# The tests of forms that are left to ONNX Runtime, and what the log says.
LEFT = {
    "(Pool|pool_|Conv|convtranspose_)3d": "neither 1-D nor 2-D",
    "(add|mul)_uint(16|32|64)": "element type",
    "quantizelinear_(e4m3|e5m2|float4|u?int[24]|uint16)": "element type",
    "quantizelinear_int16": "zero_point",
    "quantizelinear_axis": "per axis",
    "quantizelinear_blocked": "in blocks",
    "cast_(?!FLOAT_to_FLOAT16|FLOAT16_to_FLOAT$)": "element type",
    "training_mode": "it trains",
    "gemm_default_matrix_bias": "one number for each output channel",
    "matmul_(1d|3d|3D|4d|bcast)": "not a matrix",
    "with_argmax": "indices",
    "reduce_mean_default_axes": "height and width",
    "resize.*antialias": "antialias",
    "resize.*cubic": "cubic",
    "resize.*half_pixel_symmetric": "half_pixel_symmetric",
    "resize_tf_crop": "tf_crop_and_resize",
    "resize.*not_(larger|smaller)": "aspect ratio",
    "resize_downsample_scales_linear_align_corners": "fractional scale",
}


def load(folder):
    return onnx.load(folder / "model.onnx")


def is_relevant(folder):
    """Not those of other operators' definitions, of non-tensors, or that ORT cannot load."""
    kinds = {node.op_type for node in load(folder).graph.node}
    return kinds <= OPERATORS and not re.search(
        "_expanded|identity_(opt|sequence)|e8m0", folder.name
    )


DATA = Path(onnx.__file__).parent / "backend/test/data"
CASES = {
    folder.name: folder
    for kind in ("node", "pytorch-converted")
    for folder in sorted((DATA / kind).iterdir())
    if is_relevant(folder)
}


def reason_to_leave(name):
    return next((reason for pattern, reason in LEFT.items() if re.search(pattern, name)), None)


def frozen(name):
    """The model, its remaining inputs, and the right outputs."""
    model, data = load(CASES[name]), CASES[name] / "test_data_set_0"
    inputs, outputs = (
        [onnx.load_tensor(path) for path in sorted(data.glob(f"{kind}_*.pb"))]
        for kind in ("input", "output")
    )
    graph = model.graph
    live = len(inputs) if graph.node[0].op_type in JOINS else 1
    for value, tensor in zip(graph.input, inputs, strict=False):
        tensor.name = value.name
    graph.initializer.extend(inputs[live:])
    del graph.input[live:]
    model.ir_version = max(model.ir_version, 4)  # from which on an initializer is no input
    if model.opset_import[0].version < 7:  # older than ONNX Runtime loads
        model = onnx.version_converter.convert_version(model, 9)
    feeds = {tensor.name: numpy_helper.to_array(tensor) for tensor in inputs[:live]}
    return model, feeds, [numpy_helper.to_array(tensor) for tensor in outputs]


@pytest.mark.parametrize("name", [name for name in CASES if not reason_to_leave(name)])
def test_claimed(name):
    model, feeds, outputs = frozen(name)
    if "qlinearmatmul_2D_int8" in name:
        # ONNX's data has -236 wrapped to 20, although its specification saturates.
        outputs = [np.where(outputs[0] == 20, np.int8(-128), outputs[0])]
    for result, expected in zip(on_convlet(model).run(None, feeds), outputs, strict=True):
        np.testing.assert_allclose(result, expected, rtol=1e-3, atol=1e-6, strict=True)


@pytest.mark.parametrize("name", [name for name in CASES if reason_to_leave(name)])
def test_left(name, capfd):
    with pytest.raises(
        Exception, match="fallback to CPU EP has been explicitly disabled|NOT_IMPLEMENTED"
    ):
        on_convlet(frozen(name)[0], verbose=True)
    lines = re.findall("Convlet leaves .*", capfd.readouterr().err)
    assert any(reason_to_leave(name) in line for line in lines)


def test_every_operator_is_claimed_in_some_test():
    claimed = (load(folder) for name, folder in CASES.items() if not reason_to_leave(name))
    assert {node.op_type for model in claimed for node in model.graph.node} == OPERATORS
