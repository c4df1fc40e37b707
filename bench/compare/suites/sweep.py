"""Seeded random convolutions that nobody tuned for, beside the fastest peer that is exact."""

import dataclasses
import itertools
import math
import random
from collections.abc import Iterator

from .. import report
from ..cases.convolution import Convolution, Pair
from ..comparison import Comparison

_PEERS = ("XNNPACK", "oneDNN", "ncnn")

# These keep a sweep short; larger layers are no different in kind.
_MOST_MULTIPLY_ADDS = 500e6
_MOST_ELEMENTS = 20e6


def _log_uniform(rng: random.Random, low: int, high: int) -> int:
    return int(math.exp(rng.uniform(math.log(low), math.log(high + 1))))


def _channels(rng: random.Random, most: int) -> int:
    count = _log_uniform(rng, 1, most)
    return count if rng.random() < 0.6 else math.ceil(count / 8) * 8


def _draw_geometry(rng: random.Random) -> tuple[Pair, Pair, Pair, Pair]:
    """The image, kernel, stride and dilation."""
    kernel = rng.choice((1, 1, 1, 2, 3, 3, 3, 3, 4, 5, 5, 7, 9))
    stride = rng.choice((1, 1, 1, 1, 2, 2, 3))
    dilation = rng.choice((1, 1, 1, 1, 2, 3, 6)) if kernel > 1 else 1
    kind = rng.choices(("image", "frame", "signal", "pixel"), (14, 3, 3, 1))[0]
    if kind == "signal":
        return (1, _log_uniform(rng, 16, 48000)), (1, kernel), (1, stride), (1, dilation)
    if kind == "pixel":
        return (1, 1), (1, 1), (1, 1), (1, 1)
    if kind == "frame":
        image = rng.choice(((480, 640), (720, 1280), (1080, 1920)))
    else:
        height = _log_uniform(rng, 2, 300)
        image = (height, round(height * rng.uniform(0.6, 1.7)))
    window = rng.choices(((kernel, kernel), (1, kernel), (kernel, 1)), (8, 1, 1))[0]
    return image, window, (stride, stride), (dilation, dilation)


def _draw_channels(rng: random.Random) -> tuple[int, int, int]:
    """Inputs, outputs and groups."""
    kind = rng.choices(("dense", "depthwise", "grouped"), (6, 3, 2))[0]
    if kind == "dense":
        return _channels(rng, 1024), _channels(rng, 1024), 1
    if kind == "depthwise":
        groups = _channels(rng, 1024)
        return groups, groups * rng.choice((1, 1, 1, 2, 3, 4, 8)), groups
    groups = _log_uniform(rng, 2, 32)
    return groups * _log_uniform(rng, 2, 64), groups * _log_uniform(rng, 1, 64), groups


def _shapes(seed: int) -> Iterator[Convolution]:
    rng = random.Random(seed)
    while True:
        image, kernel, stride, dilation = _draw_geometry(rng)
        inputs, outputs, groups = _draw_channels(rng)
        case = Convolution(
            "f32",
            image,
            inputs,
            outputs,
            kernel,
            stride,
            dilation,
            groups=groups,
            batch=1 if rng.random() < 0.7 else _log_uniform(rng, 2, 32),
            same_padding=rng.random() < 0.75,
            spare_channels=rng.choice((1, 3, 8, 32)) if rng.random() < 0.15 else 0,
        )
        shapes = (case.input_shape, case.output_shape)
        elements = max(math.prod(shape[:3]) * (shape[3] + case.spare_channels) for shape in shapes)
        small = case.multiply_adds <= _MOST_MULTIPLY_ADDS and elements <= _MOST_ELEMENTS
        if small and min(case.output_shape) > 0:
            yield case


def run(comparison: Comparison) -> None:
    options = comparison.options
    sides = comparison.sides(*_PEERS)
    comparison.begin(f"Random convolutions, seed {options.seed}", sides)
    cases = (
        dataclasses.replace(case, dtype=dtype)
        for dtype in comparison.dtypes(("f32", "qs8"), also=("f16",))
        for case in itertools.islice(_shapes(options.seed), options.count)
    )
    rows = report.Table(sides).print_measured(comparison.measure(cases, sides))
    for title, peers, goals in (
        ("Beside the faster exact one of XNNPACK and oneDNN", _PEERS[:2], report.Goals(1.5, 0.9)),
        ("Beside the fastest exact peer", _PEERS, report.Goals(1.0, 0.9)),
    ):
        report.print_spreads(comparison, title, rows, peers, goals)
