"""Turns an error on any rank into the same exception on all."""
from __future__ import annotations

from typing import Any, Callable, TypeVar

import numpy as np
from mpi4py import MPI

T = TypeVar("T")

# Other classes may not survive pickling, so each travels as the first of these that it is.
KINDS = (np.linalg.LinAlgError, TypeError, ValueError, MemoryError, IndexError, ArithmeticError)


def exchange(comm: MPI.Comm, value: Any, error: Exception | None) -> list[Any]:
    """Returns every rank's value, or raises the error of the lowest rank that has one."""
    fault = None
    if error is not None:
        known = (kind(str(error)) for kind in KINDS if isinstance(error, kind))
        fault = next(known, RuntimeError(f"{type(error).__name__}: {error}"))
    values, faults = zip(*comm.allgather((value, fault)))
    for fault in faults:
        if fault is not None:
            raise fault from (None if error is None or type(error) is type(fault) else error)
    return list(values)


def from_each(comm: MPI.Comm, work: Callable[[], T]) -> list[T]:
    """Does this rank's work, and returns every rank's result."""
    try:
        value = work()
    except Exception as error:
        return exchange(comm, None, error)
    return exchange(comm, value, None)


def unanimous(values: list[T], what: str) -> T:
    for rank, value in enumerate(values):
        if value != values[0]:
            raise ValueError(f"the ranks differ in {what}: rank 0 has {values[0]}, and rank {rank} has {value}")
    return values[0]
