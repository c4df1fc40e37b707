"""A plain convolution, and the ways in which people hold arrays."""

import numpy as np


def random(*shape, dtype=np.float32, low=-8, high=8):
    """Small integers, whose sums are exact in every dtype and order."""
    return np.random.default_rng(shape).integers(low, high, shape).astype(dtype)


def convolve(image, ohwi, stride=(1, 1), padding=((0, 0), (0, 0)), dilation=(1, 1), groups=1):
    padded = np.pad(np.asarray(image, np.float64), ((0, 0), *padding, (0, 0)))
    span = [(ohwi.shape[1 + axis] - 1) * dilation[axis] + 1 for axis in (0, 1)]
    windows = np.lib.stride_tricks.sliding_window_view(padded, span, axis=(1, 2))
    windows = windows[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
    parts = zip(np.split(windows, groups, axis=3), np.split(ohwi, groups), strict=True)
    return np.concatenate([np.einsum("nyxihw,ohwi->nyxo", x, w) for x, w in parts], axis=3)


class DLPackOnly:
    """Another framework's tensor."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


class LazilyNegated(DLPackOnly):
    """Exports the values before negation, as PyTorch does for `z.conj().imag`."""

    def is_neg(self):
        return True

    def resolve_neg(self):
        return DLPackOnly(-self._array)


def filled(view, values):
    view[...] = values
    return view


def cropped(x):
    return filled(np.zeros(np.add(x.shape, 3), x.dtype)[tuple(slice(1, -2) for _ in x.shape)], x)


def read_only(x):
    return np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape)


def unaligned(x):
    return filled(np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape), x)


def in_records(x):
    """Rows whose stride is no multiple of the element."""
    records = np.zeros(x.shape[:-1], [("row", x.dtype, x.shape[-1:]), ("flag", np.uint8)])
    return filled(records["row"], x)


# Each returns the values of its argument.
IN_PLACE = {
    "dense": np.copy,
    "cropped": cropped,
    "every other row": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "outer axes swapped": lambda x: np.ascontiguousarray(x.swapaxes(1, 2)).swapaxes(1, 2),
    "dlpack": lambda x: DLPackOnly(x.copy()),
    "cropped dlpack": lambda x: DLPackOnly(cropped(x)),
}
# With the reason why it is no output.
INPUT_ONLY = {
    "read-only": (read_only, "out is read-only"),
    "read-only dlpack": (lambda x: DLPackOnly(read_only(x)), "expected a writable array"),
    "transposed": (np.asfortranarray, "not contiguous along its last axis"),
    "transposed dlpack": (lambda x: DLPackOnly(np.asfortranarray(x)), "not contiguous"),
    "lazily negated": (lambda x: LazilyNegated(-x), "negated view"),
    "every other channel": (lambda x: np.repeat(x, 2, axis=-1)[..., ::2], "not contiguous"),
    "flipped rows": (lambda x: x[:, ::-1].copy()[:, ::-1], "negative stride"),
    "flipped channels": (lambda x: x[..., ::-1].copy()[..., ::-1], "negative stride"),
    "byte-swapped": (lambda x: x.astype(x.dtype.newbyteorder()), "byte-swapped"),
    "unaligned": (unaligned, "not aligned"),
    "in records": (in_records, "not aligned"),
}
HOLDERS = IN_PLACE | {name: holder for name, (holder, _) in INPUT_ONLY.items()}
