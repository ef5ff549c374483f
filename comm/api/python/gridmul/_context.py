"""The entry points: a context for matrices that stay distributed, and a product of whole arrays."""
from __future__ import annotations

import os
from typing import Any, Callable, Sequence

import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike, DTypeLike

from . import _decompositions, _files, _solvers
from ._agreement import from_each
from ._arrays import Array
from ._grid import Grid
from ._library import SUCCESS, library
from ._matrix import Matrix, inner, outer
from ._product import product, product_shape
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
        return Matrix(matrix.copy() if matrix.is_transposed else matrix)

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> Matrix:
        """Returns a matrix or vector of zeros, whose `local` each rank can fill."""
        return Matrix(filled(self._grid, shape, dtype, lambda *_: 0))

    def eye(self, N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = np.float64) -> Matrix:
        """Returns an N x M matrix with ones on diagonal k, as numpy.eye."""
        return self.fromfunction(lambda i, j: i + k == j, (N, N if M is None else M), dtype)

    def fromfunction(self, function: Callable[..., Any], shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> Matrix:
        """Returns the matrix with entries `function(i, j)`, or the vector `function(i)`. No rank holds all of it.

        Each rank that has entries calls it once, with a column of its global rows and a row of its global columns.
        """
        return Matrix(filled(self._grid, shape, dtype, function))

    def load(self, name: str | os.PathLike[str]) -> Matrix:
        """Reads a matrix or vector from a .npy file, or from "file.h5:dataset" through h5py. Each rank reads a share."""
        return Matrix(_files.load(self._grid, name))

    def save(self, name: str | os.PathLike[str], a: Matrix) -> None:
        """Writes a file as `load` reads it. The old file is replaced only once the new one is complete.

        The other datasets of an HDF5 file are kept. All ranks must see the same folder.
        """
        _files.save(self._grid, name, inner(a))

    def matmul(self, a: Matrix, b: Matrix, out: Matrix | None = None) -> Matrix:
        """Returns `a @ b`. `out` receives it if given; it must have the product's shape and type, and may be an operand."""
        result = product(self._grid, inner(a), inner(b), inner(out))
        return Matrix(result) if out is None else out

    def solve(self, a: Matrix, b: Matrix) -> Matrix:
        """Returns x with `a @ x = b`, by LU with partial pivoting.

        Raises numpy.linalg.LinAlgError if a is exactly singular, and gives a LinAlgWarning if it is so to working precision.
        """
        return Matrix(_solvers.solve(self._grid, inner(a), inner(b)))

    def cholesky(self, a: Matrix, *, upper: bool = False) -> Matrix:
        """Returns the lower triangular L with `L @ L.conj().T = a`, or with `upper` its conjugate transpose.

        Only that triangle of a is used. Raises numpy.linalg.LinAlgError unless a is positive definite.
        """
        return Matrix(_solvers.cholesky(self._grid, inner(a), upper))

    def solve_triangular(self, a: Matrix, b: Matrix, trans: int | str = 0, lower: bool = False, unit_diagonal: bool = False) -> Matrix:
        """Returns x with `op(a) @ x = b`, using only the upper or the lower triangle of a, as in scipy.linalg.

        `trans` is 0 or "N" for a, 1 or "T" for its transpose, and 2 or "C" for its conjugate transpose.
        Raises numpy.linalg.LinAlgError if the diagonal has a zero.
        """
        return Matrix(_solvers.solve_triangular(self._grid, inner(a), inner(b), trans, lower, unit_diagonal))

    def cho_solve(self, c_and_lower: tuple[Matrix, bool], b: Matrix) -> Matrix:
        """Returns x with `a @ x = b`, from a Cholesky factor of a and whether it is the lower one, as in scipy.linalg."""
        factor, lower = checked_pair(c_and_lower, "(factor, lower)")
        return Matrix(_solvers.cho_solve(self._grid, inner(factor), lower, inner(b)))

    def lu_factor(self, a: Matrix) -> tuple[Matrix, Array]:
        """Returns L and U in one matrix, and the pivots on every rank, as in scipy.linalg."""
        factors, pivots = _solvers.lu_factor(self._grid, inner(a))
        return Matrix(factors), pivots

    def lu_solve(self, lu_and_piv: tuple[Matrix, ArrayLike], b: Matrix, trans: int | str = 0) -> Matrix:
        """Returns x with `op(a) @ x = b`, from what `lu_factor` gave. `trans` is as in `solve_triangular`."""
        factors, pivots = checked_pair(lu_and_piv, "(lu, piv)")
        return Matrix(_solvers.lu_solve(self._grid, inner(factors), pivots, inner(b), trans))

    def inv(self, a: Matrix) -> Matrix:
        """Returns the inverse, with the errors and the warning of `solve`."""
        dtype = _solvers.checked_system(self._grid, inner(a), inner(a))
        return Matrix(_solvers.solve(self._grid, inner(a), inner(self.eye(len(a), dtype=dtype)), overwrites_b=True))

    def slogdet(self, a: Matrix) -> tuple[Any, Any]:
        """Returns the determinant's sign and the logarithm of its size, on every rank."""
        return _solvers.slogdet(self._grid, inner(a))

    def norm(self, x: Matrix, ord: float | str | None = None, axis: int | None = None) -> Any:
        """Returns a norm as numpy.linalg.norm does: a number on every rank, or with `axis` a distributed vector."""
        return outer(_decompositions.norm(self._grid, inner(x), ord, axis))

    def eigh(self, a: Matrix, b: Matrix | None = None, eigvals_only: bool = False, subset_by_index: Sequence[int] | None = None, *,
             lower: bool = True) -> Any:
        """Returns the eigenvalues of a Hermitian matrix, ascending and on every rank, and its eigenvectors as columns.

        With b, which must be positive definite, it solves `a @ v = w * b @ v`. Only one triangle of each is used.
        `subset_by_index` is the first and the last eigenvalue that is wanted, counted from 0, as in scipy.linalg.
        """
        values, vectors = _decompositions.eigh(self._grid, inner(a), inner(b), lower, eigvals_only, subset_by_index)
        return values if vectors is None else (values, Matrix(vectors))

    def qr(self, a: Matrix, mode: str = "reduced") -> Any:
        """Returns Q and R as numpy.linalg.qr does. `mode` is "reduced", "complete", or "r" for R alone."""
        q, r = _decompositions.qr(self._grid, inner(a), mode)
        return Matrix(r) if q is None else (Matrix(q), Matrix(r))

    def lstsq(self, a: Matrix, b: Matrix) -> Matrix:
        """Returns the x that makes `a @ x - b` least, or for a wide matrix the least x that solves it.

        Raises numpy.linalg.LinAlgError if a lacks full rank to working precision.
        """
        return Matrix(_decompositions.lstsq(self._grid, inner(a), inner(b)))

    def svd(self, a: Matrix, compute_uv: bool = True, *, full_matrices: bool = False) -> Any:
        """Returns U, the singular values on every rank, and Vh, in the reduced form; or the values alone."""
        values, vectors = _decompositions.svd(self._grid, inner(a), compute_uv, full_matrices)
        return (Matrix(vectors[0]), values, Matrix(vectors[1])) if vectors else values


def checked_pair(pair: Any, form: str) -> tuple[Any, Any]:
    """Unpacking a matrix of two rows would not fail."""
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise TypeError(f"expected the pair {form}")
    return pair[0], pair[1]


def matmul(a: ArrayLike | None, b: ArrayLike | None, comm: MPI.Comm = MPI.COMM_WORLD, root: int = 0) -> Array | None:
    """Multiplies the root's arrays on all ranks of comm. Returns `a @ b` on the root, and None elsewhere.

    What other ranks pass for a and b is ignored. Each call makes a context and moves all three matrices,
    so keep them in a Context for more than one product.
    """
    with Context(comm) as context:
        offer = Offer(context._grid, [a, b], root)
        product_shape(*offer.shapes)
        return (Matrix(offer.spread(0)) @ Matrix(offer.spread(1))).gather(root)
