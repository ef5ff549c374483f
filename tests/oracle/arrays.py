"""Distributed arrays that every rank also knows whole, for the tests of the library and the drop-in."""
import ctypes
import mmap
import os

import numpy as np

TYPES = ["float32", "float64", "complex64", "complex128"]
BUILD = os.environ["BUILD"]
mpi = ctypes.CDLL(f"{BUILD}/tests/mpi_for_python.so", ctypes.RTLD_GLOBAL)
library = ctypes.CDLL(f"{BUILD}/libgridmul.so")
library.gridmul_error.restype = ctypes.c_char_p
libc = ctypes.CDLL(None)
I64 = ctypes.c_int64


class Descriptor(ctypes.Structure):
    _fields_ = [("type", ctypes.c_int), ("size", I64 * 2), ("block", I64 * 2), ("data", ctypes.c_void_p), ("ld", I64), ("offset", I64 * 2),
                ("first_block", I64 * 2), ("first_owner", ctypes.c_int * 2), ("dealing", ctypes.c_int)]


class Timings(ctypes.Structure):
    _fields_ = [("seconds", ctypes.c_double * 11), ("bytes", I64 * 3), ("slabs", I64), ("grid", ctypes.c_int * 3), ("moved", ctypes.c_int * 3),
                ("shared", ctypes.c_int)]


def against_guard_page(count, dtype, at_end):
    """An array that ends, or starts, at a page that may not be touched."""
    size = count * np.dtype(dtype).itemsize
    pages = -(-size // mmap.PAGESIZE)
    memory = np.frombuffer(mmap.mmap(-1, (pages + 2) * mmap.PAGESIZE), np.uint8)
    for page in (0, pages + 1):
        assert libc.mprotect(ctypes.c_void_p(memory.ctypes.data + page * mmap.PAGESIZE), mmap.PAGESIZE, 0) == 0
    start = (pages + 1) * mmap.PAGESIZE - size if at_end else mmap.PAGESIZE
    return memory[start:start + size].view(dtype)


class Grid:
    share_at_end = 0.8  # of the arrays, which end at a guard page; the others start at one
    spare_columns = 0

    def __init__(self, handle, rank, rows, cols, layers=1):
        self.rank, self.shape, self.place, self.layers = rank, (rows, cols * layers), (rank % rows, rank // rows), layers
        self.handle, self.context = handle, ctypes.c_void_p()
        assert mpi.create(library.gridmul_create_layered, handle, rows, cols, layers, ctypes.byref(self.context)) == 0

    def call(self, name, *arguments):
        return getattr(library, f"gridmul_{name}")(self.context, *arguments)

    def must(self, name, *arguments):
        assert self.call(name, *arguments) == 0, (name, library.gridmul_error(self.context))


class Array:
    """A whole array, which every rank knows, and this rank's part of it."""

    def __init__(self, grid, whole, rng, block=None, layered=None):
        """`layered` is the axis that is first cut into a range for each layer."""
        self.grid, self.whole, plain = grid, whole, block is not None
        self.block = [block or rng.choice([1, 2, 3, 7, 32, 64, 128, 1000]) for _ in "rc"]
        self.first_block = [0 if plain else rng.choice([0, 0, 0, rng.randint(1, 150)]) for _ in "rc"]
        swapped = not plain and rng.random() < 0.15 and isinstance(grid, Grid)
        self.dealing, sides = swapped + (0 if layered is None else 2 << layered), (1, 0) if swapped else (0, 1)
        self.first_owner = [0 if plain else rng.randrange(grid.shape[side]) for side in sides]
        self.deal(sides, layered)
        self.store(rng)

    def deal(self, sides=(0, 1), layered=None):
        shape, place, layer = list(self.grid.shape), list(self.grid.place), 0
        if layered is not None:
            shape[1] //= self.grid.layers
            layer, place[1] = divmod(place[1], shape[1])
        self.mine = []
        for axis, side in enumerate(sides):
            indices = np.array_split(np.arange(self.whole.shape[axis]), self.grid.layers if axis == layered else 1)[layer * (axis == layered)]
            beyond = np.arange(len(indices)) - (self.first_block[axis] or self.block[axis])
            owners = (self.first_owner[axis] + np.where(beyond < 0, 0, 1 + beyond // self.block[axis])) % shape[side]
            self.mine.append(indices[owners == place[side]])

    def store(self, rng):
        whole = self.whole
        rows, cols = map(len, self.mine)
        self.ld = max(1, rows + rng.choice([0, 0, 3]))
        self.memory = against_guard_page(self.ld * (cols - 1 + self.grid.spare_columns) + rows if rows and cols else 0, whole.dtype, rng.random() < self.grid.share_at_end)
        self.memory[:] = -7
        self.local = np.lib.stride_tricks.as_strided(self.memory, (rows, cols), (whole.itemsize, self.ld * whole.itemsize))
        self.local[:] = self.part_of(whole)

    def part_of(self, whole):
        return whole[np.ix_(*self.mine)]

    def descriptor(self, size=None, offset=(0, 0)):
        return ctypes.byref(Descriptor(TYPES.index(self.whole.dtype.name), tuple(size or self.whole.shape), tuple(self.block), self.memory.ctypes.data,
                                       self.ld, tuple(offset), tuple(self.first_block), tuple(self.first_owner), self.dealing))


def uniform(generator, shape, dtype):
    values = generator.uniform(-1, 1, shape) + 1j * generator.uniform(-1, 1, shape)
    return (values if "complex" in dtype else values.real).astype(dtype)


def applied(matrix, op):
    return {"N": matrix, "T": matrix.T, "C": matrix.conj().T}[op]


def scalar(value, dtype):
    return ctypes.create_string_buffer(np.array(value, dtype).tobytes(), 16)


def window(offset, shape):
    return tuple(slice(first, first + size) for first, size in zip(offset, shape))
