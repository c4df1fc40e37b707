"""The command line."""

import argparse
import importlib
import pkgutil
import re
import sys
from collections.abc import Callable, Collection
from pathlib import Path

from . import suites
from .cases import STORAGE
from .comparison import PEERS, Comparison

_SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def _names(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.lower().replace("int8", "qs8").split(",")
        if not set(names) <= set(choices):
            raise argparse.ArgumentTypeError(f"{text!r} is not a list of {', '.join(choices)}")
        return names

    return parse


def _positive(text: str) -> int:
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    return Path(text)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/compare", description="Times Convlet beside peers.")
    add = parser.add_argument
    peers = [peer.lower() for peer in PEERS]
    suite_help = f"any of {','.join(_SUITES)} (default: layers)"
    add("suites", nargs="?", type=_names(_SUITES), default="layers", help=suite_help)
    add("--library", type=_file, help="a libconvlet.so to time, in place of a new build")
    add("--baseline", type=_file, help="a second libconvlet.so, timed like a peer")
    add("--compiler", default="c++", help="the C++ compiler that builds Convlet")
    add("--peers", type=_names([*peers, "none"]), default=peers, help=f"{','.join(peers)} or none")
    add("--isa", choices=("native", "avx2"), default="native", help="avx2: all sides, no VNNI")
    add(
        "--threads",
        type=lambda text: sorted(set(map(_positive, text.split(",")))),
        default="1,2",
        help="default: 1,2",
    )
    add("--dtype", type=_names(STORAGE), help="such as f32,qs8; int8 means qs8")
    add("--filter", type=_pattern, default="", help="a regular expression for the cases' names")
    add("--milliseconds", type=_positive, default=10, help="for each side of a row (default: 10)")
    add("--seed", type=int, default=1, help="of the sweeps' cases (default: 1)")
    add("--count", type=_positive, default=200, help="of a sweep's cases (default: 200)")
    add("--json", type=Path, help="a file for the results")
    return parser.parse_args()


def main() -> int:
    options = _parse_options()
    comparison = Comparison(options)
    try:
        for name in options.suites:
            importlib.import_module(f"{suites.__name__}.{name}").run(comparison)
    finally:
        comparison.close()
    if options.json:
        comparison.write_json(options.json)
    faults = comparison.faults() if comparison.rows else ["No case matches --filter and --dtype."]
    if faults:
        print("", *faults, sep="\n", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
