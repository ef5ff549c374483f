"""Turns an error on any rank into the same exception on all."""
from __future__ import annotations

import zlib
from typing import Any, Callable, TypeVar

import numpy as np
from mpi4py import MPI

T = TypeVar("T")

# Other classes may not survive pickling, so each travels as the first of these that it is.
Kinds = tuple[type[Exception], ...]
KINDS: Kinds = (np.linalg.LinAlgError, TypeError, ValueError, MemoryError, IndexError, FloatingPointError, ArithmeticError, RuntimeWarning)
FILE_KINDS: Kinds = (*KINDS, FileNotFoundError, PermissionError, IsADirectoryError, OSError, KeyError, ImportError)


def exchange(comm: MPI.Comm, value: Any, error: Exception | None, kinds: Kinds = KINDS) -> list[Any]:
    """Returns every rank's value, or raises the error of the lowest rank that has one."""
    fault = None
    if error is not None:
        known = (kind(str(error)) for kind in kinds if isinstance(error, kind))
        fault = next(known, RuntimeError(f"{type(error).__name__}: {error}"))
    values, faults = zip(*comm.allgather((value, fault)))
    for fault in faults:
        if fault is not None:
            raise fault from (None if error is None or type(error) is type(fault) else error)
    return list(values)


def from_each(comm: MPI.Comm, work: Callable[[], T], kinds: Kinds = KINDS) -> list[T]:
    """Does this rank's work, and returns every rank's result."""
    try:
        value = work()
    except Exception as error:
        return exchange(comm, None, error, kinds)
    return exchange(comm, value, None)


def unanimous(values: list[T], what: str) -> T:
    for rank, value in enumerate(values):
        if value != values[0]:
            raise ValueError(f"the ranks differ in {what}: rank 0 has {values[0]}, and rank {rank} has {value}")
    return values[0]


class Agreement:
    """A block of local work, at whose end all ranks raise if any has, or if their lists of terms differ.

    When all is well, that takes one all-reduce of three numbers.
    """

    def __init__(self, comm: MPI.Comm, terms: list[object], kinds: Kinds) -> None:
        self.comm, self.terms, self.kinds = comm, terms, kinds

    def __enter__(self) -> list[object]:
        return self.terms

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is not None and not isinstance(error, Exception):
            return
        text = repr(self.terms)
        key = zlib.crc32(text.encode())
        most = np.array([error is not None, key, -key], np.int64)
        self.comm.Allreduce(MPI.IN_PLACE, most, MPI.MAX)
        if most[0] or most[1] != -most[2]:
            unanimous(exchange(self.comm, text, error, self.kinds), "their arguments")
