"""Factors and solves. All are collective, and the library overwrites only copies."""
from __future__ import annotations

import ctypes
import warnings

import numpy as np

from ._grid import Grid
from ._library import ONE, library
from ._matrix import OPS, Matrix, plain_copy, promoted, require_members

TRANSPOSES = {0: "N", 1: "T", 2: "C", "N": "N", "T": "T", "C": "C"}


class LinAlgWarning(RuntimeWarning):
    """A matrix is singular to working precision, as with SciPy's warning of this name."""


def require_system(grid: Grid, a: Matrix, b: Matrix) -> None:
    require_members(grid, a, b)
    if a.ndim != 2 or a.shape[0] != a.shape[1]:
        raise np.linalg.LinAlgError(f"expected a square matrix, not one of shape {a.shape}")
    if b.shape[:1] != a.shape[:1]:
        raise ValueError(f"shapes {a.shape} and {b.shape} do not conform")


def solve(grid: Grid, a: Matrix, b: Matrix) -> Matrix:
    grid.require_open()
    try:
        require_system(grid, a, b)
        pivots = np.empty(a.shape[0], np.int64)
    except Exception as error:
        grid.abandon(error)
    dtype = np.promote_types(a.dtype, b.dtype)
    factors, x = plain_copy(a, dtype), plain_copy(b, dtype)
    grid.check(library.gridmul_getrf(grid.handle, factors._part.descriptor, pivots.ctypes.data))
    # The factors are of a plain copy, and a transposed view is not one.
    original, rcond = plain_copy(a, dtype) if a._transposed or a.dtype != dtype else a, ctypes.c_double()
    grid.check(library.gridmul_gecon(grid.handle, original._part.descriptor, factors._part.descriptor, pivots.ctypes.data, rcond, None))
    if rcond.value < np.finfo(dtype).eps / 2:
        warnings.warn(f"Ill-conditioned matrix (rcond={rcond.value:.6g}): result may not be accurate.", LinAlgWarning, stacklevel=3)
    grid.check(library.gridmul_getrs(grid.handle, b"N", factors._part.descriptor, pivots.ctypes.data, x._part.descriptor))
    return x


def cholesky(grid: Grid, a: Matrix, upper: bool) -> Matrix:
    grid.require_open()
    try:
        require_system(grid, a, a)
        uplo = b"U" if upper else b"L"
    except Exception as error:
        grid.abandon(error)
    factor = plain_copy(a, a.dtype)
    grid.check(library.gridmul_potrf(grid.handle, uplo, factor._part.descriptor))
    # Column by column, since a mask would need as many entries as the part.
    rows, cols = factor.indices
    for column, diagonal in zip(factor.local.T, np.searchsorted(rows, cols + bool(upper))):
        column[slice(diagonal, None) if upper else slice(diagonal)] = 0
    return factor


def solve_triangular(grid: Grid, a: Matrix, b: Matrix, trans: int | str, lower: bool, unit_diagonal: bool) -> Matrix:
    grid.require_open()
    try:
        require_system(grid, a, b)
        if trans not in TRANSPOSES:
            raise ValueError(f"trans is {trans!r}; expected 0, 1, 2, 'N', 'T' or 'C'")
        dtype = np.promote_types(a.dtype, b.dtype)
        triangle = promoted(a, dtype)
        uplo, diag = b"L" if bool(lower) != a._transposed else b"U", b"U" if unit_diagonal else b"N"
    except Exception as error:
        grid.abandon(error)
    asked = TRANSPOSES[trans]
    op = b"C" if asked == "C" and not a._transposed else OPS[(asked != "N") != a._transposed]
    # BLAS cannot conjugate without transposing, but conj(A) X = B is A conj(X) = conj(B).
    conjugates = asked == "C" and a._transposed
    x = plain_copy(b, dtype)
    if conjugates:
        np.conjugate(x.local, out=x.local)
    grid.check(library.gridmul_trsm(grid.handle, b"L", uplo, op, diag, ONE[dtype], triangle.descriptor, x._part.descriptor))
    if conjugates:
        np.conjugate(x.local, out=x.local)
    return x
