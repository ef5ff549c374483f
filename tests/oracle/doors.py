"""Two ways to call a routine on sub-matrices: through libgridmul, and by ScaLAPACK's names."""
import copy
import ctypes
import os

import numpy as np

from arrays import TYPES, Array, Grid, Timings, library, mpi, scalar, uniform, window

INT = ctypes.c_int


class Operand:
    """A matrix inside a larger array of other values."""

    def __init__(self, door, values, rng, like=None):
        self.door, self.shape = door, values.shape
        block, self.offset, owners, layered = self.placement = like.placement if like else door.placement(rng)
        whole = uniform(np.random.default_rng(rng.randrange(1 << 30)), np.add(self.offset, self.shape), values.dtype.name)
        whole[window(self.offset, self.shape)] = values
        self.array = Array(door.grid, whole, rng, block, layered)
        if owners:
            self.array.first_owner = owners
            self.array.deal()
            self.array.store(rng)
        self.before = self.array.memory.copy()

    def block(self, shape, offset):
        """A sub-matrix in the same memory."""
        part = copy.copy(self)
        part.shape, part.offset = shape, [int(index) for index in np.add(self.offset, offset)]
        return part

    def summed(self, whole):
        mpi.add_up(self.door.grid.handle, ctypes.c_void_p(whole.ctypes.data), 2 * whole.size)
        return whole

    def values(self):
        """The matrix as it is now, on every rank."""
        whole = np.zeros(self.array.whole.shape, complex)
        whole[np.ix_(*self.array.mine)] = self.array.local
        part = self.summed(whole)[window(self.offset, self.shape)]
        # NumPy does not use BLAS to multiply a strided view such as `part.real`, so it is copied.
        return part if self.array.whole.dtype.kind == "c" else part.real.copy()

    def is_unchanged(self, but=False):
        """No bit has changed, in the array or between its columns, but where `but` is true."""
        array, free = self.array, np.zeros(self.array.whole.shape, bool)
        free[window(self.offset, self.shape)] = but
        now, free = array.memory.copy(), array.part_of(free)
        array.local[free] = array.part_of(array.whole)[free]
        same = array.memory.tobytes() == self.before.tobytes()
        array.memory[:] = now
        return same


class LibraryDoor:
    def __init__(self, handle, rank, rows, cols, layers=1):
        self.grid = Grid(handle, rank, rows, cols, layers)

    def prepare(self, rng, aligned=False):
        self.block = rng.choice([None, None, 5, 32, 128])
        self.settings = {"grid.threads": rng.choice([1, 1, 1, 2]), "run.verify": rng.choice(["on", "off"]), "summa.strassen": rng.choice([0, 0, 1]),
                         "summa.transport": rng.choice(["auto", "auto", "mpi"]), "summa.kernel": rng.choice(["auto"] * 5 + ["blis"]),
                         "summa.panel": rng.choice(["auto"] * 4 + [rng.randint(5, 200)]), "run.memory": "auto"}
        for key, value in self.settings.items():
            self.grid.must("set", key.encode(), str(value).encode())

    def placement(self, rng):
        if self.grid.layers > 1 and rng.random() < 0.6:
            return self.block or 16, (0, 0), None, rng.randrange(2)
        return self.block, [rng.choice([0, 0, rng.randint(0, 40)]) for _ in "rc"], None, None

    def call(self, name, letters, sizes, *arguments):
        """Returns the library's code."""
        def word(value):
            if isinstance(value, Operand):
                return value.array.descriptor(value.shape, value.offset)
            if value is None or isinstance(value, int):
                return ctypes.c_int64(value or 0)
            return ctypes.c_void_p(value.ctypes.data) if isinstance(value, np.ndarray) else scalar(value, value.dtype)
        return self.grid.call(name, *(ctypes.c_char(letter.encode()) for letter in letters), *map(word, arguments))

    def error(self):
        return library.gridmul_error(self.grid.context).decode()

    def timings(self):
        timings = Timings()
        self.grid.call("last_timings", ctypes.byref(timings))
        return timings


class BlacsGrid:
    share_at_end, spare_columns = 0, 2  # OpenBLAS reads past the end, under ScaLAPACK's own routines

    def __init__(self, blacs, ranks, handle):
        """`ranks` is the grid as a matrix. Every rank of the world calls this."""
        self.context, self.handle, self.layers, found = INT(), handle, 1, [INT() for _ in range(4)]
        blacs.Cblacs_get(0, 0, ctypes.byref(self.context))
        blacs.Cblacs_gridmap(ctypes.byref(self.context), (INT * ranks.size)(*ranks.T.flat), len(ranks), *ranks.shape)
        blacs.Cblacs_gridinfo(self.context, *map(ctypes.byref, found))
        self.shape, self.place = ranks.shape, (found[2].value, found[3].value)


class ScalapackDoor:
    """Names are looked up as a program's are, so they reach the preloaded drop-in. `own` goes past it."""
    own = None

    def __init__(self, ranks, handle):
        ScalapackDoor.own = self.own or ctypes.CDLL(os.environ["SCALAPACK"], ctypes.RTLD_GLOBAL)
        self.grid, self.settings = BlacsGrid(self.own, ranks, handle), {}

    def prepare(self, rng, aligned=False):
        self.aligned, self.block = aligned, rng.choice([1, 3, 16, 32, 32, 100, 300] if aligned else [None, None, 5, 32, 128])

    def placement(self, rng):
        if self.aligned:
            return self.block, [self.block * rng.choice([0, 0, 1, 2]) * (self.block < 100) for _ in "rc"], [rng.randrange(side) for side in self.grid.shape], None
        return self.block, [rng.choice([0, 0, rng.randint(0, 40)]) for _ in "rc"], None, None

    def words(self, value):
        if isinstance(value, Operand):
            array = value.array
            first = [first or block for first, block in zip(array.first_block, array.block)] if any(array.first_block) else []
            entries = [1 + bool(first), value.door.grid.context.value, *array.whole.shape, *first, *array.block, *array.first_owner, array.ld]
            return [ctypes.c_void_p(array.memory.ctypes.data), *(ctypes.byref(INT(index + 1)) for index in value.offset), (INT * 11)(*entries)]
        if isinstance(value, np.ndarray):
            return [ctypes.c_void_p(value.ctypes.data)]
        return [value.encode() if isinstance(value, str) else ctypes.byref(INT(value)) if isinstance(value, int) else scalar(value, value.dtype)]

    def call(self, name, letters, sizes, *arguments, own=False):
        dtype = next(value.array.whole.dtype.name for value in arguments if isinstance(value, Operand))
        routine = getattr(self.own if own else ctypes.CDLL(None), f"p{'sdcz'[TYPES.index(dtype)]}{name}_")
        routine(*(word for value in (*letters, *sizes, *arguments) for word in self.words(value)), *[ctypes.c_size_t(1)] * 3)
        return 0

    def info(self, name, letters, sizes, *arguments, own=False):
        info = np.array([-77], np.int32)
        self.call(name, letters, sizes, *arguments, info, own=own)
        return int(info[0])

    def error(self):
        return ""
