"""Distributed matrices and their product."""
from __future__ import annotations

from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array
from ._grid import Grid
from ._library import ONE, TYPE_CODES, ZERO, Descriptor, library

OPS = b"N", b"T"


class Part:
    """This rank's uninitialized part of a block-cyclic array. A vector is one column."""
    __slots__ = "array", "descriptor", "extents"

    def __init__(self, grid: Grid, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.extents = rows, cols = (*shape, 1, 1)[:2]
        block_rows, block_cols = grid.block_of(rows), grid.block_of(cols)
        local_rows = grid.count(0, rows, block_rows)
        self.array, address = grid.pool.take(local_rows, grid.count(1, cols, block_cols), dtype)
        self.descriptor = Descriptor(TYPE_CODES[dtype], rows, cols, block_rows, block_cols, address, local_rows)


class Matrix:
    """A matrix or vector that is spread block-cyclically over the ranks of a Context, which makes it.

    `@`, `gather`, `copy` and `conj` are collective; the properties are not.
    """
    __slots__ = "_grid", "_part", "_shape", "_transposed"
    # NumPy's operators then refuse a Matrix, and do not treat it as a scalar.
    __array_ufunc__ = None

    def __init__(self, grid: Grid, part: Part, shape: tuple[int, ...], transposed: bool = False) -> None:
        self._grid, self._part, self._shape, self._transposed = grid, part, shape, transposed

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the whole matrix."""
        return self._shape

    @property
    def ndim(self) -> int:
        """2 for a matrix, 1 for a vector, and 0 for the product of two vectors."""
        return len(self._shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """float32, float64, complex64 or complex128."""
        return self._part.array.dtype

    @property
    def T(self) -> Matrix:
        """The transpose, which shares this matrix's memory."""
        self._grid.require_open()
        return Matrix(self._grid, self._part, self._shape[::-1], self.ndim == 2 and not self._transposed)

    @property
    def local(self) -> Array:
        """A writable view of this rank's entries, `whole[numpy.ix_(*indices)]`. It may be empty."""
        self._grid.require_open()
        array = self._part.array
        return array.reshape(-1, order="F") if self.ndim < 2 else array.T if self._transposed else array.view()

    @local.setter
    def local(self, values: ArrayLike) -> None:
        np.copyto(self.local, values)

    @property
    def indices(self) -> tuple[Array, ...]:
        """The global rows and columns that `local` holds, ascending: one array for each of its axes."""
        self._grid.require_open()
        rows, cols = (self._grid.indices(axis, extent) for axis, extent in enumerate(self._part.extents))
        if self.ndim < 2:
            return (rows if cols.size else rows[:0],)
        return (cols, rows) if self._transposed else (rows, cols)

    def gather(self, root: int = 0) -> Array | None:
        """Returns the whole matrix as a new array on the root, and None elsewhere."""
        grid, part = self._grid, self._part
        grid.require_open()
        try:
            root = grid.checked_root(root)
            whole = np.empty(part.extents, self.dtype, order="F") if grid.rank == root else None
        except Exception as error:
            grid.abandon(error)
        grid.check(library.gridmul_gather(grid.handle, root, None if whole is None else whole.ctypes.data, part.extents[0], part.descriptor))
        if whole is None:
            return None
        return whole.T if self._transposed else whole.reshape(self._shape, order="F")

    def copy(self) -> Matrix:
        """Returns a matrix with the same entries and memory of its own."""
        self._grid.require_open()
        return plain_copy(self, self.dtype)

    def conj(self) -> Matrix:
        """Returns the complex conjugate, as a copy."""
        result = self.copy()
        np.conjugate(result.local, out=result.local)
        return result

    def __matmul__(self, other: Matrix) -> Matrix:
        return product(self._grid, self, other, None)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a distributed matrix is not an array; use its gather() or local")

    def __reduce__(self) -> NoReturn:
        raise TypeError("a distributed matrix cannot be pickled; use its copy(), gather() or local")

    def __repr__(self) -> str:
        return f"<gridmul.Matrix of shape {self._shape} and type {self.dtype}>"


def empty(grid: Grid, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Matrix:
    return Matrix(grid, Part(grid, shape, dtype), shape)


def require_members(grid: Grid, *operands: object) -> None:
    for operand in operands:
        if not isinstance(operand, Matrix):
            raise TypeError(f"expected a distributed matrix, not {type(operand).__name__}; Context.spread makes one")
        if operand._grid is not grid:
            operand._grid.require_open()
            raise ValueError("the matrices belong to different contexts")


def promoted(matrix: Matrix, dtype: np.dtype[Any]) -> Part:
    """The matrix's part in a type that is at least as wide. It is copied only if the type differs."""
    if matrix.dtype == dtype:
        return matrix._part
    part = Part(matrix._grid, matrix._part.extents, dtype)
    np.copyto(part.array, matrix._part.array)
    return part


def plain_copy(matrix: Matrix, dtype: np.dtype[Any]) -> Matrix:
    """Collective. A copy that is not a transposed view, so the library may write to it."""
    grid = matrix._grid
    try:
        source, result = promoted(matrix, dtype), empty(grid, matrix.shape, dtype)
    except Exception as error:
        grid.abandon(error)
    grid.check(library.gridmul_geadd(grid.handle, OPS[matrix._transposed], ONE[dtype], source.descriptor, ZERO[dtype], result._part.descriptor))
    return result


def product_shape(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    if not a or not b or a[-1] != b[0]:
        raise ValueError(f"shapes {a} and {b} do not conform")
    return a[:-1] + b[1:]


def require_output(grid: Grid, out: Matrix, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    require_members(grid, out)
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the product has {shape}")
    if out.dtype != dtype:
        raise TypeError(f"out has type {out.dtype}, but the product has {dtype}")


def product(grid: Grid, a: Matrix, b: Matrix, out: Matrix | None) -> Matrix:
    """Collective. numpy.matmul, for matrices and vectors."""
    grid.require_open()
    try:
        require_members(grid, a, b)
        shape, dtype = product_shape(a._shape, b._shape), np.promote_types(a.dtype, b.dtype)
        if out is None:
            out = empty(grid, shape, dtype)
        else:
            require_output(grid, out, shape, dtype)
        left, right = promoted(a, dtype), promoted(b, dtype)
        # A vector is stored as a column, but on the left it is a row.
        turns_left, turns_right = a._transposed or len(a._shape) == 1, b._transposed
        # Where the result is stored as its transpose, that is B^T A^T.
        if out._transposed or len(a._shape) < len(b._shape):
            left, right, turns_left, turns_right = right, left, not turns_right, not turns_left
        target = out._part
        if target is left or target is right:
            target = Part(grid, target.extents, dtype)
    except Exception as error:
        grid.abandon(error)
    grid.check(library.gridmul_gemm(grid.handle, OPS[turns_left], OPS[turns_right], ONE[dtype], left.descriptor, right.descriptor,
                                    ZERO[dtype], target.descriptor))
    if target is not out._part:
        np.copyto(out._part.array, target.array)
    return out
