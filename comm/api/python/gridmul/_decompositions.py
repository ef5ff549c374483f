"""Eigenvalues, QR, least squares and singular values. All are collective, and the library overwrites only copies."""
from __future__ import annotations

import operator
from typing import Any, Sequence

import numpy as np

from ._arrays import Array
from ._grid import Grid
from ._library import library
from ._reductions import entrywise_norm, extreme
from ._solvers import checked_system, keep_triangle
from ._view import View, empty, require_members


def checked_matrix(grid: Grid, a: View, *options: object) -> tuple[int, int]:
    with grid.agreement(*options) as terms:
        require_members(grid, a)
        if len(a.shape) != 2:
            raise np.linalg.LinAlgError(f"expected a matrix, not the shape {a.shape}")
        terms += [a.shape, a.dtype]
    return a.shape[0], a.shape[1]


def zeros(grid: Grid, shape: tuple[int, ...], dtype: np.dtype[Any]) -> View:
    with grid.agreement():
        result = empty(grid, shape, dtype)
        result.part[...] = 0
    return result


def eigh(grid: Grid, a: View, b: View | None, lower: bool, eigvals_only: bool, subset: Sequence[int] | None) -> tuple[Array, View | None]:
    dtype, order = checked_system(grid, a, a if b is None else b, lower, eigvals_only, b is None), a.shape[0]
    with grid.agreement() as terms:
        first, last = (0, order - 1) if subset is None else map(operator.index, subset)
        if subset is not None and not 0 <= first <= last < order:
            raise ValueError(f"subset_by_index is {(first, last)}; expected 0 <= first <= last <= {order - 1}")
        if b is not None and b.shape != a.shape:
            raise ValueError(f"shapes {a.shape} and {b.shape} do not conform")
        values = np.empty(last + 1 - first, np.finfo(dtype).dtype)
        vectors = None if eigvals_only else empty(grid, (order, len(values)), dtype)
        terms += [first, last]
    copies = [each.copy(dtype) for each in (a, b) if each is not None]
    routine = library.gridmul_heev if b is None else library.gridmul_hegv
    grid.check(routine(grid.handle, b"L" if lower else b"U", *(each.descriptor for each in copies), first, len(values), values.ctypes.data,
                       None if vectors is None else vectors.descriptor))
    return values, vectors


def qr(grid: Grid, a: View, mode: str) -> tuple[View | None, View]:
    rows, cols = checked_matrix(grid, a, mode)
    if mode not in ("reduced", "economic", "complete", "full", "r"):
        raise ValueError(f"mode is {mode!r}; expected 'reduced', 'complete' or 'r'")
    count = min(rows, cols)
    width = rows if mode in ("complete", "full") else count
    factors, tau = a.copy(), np.zeros(width, a.dtype)
    grid.check(library.gridmul_geqrf(grid.handle, factors.descriptor, tau.ctypes.data))
    r = keep_triangle(factors[:width].copy(), True)
    if mode == "r":
        return None, r
    # A further reflector whose tau is 0 changes nothing.
    q = factors if width == cols else zeros(grid, (rows, width), a.dtype)
    if q is not factors:
        q[:, :count].assign(factors[:, :count])
    grid.check(library.gridmul_ungqr(grid.handle, q.descriptor, tau.ctypes.data))
    return q, r


def lstsq(grid: Grid, a: View, b: View) -> View:
    rows, cols = checked_matrix(grid, a)
    with grid.agreement() as terms:
        require_members(grid, b)
        if b.shape[:1] != (rows,):
            raise ValueError(f"shapes {a.shape} and {b.shape} do not conform")
        terms += [b.shape, b.dtype]
    dtype = np.promote_types(a.dtype, b.dtype)
    factors, x = a.copy(dtype), zeros(grid, (max(rows, cols), *b.shape[1:]), dtype)
    x[:rows].assign(b.promoted(dtype))
    grid.check(library.gridmul_gels(grid.handle, b"N", factors.descriptor, x.descriptor))
    return x[:cols].copy()


def svd(grid: Grid, a: View, compute_uv: bool, full_matrices: bool) -> tuple[Array, list[View]]:
    rows, cols = checked_matrix(grid, a, compute_uv, full_matrices)
    if full_matrices and compute_uv and rows != cols:
        raise ValueError("only the reduced SVD is computed; leave full_matrices false")
    with grid.agreement():
        values = np.empty(min(rows, cols), np.finfo(a.dtype).dtype)
        vectors = [empty(grid, shape, a.dtype) for shape in ((rows, len(values)), (len(values), cols)) if compute_uv]
    copy = a.copy()
    u, vt = (each.descriptor for each in vectors) if vectors else (None, None)
    grid.check(library.gridmul_gesvd(grid.handle, copy.descriptor, values.ctypes.data, u, vt))
    return values, vectors


def norm(grid: Grid, a: View, order: Any, axis: Any) -> Any:
    with grid.agreement(order, axis):
        require_members(grid, a)
    if len(a.shape) < 2 or axis is not None:
        if isinstance(order, str):
            raise ValueError(f"the norm {order!r} is not one of vectors")
        return entrywise_norm(a, 2 if order is None else order, axis)
    if order in (None, "fro") or 0 in a.shape:
        return entrywise_norm(a, 2, None)
    if order in (1, -1, np.inf, -np.inf):
        return extreme(entrywise_norm(a, 1, 0 if abs(order) == 1 else 1), np.maximum if order > 0 else np.minimum)
    if order not in (2, -2, "nuc"):
        raise ValueError(f"the norm {order!r} is not one of matrices")
    values = svd(grid, a, False, False)[0]
    return values.sum() if order == "nuc" else values[0 if order == 2 else -1]
