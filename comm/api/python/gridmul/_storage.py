"""Memory for local parts. It is reused, since faulting in fresh pages can take as long as a thin product."""
from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

from ._arrays import Array

CACHE_LINE = 64
MOST_SPARES = 3

# A buffer, and the address of its first whole cache line.
Buffer = tuple[Array, int]


class Lease:
    """The base of a local part and all its views, so it dies only when nothing can reach the buffer."""

    def __init__(self, pool: Pool, buffer: Buffer, rows: int, cols: int, dtype: np.dtype[Any]) -> None:
        self.pool, self.buffer = pool, buffer
        self.__array_interface__ = {"version": 3, "data": (buffer[1], False), "typestr": dtype.str, "shape": (rows, cols),
                                    "strides": (dtype.itemsize, rows * dtype.itemsize)}

    def __del__(self) -> None:
        self.pool.spares.append(self.buffer)


class Pool:
    """Keeps the buffers of the last few parts that were dropped."""

    def __init__(self) -> None:
        self.spares: deque[Buffer] = deque(maxlen=MOST_SPARES)

    def take(self, rows: int, cols: int, dtype: np.dtype[Any]) -> tuple[Array, int]:
        """An uninitialized column-major array, and its address."""
        buffer = self.buffer_of(rows * cols * dtype.itemsize + CACHE_LINE)
        return np.asarray(Lease(self, buffer, rows, cols, dtype)), buffer[1]

    def buffer_of(self, size: int) -> Buffer:
        # The garbage collector can add a spare at any moment, which would break an iterator.
        for _ in range(len(self.spares)):
            spare = self.spares.pop()
            if spare[0].size == size:
                return spare
            self.spares.appendleft(spare)
        # Spares that do not fit go first, so that they never raise the peak of memory.
        self.spares.clear()
        fresh = np.empty(size, np.uint8)
        address = fresh.ctypes.data
        return fresh, address + -address % CACHE_LINE

    def close(self) -> None:
        self.spares = deque(maxlen=0)
