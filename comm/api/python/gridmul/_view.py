"""Windows on block-cyclic arrays, and the moves between them. A Matrix is the public face of a View."""
from __future__ import annotations

import operator
from typing import Any

import numpy as np
from mpi4py import MPI

from ._arrays import Array
from ._grid import Grid
from ._library import ONE, TYPE_CODES, ZERO, Descriptor, library

OPS = b"N", b"T"
Window = tuple[range, range]


class View:
    """Some rows and columns of a stored array, of which `part` is this rank's share.

    `axes` says which axis of the stored array each of the view's axes is: (1, 0) for a transpose, (0,) for a
    column as a vector, and () for one entry. An axis that it leaves out has one index in the window.
    """
    __slots__ = "grid", "part", "address", "blocks", "window", "axes", "shape", "dtype", "layout", "_descriptor", "_local"

    def __init__(self, grid: Grid, part: Array, address: int, blocks: tuple[int, int], window: Window, axes: tuple[int, ...]) -> None:
        self.grid, self.part, self.address, self.blocks, self.window, self.axes = grid, part, address, blocks, window, axes
        self.shape: tuple[int, ...] = tuple([len(window[axis]) for axis in axes])
        self.dtype: np.dtype[Any] = part.dtype
        # It is equal for two views whose `local` arrays hold the same entries, on every rank.
        self.layout = (*blocks, window[0].start, window[0].stop, window[1].start, window[1].stop, axes)
        self._descriptor: Descriptor | None = None
        self._local: Array | None = None

    @property
    def descriptor(self) -> Descriptor:
        """It is made on first use, since element-wise work never needs it."""
        if self._descriptor is None:
            rows, cols = self.window
            self._descriptor = Descriptor(TYPE_CODES[self.dtype], len(rows), len(cols), *self.blocks, self.address, len(self.part), rows.start, cols.start)
        return self._descriptor

    def with_axes(self, axes: tuple[int, ...], window: Window | None = None) -> View:
        return View(self.grid, self.part, self.address, self.blocks, window or self.window, axes)

    @property
    def is_transposed(self) -> bool:
        """Whether it is stored as its transpose, where a vector counts as a column."""
        return self.axes[:1] == (1,)

    def local_range(self, axis: int) -> slice:
        indices, block = self.window[axis], self.blocks[axis]
        return slice(self.grid.count(axis, indices.start, block), self.grid.count(axis, indices.stop, block))

    @property
    def local(self) -> Array:
        if self._local is None:
            array = self.part[self.local_range(0), self.local_range(1)]
            self._local = array.reshape(-1) if len(self.axes) < 2 else array.transpose(self.axes)
        return self._local

    @property
    def indices(self) -> tuple[Array, ...]:
        both = [self.grid.indices(axis, self.local_range(axis), self.blocks[axis]) - self.window[axis].start for axis in (0, 1)]
        if len(self.axes) == 2:
            return tuple(both[axis] for axis in self.axes)
        own, other = both[::-1] if self.is_transposed else both
        return (own if other.size else own[:0],)

    def __getitem__(self, key: Any) -> View:
        """NumPy's basic indexing, for slices without a step."""
        items = list(key) if isinstance(key, tuple) else [key]
        missing = len(self.axes) - sum(item is not None and item is not Ellipsis for item in items)
        if missing < 0:
            raise IndexError(f"too many indices for the shape {self.shape}")
        gap = next((place for place, item in enumerate(items) if item is Ellipsis), len(items))
        items[gap:gap + 1] = [slice(None)] * missing
        window, unused = list(self.window), iter(self.axes)
        axes: list[int | None] = []
        for item in items:
            if item is None:
                axes.append(None)
                continue
            axis = next(unused)
            window[axis] = selected(window[axis], item)
            axes += [axis] * isinstance(item, slice)
        if len(axes) > 2:
            raise IndexError("a distributed matrix has at most two axes")
        spare = (axis for axis in (0, 1) if axis not in axes)
        return self.with_axes(tuple(next(spare) if axis is None else axis for axis in axes), (window[0], window[1]))

    def assign(self, source: View) -> None:
        """Collective. Takes the entries of a view of the same shape and type, in any layout."""
        if source.part is self.part:
            source = source.copy()
        turns = self.is_transposed != source.is_transposed
        self.grid.check(library.gridmul_geadd(self.grid.handle, OPS[turns], ONE[self.dtype], source.descriptor, ZERO[self.dtype], self.descriptor))

    def copy(self, dtype: np.dtype[Any] | None = None) -> View:
        """Collective. In the standard layout, and in a type that is at least as wide."""
        try:
            result = empty(self.grid, self.shape, self.dtype)
            wider = None if dtype is None or dtype == self.dtype else empty(self.grid, self.shape, dtype)
        except Exception as error:
            self.grid.abandon(error)
        result.assign(self)
        if wider is None:
            return result
        np.copyto(wider.part, result.part)
        return wider

    def promoted(self, dtype: np.dtype[Any]) -> View:
        """Collective. Itself if it has the type."""
        return self if self.dtype == dtype else self.copy(dtype)

    def replicated(self) -> Array:
        """Collective. Gives every rank all entries, so it is for vectors."""
        with self.grid.agreement(self.shape, self.dtype):
            whole = np.zeros(self.shape or 1, self.dtype)
            whole[np.ix_(*self.indices)] = self.local
        return combined(self.grid, whole).reshape(self.shape)


def combined(grid: Grid, whole: Array) -> Array:
    """Collective. Joins arrays of which each entry is 0 on all ranks but one. Adding them would lose the sign of -0."""
    grid.comm.Allreduce(MPI.IN_PLACE, whole.reshape(-1).view(np.uint32), MPI.BOR)
    return whole


def selected(indices: range, item: Any) -> range:
    if isinstance(item, slice):
        if item.step not in (None, 1):
            raise IndexError(f"a slice of a distributed matrix takes no step, but has {item.step}")
        part = indices[item]
        return range(part.start, part.start + len(part))
    if isinstance(item, bool) or not isinstance(item, (int, np.integer)):
        raise IndexError(f"a distributed matrix takes integers and slices as indices, not {type(item).__name__}")
    if not -len(indices) <= operator.index(item) < len(indices):
        raise IndexError(f"index {item} is out of bounds for an axis of size {len(indices)}")
    return range(indices[item], indices[item] + 1)


def empty(grid: Grid, shape: tuple[int, ...], dtype: np.dtype[Any]) -> View:
    """A new array in the standard layout of its shape. A vector is stored as one column."""
    rows, cols = (*shape, 1, 1)[:2]
    blocks = grid.block_of(rows), grid.block_of(cols)
    part, address = grid.pool.take(grid.count(0, rows, blocks[0]), grid.count(1, cols, blocks[1]), dtype)
    view = View(grid, part, address, blocks, (range(rows), range(cols)), (0, 1)[:len(shape)])
    if len(shape) == 2:
        view._local = part
    return view


def distributed(grid: Grid, whole: Array) -> View:
    """Collective. From an array that every rank has."""
    with grid.agreement():
        result = empty(grid, whole.shape, whole.dtype)
        result.local[...] = whole[np.ix_(*result.indices)]
    return result


def require_members(grid: Grid, *operands: object) -> None:
    for operand in operands:
        if not isinstance(operand, View):
            raise TypeError(f"expected a distributed Matrix, not {type(operand).__name__}; Context.spread makes one")
        if operand.grid is not grid:
            operand.grid.require_open()
            raise ValueError("the matrices belong to different contexts")
