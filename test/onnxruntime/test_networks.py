"""Whole networks run on the provider alone, at any batch and image size."""

import pytest
from compare.networks.architectures import ARCHITECTURES, build
from networks import check_float, check_quantized, quantized
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.transformers.float16 import convert_float_to_float16
from sessions import assert_agrees, on_convlet, random_array

SHAPES = [(1, 3, 64, 64), (2, 3, 40, 56)]


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_float(name):
    check_float(build(name, None), SHAPES)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_qdq(name, tmp_path):
    check_quantized(build(name, None), SHAPES, tmp_path)


@pytest.mark.parametrize("name", ["mobilenetv3", "unet"])
@pytest.mark.parametrize(
    "options",
    [
        {"activation_type": QuantType.QInt8, "per_channel": False},
        {"activation_type": QuantType.QInt8, "extra_options": {"ActivationSymmetric": True}},
        {"weight_type": QuantType.QUInt8, "per_channel": False},
        {"quant_format": QuantFormat.QOperator, "reduce_range": True},
    ],
    ids=["s8", "symmetric", "u8 weights", "QLinear"],
)
def test_other_quantizations(name, options, tmp_path):
    check_quantized(build(name, None), SHAPES, tmp_path, **options)


@pytest.mark.parametrize("name", ["mobilenetv3", "unet"])
def test_float16(name):
    half = convert_float_to_float16(build(name, 64), keep_io_types=True)
    feeds = {"input": random_array(SHAPES[0])}
    assert_agrees(build(name, 64), feeds, on_convlet(half), tolerance=0.01)


@pytest.mark.parametrize("name", ["mobilenetv3", "unet"])
def test_a_qdq_network_runs_on_integers(name, tmp_path, capfd):
    session = on_convlet(quantized(build(name, 64), SHAPES[0], tmp_path), profile="1")
    session.run(None, {"input": random_array(SHAPES[0])})
    steps = [line for line in capfd.readouterr().err.splitlines() if " us\t" in line]
    assert len(steps) > 10
    assert [step for step in steps[1:-2] if "f32" in step] == []
