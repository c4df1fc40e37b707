"""Times Convlet beside other libraries. scripts/compare runs it; docs/benchmarking.md has the method.

cases/     what is computed: the data and the right answer
networks/  whole networks as files for each side
sides/     who computes it: Convlet and each peer
suites/    which cases are timed, and how the results are summed up
"""
