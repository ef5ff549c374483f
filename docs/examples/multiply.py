"""mpirun -n 4 python3 multiply.py, with libgridmul.so on LD_LIBRARY_PATH and built on mpi4py's MPI."""
import ctypes
from ctypes import byref, c_char, c_double, c_int, c_int64, c_void_p

import numpy as np
from mpi4py import MPI

N, BLOCK, FLOAT64 = 500, 64, 1
gridmul = ctypes.CDLL("libgridmul.so")
gridmul.gridmul_error.restype = ctypes.c_char_p
comm, context = MPI.COMM_WORLD, c_void_p()


class Matrix(ctypes.Structure):
    _fields_ = [("type", c_int), *((name, c_int64) for name in ("rows", "cols", "block_rows", "block_cols")), ("data", c_void_p),
                *((name, c_int64) for name in ("ld", "row_offset", "col_offset", "first_block_rows", "first_block_cols")),
                *((name, c_int) for name in ("first_row_owner", "first_col_owner", "dealing"))]


def check(code: int) -> None:
    if code != 0:
        raise RuntimeError(gridmul.gridmul_error(context).decode())


check(gridmul.gridmul_create_fortran(comm.py2f(), 1, comm.size, byref(context)))
check(gridmul.gridmul_set(context, b"run.verify", b"on"))

# On a grid of one row, a rank has whole columns. Entry (i, j) is i + j.
columns = np.flatnonzero(np.arange(N) // BLOCK % comm.size == comm.rank)
local_a = np.asfortranarray(np.add.outer(np.arange(N), columns), np.float64)
local_c = np.empty_like(local_a)
a, c = (Matrix(FLOAT64, N, N, BLOCK, BLOCK, local.ctypes.data, N) for local in (local_a, local_c))

check(gridmul.gridmul_gemm(context, c_char(b"T"), c_char(b"N"), byref(c_double(1)), byref(a), byref(a), byref(c_double(0)), byref(c)))
if comm.rank == 0:
    print(f"C[0, 0] = {local_c[0, 0]:.0f}")
gridmul.gridmul_destroy(context)
