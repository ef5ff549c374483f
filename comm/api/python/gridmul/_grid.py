"""A gridmul_context: its lifetime, its block-cyclic layout and its errors."""
from __future__ import annotations

import atexit
import ctypes
import math
import operator
import sys
import weakref
from typing import NoReturn

import numpy as np
from mpi4py import MPI
from mpi4py.run import set_abort_status

from ._agreement import KINDS, Agreement, Kinds, exchange, from_each, unanimous
from ._arrays import Array
from ._library import BAD_ARGUMENT, BREAKDOWN, MACHINE_FAILED, SUCCESS, WRONG_RESULT, library
from ._storage import Pool

LARGEST_DEFAULT_BLOCK = 128
EXCEPTIONS: dict[int, type[Exception]] = {MACHINE_FAILED: RuntimeError, BAD_ARGUMENT: ValueError, WRONG_RESULT: ArithmeticError,
                                          BREAKDOWN: np.linalg.LinAlgError}


def checked_layout(ranks: int, shape: tuple[int, int] | None, block: int | None) -> tuple[tuple[int, int], int | None]:
    if shape is None:
        squarest = max(rows for rows in range(1, math.isqrt(ranks) + 1) if ranks % rows == 0)
        shape = squarest, ranks // squarest
    rows, cols = map(operator.index, shape)
    if rows < 1 or rows * cols != ranks:
        raise ValueError(f"a grid of {rows} x {cols} does not suit {ranks} ranks")
    if block is not None and not 1 <= operator.index(block) <= 2**50:
        raise ValueError(f"the block is {block}; expected 1 to 2**50")
    return (rows, cols), None if block is None else operator.index(block)


def destroy(handle: ctypes.c_void_p, comm: MPI.Comm, pool: Pool) -> None:
    pool.close()
    library.gridmul_destroy(handle)
    handle.value = None
    if not MPI.Is_finalized():
        comm.Free()


def end_all_ranks_after_an_exception() -> None:
    """Ends the job as `python -m mpi4py` does, since the other ranks may be waiting for this one in a call."""
    if hasattr(sys, "last_value") and not hasattr(sys, "ps1"):
        set_abort_status(1)


class Grid:
    """What a Context and its matrices share. It is closed at the latest when the last of them is dropped."""

    def __init__(self, comm: MPI.Comm, shape: tuple[int, int] | None, block: int | None) -> None:
        if not isinstance(comm, MPI.Comm):
            raise TypeError(f"expected an mpi4py communicator, not {type(comm).__name__}")
        if MPI.Is_finalized() or (not MPI.Is_initialized() and comm in (MPI.COMM_WORLD, MPI.COMM_SELF)):
            raise RuntimeError("MPI is not running")
        if comm == MPI.COMM_NULL or comm.Is_inter():
            raise ValueError("expected an intracommunicator that this rank belongs to")
        self.shape, self.block = unanimous(from_each(comm, lambda: checked_layout(comm.size, shape, block)), "grid or block")
        if comm.size > 1:
            atexit.unregister(end_all_ranks_after_an_exception)
            atexit.register(end_all_ranks_after_an_exception)
        self.rank = comm.rank
        self.place = self.rank % self.shape[0], self.rank // self.shape[0]
        self.pool = Pool()
        self.handle = ctypes.c_void_p()
        # The caller may free its communicator, or have collectives pending on it.
        self.comm = comm.Dup()
        self.close = weakref.finalize(self, destroy, self.handle, self.comm, self.pool)
        code = library.gridmul_create_fortran(self.comm.py2f(), *self.shape, ctypes.byref(self.handle))
        if code != SUCCESS:
            self.close()
            raise EXCEPTIONS[code](self.message())

    def require_open(self) -> None:
        if not self.handle:
            raise ValueError("the context is closed")
        if MPI.Is_finalized():
            raise RuntimeError("MPI is not running")

    def checked_root(self, root: int) -> int:
        if not 0 <= operator.index(root) < self.comm.size:
            raise ValueError(f"the root is {root}; expected 0 to {self.comm.size - 1}")
        return operator.index(root)

    def block_of(self, extent: int) -> int:
        """It depends on the extent alone, so dimensions that conform are cut alike."""
        if self.block:
            return self.block
        owners = max(self.shape)
        rounds = -(-extent // (owners * LARGEST_DEFAULT_BLOCK))
        return -(-extent // (owners * rounds)) if extent else 1

    def count(self, axis: int, extent: int, block: int) -> int:
        """How many indices of an axis this rank holds."""
        rounds, rest = divmod(extent, block * self.shape[axis])
        return rounds * block + min(block, max(0, rest - self.place[axis] * block))

    def indices(self, axis: int, local: slice, block: int) -> Array:
        """The global indices of some local ones."""
        rounds, within = np.divmod(np.arange(local.start, local.stop), block)
        indices: Array = (rounds * self.shape[axis] + self.place[axis]) * block + within
        return indices

    def agreement(self, *terms: object, kinds: Kinds = KINDS) -> Agreement:
        self.require_open()
        return Agreement(self.comm, list(terms), kinds)

    def message(self) -> str:
        return str(library.gridmul_error(self.handle).decode(errors="replace"))

    def check(self, code: int) -> None:
        """Raises what a collective routine's code stands for, or the error of a rank that has abandoned it."""
        if code == BAD_ARGUMENT:
            exchange(self.comm, None, None)
        if code != SUCCESS:
            raise EXCEPTIONS[code](self.message())

    def abandon(self, error: Exception) -> NoReturn:
        """Raises an error on every rank, in place of the collective routine that the others are about to call.

        Every routine starts by agreeing on its arguments. Joining that with bad ones stops the other ranks, so a
        call that succeeds needs no message of its own.
        """
        if library.gridmul_potrf(self.handle, b"L", None) == BAD_ARGUMENT:
            exchange(self.comm, None, error)
        raise RuntimeError(self.message()) from error
