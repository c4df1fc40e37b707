import convlet
import numpy as np
import pytest
from convlet import Add, Multiply, Quantized
from numpy.testing import assert_array_equal
from support import random

OPERATIONS = [(convlet.add, Add, np.add), (convlet.multiply, Multiply, np.multiply)]


@pytest.mark.parametrize(("function", "operator", "reference"), OPERATIONS)
@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8", "int8", "int16", "int32"])
@pytest.mark.parametrize("shapes", [((3, 1, 37), (5, 1)), ((), (4,)), ((), ())])
def test_matches_numpy(function, operator, reference, dtype, shapes):
    a, b = (np.asarray(random(*shape, dtype=dtype, low=1)) for shape in shapes)
    assert_array_equal(function(a, b), reference(a, b), strict=True)
    assert_array_equal(operator(dtype)(a, b), reference(a, b), strict=True)


def test_in_place():
    a = random(5, 9)
    expected = (a + a[0]) * 2
    convlet.multiply(2, convlet.add(a, a[0].copy(), out=a), out=a)
    assert_array_equal(a, expected)


def test_numbers():
    assert_array_equal(convlet.add(np.float16([1]), 0.5), np.float16([1.5]), strict=True)
    assert_array_equal(convlet.add(np.float32([1]), np.float32(2)), np.float32([3]), strict=True)
    with pytest.raises(TypeError, match="float64"):
        convlet.add(np.int8([1]), 0.5)
    with pytest.raises(OverflowError, match="300"):
        convlet.add(np.int8([1]), 300)


def test_integer_options():
    a, b = np.int8([100, -100, 7]), np.int8([100, -100, 3])
    assert_array_equal(convlet.add(a, b), [127, -128, 10])
    assert_array_equal(Add(np.int8, overflow="wrap")(a, b), a + b)
    assert_array_equal(Multiply(np.int8, shift=7)(a, b), [78, 78, 0])
    assert_array_equal(Add(np.uint8, np.uint8, np.int16)(np.uint8([255]), np.uint8([9])), [264])


def test_float_options():
    a = np.float32([-3, 1, 2])
    assert_array_equal(Multiply(scale=2, output_min=3, output_max=10)(a, a), [10, 3, 8])


@pytest.mark.parametrize(("rounding", "tie"), [("float", 3), ("fixed_point", 4)])
def test_quantized(rounding, tie):
    types = Quantized(np.uint8, 0.5, 128), Quantized(np.int8, 0.25), Quantized(np.int8, 1, 1)
    result = Add(*types, rounding=rounding)(np.uint8([138, 133]), np.int8([8, 0]))
    assert_array_equal(result, np.int8([8, tie]), strict=True)


def test_refusals():
    with pytest.raises(ValueError, match="2x3 and .* 4, which do not broadcast"):
        convlet.add(random(2, 3), random(4))
    with pytest.raises(TypeError, match="b is float16; expected float32"):
        convlet.add(random(3), random(3, dtype=np.float16))
    with pytest.raises(convlet.UnsupportedError, match="b.dtype is f16"):
        Add(np.float32, np.float16)
    with pytest.raises(ValueError, match="a.scale is -1"):
        Add(Quantized(np.int8, -1))
    with pytest.raises(TypeError, match="a_type is int32; expected one of uint8, int8, int16"):
        Add(Quantized(np.int32, 1))
