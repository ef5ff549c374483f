"""numpy.matmul, for distributed matrices and vectors."""
from __future__ import annotations

import numpy as np

from ._grid import Grid
from ._library import ONE, ZERO, library
from ._view import OPS, View, empty, require_members


def product_shape(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    if not a or not b or a[-1] != b[0]:
        raise ValueError(f"shapes {a} and {b} do not conform")
    return a[:-1] + b[1:]


def product(grid: Grid, a: View, b: View, out: View | None) -> View:
    """Collective."""
    grid.require_open()
    try:
        require_members(grid, a, b)
        shape, dtype = product_shape(a.shape, b.shape), np.promote_types(a.dtype, b.dtype)
        if out is not None:
            require_members(grid, out)
            if out.shape != shape:
                raise ValueError(f"out has shape {out.shape}, but the product has {shape}")
            if out.dtype != dtype:
                raise TypeError(f"out has type {out.dtype}, but the product has {dtype}")
        target = empty(grid, shape, dtype) if out is None or out.part is a.part or out.part is b.part else out
    except Exception as error:
        grid.abandon(error)
    left, right = a.promoted(dtype), b.promoted(dtype)
    # A vector counts as a column, but on the left it is a row, and so is its product with a matrix.
    turns_left, turns_right = left.is_transposed != (len(a.shape) == 1), right.is_transposed
    # Where the result is stored as its transpose, that is B^T A^T.
    if target.is_transposed != (len(a.shape) < len(b.shape)):
        left, right, turns_left, turns_right = right, left, not turns_right, not turns_left
    grid.check(library.gridmul_gemm(grid.handle, OPS[turns_left], OPS[turns_right], ONE[dtype], left.descriptor, right.descriptor,
                                    ZERO[dtype], target.descriptor))
    if out is not None and target is not out:
        out.assign(target)
    return target if out is None else out
