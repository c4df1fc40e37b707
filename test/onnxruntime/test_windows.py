"""Random attributes for the operators that slide over signals and images."""

import numpy as np
import pytest
from sessions import assert_agrees, parse, random_feeds

SEEDS = range(100)


def check(kind, inputs, attributes, sizes, **constants):
    listed = ", ".join(f"{name}={value!r}".replace("'", '"') for name, value in attributes.items())
    unknown = ",".join("?" * (len(sizes) + 2))
    text = f"(float[2,4,{','.join(map(str, sizes))}] x) => (float[{unknown}] y) {{ y = {kind}<{listed}>({inputs}) }}"
    print(text, constants)
    model = parse(text, **constants)
    assert_agrees(model, random_feeds(model), tolerance=1e-4)


def draw_window(rng):
    """The attributes, and an input size that holds the window once it is padded."""
    axes = rng.integers(1, 3)
    kernel, strides, dilations = rng.integers(1, [[5], [4], [3]], (3, axes))
    padding = str(rng.choice(["NOTSET", "NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]))
    pads = rng.integers(kernel, size=(2, axes)) * (padding == "NOTSET")
    if "SAME" in padding:  # which ONNX Runtime serves only without dilation and gaps
        dilations, strides = np.ones_like(kernel), np.minimum(strides, kernel)
    lists = {"kernel_shape": kernel, "strides": strides, "dilations": dilations}
    if padding == "NOTSET":
        lists["pads"] = pads
    attributes = {name: values.ravel().tolist() for name, values in lists.items()}
    sizes = np.maximum((kernel - 1) * dilations + 1 - pads.sum(0), dilations)
    return attributes | {"auto_pad": padding}, (sizes + rng.integers(6, size=axes)).tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_conv(seed):
    rng = np.random.default_rng(seed)
    attributes, sizes = draw_window(rng)
    groups = attributes["group"] = int(rng.choice([1, 2, 4]))
    check(
        "Conv",
        "x, w, b",
        attributes,
        sizes,
        w=(8, 4 // groups, *attributes["kernel_shape"]),
        b=(8,),
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_conv_transpose(seed):
    rng = np.random.default_rng(seed)
    attributes, sizes = draw_window(rng)
    groups = attributes["group"] = int(rng.choice([1, 2, 4]))
    sizes = [size + 3 for size in sizes]
    if seed % 3 == 0 and "SAME" not in attributes["auto_pad"]:
        attributes["output_padding"] = rng.integers(attributes["strides"]).tolist()
    if seed % 4 == 0:
        steps = zip(sizes, attributes["strides"], strict=True)
        attributes["output_shape"] = [(size - 1) * stride + 1 for size, stride in steps]
    weights = (4, 3, *attributes["kernel_shape"])
    check("ConvTranspose", "x, w, b", attributes, sizes, w=weights, b=(3 * groups,))


@pytest.mark.parametrize("kind", ["MaxPool", "AveragePool"])
@pytest.mark.parametrize("seed", SEEDS)
def test_pool(kind, seed):
    attributes, sizes = draw_window(np.random.default_rng(seed))
    attributes["ceil_mode"] = seed % 2
    if kind == "AveragePool" and seed // 2 % 2:
        # In counting the padding of an image, ONNX Runtime 1.24 takes the left one for the bottom's.
        pads = attributes.get("pads", [])
        attributes["count_include_pad"] = int(len(sizes) == 1 or (pads and pads[1] == pads[2]) or 0)
    check(kind, "x", attributes, sizes)


@pytest.mark.parametrize("seed", SEEDS)
def test_resize(seed):
    rng = np.random.default_rng(seed)
    choices = {
        "mode": ["nearest", "linear"],
        "nearest_mode": ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"],
        "coordinate_transformation_mode": [
            "half_pixel",
            "pytorch_half_pixel",
            "asymmetric",
            "align_corners",
        ],
    }
    attributes = {name: str(rng.choice(values)) for name, values in choices.items()}
    sizes = rng.choice([2, 4, 8], 2).tolist()  # so that ONNX Runtime's scales, and ties, are exact
    if seed % 2 or "align_corners" in attributes.values():
        check("Resize", "x, , , s", attributes, sizes, s=np.array([2, 4, *rng.integers(1, 20, 2)]))
    else:
        scales = np.float32([1, 1, *rng.choice([0.5, 0.75, 1, 1.5, 2, 3], 2)])
        check("Resize", "x, , s", attributes, sizes, s=scales)
