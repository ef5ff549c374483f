"""Usage: python_peer.py M N K REPEATS. Prints the seconds of gridmul_gemm, and the share of its rate that `@` and `out=` reach,
and the times of two element-wise expressions over NumPy's on the local parts."""
import statistics
import sys
import time
from typing import Any

import gridmul
import numpy as np
from gridmul._library import ONE, ZERO, library
from mpi4py import MPI

m, n, k, repeats = map(int, sys.argv[1:])
comm = MPI.COMM_WORLD
grid = gridmul.Context(comm)
random = np.random.default_rng(comm.rank)
a, b, out = (grid.fromfunction(lambda i, j: random.random((i.size, j.size)), shape) for shape in ((m, k), (k, n), (m, n)))
c = a @ b
timings = np.zeros(64)


def in_c() -> float:
    """The seconds by the library's own clock, which leave out even ctypes. They are the first field of gridmul_timings."""
    handle = grid._grid.handle
    grid._grid.check(library.gridmul_gemm(handle, b"N", b"N", ONE[a.dtype], a._stored.descriptor, b._stored.descriptor, ZERO[a.dtype], out._stored.descriptor))
    library.gridmul_last_timings(handle, timings.ctypes)
    return float(timings[0])


def with_operator() -> float:
    global c
    begin = time.perf_counter()
    c = a @ b
    return time.perf_counter() - begin


def with_out() -> float:
    begin = time.perf_counter()
    grid.matmul(a, b, out=out)
    return time.perf_counter() - begin


def element_wise(first: Any, second: Any, scales: bool) -> float:
    begin = time.perf_counter()
    (2 * first if scales else first) + second
    return time.perf_counter() - begin


# They take turns, in a changing order, so that all meet the same changes in a core's speed. The first turn warms up.
ways = (in_c, with_operator, with_out, lambda: element_wise(c, out, False), lambda: element_wise(c.local, out.local, False),
        lambda: element_wise(c, out, True), lambda: element_wise(c.local, out.local, True))
seconds = np.zeros((repeats + 1, len(ways)))
for turn, row in enumerate(seconds):
    for way in np.roll(range(len(ways)), turn):
        comm.Barrier()
        row[way] = comm.allreduce(ways[way](), MPI.MAX)
assert np.allclose(c.local, out.local)
if comm.rank == 0:
    print(statistics.median(seconds[1:, 0]), *(statistics.median(seconds[1:, 0] / seconds[1:, way]) for way in (1, 2)),
          *(statistics.median(seconds[1:, way] / seconds[1:, way + 1]) for way in (3, 5)))
