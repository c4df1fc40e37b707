"""What ONNX's own tests do not reach: layouts between nodes, folding and quantized forms."""

import re

import numpy as np
import pytest
from sessions import assert_agrees, on_convlet, parse, random_array, random_feeds

IMAGE = "(float[2,5,6,7] x)"


def ints(*values):
    return np.array(values, np.int64)


def floats(*values):
    return np.array(values, np.float32)


# Each reads `c`, which is 2x4x6x7 and lies in memory as NHWC.
AFTER_A_CONVOLUTION = {
    "add by channel": ("y = Add(c, k)", {"k": (4, 1, 1)}),
    "add by column": ("y = Add(k, c)", {"k": (7,)}),
    "add a plane": ("y = Add(c, k)", {"k": (4, 6, 7)}),
    "add of a higher rank": ("y = Add(c, k)", {"k": (3, 1, 4, 1, 7)}),
    "multiply by a scalar": ("y = Mul(c, k)", {"k": np.float32(3)}),
    "silu": ("s = Sigmoid(c) y = Mul(c, s)", {}),
    "excite": ("p = GlobalMaxPool(c) y = Mul(p, c)", {}),
    "crossed clip": ("y = Clip(c, a, b)", {"a": np.float32(1), "b": np.float32(-1)}),
    "relu then clip": ("r = Relu(c) y = Clip(r, , b)", {"b": np.float32(1)}),
    "relu and a second reader": ("r = Relu(c) y = Add(r, c)", {}),
    "batch normalization": (
        "r = Relu(c) y = BatchNormalization(r, a, b, m, v)",
        {"a": (4,), "b": (4,), "m": (4,), "v": floats(1, 2, 3, 4)},
    ),
    "concat with the input": ("y = Concat<axis=1>(x, c, k)", {"k": (2, 3, 6, 7)}),
    "concat rows": ("y = Concat<axis=-2>(c, c)", {}),
    "softmax of channels": ("y = Softmax<axis=1>(c)", {}),
    "softmax of rows": ("y = Softmax<axis=2>(c)", {}),
    "flatten": ("f = Flatten(c) y = Gemm<alpha=0.5>(f, k)", {"k": (168, 3)}),
    "matmul of columns": ("y = MatMul(c, k)", {"k": (7, 3)}),
    "matmul of channels": ("t = Transpose<perm=[0,2,3,1]>(c) y = MatMul(t, k)", {"k": (4, 3)}),
    "convolve a transpose": (
        "t = Transpose<perm=[0,3,1,2]>(c) y = Conv(t, k)",
        {"k": (2, 7, 3, 3)},
    ),
    "shuffle": (
        "a = Reshape(c, s) t = Transpose<perm=[0,2,1,3,4]>(a) y = Reshape(t, u)",
        {"s": ints(0, 2, 2, 6, 7), "u": ints(0, -1, 6, 7)},
    ),
    "mean": ("y = ReduceMean(c, a)", {"a": ints(-1, -2)}),
    "mean without its axes": ("y = ReduceMean<keepdims=0>(c, a)", {"a": ints(2, 3)}),
    "mean in NHWC": ("y = ReduceMean<keepdims=0>(c, a)", {"a": ints(1, 2)}),
    "resize": ('y = Resize<mode="linear">(c, , s)', {"s": floats(1, 1, 2, 1.5)}),
    "resize in NHWC": ("y = Resize(c, , , s)", {"s": ints(2, 9, 5, 7)}),
    "grouped transposed": (
        "y = ConvTranspose<group=2, strides=[2,3], pads=[1,0,0,2], output_padding=[1,1]>(c, k, b)",
        {"k": (4, 3, 3, 4), "b": (6,)},
    ),
    "signal": (
        """r = Reshape(c, s) a = Conv<strides=[2], pads=[1,2]>(r, k) b = Add(a, d)
        p = AveragePool<kernel_shape=[3]>(b) u = Resize(p, , f)
        y = ConvTranspose<strides=[2]>(u, k)""",
        {"s": ints(0, 0, -1), "k": (3, 4, 5), "d": (3, 1), "f": floats(1, 1, 2)},
    ),
    "mean of a signal": (
        "r = Reshape(c, s) m = ReduceMean<keepdims=0>(r, a) y = Unsqueeze(m, a)",
        {"s": ints(0, 0, -1), "a": ints(2)},
    ),
}


def convolved(nodes, constants, outputs="float[?] y"):
    text = f"{IMAGE} => ({outputs}) {{ c = Conv<pads=[1,1,1,1]>(x, w) {nodes} }}"
    model = parse(text, w=(4, 5, 3, 3), **constants)
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return model


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("name", AFTER_A_CONVOLUTION)
def test_after_a_convolution(name, optimize):
    model = convolved(*AFTER_A_CONVOLUTION[name])
    assert_agrees(model, session=on_convlet(model, optimize=optimize))


def test_a_clamp_does_not_fold_into_an_output():
    assert_agrees(convolved("y = Relu(c)", {}, "float[?] y, float[?] c"))


def test_an_nhwc_model_is_never_transposed(capfd):
    text = """(float[1,6,7,5] x) => (float[1,4,5,4] y) {
        t = Transpose<perm=[0,3,1,2]>(x) c = Conv(t, w) r = Relu(c) y = Transpose<perm=[0,2,3,1]>(r) }"""
    model = parse(text, w=(4, 5, 3, 3))
    assert_agrees(model, session=on_convlet(model, profile="1"))
    assert capfd.readouterr().err.count(" us\t") == 1


# Scales are powers of two where results must be exact, so that floats compute them exactly too.
QUANTIZATIONS = {
    "s": np.float32(1 / 16),
    "z": np.uint8(100),
    "t": np.float32(1 / 4),
    "u": np.int8(-7),
    "one": np.float32(1),
    "k": floats(1, 1, 2, 2),
    "w": random_array((4, 5, 3, 3), np.int8),
    "ws": floats(1, 2, 4, 2) / 1024,
    "b": np.int32([640, -3200, 64, 0]),
    "bs": floats(1, 2, 4, 2) / 1024 / 16,
}
DEQUANTIZED = {"d": "DequantizeLinear(x, s, z)", "v": "DequantizeLinear<axis=0>(w, ws)"}
QUANTIZED = {
    "conv": "e = DequantizeLinear<axis=0>(b, bs) f = Conv(d, v, e)",
    "bias of another scale": "e = DequantizeLinear<axis=0>(b, ws) f = Conv(d, v, e)",
    "float bias": "f = Conv(d, v, ws)",
    "relu": "c = Conv(d, v) f = Relu(c)",
    "float between": "c = Conv(d, v) f = Add(c, c)",
    "float operand": "f = Mul(d, t)",
    "quantized operand": "e = DequantizeLinear(z, t) f = Add(d, e)",
    "one tensor under two scales": "e = DequantizeLinear(x, t) f = Concat<axis=3>(d, e)",
    "bytes under another scale": "q = QuantizeLinear(d, t, u) f = DequantizeLinear(q, s)",
    "requantizing pool": "f = MaxPool<kernel_shape=[2,2]>(d)",
    "interpolating to floats": """e = DequantizeLinear(x, one) r = Resize<mode="linear">(e, , k)
        g = Add(r, r) f = Mul(g, t)""",
    "requantizing reshape": "f = Flatten(d)",
    "pool of bytes": "p = MaxPool<kernel_shape=[2,2]>(x) f = DequantizeLinear(p, s, z)",
}


def words(text):
    return re.findall(r"\w+", text)


def quantized(nodes):
    """Adds the nodes of DEQUANTIZED and the constants that `nodes` names."""
    sources = [f"{name} = {node}" for name, node in DEQUANTIZED.items() if name in words(nodes)]
    text = f"{' '.join(sources)} {nodes} y = QuantizeLinear(f, t, u)"
    constants = {name: value for name, value in QUANTIZATIONS.items() if name in words(text)}
    model = parse(f"(uint8[2,5,6,7] x) => (int8[?] y) {{ {text} }}", **constants)
    model.graph.output[0].type.tensor_type.ClearField("shape")
    return model


@pytest.mark.parametrize("name", QUANTIZED)
def test_quantized(name):
    model = quantized(QUANTIZED[name])
    assert_agrees(model, session=on_convlet(model, optimize=False))


@pytest.mark.parametrize(
    "nodes",
    [
        'f = Resize<mode="linear">(d, , k)',
        "f = Softmax<axis=1>(d)",
        "f = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(d)",
    ],
)
def test_quantized_within_a_step(nodes):
    assert_agrees(quantized(nodes), steps=1)


@pytest.mark.parametrize("axis", [0, 1])
def test_float_input_with_quantized_weights(axis):
    text = f"{IMAGE} => (float[2,5,4,5] y) {{ v = DequantizeLinear<axis={axis}>(w, s, z) y = Conv(x, v) }}"
    w, z = random_array((5, 5, 3, 3), np.uint8), random_array((5,), np.uint8)
    assert_agrees(parse(text, w=w, s=floats(1, 2, 3, 4, 5) / 100, z=z))


@pytest.mark.parametrize(
    "node",
    [
        "QLinearSigmoid(x, s, z, t, o)",
        "QLinearLeakyRelu<alpha=0.25>(x, s, z, t, o)",
        "QLinearAveragePool<kernel_shape=[2,3]>(x, s, z, t, o)",
        "QLinearSoftmax<axis=1, opset=13>(x, s, z, t, o)",
    ],
)
def test_microsoft_operators(node):
    text = f"(uint8[2,5,6,7] x) => (uint8[?,?,?,?] y) {{ y = com.microsoft.{node} }}"
    scales = {"s": np.float32(1 / 128), "t": np.float32(1 / 256)}
    assert_agrees(parse(text, z=np.uint8(100), o=np.uint8(0), **scales), steps=1)


def test_an_empty_batch():
    text = "(float[n,5,6,7] x) => (float[n,?] y) { c = Conv(x, w) y = Flatten(c) }"
    model = parse(text, w=(4, 5, 3, 3))
    assert on_convlet(model).run(None, random_feeds(model, n=0))[0].shape == (0, 80)
