"""Tables and ratios. A ratio is another side's time over Convlet's, so more is better."""

import statistics
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from .arena import Row, Side
from .cases import Verdict
from .comparison import CONVLET, Comparison

_NAME_WIDTH = 50
_MOST_LISTED = 10


def ratio(times: Mapping[str, float], peers: Collection[str]) -> float | None:
    """To the fastest of `peers`. None unless one of them and Convlet have a time."""
    candidates = [times[peer] for peer in peers if peer in times]
    return min(candidates) / times[CONVLET] if candidates and CONVLET in times else None


def against_goal(value: float, goal: float) -> str:
    return f"{value:.2f}x (goal {goal}x: {'met' if value >= goal else 'MISSED'})"


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:.{2 if seconds < 1e-5 else 1}f}"


def line_start(name: str, dtype: str, threads: object) -> str:
    return f"{name:<{_NAME_WIDTH}} {dtype:<4} {threads:>3}"


def describe(row: Row) -> str:
    return line_start(row.case.name, row.case.dtype, row.threads)


def inexact_sides(rows: Iterable[Row]) -> set[str]:
    results = (item for row in rows for item in row.results.items())
    return {name for name, result in results if result.verdict is Verdict.INEXACT}


class Table:
    """Convlet's microseconds, then each other side's with its ratio."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self._names = [side.name for side in sides]

    def print_heading(self) -> None:
        print("\nMicroseconds, and each side's time over Convlet's; ~ marks an inexact output.")
        others = "".join(f"{name:>10}{'':9}" for name in self._names[1:])
        print(f"{line_start('', 'type', 'thr')}{CONVLET:>10}{others}".rstrip())

    def print_times(
        self, start: str, times: Mapping[str, float], inexact: Collection[str], note: str = ""
    ) -> None:
        cells = []
        for name in self._names:
            cells.append(f"{microseconds(times[name]) if name in times else '-':>10}")
            if name != CONVLET:
                value = ratio(times, [name])
                mark = "~" if name in inexact else " "
                cells.append(mark + (f"{value:>6.2f}x " if value else " " * 8))
        print(f"{start}{''.join(cells)} {note}".rstrip(), flush=True)

    def print_measured(self, measured: Iterable[Row]) -> list[Row]:
        """Prints the rows as they come, and returns them."""
        self.print_heading()
        rows = []
        for row in measured:
            rows.append(row)
            result = row.results.get(CONVLET)
            note = result.label if result else ""
            if CONVLET not in row.times():
                note += " FAILED"
            if not row.fair_rounds:
                note += " (the threads shared a core)"
            self.print_times(describe(row), row.times(), inexact_sides([row]), note)
        return rows


class Goals(NamedTuple):
    geometric_mean: float
    worst: float


def print_spread(
    comparison: Comparison, title: str, ratios: Sequence[tuple[float, Row]], goals: Goals
) -> None:
    """The geometric mean of the ratios and the worst few, which also go into the JSON file."""
    ranked = sorted(ratios, key=lambda pair: pair[0])
    if not ranked:
        return
    mean, worst = statistics.geometric_mean(value for value, _ in ranked), ranked[0][0]
    below = sum(value < goals.worst for value, _ in ranked)
    print(f"\n{title}: geometric mean {against_goal(mean, goals.geometric_mean)}")
    print(f"Worst {against_goal(worst, goals.worst)}; {below} of {len(ranked)} are below that goal")
    for value, row in ranked[: min(max(below, 3), _MOST_LISTED)]:
        print(f"  {value:5.2f}x  {describe(row)}  {row.results[CONVLET].label}")
    comparison.summaries.append(
        {"title": title, "cases": len(ranked), "geometric_mean": mean, "worst": worst}
    )


def print_spreads(
    comparison: Comparison, title: str, rows: Iterable[Row], peers: Collection[str], goals: Goals
) -> None:
    """For each type and number of threads, the ratios to the fastest exact one of `peers`."""
    groups: dict[str, list[tuple[float, Row]]] = defaultdict(list)
    for row in rows:
        if value := ratio(row.times(inexact=False), peers):
            groups[f"{title}, {row.case.dtype}, threads {row.threads}"].append((value, row))
    for name, ratios in groups.items():
        print_spread(comparison, name, ratios, goals)
