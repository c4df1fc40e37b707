"""Builds and installs what the sides need, on first use."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# scripts/compare keeps the peers and their virtual environment together.
_HOME = Path(sys.prefix).parent
_ONEDNN = "onednn=3.*=omp*"


def _run(*command: object) -> None:
    words = list(map(str, command))
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{done.stdout.decode()}\nThis failed: {' '.join(words)}")


def convlet(compiler: str) -> Path:
    print(f"Building Convlet with {compiler}", file=sys.stderr)
    packages = ("cmake", "ninja-build", "libcpuinfo-dev", "libpthreadpool-dev", "libfp16-dev")
    _run(ROOT / "scripts/install-packages", *packages)
    folder = ROOT / "build-compare" / f"convlet-{Path(compiler).name}"
    settings = (
        "CMAKE_BUILD_TYPE=Release",
        f"CMAKE_CXX_COMPILER={compiler}",
        f"CMAKE_LIBRARY_OUTPUT_DIRECTORY={folder}",
        "BUILD_SHARED_LIBS=ON",
        "CONVLET_BUILD_TESTS=OFF",
        "CONVLET_BUILD_BENCHMARKS=OFF",
    )
    _run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *(f"-D{each}" for each in settings))
    _run("cmake", "--build", folder, "--target", "convlet")
    return folder / "libconvlet.so"


def onednn() -> Path:
    """The prefix of conda-forge's oneDNN. PyPI's is a SYCL build, without OpenMP."""
    prefix = _HOME / "onednn"
    if not (prefix / "lib/libdnnl.so").exists():
        conda = shutil.which("micromamba") or shutil.which("conda")
        if conda is None:
            raise SystemExit("oneDNN needs micromamba or conda. --peers can leave it out.")
        print(f"Installing oneDNN in {prefix}", file=sys.stderr)
        _run(conda, "create", "-y", "-p", prefix, "--override-channels", "-cconda-forge", _ONEDNN)
    return prefix


def native(name: str, flags: Sequence[str] = ()) -> Path:
    """native/NAME.cc as a shared library."""
    source = Path(__file__).parent / "native" / f"{name}.cc"
    digest = hashlib.sha256(source.read_bytes()).hexdigest()[:12]
    library = _HOME / f"{name}-{digest}.so"
    if not library.exists():
        partial = library.with_suffix(f".{os.getpid()}")
        _run("c++", "-std=c++20", "-O2", "-shared", "-fPIC", source, "-o", partial, *flags)
        partial.rename(library)
    return library


def avx2_environment() -> dict[str, str]:
    """Holds a side to AVX2 without VNNI."""
    if platform.machine() != "x86_64":
        raise SystemExit("--isa avx2 needs an x86-64 CPU.")
    return {
        "LD_PRELOAD": str(native("hold_to_avx2")),
        "CONVLET_MAX_ISA": "avx2-novnni",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
    }
