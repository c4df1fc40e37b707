"""Seeded random convolutions, beside the fastest peer that is exact."""

from .. import report
from ..cases import drawn
from ..comparison import Comparison

_PEERS = ("XNNPACK", "oneDNN", "ncnn")


def run(comparison: Comparison) -> None:
    sides = comparison.sides(*_PEERS)
    comparison.begin(f"Random convolutions, seed {comparison.options.seed}", sides)
    cases = comparison.drawn(drawn.convolutions, ("f32", "qs8"), also=("f16", "qu8"))
    rows = report.Table(sides).print_measured(comparison.measure(cases, sides))
    for title, peers, goals in (
        ("Beside the faster exact one of XNNPACK and oneDNN", _PEERS[:2], report.Goals(1.5, 0.9)),
        ("Beside the fastest exact peer", _PEERS, report.Goals(1.0, 0.9)),
    ):
        report.print_spreads(comparison, title, rows, peers, goals)
