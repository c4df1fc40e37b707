"""Usage: call_cost.py BENCH_C_CALLS

Prints what a call from Python costs beyond the same convlet_run from C. The goal is under 3 us.
"""

import subprocess
import sys
import timeit

import convlet
import numpy as np

GOAL_MICROSECONDS = 3
# Each statement, and the row of c_calls.cc that does its work.
STATEMENTS = {
    "convolve(x, out=y)": "convolution",
    "convolve(x)": "convolution",
    "convolve(crop)": "convolution",
    "add(x, x, out=y)": "add",
    "add(x, x)": "add",
    "convlet.add(x, x, out=y)": "add",
    "convlet.add(x, x)": "add",
    "convlet.add(x, 1.0)": "add",
}


def main(c_calls: str) -> None:
    lines = subprocess.check_output([c_calls], text=True).splitlines()
    c_microseconds = {name: float(time) / 1000 for name, time in map(str.split, lines)}
    names = {
        "convlet": convlet,
        "convolve": convlet.Convolution(np.ones((8, 3, 3, 8), np.float32), padding="same"),
        "add": convlet.Add(),
        "x": np.zeros((1, 4, 4, 8), np.float32),
        "y": np.zeros((1, 4, 4, 8), np.float32),
        "crop": np.zeros((1, 6, 6, 8), np.float32)[:, 1:5, 1:5],
    }
    print(f"{'microseconds':26} {'Python':>7} {'C':>7} {'more':>7}")
    for statement, row in STATEMENTS.items():
        calls = 2000
        python = min(timeit.repeat(statement, globals=names, number=calls, repeat=25)) / calls * 1e6
        more = python - c_microseconds[row]
        verdict = "" if more < GOAL_MICROSECONDS else "  misses the goal"
        print(f"{statement:26} {python:7.2f} {c_microseconds[row]:7.2f} {more:7.2f}{verdict}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
