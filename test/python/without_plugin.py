"""For an installation that was built without ONNX Runtime's headers, and has only NumPy beside it."""

import convlet
import numpy as np
from numpy.testing import assert_array_equal, assert_raises_regex

image = np.arange(1, 10, dtype=np.float32).reshape(1, 3, 3, 1)
sums = convlet.Convolution(np.ones((1, 2, 2, 1), np.float32))(image)
assert_array_equal(sums.ravel(), [12, 16, 24, 28])

advice = "without ONNX Runtime's headers.*CMAKE_PREFIX_PATH"
assert_raises_regex(FileNotFoundError, advice, convlet.onnxruntime_library)
assert_raises_regex(FileNotFoundError, advice, convlet.onnxruntime_session, "model.onnx")
print("Without the plugin, convolution runs and the error says how to get it")
