"""What a suite works with: the user's options, the sides, and the record of results."""

import argparse
import dataclasses
import itertools
import json
import platform
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from . import builds
from .arena import Arena, Row, Side
from .cases import Case, Verdict

T = TypeVar("T")

CONVLET = "Convlet"
BASELINE = "baseline"
PEERS = ("XNNPACK", "oneDNN", "ncnn", "NumPy", "ORT", "OpenVINO")


def _cpu_name() -> str:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    info = {key.strip(): value.strip() for key, _, value in lines}
    if "model name" not in info:
        return f"{platform.machine()} part {info.get('CPU part', '?')}"
    return f"{info['model name']} (family {info.get('cpu family')}, model {info.get('model')})"


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.rows: list[Row] = []
        self.summaries: list[Mapping[str, Any]] = []  # what a suite adds to the JSON file
        self._environment = builds.avx2_environment() if options.isa == "avx2" else {}
        self._machine = _cpu_name() + (", held to AVX2 without VNNI" if self._environment else "")
        self._versions: dict[str, str] = {}
        self._arena = Arena(options.threads, options.milliseconds / 1000)

    def convlet(self, name: str = CONVLET, **options: str) -> Side:
        """See sides/convlet.py for the options."""
        loops = builds.native("convlet_loops")
        library = self.options.library or builds.convlet(self.options.compiler)
        defaults = {"library": str(library.resolve()), "loops": str(loops)}
        return Side(name, "convlet", defaults | options, self._environment)

    def python(self) -> Side:
        """Convlet's Python package, as this checkout builds it."""
        return Side(
            "Python", "python", {"package": str(builds.python_package())}, self._environment
        )

    def providers(self) -> list[Side]:
        """Convlet and any baseline in ONNX Runtime. Each plugin lies beside its library."""
        plugins = {
            name: library.resolve().with_name("libconvlet_onnxruntime.so")
            for name, library in (
                (CONVLET, self.options.library),
                (BASELINE, self.options.baseline),
            )
            if library
        }
        if CONVLET not in plugins:
            plugins = {CONVLET: builds.plugin(self.options.compiler)} | plugins
        return [
            Side(name, "ort", {"plugin": str(plugin)}, self._environment)
            for name, plugin in plugins.items()
        ]

    def peers(self, *names: str) -> list[Side]:
        """Those of the named peers that the user wants."""
        return [self._peer(name) for name in names if name.lower() in self.options.peers]

    def sides(self, *peers: str) -> list[Side]:
        """Convlet, the peers and any baseline."""
        sides = [self.convlet(), *self.peers(*peers)]
        if self.options.baseline:
            sides.append(self.convlet(BASELINE, library=str(self.options.baseline.resolve())))
        return sides

    def dtypes(self, default: Sequence[str], also: Sequence[str] = ()) -> list[str]:
        """The types to time, of those that a suite serves by default or on request."""
        return [each for each in self.options.dtype or default if each in (*default, *also)]

    def drawn(
        self,
        draw: Callable[[int, str], Iterator[T]],
        default: Sequence[str],
        also: Sequence[str] = (),
    ) -> Iterator[T]:
        """The user's number of random cases, in each type."""
        for dtype in self.dtypes(default, also):
            yield from itertools.islice(draw(self.options.seed, dtype), self.options.count)

    def wants(self, case: Case) -> bool:
        return re.search(self.options.filter, case.name) is not None

    def begin(self, title: str, sides: Sequence[Side]) -> None:
        """Starts the sides and prints a heading."""
        self._arena.close()
        self._versions |= self._arena.start(sides)
        print(f"\n{title}\n{self._machine}")
        print(", ".join(f"{side.name} {self._versions[side.name]}" for side in sides))

    def measure(self, cases: Iterable[Case], sides: Sequence[Side]) -> Iterator[Row]:
        """For each wanted case, a row for each number of threads."""
        for case in filter(self.wants, cases):
            rows = self._arena.measure(case, sides)
            self.rows += rows
            yield from rows

    def check(self, cases: Iterable[Case], side: Side) -> int:
        """Judges the wanted cases' outputs without timing them. Returns how many there were."""
        wanted = list(filter(self.wants, cases))
        for case in wanted:
            self.rows += [row for row in self._arena.check(case, [side]) if not row.times()]
        return len(wanted)

    def faults(self) -> list[str]:
        """The crashes and wrong outputs, of Convlet or of a peer."""
        faults = []
        for row in self.rows:
            wrong = {
                name: f"wrong output (error {result.error:.3g})"
                for name, result in row.results.items()
                if result.verdict is Verdict.WRONG
            }
            where = f"{row.case.name}, {row.case.dtype}, threads {row.threads}"
            faults += [f"{name}: {where}: {why}" for name, why in (row.failures | wrong).items()]
        return faults

    def write_json(self, path: Path) -> None:
        rows = [
            {
                "name": row.case.name,
                "dtype": row.case.dtype,
                "threads": row.threads,
                "failures": row.failures,
                "fair_rounds": row.fair_rounds,
                "results": {
                    name: dataclasses.asdict(r) | {"seconds": r.seconds, "verdict": r.verdict.value}
                    for name, r in row.results.items()
                },
            }
            for row in self.rows
        ]
        heading = {"machine": self._machine, "versions": self._versions}
        path.write_text(json.dumps(heading | {"summaries": self.summaries, "rows": rows}, indent=1))

    def close(self) -> None:
        self._arena.close()

    def _peer(self, name: str) -> Side:
        if name != "oneDNN":
            return Side(name, name.lower(), {}, self._environment)
        prefix = builds.onednn()
        shim = builds.native("onednn")
        environment = self._environment | {"LD_LIBRARY_PATH": f"{prefix}/lib"}
        return Side(name, "onednn", {"shim": str(shim)}, environment)
