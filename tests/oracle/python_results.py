"""Usage: mpiexec python python_results.py. Compares the Python package's results with NumPy's."""
import itertools

import gridmul
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
random = np.random.default_rng(1)
TYPES = "float32", "float64", "complex64", "complex128"


def sample(shape, dtype="float64"):
    """The same on every rank. Small whole numbers make products exact."""
    real, imaginary = random.integers(-4, 5, (2, *shape))
    return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def on_root(array, root=0):
    return array if comm.rank == root else None


def same(result, expected, tolerance=0.0, root=0):
    """Checks the gathered matrix and, for a distributed one, each rank's part too."""
    if isinstance(result, gridmul.Matrix):
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype), (result, expected.shape, expected.dtype)
        assert comm.allreduce(result.local.size) == expected.size
        np.testing.assert_allclose(result.local, np.atleast_1d(expected)[np.ix_(*result.indices)], 0, tolerance)
        result = result.gather(root)
    if comm.rank != root:
        assert result is None
        return
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype), (result.shape, result.dtype, expected.shape, expected.dtype)
    np.testing.assert_allclose(result, expected, 0, tolerance)


def disguises(array):
    """Arrays with the same entries that lie differently in memory."""
    yield np.ascontiguousarray(array)
    yield np.asfortranarray(array)
    yield array[::-1, ::-1].copy()[::-1, ::-1]
    yield np.repeat(np.repeat(array, 2, 0), 3, 1)[::2, ::3]
    yield np.asfortranarray(array).astype(array.dtype.newbyteorder())
    yield np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def whole_arrays(grid):
    last = comm.size - 1
    for dtype in TYPES:
        a, b = sample((13, 7), dtype), sample((7, 9), dtype)
        for disguised in disguises(a):
            same(grid.spread(on_root(disguised)), a)
        for flat in np.broadcast_to(a[:1], a.shape), np.broadcast_to(a[:, :1], a.shape), a[::-2, 3]:
            same(grid.spread(on_root(flat, last), last), flat, root=last)
    for left, right in list(zip(disguises(a), reversed(list(disguises(b)))))[::2]:
        same(gridmul.matmul(on_root(left), on_root(right), comm), a @ b)
    same(gridmul.matmul(on_root(a.tolist(), last), on_root(b[:, 0], last), comm, last), a @ b[:, 0], root=last)
    small, narrow = sample((5, 5), "int8"), sample((5, 5), "float32")
    same(gridmul.matmul(small, narrow, comm), small @ narrow)
    for given, held in ("bool", "float64"), ("uint8", "float64"), (">i4", "float64"), ("float16", "float32"):
        same(grid.spread(small.astype(given)), small.astype(given).astype(held))
    same(grid.spread(np.array([2**53, -2**53])), np.array([2.0**53, -2.0**53]))
    special = np.array([[complex(np.inf, 1), complex(2, np.nan)], [3, complex(0, -np.inf)]])
    for kept in grid.spread(special), grid.spread(special.T).T.copy():
        assert kept.local.tobytes() == special[np.ix_(*kept.indices)].tobytes()


def products(grid):
    for left, right in itertools.product(TYPES, TYPES):
        a, b = sample((11, 6), left), sample((6, 8), right)
        same(grid.spread(a) @ grid.spread(b), a @ b)
    for shapes in ((9, 5), (5,)), ((5,), (5, 9)), ((5,), (5,)), ((4, 0), (0, 3)), ((0, 4), (4, 3)), ((1, 1), (1, 1)), ((300, 140), (140, 270)):
        a, b = map(sample, shapes)
        for turns in itertools.product((False, True), repeat=2):
            left, right = (grid.spread(array.T).T if turn else grid.spread(array) for array, turn in zip((a, b), turns))
            same(left @ right, np.asarray(a @ b))
    a, b = sample((10, 10), "complex128"), sample((10, 7))
    left, right = grid.spread(a), grid.spread(b)
    same(left.conj().T @ right, a.conj().T @ b)
    for out in grid.zeros((10, 7), complex), grid.zeros((7, 10), complex).T:
        out.local = np.nan
        assert grid.matmul(left, right, out=out) is out
        same(out, a @ b)
    same(grid.matmul(left, left.T, out=left), a @ a.T)


def memory(grid):
    whole = np.add.outer(100.0 * np.arange(12), np.arange(9))
    a = grid.fromfunction(lambda i, j: 100 * i + j, (12, 9))
    same(a, whole)
    same(grid.fromfunction(lambda i: 1j * i, 7, "complex64"), 1j * np.arange(7, dtype="float32"))
    turned, copy = a.T, a.copy()
    a.local += 1
    same(turned, whole.T + 1)
    same(copy, whole)
    # A dropped result's memory is used again, but not while a view of it lives.
    square = (whole + 1).T @ (whole + 1)
    first = turned @ a
    view, expected, address = first.local[::-1], square[np.ix_(*first.indices)][::-1], first.local.ctypes.data
    del first
    second = copy.T @ copy
    assert np.array_equal(view, expected)
    del view
    assert grid._grid.pool.spares and (turned @ a).local.ctypes.data == address
    same(second, whole.T @ whole)
    grid.release()
    assert not grid._grid.pool.spares
    same(turned @ a, square)


def solves(grid):
    n = 21
    for dtype, right in ("float32", (n, 4)), ("float64", (n,)), ("complex64", (n,)), ("complex128", (n, 30)):
        tolerance = 200 * np.finfo(dtype).eps
        # Its rows are shuffled, so it needs pivoting.
        dominant = (sample((n, n), dtype) / 64 + 2 * np.eye(n)).astype(dtype)
        a, b = dominant[random.permutation(n)], sample(right, "float32")
        spread_a, spread_b = grid.spread(a), grid.spread(b)
        same(grid.solve(spread_a, spread_b), np.linalg.solve(a, b), tolerance)
        same(grid.solve(spread_a.T, spread_a.T), np.eye(n, dtype=dtype), tolerance)
        same(spread_a, a)
        same(spread_b, b)

        definite = dominant @ dominant.conj().T
        factor = np.linalg.cholesky(definite)
        half = np.where(np.tri(n, dtype=bool), definite, np.nan).astype(dtype)
        spread_half = grid.spread(half)
        same(grid.cholesky(spread_half), factor, tolerance)
        same(grid.cholesky(spread_half.conj().T, upper=True), factor.conj().T, tolerance)
        same(spread_half, half)

        views = grid.spread(dominant), grid.spread(dominant.T).T
        for view, trans, lower in itertools.product(views, "NTC", (False, True)):
            unit = bool(random.integers(2))
            triangle = np.tril(dominant) if lower else np.triu(dominant)
            if unit:
                np.fill_diagonal(triangle, 1)
            op = {"N": triangle, "T": triangle.T, "C": triangle.conj().T}[trans]
            same(grid.solve_triangular(view, spread_b, "NTC".index(trans) if unit else trans, lower, unit), np.linalg.solve(op, b), tolerance)
        same(spread_b, b)
    narrow, wide = np.diag(np.float32([2, 4])), np.array([1j, 2])
    for solve in grid.solve, grid.solve_triangular:
        same(solve(grid.spread(narrow), grid.spread(wide)), np.array([0.5j, 0.5]))
        same(solve(grid.zeros((0, 0)), grid.zeros((0, 2))), np.zeros((0, 2)))


def part_of_the_ranks():
    half = comm.Split(comm.rank % 2)
    a = np.full((3, 3), 1.0 + comm.rank % 2)
    with gridmul.Context(half) as grid:
        leads = half.rank == 0
        half.Free()
        spread = grid.spread(a)
        square = (spread @ spread).gather()
    assert np.array_equal(square, a @ a) if leads else square is None


with gridmul.Context(comm) as default:
    for check in whole_arrays, products, memory, solves:
        check(default)
with gridmul.Context(comm, grid=(comm.size, 1), block=2) as column:
    assert np.array_equal(column.zeros((40, 3)).indices[0], np.flatnonzero(np.arange(40) // 2 % comm.size == comm.rank))
    for check in memory, solves:
        check(column)
part_of_the_ranks()
# A context that is never closed must not spoil the end of the program.
forgotten = gridmul.Context(comm).zeros(3)
if comm.rank == 0:
    print("all agree")
