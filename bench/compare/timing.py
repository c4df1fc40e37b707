"""The best time of many calls."""

import math
from collections.abc import Callable
from time import perf_counter

# Short calls are timed in batches of this length, so that reading the clock does not count.
_BATCH_SECONDS = 100e-6


def best_seconds(run: Callable[[int], object], budget: float = 5 * _BATCH_SECONDS) -> float:
    """The best time of one call. `run(count)` makes `count` calls.

    There are at least two batches, since the first finds cold caches, unless one dwarfs the budget.
    """
    best, count, batches = math.inf, 1, 0
    deadline = perf_counter() + budget
    while True:
        start = perf_counter()
        run(count)
        end = perf_counter()
        best = min(best, (end - start) / count)
        batches += 1
        if end > deadline and (batches > 1 or best > max(0.02, budget)):
            return best
        count = math.ceil(_BATCH_SECONDS / best)
