"""What is checked of every whole network."""

import numpy as np
import onnx
from compare.networks.quantization import quantize
from sessions import assert_agrees, on_convlet, on_cpu, random_array


def check_float(model, shapes):
    session = on_convlet(model)
    for shape in shapes:
        assert_agrees(model, {"input": random_array(shape)}, session, tolerance=1e-4)


def quantized(model, shape, folder, **options):
    path = folder / "model.onnx"
    onnx.save(model, path)
    quantize(path, path, [random_array(shape)], **options)
    return onnx.load(path)


def check_quantized(model, shapes, folder, **options):
    """A rounding that falls the other way spreads through the later layers, so two right answers
    differ. They differ by less than quantization itself changes the answer."""
    integer_model = quantized(model, shapes[0], folder, **options)
    sessions = (on_convlet(integer_model), on_cpu(integer_model), on_cpu(model))
    for shape in shapes:
        feeds = {"input": random_array(shape)}
        result, expected, unquantized = (session.run(None, feeds)[0] for session in sessions)
        assert result.shape == expected.shape
        difference = np.linalg.norm(result - expected)
        assert difference < np.linalg.norm(unquantized - expected)
        assert difference < 0.1 * np.linalg.norm(expected)
