import tracemalloc

import convlet
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import HOLDERS, IN_PLACE, INPUT_ONLY, convolve, random

IMAGE = random(2, 7, 6, 5)
WEIGHTS = random(4, 3, 2, 5)
CONVOLVED = convolve(IMAGE, WEIGHTS).copy()


def direct(weights=WEIGHTS):
    return convlet.Convolution(weights, algorithm="direct")


@pytest.mark.parametrize("name", HOLDERS)
def test_any_array_is_an_input(name):
    hold = HOLDERS[name]
    assert_array_equal(direct()(hold(IMAGE)), CONVOLVED)
    assert_array_equal(direct(hold(WEIGHTS))(IMAGE), CONVOLVED)
    assert_array_equal(convlet.add(hold(IMAGE), IMAGE + 1), 2 * IMAGE + 1)
    assert_array_equal(convlet.add(hold(IMAGE), 1), IMAGE + 1)
    assert_array_equal(convlet.Multiply()(IMAGE + 1, hold(IMAGE)), (IMAGE + 1) * IMAGE)


@pytest.mark.parametrize("name", IN_PLACE)
def test_out_is_written_in_place(name):
    out = IN_PLACE[name](np.zeros(CONVOLVED.shape, np.float32))
    assert direct()(IMAGE, out=out) is out
    assert_array_equal(np.from_dlpack(out), CONVOLVED)


@pytest.mark.parametrize("name", INPUT_ONLY)
def test_out_is_refused_rather_than_copied(name):
    hold, reason = INPUT_ONLY[name]
    with pytest.raises((TypeError, ValueError), match=reason):
        convlet.add(IMAGE, IMAGE, out=hold(IMAGE))


@pytest.mark.parametrize("name", [*IN_PLACE, "read-only", "transposed"])
def test_only_an_unaddressable_input_is_copied(name):
    values = random(1, 64, 64, 64)
    image, out = HOLDERS[name](values), np.empty_like(values)
    tracemalloc.start()  # NumPy reports its buffers
    convlet.add(image, image, out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (peak >= values.nbytes) == (name == "transposed")


@pytest.mark.parametrize("index", [np.s_[:1], np.s_[:, :1], np.s_[..., :1]])
def test_broadcast_views(index):
    view = np.broadcast_to(IMAGE[index], IMAGE.shape)
    assert_array_equal(direct()(view), convolve(view, WEIGHTS))
    assert_array_equal(convlet.add(view, IMAGE), view + IMAGE)


def test_out_takes_other_channels_of_the_input():
    both = np.concatenate([IMAGE, np.zeros_like(IMAGE)], axis=3)
    convlet.multiply(both[..., :5], both[..., :5], out=both[..., 5:])
    assert_array_equal(both, np.concatenate([IMAGE, IMAGE**2], axis=3))


def test_overlap_is_refused_and_changes_nothing():
    row = np.arange(9, dtype=np.float32)
    with pytest.raises(ValueError, match=r"outputs\[0\] overlaps inputs\[0\]"):
        convlet.add(row[:-1], row[:-1], out=row[1:])
    assert_array_equal(row, np.arange(9))


def test_empty_arrays():
    assert direct()(IMAGE[:0]).shape == (0, *CONVOLVED.shape[1:])
    assert convlet.add(IMAGE[:, :0], IMAGE[:, :1]).shape == (2, 0, 6, 5)


@pytest.mark.parametrize(
    ("image", "out", "error", "message"),
    [
        (IMAGE.astype(np.float64), None, TypeError, "image is float64; expected one of float32"),
        (IMAGE.astype(np.float16), None, TypeError, "image is float16; expected float32"),
        (None, None, TypeError, "image is object"),
        (IMAGE[0], None, ValueError, "rank is 3; expected 4"),
        (IMAGE.reshape((1,) * 5 + IMAGE.shape), None, ValueError, "9 dimensions; expected at most"),
        (IMAGE, CONVOLVED.astype(np.int32), TypeError, "out is int32; expected float32"),
        (IMAGE, CONVOLVED, ValueError, "out has a dtype that Convlet does not serve"),
        (IMAGE, IMAGE.copy(), ValueError, r"shape \(2, 7, 6, 5\); expected \(2, 5, 5, 4\)"),
        (IMAGE, [], TypeError, "out is a list"),
    ],
)
def test_wrong_arrays(image, out, error, message):
    with pytest.raises(error, match=message):
        direct()(image, out=out)
