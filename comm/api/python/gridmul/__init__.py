"""Arithmetic, solves and decompositions for matrices that are distributed over MPI ranks.

    c = gridmul.matmul(a, b, comm)         # NumPy arrays on the root, None elsewhere
    with gridmul.Context(comm) as grid:    # matrices that stay distributed
        a, b = grid.spread(a), grid.spread(b)
        x = grid.solve(a, a.T @ b).gather()

Every rank makes each call, and an error is the same exception on every rank.
"""
from ._context import Context, matmul
from ._matrix import Matrix
from ._solvers import LinAlgWarning

__all__ = ["Context", "LinAlgWarning", "Matrix", "matmul"]
