"""The sweeps' cases through each interface: C, a graph of one node, Python and ONNX Runtime."""

import dataclasses
import itertools
import statistics

from .. import report
from ..cases import drawn
from ..comparison import CONVLET, Comparison

_DTYPES = ("f32", "qs8")


def run(comparison: Comparison) -> None:
    def cases() -> itertools.chain[drawn.Drawn]:
        return itertools.chain(
            comparison.drawn(drawn.convolutions, _DTYPES),
            comparison.drawn(drawn.operations, _DTYPES),
        )

    sides = [comparison.convlet(), comparison.convlet("graph", graph="yes"), comparison.python()]
    comparison.begin("The C call (the column Convlet) beside a graph and Python", sides)
    rows = report.Table(sides).print_measured(comparison.measure(cases(), sides))
    for side in sides[1:]:
        pairs = [(t[side.name], t[CONVLET]) for row in rows if side.name in (t := row.times())]
        short = [own - call for own, call in pairs if call < 10e-6]
        long = [own / call for own, call in pairs if call >= 10e-6]
        if short and long:
            print(
                f"\n{side.name}: calls under 10 us take {statistics.median(short) * 1e6:.2f} us more"
                f" (median of {len(short)}, at most {max(short) * 1e6:.2f}), and longer ones"
                f" {statistics.geometric_mean(long):.3f} times as long (geometric mean of {len(long)})"
            )

    peers = [
        dataclasses.replace(s, options={"beside_provider": "yes"}) for s in comparison.peers("ORT")
    ]
    sides = [*comparison.providers(), *peers]
    comparison.begin("One node on Convlet's provider, beside ONNX Runtime's own", sides)
    rows = report.Table(sides).print_measured(comparison.measure(cases(), sides))
    report.print_spreads(comparison, "Beside ONNX Runtime", rows, ["ORT"], report.Goals(1, 0.9))
