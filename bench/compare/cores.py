"""The CPUs that the sides run on."""

import ctypes
import os
import time
from pathlib import Path

from . import builds

_SHARED_SLOWDOWN = 1.3


def one_cpu_of_each_core(count: int) -> list[int]:
    def core(cpu: int) -> str:
        return Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()

    cpus = sorted({core(cpu): cpu for cpu in os.sched_getaffinity(0)}.values())
    if len(cpus) < count:
        raise SystemExit(f"{count} threads need as many cores, and there are {len(cpus)}.")
    return cpus[:count]


class CoreProbe:
    """See native/core_probe.cc."""

    def __init__(self) -> None:
        self._slowdown = ctypes.CDLL(str(builds.native("core_probe"))).slowdown_together
        self._slowdown.restype = ctypes.c_double
        self._start = time.monotonic()
        self._waited = 0.0

    def separate(self, cpus: list[int]) -> bool:
        """Whether the CPUs have a core each just now."""
        array = (ctypes.c_int * len(cpus))(*cpus)
        slowdowns = (self._slowdown(array, len(cpus)) for _ in range(3))
        return len(cpus) == 1 or sorted(slowdowns)[1] < _SHARED_SLOWDOWN

    def wait_until_separate(self, cpus: list[int]) -> bool:
        """Gives up when waiting has taken more than half of the run, and a few seconds."""
        while not self.separate(cpus):
            if 2 * self._waited > time.monotonic() - self._start + 3:
                return False
            time.sleep(0.05)
            self._waited += 0.05
        return True
