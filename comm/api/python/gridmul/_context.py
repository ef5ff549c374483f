"""The entry points: a context for matrices that stay distributed, and a product of whole arrays."""
from __future__ import annotations

from typing import Any, Callable, Sequence

import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike, DTypeLike

from . import _solvers
from ._agreement import from_each
from ._arrays import Array
from ._grid import Grid
from ._library import SUCCESS, library
from ._matrix import Matrix, product, product_shape
from ._sources import Offer, filled


class Context:
    """A grid of ranks, with the plans and workspace that its calls share. It serves one thread at a time.

    Making it is collective, and so is every method but `release` and `close`. `grid` is the number of process
    rows and columns, by default as square as can be. `block` is the side of the blocks that are dealt to them,
    by default one of up to 128 that shares each dimension evenly.
    """

    def __init__(self, comm: MPI.Comm = MPI.COMM_WORLD, *, grid: tuple[int, int] | None = None, block: int | None = None) -> None:
        self._grid = Grid(comm, grid, block)

    def __enter__(self) -> Context:
        self._grid.require_open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the context and its matrices, and waits for no other rank. Views from `local` stay valid."""
        self._grid.close()

    def release(self) -> None:
        """Frees this rank's workspace, and the memory that is kept for results."""
        self._grid.require_open()
        self._grid.pool.spares.clear()
        library.gridmul_release(self._grid.handle)

    def set(self, key: str, value: str | int) -> None:
        """Changes one of the library's settings, such as "grid.threads", "run.memory" or "run.verify"."""
        grid = self._grid
        grid.require_open()

        def set_here() -> None:
            if library.gridmul_set(grid.handle, key.encode(), str(value).encode()) != SUCCESS:
                raise ValueError(grid.message())
        from_each(grid.comm, set_here)

    def spread(self, array: ArrayLike | None, root: int = 0) -> Matrix:
        """Distributes a copy of the root's matrix or vector. What other ranks pass is ignored.

        Integers and booleans become float64, and float16 becomes float32. What cannot be held exactly is a TypeError.
        """
        matrix = Offer(self._grid, [array], root).spread(0)
        # One layout for every order of array keeps `indices` the same for matrices of one shape.
        return matrix.copy() if matrix._transposed else matrix

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> Matrix:
        """Returns a matrix or vector of zeros, whose `local` each rank can fill."""
        return filled(self._grid, shape, dtype, lambda *_: 0)

    def fromfunction(self, function: Callable[..., Any], shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> Matrix:
        """Returns the matrix with entries `function(i, j)`, or the vector `function(i)`. No rank holds all of it.

        Each rank that has entries calls it once, with a column of its global rows and a row of its global columns.
        """
        return filled(self._grid, shape, dtype, function)

    def matmul(self, a: Matrix, b: Matrix, out: Matrix | None = None) -> Matrix:
        """Returns `a @ b`. `out` receives it if given; it must have the product's shape and type, and may be an operand."""
        return product(self._grid, a, b, out)

    def solve(self, a: Matrix, b: Matrix) -> Matrix:
        """Returns x with `a @ x = b`, by LU with partial pivoting.

        Raises numpy.linalg.LinAlgError if a is exactly singular, and gives a LinAlgWarning if it is so to working precision.
        """
        return _solvers.solve(self._grid, a, b)

    def cholesky(self, a: Matrix, *, upper: bool = False) -> Matrix:
        """Returns the lower triangular L with `L @ L.conj().T = a`, or with `upper` its conjugate transpose.

        Only that triangle of a is used. Raises numpy.linalg.LinAlgError unless a is positive definite.
        """
        return _solvers.cholesky(self._grid, a, upper)

    def solve_triangular(self, a: Matrix, b: Matrix, trans: int | str = 0, lower: bool = False, unit_diagonal: bool = False) -> Matrix:
        """Returns x with `op(a) @ x = b`, using only the upper or the lower triangle of a, as in scipy.linalg.

        `trans` is 0 or "N" for a, 1 or "T" for its transpose, and 2 or "C" for its conjugate transpose.
        Raises numpy.linalg.LinAlgError if the diagonal has a zero.
        """
        return _solvers.solve_triangular(self._grid, a, b, trans, lower, unit_diagonal)


def matmul(a: ArrayLike | None, b: ArrayLike | None, comm: MPI.Comm = MPI.COMM_WORLD, root: int = 0) -> Array | None:
    """Multiplies the root's arrays on all ranks of comm. Returns `a @ b` on the root, and None elsewhere.

    What other ranks pass for a and b is ignored. Each call makes a context and moves all three matrices,
    so keep them in a Context for more than one product.
    """
    with Context(comm) as context:
        offer = Offer(context._grid, [a, b], root)
        product_shape(*offer.shapes)
        return (offer.spread(0) @ offer.spread(1)).gather(root)
