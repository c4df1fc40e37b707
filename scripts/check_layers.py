#!/usr/bin/env python3
"""Usage: scripts/check_layers.py

Fails if a file in src/ includes one that the table in docs/architecture.md does not allow.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FAMILIES = "isa/families"


def allowed_folders() -> dict[str, list[str]]:
    """The table's rows, from the top down, and the two exceptions that follow it."""
    layers = re.findall(
        r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE
    )
    allowed = {layer: layers[index:] for index, layer in enumerate(layers)}
    allowed[FAMILIES] = allowed["kernels"]
    allowed["opencl"] = ["opencl", *allowed["spec"]]
    return allowed


def folder_of(path: str) -> str:
    return FAMILIES if path.startswith(FAMILIES + "/") else path.split("/")[0]


def violations(path: str, text: str, allowed: dict[str, list[str]]) -> Iterator[str]:
    folder = folder_of(path)
    if folder not in allowed:
        yield f"{folder}/ is not in the table"
        return
    for header in re.findall(r'^\s*#\s*include\s*"(.+/.+?)"', text, re.MULTILINE):
        if folder_of(header) not in allowed[folder]:
            yield f"{folder}/ may not include {header}"
        elif (
            folder_of(header) in ("kernels", "isa")
            and folder not in ("kernels", "isa", FAMILIES)
            and not header.endswith("_contract.h")
        ):
            yield f"{header} is compiled for each target; include a contract instead"


def main() -> int:
    allowed = allowed_folders()
    sources = sorted(path for path in (ROOT / "src").rglob("*") if path.suffix in (".h", ".cc"))
    errors = []
    for source in sources:
        path = source.relative_to(ROOT / "src").as_posix()
        errors += [
            f"src/{path}: {error}" for error in violations(path, source.read_text(), allowed)
        ]
    print("\n".join(errors) or f"{len(sources)} sources keep to their layers")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
