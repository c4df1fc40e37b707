"""The sweeps' cases at ten times the pixels or the batch, and what create and setup cost."""

import dataclasses
import math
import statistics
from collections.abc import Iterator, Sequence

from .. import report
from ..arena import Row, Side
from ..cases import drawn
from ..cases.binary import Binary
from ..cases.convolution import Convolution
from ..cases.copies import Copies
from ..cases.operators import Resize
from ..comparison import CONVLET, Comparison

_DTYPES = ("f32", "qs8")
_MOST_GROWTH = 12
_MOST_WORKSPACE = 4 << 20
_MOST_SETUP_SECONDS = 5e-6
_MOST_ELEMENTS = 1e6  # before growing
# With fewer weights, XNNPACK's create is mostly LiteRT preparing its model.
_FEWEST_WEIGHTS = 50_000


def _grown(case: drawn.Drawn) -> Iterator[drawn.Drawn]:
    if isinstance(case, Convolution):
        if max(map(math.prod, (case.input_shape, case.output_shape))) > _MOST_ELEMENTS:
            return
        yield dataclasses.replace(case, batch=10 * case.batch)
        # Padding is a smaller share of a larger image, so the pixels grow only where there is none.
        if not case.same_padding or case.kernel[1] == 1:
            width = (10 * case.output_shape[2] - 1) * case.stride[1] + case.span(1)
            yield dataclasses.replace(case, image=(case.image[0], width))
    elif math.prod(case.shape) <= _MOST_ELEMENTS / (16 if isinstance(case, Resize) else 1):
        grown = dataclasses.replace(case, shape=(10 * case.shape[0], *case.shape[1:]))
        if isinstance(grown, Binary) and grown.second_shape[0] != 1:
            grown = dataclasses.replace(
                grown, second_shape=(grown.shape[0], *grown.second_shape[1:])
            )
        yield grown


def _print_growth(pairs: Sequence[tuple[Row, Row]]) -> None:
    for name in dict.fromkeys(name for small, _ in pairs for name in small.times()):
        growths = sorted(
            large.times()[name] / small.times()[name]
            for small, large in pairs
            if name in small.times() and name in large.times()
        )
        above = [each for each in growths if each > _MOST_GROWTH]
        print(
            f"\n{name}: time grows {statistics.median(growths):.1f}-fold (median), at"
            f" most {growths[-1]:.1f}-fold, and more than {_MOST_GROWTH}-fold in {len(above)} of"
            f" {len(growths)}"
        )


def _print_growth_beyond_caches(
    comparison: Comparison, side: Side, pairs: Sequence[tuple[Row, Row]]
) -> None:
    """Times the steep ones again, beside ten small cases that together touch as much memory."""
    growths = []
    for small, large in pairs:
        if large.times().get(CONVLET, 0) > _MOST_GROWTH * small.times().get(CONVLET, math.inf):
            rows = comparison.measure([Copies(small.case, 10), large.case], [side])
            ten, one = (row.times()[CONVLET] for row in rows if row.threads == large.threads)
            growths.append((10 * one / ten, report.describe(large)))
    above = sorted(each for each in growths if each[0] > _MOST_GROWTH)
    print(f"\nWith caches as cold for both, {len(above)} of those {len(growths)} stay above it")
    for growth, description in reversed(above):
        print(f"  {growth:5.1f}  {description}")


def _print_costs(rows: Sequence[Row]) -> None:
    facts = [(row, row.results[CONVLET].facts) for row in rows if isinstance(row.case, Convolution)]
    if not facts:
        return
    workspace = max(each["workspace_bytes"] / row.threads for row, each in facts)
    print(
        f"\nA convolution's workspace is at most {workspace:.0f} bytes a thread, of {_MOST_WORKSPACE}"
    )
    setups = sorted((each["setup_seconds"], report.describe(row)) for row, each in facts)
    slow = sum(seconds > _MOST_SETUP_SECONDS for seconds, _ in setups)
    print(
        f"A later setup takes {setups[len(setups) // 2][0] * 1e6:.2f} us (median), and more than"
        f" {_MOST_SETUP_SECONDS * 1e6:.0f} us in {slow} of {len(setups)}; the slowest takes"
        f" {setups[-1][0] * 1e6:.2f} us: {setups[-1][1]}"
    )
    ratios = [
        row.results["XNNPACK"].facts["create_seconds"] / each["create_seconds"]
        for row, each in facts
        if isinstance(row.case, Convolution)
        and row.case.taps * row.case.output_channels >= _FEWEST_WEIGHTS
        and "XNNPACK" in row.results
    ]
    if ratios:
        print(
            f"XNNPACK's create over Convlet's, in {len(ratios)} layers of {_FEWEST_WEIGHTS} weights"
            f" or more: geometric mean {statistics.geometric_mean(ratios):.2f}, worst"
            f" {report.against_goal(min(ratios), 1)}"
        )


def run(comparison: Comparison) -> None:
    sides = [comparison.convlet(costs="yes"), *comparison.peers("XNNPACK")]
    comparison.begin(f"Ten times the batch or the pixels, seed {comparison.options.seed}", sides)
    pairs: list[tuple[Row, Row]] = []

    def measured() -> Iterator[Row]:
        for draw in (drawn.convolutions, drawn.operations):
            for case in comparison.drawn(draw, _DTYPES):
                small = list(comparison.measure([case], sides))
                yield from small
                for grown in _grown(case):
                    large = list(comparison.measure([grown], sides))
                    pairs.extend(zip(small, large, strict=False))  # --filter may drop either
                    yield from large

    rows = report.Table(sides).print_measured(measured())
    _print_growth(pairs)
    _print_growth_beyond_caches(comparison, sides[0], pairs)
    _print_costs([row for row in rows if CONVLET in row.results])
