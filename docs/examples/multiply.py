"""mpiexec -n 4 python3 multiply.py, with gridmul built on mpi4py's MPI."""
import gridmul
from mpi4py import MPI

with gridmul.Context(MPI.COMM_WORLD) as grid:
    grid.set("run.verify", "on")
    # Each rank computes only its own entries.
    a = grid.fromfunction(lambda i, j: i + j, (500, 500))
    c = (a.T @ a).gather()

if c is not None:
    print(f"C[0, 0] = {c[0, 0]:.0f}")
