import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import convlet
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import convolve, random

WEIGHTS = random(32, 3, 3, 32)
IMAGE = random(1, 48, 48, 32)


def test_threads_do_not_change_the_result():
    convolution = convlet.Convolution(WEIGHTS / 3)
    for threads in (2, 3, 10**6):
        assert_array_equal(convolution(IMAGE, threads=threads), convolution(IMAGE))
    with pytest.raises(ValueError, match="threads is 0; expected 1 or more"):
        convolution(IMAGE, threads=0)


def test_concurrent_calls_with_different_shapes():
    convolution = convlet.Convolution(WEIGHTS, algorithm="direct")

    def work(size):
        image = IMAGE[:, :size, : size + 1]
        expected = convolve(image, WEIGHTS)
        for call in range(40):
            assert_array_equal(convolution(image, threads=1 + (call % 8 == 0)), expected)
            assert_array_equal(convlet.add(image, image), 2 * image)
            with pytest.raises(ValueError, match=f"is {size};"):  # this thread's own message
                convolution(image[..., :size])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(10, 16)))


def test_the_gil_is_released():
    """With no forced switches, the other thread can only run while a call has let go."""
    convolution = convlet.Convolution(WEIGHTS)
    out = convolution(IMAGE)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(20000):
            convolution(IMAGE, out=out)
            if ran:
                break
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_work_after_a_fork():
    convolution = convlet.Convolution(WEIGHTS)
    expected = convolution(IMAGE, threads=2)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(not np.array_equal(convolution(IMAGE, threads=2), expected)),
        daemon=True,
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
