"""AUTO beside each forced algorithm, and what each algorithm costs in error, memory and setup."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from .. import report
from ..arena import Result, Row
from ..cases import STORAGE
from ..cases.convolution import Convolution
from ..comparison import CONVLET, Comparison

_FORCED = ("direct", "winograd", "fft")
_WITHIN_TEN_PERCENT = 0.91

_KERNELS_AND_STRIDES = ((3, 1), (3, 2), (5, 1), (7, 1), (11, 1))
_SIZES = (7, 14, 28, 56, 112)
_CHANNELS = (8, 16, 32, 64, 128, 256, 512)
_MOST_MULTIPLY_ADDS = 500e6


def _cases(dtype: str) -> Iterator[Convolution]:
    for (kernel, stride), size, width in itertools.product(_KERNELS_AND_STRIDES, _SIZES, _CHANNELS):
        case = Convolution(dtype, (size, size), width, width, (kernel, kernel), (stride, stride))
        if kernel < size and case.multiply_adds <= _MOST_MULTIPLY_ADDS:
            yield case


def _median(members: Sequence[tuple[Convolution, Result]], fact: str, per_weight: bool) -> float:
    return statistics.median(
        result.facts.get(fact, math.nan) / (case.taps * case.output_channels if per_weight else 1)
        for case, result in members
    )


def _print_costs(rows: Sequence[Row]) -> None:
    groups: dict[tuple[str, str], list[tuple[Convolution, Result]]] = defaultdict(list)
    for row in rows:
        assert isinstance(row.case, Convolution)
        for name, result in row.results.items():
            if name != CONVLET and row.threads == rows[0].threads:
                groups[result.label or name, row.case.dtype].append((row.case, result))

    print(
        "\nThe worst error, as a share of max|x| * sum|w| + |bias| or in steps of a quantized"
        "\noutput. Then medians: the memory held after setup over the size of the given weights;"
        "\nnanoseconds for each weight in create and in the first setup; microseconds in a later"
        "\nsetup. XNNPACK's create includes LiteRT's preparation of the model."
    )
    columns = ("error", "memory", "create", "first setup", "later setup")
    print(report.line_start("", "type", "n") + "".join(f"{column:>12}" for column in columns))
    for (label, dtype), members in sorted(groups.items()):
        values = (
            max(result.error for _, result in members),
            _median(members, "held_bytes", per_weight=True) / np.dtype(STORAGE[dtype]).itemsize,
            _median(members, "create_seconds", per_weight=True) * 1e9,
            _median(members, "first_setup_seconds", per_weight=True) * 1e9,
            _median(members, "setup_seconds", per_weight=False) * 1e6,
        )
        cells = ("-" if math.isnan(value) else f"{value:.3g}" for value in values)
        print(report.line_start(label, dtype, len(members)) + "".join(f"{c:>12}" for c in cells))


def run(comparison: Comparison) -> None:
    forced = [comparison.convlet(name, algorithm=name, costs="yes") for name in _FORCED]
    sides = [comparison.convlet(), *forced, *comparison.peers("XNNPACK")]
    comparison.begin("AUTO (the column Convlet) beside each forced algorithm", sides)
    dtypes = comparison.dtypes(("f32", "qs8"), also=("f16",))
    cases = itertools.chain.from_iterable(map(_cases, dtypes))
    rows = report.Table(sides).print_measured(comparison.measure(cases, sides))
    goals = report.Goals(_WITHIN_TEN_PERCENT, _WITHIN_TEN_PERCENT)
    report.print_spreads(comparison, "Beside the best forced algorithm", rows, _FORCED, goals)
    _print_costs(rows)
