"""The layers of bench/layers.txt: each one, their sums, the goals, and the gain from threads."""

from collections import defaultdict
from collections.abc import Sequence

from .. import report
from ..arena import Row
from ..cases.layers import Layer, read_layers
from ..comparison import CONVLET, Comparison

_PEERS = ("XNNPACK", "oneDNN", "ncnn")
_XNNPACK, _ONEDNN, _NCNN = ((peer,) for peer in _PEERS)

# Ratios to the fastest of some peers, on summed layers. They are set for AVX2 without VNNI.
_GOALS: dict[tuple[str, str], dict[tuple[str, ...], float]] = {
    ("mobilenetv2", "f32"): {_PEERS: 1.1},
    ("mobilenetv2", "qs8"): {_XNNPACK: 2.2, _ONEDNN: 1.15},
    ("resnet18", "f32"): {_XNNPACK: 2.0, _ONEDNN: 2.0, _NCNN: 1.5},
    ("resnet18", "qs8"): {_XNNPACK: 3.5, _ONEDNN: 1.6, _NCNN: 1.6},
    ("large", "f32"): {_PEERS: 2.5},
}
# What direct convolution alone must reach on each network.
_FLOORS = {"f32": (_ONEDNN, 0.95), "qs8": (_XNNPACK, 1.5)}
_NETWORKS = ("mobilenetv2", "resnet18")

_LONG_SECONDS = 0.2e-3
_TWO_THREAD_GOALS = {"from 0.2 ms": 1.8, "below 0.2 ms": 1.0}

_Timed = tuple[Layer, Row]


def _summed_times(timed: Sequence[_Timed]) -> dict[str, float]:
    """For the sides that served every layer."""
    each = [(layer.count, row.times()) for layer, row in timed]
    names = [name for name in each[0][1] if all(name in times for _, times in each)]
    return {name: sum(count * times[name] for count, times in each) for name in names}


def _goal_lines(network: str, dtype: str, times: dict[str, float]) -> list[str]:
    goals = [("", *goal) for goal in _GOALS.get((network, dtype), {}).items()]
    if network in _NETWORKS and dtype in _FLOORS:
        goals.append((", the floor", *_FLOORS[dtype]))
    return [
        f"{report.against_goal(value, goal)} {'fastest peer' if len(peers) > 1 else peers[0]}{note}"
        for note, peers, goal in goals
        if (value := report.ratio(times, peers)) and set(peers) <= set(times)
    ]


def _print_sums(comparison: Comparison, table: report.Table, timed: Sequence[_Timed]) -> None:
    groups: dict[tuple[str, str, int], list[_Timed]] = defaultdict(list)
    for layer, row in timed:
        groups[layer.network, row.case.dtype, row.threads].append((layer, row))

    goal_lines = []
    table.print_heading()
    for (network, dtype, threads), members in groups.items():
        whole = len(members) == sum(layer.network == network for layer in read_layers(dtype))
        kinds = dict.fromkeys(layer.kind for layer, _ in members)
        parts = {f"  {kind}": [each for each in members if each[0].kind == kind] for kind in kinds}
        title = f"{network}, {'all' if whole else 'the filtered'} layers"
        for name, part in ({title: members} | parts).items():
            inexact = report.inexact_sides(row for _, row in part)
            table.print_times(report.line_start(name, dtype, threads), _summed_times(part), inexact)
        if whole:
            times = _summed_times(members)
            inexact = report.inexact_sides(row for _, row in members)
            key = {"layers": network, "dtype": dtype, "threads": threads}
            comparison.summaries.append(key | {"seconds": times, "inexact": sorted(inexact)})
            start = f"{network:<12} {dtype:<4} threads {threads}  "
            goal_lines += [start + line for line in _goal_lines(network, dtype, times)]
    if shared := sum(not row.fair_rounds for _, row in timed):
        print(f"\nThe threads shared a core in {shared} of the summed rows: time them again.")
    if goal_lines:
        print("\nThe goals, which are set for --isa avx2:", *goal_lines, sep="\n")


def _print_scaling(comparison: Comparison, rows: Sequence[Row]) -> None:
    seconds = {(row.case, row.threads): row.times().get(CONVLET) for row in rows}
    gains: dict[str, list[tuple[float, Row]]] = defaultdict(list)
    for row in rows:
        one, two = seconds.get((row.case, 1)), seconds[row.case, row.threads]
        if row.threads == 2 and row.fair_rounds and one and two:
            gains["from 0.2 ms" if one >= _LONG_SECONDS else "below 0.2 ms"].append(
                (one / two, row)
            )
    for length, goal in _TWO_THREAD_GOALS.items():
        title = f"Two threads over one, layers {length}"
        report.print_spread(comparison, title, gains[length], report.Goals(goal, goal))


def run(comparison: Comparison) -> None:
    dtypes = comparison.dtypes(("f32", "qs8"), also=("f16",))
    layers = {layer.case: layer for dtype in dtypes for layer in read_layers(dtype)}
    sides = comparison.sides(*_PEERS)
    table = report.Table(sides)
    comparison.begin("Convolution layers", sides)
    rows = table.print_measured(comparison.measure(layers, sides))
    by_name = {(case.name, case.dtype): layer for case, layer in layers.items()}
    _print_sums(comparison, table, [(by_name[row.case.name, row.case.dtype], row) for row in rows])
    _print_scaling(comparison, rows)
