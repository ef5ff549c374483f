"""Factors and solves. All are collective, and the library overwrites only copies."""
from __future__ import annotations

import ctypes
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array
from ._grid import Grid
from ._library import BREAKDOWN, ONE, SUCCESS, library
from ._reductions import diagonal
from ._view import OPS, View, require_members

TRANSPOSES = {0: "N", 1: "T", 2: "C", "N": "N", "T": "T", "C": "C"}


class LinAlgWarning(RuntimeWarning):
    """A matrix is singular to working precision, as with SciPy's warning of this name."""


def checked_system(grid: Grid, a: View, b: View, *options: object) -> np.dtype[Any]:
    """The type of the solution, for a square matrix."""
    with grid.agreement(*options) as terms:
        require_members(grid, a, b)
        if len(a.shape) != 2 or a.shape[0] != a.shape[1]:
            raise np.linalg.LinAlgError(f"expected a square matrix, not one of shape {a.shape}")
        if b.shape[:1] != a.shape[:1]:
            raise ValueError(f"shapes {a.shape} and {b.shape} do not conform")
        terms += [a.shape, a.axes, a.dtype, b.shape, b.dtype]
    return np.promote_types(a.dtype, b.dtype)


def checked_transpose(trans: int | str) -> str:
    if trans not in TRANSPOSES:
        raise ValueError(f"trans is {trans!r}; expected 0, 1, 2, 'N', 'T' or 'C'")
    return TRANSPOSES[trans]


def untransposed(view: View, dtype: np.dtype[Any]) -> View:
    """For a routine that only reads it, and takes no letter for a transpose."""
    return view.copy(dtype) if view.is_transposed else view.promoted(dtype)


def keep_triangle(view: View, upper: bool) -> View:
    """Column by column, since a mask would need as many entries as the part."""
    rows, cols = view.indices
    for column, edge in zip(view.local.T, np.searchsorted(rows, cols + bool(upper))):
        column[slice(edge, None) if upper else slice(edge)] = 0
    return view


def factored(a: View, dtype: np.dtype[Any], may_be_singular: bool) -> tuple[View, Array]:
    factors, pivots = a.copy(dtype), np.empty(a.shape[0], np.int64)
    code = library.gridmul_getrf(a.grid.handle, factors.descriptor, pivots.ctypes.data)
    a.grid.check(SUCCESS if code == BREAKDOWN and may_be_singular else code)
    return factors, pivots


def lu_factor(grid: Grid, a: View) -> tuple[View, Array]:
    factors, pivots = factored(a, checked_system(grid, a, a), True)
    zeros = np.flatnonzero(diagonal(factors) == 0)
    if zeros.size:
        warnings.warn(f"Diagonal number {zeros[0] + 1} is exactly zero. Singular matrix.", LinAlgWarning, stacklevel=3)
    return factors, pivots.astype(np.int32)


def lu_solve(grid: Grid, factors: View, given: ArrayLike, b: View, trans: int | str) -> View:
    dtype = checked_system(grid, factors, b, trans)
    with grid.agreement():
        pivots, op = np.asarray(given).astype(np.int64, order="C", casting="same_kind"), checked_transpose(trans)
        if pivots.shape != factors.shape[:1]:
            raise ValueError(f"the pivots have the shape {pivots.shape}, and the factors {factors.shape}")
    factors, x = untransposed(factors, dtype), b.copy(dtype)
    grid.check(library.gridmul_getrs(grid.handle, op.encode(), factors.descriptor, pivots.ctypes.data, x.descriptor))
    return x


def solve(grid: Grid, a: View, b: View, overwrites_b: bool = False) -> View:
    dtype = checked_system(grid, a, b)
    factors, pivots = factored(a, dtype, False)
    original, rcond = untransposed(a, dtype), ctypes.c_double()
    grid.check(library.gridmul_gecon(grid.handle, original.descriptor, factors.descriptor, pivots.ctypes.data, rcond, None))
    if rcond.value < np.finfo(dtype).eps / 2:
        warnings.warn(f"Ill-conditioned matrix (rcond={rcond.value:.6g}): result may not be accurate.", LinAlgWarning, stacklevel=3)
    x = b if overwrites_b else b.copy(dtype)
    grid.check(library.gridmul_getrs(grid.handle, b"N", factors.descriptor, pivots.ctypes.data, x.descriptor))
    return x


def slogdet(grid: Grid, a: View) -> tuple[Any, Any]:
    factors, pivots = factored(a, checked_system(grid, a, a), True)
    entries = diagonal(factors)
    sizes = np.abs(entries)
    if not sizes.all():
        return a.dtype.type(0), sizes.dtype.type(-np.inf)
    swaps = np.count_nonzero(pivots != np.arange(len(pivots)))
    return a.dtype.type((-1) ** swaps * np.prod(entries / sizes)), np.log(sizes).sum()


def cholesky(grid: Grid, a: View, upper: bool) -> View:
    dtype = checked_system(grid, a, a, upper)
    factor = a.copy(dtype)
    grid.check(library.gridmul_potrf(grid.handle, b"U" if upper else b"L", factor.descriptor))
    return keep_triangle(factor, upper)


def cho_solve(grid: Grid, factor: View, lower: bool, b: View) -> View:
    dtype = checked_system(grid, factor, b, lower)
    factor, x = untransposed(factor, dtype), b.copy(dtype)
    grid.check(library.gridmul_potrs(grid.handle, b"L" if lower else b"U", factor.descriptor, x.descriptor))
    return x


def solve_triangular(grid: Grid, a: View, b: View, trans: int | str, lower: bool, unit_diagonal: bool) -> View:
    dtype = checked_system(grid, a, b, trans, lower, unit_diagonal)
    asked = checked_transpose(trans)
    # BLAS cannot conjugate without transposing.
    triangle, x = untransposed(a, dtype) if asked == "C" else a.promoted(dtype), b.copy(dtype)
    op = b"C" if asked == "C" else OPS[(asked == "T") != triangle.is_transposed]
    grid.check(library.gridmul_trsm(grid.handle, b"L", b"L" if bool(lower) != triangle.is_transposed else b"U", op, b"U" if unit_diagonal else b"N",
                                    ONE[dtype], triangle.descriptor, x.descriptor))
    return x
