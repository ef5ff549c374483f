"""Usage: mpiexec python python_errors.py, on two ranks or more. Every misuse is the same exception on every rank."""
import os

import gridmul
import numpy as np
from mpi4py import MPI
from numpy.linalg import LinAlgError

comm = MPI.COMM_WORLD
is_last = comm.rank == comm.size - 1
eye = np.eye(4)


def refused(kind, words, function, *arguments, **options):
    try:
        function(*arguments, **options)
        outcome = None, "nothing was raised"
    except Exception as error:
        outcome = type(error), str(error)
    outcomes = comm.allgather(outcome)
    assert outcome[0] is kind and words in outcome[1] and len(set(outcomes)) == 1, (kind, words, outcomes)


def on_root(value):
    return value if comm.rank == 0 else None


class Unreadable:
    def __array__(self, *_, **__):
        raise OSError("the disk is gone")


def bad_arrays(grid):
    for kind, words, value in (
            (TypeError, "2**53", np.array([[2**53 + 1]])), (TypeError, "2**53", np.array([-2**63])),
            (TypeError, "2**53", np.array([2**64 - 1], ">u8")), (TypeError, "exactly", eye.astype(np.longdouble)),
            (TypeError, "exactly", eye.astype(np.clongdouble)), (TypeError, "object", eye.astype(object)),
            (TypeError, "exactly", [["1"]]), (TypeError, "exactly", np.zeros(2, "m8[s]")), (TypeError, "mask", np.ma.masked_equal(eye, 0)),
            (TypeError, "None", None), (ValueError, "(2, 2, 2)", np.ones((2, 2, 2))), (ValueError, "()", 1.0),
            (RuntimeError, "the disk is gone", Unreadable())):
        refused(kind, words, grid.spread, on_root(value))
    refused(TypeError, "2**53", gridmul.matmul, on_root(eye), on_root(np.full((4, 4), 2**62 + 1)), comm)
    refused(ValueError, "(4, 4) and (3, 4)", gridmul.matmul, on_root(eye), on_root(eye[:3]), comm)
    refused(ValueError, "the root is", grid.spread, eye, comm.size)
    refused(ValueError, "differ in the root", grid.spread, eye, comm.rank)
    refused(ValueError, "differ in shape", grid.zeros, (4, 4 + is_last))
    refused(TypeError, "int32", grid.zeros, 4, "int32")
    refused(MemoryError, "allocate", grid.zeros, (2**28, 2**28))
    refused(ArithmeticError, "zero", grid.fromfunction, lambda i, j: 1 // (not is_last), (40, 40))
    refused(TypeError, "complex", grid.fromfunction, lambda i, j: 1j, (40, 40))


def bad_operands(grid):
    a, wide, ones = grid.spread(eye), grid.spread(eye[:3]), grid.spread(np.ones((4, 4)))
    refused(ValueError, "(4, 4) and (3, 4)", lambda: a @ wide)
    refused(ValueError, "(4, 4) and (3, 4)", lambda: a @ (wide if is_last else a))
    refused(ValueError, "ranks differ", lambda: a @ (wide.T if is_last else a))
    refused(TypeError, "spread", lambda: a @ eye)
    refused(TypeError, "Matrix", lambda: eye @ a)
    refused(TypeError, "gather", np.asarray, a)
    refused(ValueError, "out has shape", grid.matmul, a, a, out=wide)
    refused(TypeError, "out has type", grid.matmul, a, a, out=grid.zeros((4, 4), "float32"))
    refused(MemoryError, "allocate", grid.matmul, grid.zeros((2**28, 0)), grid.zeros((0, 2**28)))
    refused(ValueError, "the root is", a.gather, -1 if is_last else 0)
    refused(ValueError, "ranks differ", a.gather, comm.rank)
    refused(LinAlgError, "square", grid.cholesky, wide)
    refused(LinAlgError, "square", grid.solve, wide, wide)
    refused(ValueError, "conform", grid.solve, a, wide if is_last else a)
    refused(ValueError, "trans is", grid.solve_triangular, a, a, "X")
    refused(LinAlgError, "singular", grid.solve, ones, a)
    # The tests turn warnings into errors.
    refused(gridmul.LinAlgWarning, "Ill-conditioned", grid.solve, grid.fromfunction(lambda i, j: 1 / (i + j + 1), (40, 40)).T, grid.zeros(40))
    refused(LinAlgError, "positive definite", grid.cholesky, ones)
    refused(LinAlgError, "singular", grid.solve_triangular, grid.zeros((4, 4)), a)
    refused(ValueError, "run.verify", grid.set, "run.verify", "perhaps" if is_last else "off")
    assert np.array_equal((a @ ones).local, ones.local)


def bad_arithmetic(grid):
    a, wide = grid.spread(eye), grid.spread(eye[:3])
    refused(ValueError, "broadcast", lambda: a + (wide if is_last else a))
    refused(ValueError, "ranks differ", lambda: a * comm.rank)
    refused(ValueError, "ranks differ", lambda: a - (a.T if is_last else a))
    refused(ValueError, "ranks differ", lambda: a * np.full(4, comm.rank))
    refused(TypeError, "complex", np.add, a, 1j, out=a)
    refused(RuntimeWarning, "divide", lambda: 1 / a[:1, 1:2])
    refused(IndexError, "out of bounds", lambda: a[0, 3 + is_last])
    refused(IndexError, "step", lambda: a[::2])
    refused(ValueError, "axis 2", a.sum, 2)
    refused(ValueError, "ambiguous", bool, a)
    refused(TypeError, "not one number", float, a)
    refused(TypeError, "int32", a.astype, "int32")
    refused(ValueError, "subset_by_index", grid.eigh, a, subset_by_index=(0, 3 + is_last))
    refused(ValueError, "inf or NaN", grid.svd, a + np.nan)
    refused(LinAlgError, "B is not positive definite", grid.eigh, a, -a)
    refused(LinAlgError, "lacks full rank", grid.lstsq, wide.T * 0 + 1, a)
    refused(gridmul.LinAlgWarning, "exactly zero", grid.lu_factor, 0 * a)


def bad_files(grid):
    grid.save("kept.npy", grid.eye(4))
    if comm.rank == 0:
        with open("kept.npy", "rb") as whole, open("short.npy", "wb") as short:
            short.write(whole.read()[:-8])
    refused(FileNotFoundError, "absent.npy", grid.load, "absent.npy" if is_last else "kept.npy")
    refused(ValueError, "", grid.load, "short.npy")
    refused(FileNotFoundError, "folder", grid.save, "absent/a.npy", grid.eye(2))
    refused(TypeError, "spread", grid.save, "kept.npy", eye)
    refused(ValueError, "npy and HDF5", grid.save, "a.mtx", grid.eye(2))
    # Only the last rank finds the disk full.
    sync, os.fsync = os.fsync, lambda descriptor: os.write(os.open("/dev/full", os.O_WRONLY), b"x") if is_last else None
    refused(OSError, "No space", grid.save, "kept.npy", grid.zeros((60, 60)))
    os.fsync = sync
    comm.Barrier()
    assert np.array_equal(np.load("kept.npy"), eye) and not [name for name in os.listdir() if name.startswith(".gridmul")]


def bad_contexts(grid):
    refused(ValueError, "does not suit", gridmul.Context, comm, grid=(comm.size, 1 + is_last))
    refused(ValueError, "differ in grid or block", gridmul.Context, comm, block=1 + is_last)
    refused(ValueError, "the block is", gridmul.Context, comm, block=0)
    refused(ValueError, "intracommunicator", gridmul.Context, MPI.COMM_NULL)
    refused(TypeError, "communicator", gridmul.Context, None)
    a = grid.spread(eye)
    with gridmul.Context(comm) as other:
        b = other.spread(np.ones((4, 4)))
        view = b.local
        refused(ValueError, "different contexts", lambda: a @ b)
        refused(ValueError, "different contexts", grid.cholesky, b)
        refused(ValueError, "different contexts", grid.matmul, a, a, out=b)
    other.close()
    for use in lambda: b @ b, lambda: a @ b, lambda: b.local, b.gather, b.copy, other.release, lambda: other.spread(eye), lambda: other.solve(b, b):
        refused(ValueError, "closed", use)
    assert (view == 1).all()


context = gridmul.Context(comm)
for check in bad_arrays, bad_operands, bad_arithmetic, bad_files, bad_contexts:
    check(context)
late, rank = context.zeros((2, 2)), comm.rank
MPI.Finalize()
for use in late.gather, gridmul.Context:
    with np.testing.assert_raises_regex(RuntimeError, "MPI is not running"):
        use()
if rank == 0:
    print("all agree")
