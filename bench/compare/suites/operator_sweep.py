"""Seeded random cases of every operator but convolution, beside the fastest peer."""

from .. import report
from ..cases import drawn
from ..comparison import Comparison

_PEERS = ("XNNPACK", "oneDNN", "ORT")


def run(comparison: Comparison) -> None:
    sides = comparison.sides(*_PEERS)
    comparison.begin(f"Random operators, seed {comparison.options.seed}", sides)
    cases = comparison.drawn(drawn.operations, ("f32", "f16", "qs8"), also=("qu8",))
    rows = report.Table(sides).print_measured(comparison.measure(cases, sides))
    report.print_spreads(comparison, "Beside the fastest peer", rows, _PEERS, report.Goals(1, 0.9))
