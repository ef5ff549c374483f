"""Sums, diagonals and norms. All are collective, and a scalar has the same bits on every rank."""
from __future__ import annotations

import operator
from typing import Any

import numpy as np
from mpi4py import MPI

from ._agreement import from_each
from ._arrays import Array
from ._elementwise import apply
from ._view import View, combined, distributed


def checked_axis(view: View, axis: Any) -> int | None:
    """None stands for all axes."""
    count = len(view.shape)
    asked = list(range(count) if axis is None else axis if isinstance(axis, tuple) else [axis])
    axes = {operator.index(each) % count for each in asked if -count <= operator.index(each) < count}
    if len(axes) != len(asked) or count and not axes:
        raise ValueError(f"axis {axis} does not suit the shape {view.shape}")
    return axes.pop() if len(axes) < count else None


def total(view: View, axis: Any = None) -> Any:
    """A scalar, or along one axis of a matrix a View."""
    grid = view.grid
    with grid.agreement(view.shape, view.dtype, axis):
        axis = checked_axis(view, axis)
        sums = np.zeros(0 if axis is None else view.shape[1 - axis], view.dtype)
        if axis is not None:
            sums[view.indices[1 - axis]] = view.local.sum(axis)
    if axis is None:
        return np.sum(from_each(grid.comm, view.local.sum))
    grid.comm.Allreduce(MPI.IN_PLACE, sums.view(sums.real.dtype), MPI.SUM)
    return distributed(grid, sums)


def extreme(view: View, ufunc: Any, axis: Any = None) -> Any:
    """`ufunc` is numpy.maximum or numpy.minimum. The result is as `total` gives it."""
    grid = view.grid
    with grid.agreement(view.shape, view.dtype, axis, ufunc.__name__):
        axis = checked_axis(view, axis)
        if 0 in (view.shape if axis is None else [view.shape[axis]]):
            raise ValueError(f"a matrix of shape {view.shape} has no {ufunc.__name__}")
        neutral = ufunc(np.inf, -np.inf) * -1
        found = np.full(() if axis is None else view.shape[1 - axis], neutral, view.dtype)
        found[() if axis is None else view.indices[1 - axis]] = ufunc.reduce(view.local, axis, initial=neutral)
    # MPI's own maximum may lose a NaN.
    found = grid.comm.allreduce(found, ufunc)
    return found[()] if axis is None else distributed(grid, found)


def diagonal(view: View, offset: int = 0) -> Array:
    """Whole, on every rank."""
    with view.grid.agreement(view.shape, view.dtype, offset):
        if len(view.shape) != 2:
            raise ValueError(f"a diagonal needs a matrix, not the shape {view.shape}")
        part = view[max(0, -offset):, max(0, offset):]
        whole = np.zeros(min(part.shape), view.dtype)
        common, rows, cols = np.intersect1d(part.indices[0], part.indices[1], assume_unique=True, return_indices=True)
        whole[common] = part.local[rows, cols]
    return combined(view.grid, whole)


def entrywise_norm(view: View, order: float, axis: Any) -> Any:
    """The p-norm of all entries, or of each row or column."""
    grid = view.grid
    [sizes] = apply(grid, np.abs, [view], [None])
    if 0 in view.shape:
        return total(sizes, axis)
    if abs(order) == np.inf:
        return extreme(sizes, np.maximum if order > 0 else np.minimum, axis)
    if order in (0, 1):
        return total(apply(grid, np.sign, [sizes], [sizes])[0] if order == 0 else sizes, axis)
    # A scale keeps the powers from overflowing. Along an axis it would wipe out the small columns.
    largest = extreme(sizes, np.maximum) if axis is None else 1
    scale = sizes.dtype.type(largest if 0 < largest < np.inf else 1)
    apply(grid, np.divide, [sizes, scale], [sizes])
    sums = total(apply(grid, np.power, [sizes, order], [sizes])[0], axis)
    return apply(grid, np.power, [sums, 1 / order], [sums])[0] if isinstance(sums, View) else sizes.dtype.type(sums ** (1 / order) * scale)
