"""Ways to fill a new distributed matrix. All are collective."""
from __future__ import annotations

from typing import Any, Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._agreement import from_each, unanimous
from ._arrays import Array, checked_shape, checked_type, exact_array, holding_type, whole_array
from ._grid import Grid
from ._library import library
from ._view import View, empty


class Offer:
    """Arrays that only the root has, with their shapes and common type, which every rank learns."""

    def __init__(self, grid: Grid, values: Sequence[ArrayLike | None], root: int) -> None:
        grid.require_open()
        self.grid = grid
        self.arrays: list[Array] = []

        def describe() -> tuple[int, list[tuple[tuple[int, ...], bool, str]]]:
            if grid.checked_root(root) == grid.rank:
                self.arrays = [whole_array(value) for value in values]
            return grid.checked_root(root), [(array.shape, is_row_major(array), array.dtype.str) for array in self.arrays]
        roots, descriptions = zip(*from_each(grid.comm, describe))
        self.root: int = unanimous(list(roots), "the root")
        self.shapes, self.row_major, types = zip(*descriptions[self.root])
        self.dtype = holding_type(np.result_type(*types))

    def spread(self, index: int) -> View:
        """A row-major array gives a transposed view, which spares the root a second whole copy."""
        grid, turned = self.grid, self.row_major[index]
        try:
            matrix = empty(grid, self.shapes[index][::-1] if turned else self.shapes[index], self.dtype)
            whole = None
            if grid.rank == self.root:
                whole = np.require(self.arrays[index].T if turned else self.arrays[index], self.dtype, ["F", "A"])
        except Exception as error:
            grid.abandon(error)
        grid.check(library.gridmul_spread(grid.handle, self.root, None if whole is None else whole.ctypes.data, matrix.shape[0],
                                          matrix.descriptor))
        return matrix.with_axes((1, 0)) if turned else matrix


def is_row_major(array: Array) -> bool:
    return array.ndim == 2 and min(array.shape) > 1 and abs(array.strides[1]) < abs(array.strides[0])


def filled(grid: Grid, shape: int | Sequence[int], dtype: DTypeLike, function: Callable[..., Any]) -> View:
    """Each rank fills its own part with the function's values at its global indices."""
    grid.require_open()
    made: list[View] = []

    def fill() -> tuple[tuple[int, ...], str]:
        matrix = empty(grid, checked_shape(shape), checked_type(dtype))
        made.append(matrix)
        if matrix.local.size:
            indices: Any = np.ix_(*matrix.indices)
            np.copyto(matrix.local, exact_array(function(*indices)))
        return matrix.shape, matrix.dtype.name
    unanimous(from_each(grid.comm, fill), "shape or type")
    return made.pop()
