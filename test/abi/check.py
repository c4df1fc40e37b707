#!/usr/bin/env python3
"""Usage: test/abi/check.py LIBRARY_ARGUMENT... | --refresh

Fails if a program built against baseline.txt, a copy of an earlier convlet.h, would break with
today's. New functions, new enum values and new fields at a descriptor's end are fine. The arguments
link today's library. --refresh makes today's header the baseline.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEADER = HERE.parent.parent / "include" / "convlet.h"
BASELINE = HERE / "baseline.txt"
INCLUDES = "#include <stddef.h>\n#include <stdint.h>\n"
DESCRIPTOR = re.compile(r"typedef struct \{( size_t struct_size;[^}]*)\} (\w+);")


def declarations(header: str) -> str:
    """The header without comments and macros, one declaration a line."""
    own = re.sub(r"#include <.*>", "", header)
    text = subprocess.check_output(["cc", "-E", "-P", "-xc", "-"], input=own, text=True)
    return re.sub(r";(?![^{]*\}) ?", ";\n", " ".join(text.split()))


def without_appended_fields(new: str, old: str) -> str:
    """abidiff's own suppression for these would hide every other change in the same descriptor."""
    counts = {name: fields.count(";") for fields, name in DESCRIPTOR.findall(old)}

    def cut(match: re.Match[str]) -> str:
        fields = re.findall("[^;]*;", match[1])[: counts.get(match[2])]
        return f"typedef struct {{{''.join(fields)} }} {match[2]};"

    return DESCRIPTOR.sub(cut, new)


def build_stubs(text: str, library: Path) -> Path:
    """Empty functions have the library's ABI. test/install/run checks that it exports them all."""
    text = re.sub(r"(?m)\);$", ") {}", text)
    # abidiff sees only the types that some function reaches.
    text = re.sub(r"(?m)^enum \{ (\w+).*\}(?=;)", r"void \1_and_others(\g<0> value) {}", text)
    command = ["cc", "-w", "-g", "-shared", "-fPIC", "-xc", "-", "-o", str(library)]
    subprocess.run(command, input=INCLUDES + text, text=True, check=True)
    return library


def breaking_changes(old: str, new: str) -> str:
    """abidiff's report, or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        before = build_stubs(old, Path(folder, "old.so"))
        after = build_stubs(without_appended_fields(new, old), Path(folder, "new.so"))
        command = ["abidiff", "--no-added-syms", "--no-show-locs", str(before), str(after)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode & 3:  # abidiff itself failed
        raise RuntimeError(result.stderr)
    return result.stdout if result.returncode else ""


def refused_descriptors(old: str, link: list[str]) -> str:
    """What the library says to those of the baseline's descriptors whose size it does not take."""
    creates = re.findall(r"(convlet_create_\w+)\(([^()]*)const convlet_(\w+_desc)\*", old)
    calls = "".join(
        f"{{ convlet_{desc} desc; convlet_init_{desc}(&desc, sizeof desc);"
        f"  if ({create}({'NULL, ' if context.strip() else ''}&desc, NULL) != CONVLET_OK &&"
        f'      strstr(convlet_last_error(), "struct_size"))'
        f'    printf("{create}: %s\\n", convlet_last_error()); }}\n'
        for create, context, desc in creates
    )
    source = f"#include <stdio.h>\n#include <string.h>\n{INCLUDES}{old}int main(void) {{{calls}}}"
    with tempfile.TemporaryDirectory() as folder:
        program = str(Path(folder, "old_program"))
        command = ["cc", "-xc", "-", "-xnone", *link, "-o", program]
        subprocess.run(command, input=source, text=True, check=True)
        return subprocess.check_output([program], text=True)


def main(arguments: list[str]) -> str | None:
    current = declarations(HEADER.read_text())
    if arguments == ["--refresh"]:
        BASELINE.write_text(current)
        return None
    if not arguments:
        return __doc__
    old = BASELINE.read_text()
    if report := breaking_changes(old, current) or refused_descriptors(old, arguments):
        return f"{report}\nThis breaks the ABI. If that is meant, run test/abi/check.py --refresh."
    print("convlet.h and the library are compatible with the baseline")
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
