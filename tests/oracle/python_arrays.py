"""Usage: mpiexec python python_arrays.py. Seeded random expressions, files and decompositions, beside NumPy's."""
import importlib.util
import operator
import os
import random

import gridmul
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rng, generator = random.Random(comm.size), np.random.default_rng(comm.size)
TYPES = "float32", "float64", "complex64", "complex128"


def sample(shape, dtype):
    parts = generator.uniform(0.5, 2, (2, *shape)) * generator.choice([-1, 1], (2, *shape))
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)


def same(result, expected, roundings=50):
    expected = np.asarray(expected)
    bound = roundings * np.finfo(expected.dtype).eps * max(1, np.abs(expected).max(initial=0))
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype), (result, expected.shape, expected.dtype)
    if isinstance(result, gridmul.Matrix):
        assert np.all(np.abs(result.local - np.atleast_1d(expected)[np.ix_(*result.indices)]) <= bound)
        result = comm.bcast(result.gather())
    assert len(set(comm.allgather(np.asarray(result).tobytes()))) == 1 and np.all(np.abs(result - expected) <= bound), np.abs(result - expected).max() / bound


def placed(grid, whole):
    """The array as a distributed matrix, or as some view of a larger one."""
    if rng.random() < 0.3:
        return grid.spread(whole)
    flat, turns = whole.ndim == 1, rng.random() < 0.5
    sides, starts = (len(whole), 1) if flat else whole.shape, [rng.randrange(9) for _ in "rc"]
    larger = np.full([start + side + rng.randrange(3) for start, side in zip(starts, sides)], np.nan, whole.dtype)
    key = slice(starts[0], starts[0] + sides[0]), starts[1] if flat else slice(starts[1], starts[1] + sides[1])
    larger[key] = whole
    return (grid.spread(larger.T).T if turns else grid.spread(larger))[key]


def pair(grid, shape, dtype):
    whole = sample(shape, dtype)
    return placed(grid, whole), whole


def expression(grid, shape, dtype, depth):
    """The same random expression in distributed matrices and in arrays."""
    kind = rng.choice(["unary", "binary", "binary", "scalar", "broadcast", "array", "transpose", "product", "sum"]) if depth else None
    if kind is None:
        return pair(grid, shape, dtype)
    if kind == "transpose":
        return [each.T for each in expression(grid, shape[::-1], dtype, depth - 1)]
    if kind == "product":
        inner = (rng.randrange(6),)
        return [a @ b for a, b in zip(expression(grid, shape[:1] + inner, dtype, depth - 1), pair(grid, inner + shape[1:], dtype))]
    if kind == "sum" and len(shape) == 1:
        axis = rng.randrange(2)
        return [each.sum(axis) for each in expression(grid, (*shape, 3) if axis else (3, *shape), dtype, depth - 1)]
    first = expression(grid, shape, dtype, depth - 1)
    if kind in ("unary", "sum"):
        function = rng.choice([operator.neg, abs, np.conj, lambda a: np.sqrt(abs(a) + 1), lambda a: a.real, lambda a: a.imag, lambda a: a.copy()])
        return [function(each) for each in first]
    other_shape = shape if kind == "binary" else rng.choice([shape[-1:], (1,), (*shape[:-1], 1)])
    second = [rng.choice([2, -0.5, 1j])] * 2 if kind == "scalar" else [sample(other_shape, dtype)] * 2 if kind == "array" else pair(grid, other_shape, dtype)
    function = rng.choice([operator.add, operator.sub, operator.mul, operator.truediv, lambda a, b: b - a, lambda a, b: b * a])
    return [function(a, b) for a, b in zip(first, second)]


def expressions(grid, dtype):
    shape = tuple(rng.choice([0, 1, 7, 23, 40]) for _ in range(rng.choice([1, 2, 2])))
    same(*expression(grid, shape, dtype, rng.randint(1, 3)))


def entries(grid, dtype):
    n = rng.randint(4, 30)
    (a, whole), (x, vector) = pair(grid, (n, n), dtype), pair(grid, (n,), dtype)
    for use in (lambda a, x: a[2, -1], lambda a, x: a[1], lambda a, x: a[..., 3], lambda a, x: x[-2], lambda a, x: a.trace(1), lambda a, x: a[1:].diagonal(-1),
                lambda a, x: np.sum(a), lambda a, x: a.mean(0), lambda a, x: x[:, None] - x[None], lambda a, x: a / (x @ x.conj()), lambda a, x: abs(a).max(),
                lambda a, x: np.mean(a), lambda a, x: np.min(abs(a)), lambda a, x: a.real.max(0), lambda a, x: np.min(a.T.real, axis=1),
                lambda a, x: a + a.T, lambda a, x: a[3:1], lambda a, x: a[2] @ a, lambda a, x: a + a[:, :1].astype("complex128")):
        same(use(a, x), use(whole, vector), 50 * n)
    assert len(a) == n and np.isclose(complex(x @ x), vector @ vector, atol=1e-3) and (abs(a) > 1).sum() == (abs(whole) > 1).sum()
    for target, other in (a, x), (whole, vector):
        target += target.T
        target[1:] = target[:-1]
        target[:, 2] = other
        target[1:3, 1:] *= 2
        target[0, 1] = 7
        np.subtract(target[2], other, out=target.T[1])
    same(a, whole)
    whole[1, :3] = np.inf, -0.0, np.nan
    assert comm.bcast(np.multiply(1, placed(grid, whole.real)).gather()).tobytes() == whole.real.tobytes()


def files(grid, dtype):
    a, whole = pair(grid, rng.choice([(17, 9), (1, 30), (40,), (0, 3), (2, 1)]), dtype)
    for name in ["a.npy"] + ["a.h5:group/a"] * bool(importlib.util.find_spec("h5py")):
        grid.save(name, a)
        same(grid.load(name), whole, 0)
    assert np.array_equal(np.load("a.npy"), whole) and not [name for name in os.listdir() if name.startswith(".gridmul")]
    if name != "a.npy":
        import h5py
        grid.save("a.h5:other", grid.eye(3))
        with h5py.File("a.h5") as file:
            assert np.array_equal(file["group/a"], whole) and np.array_equal(file["other"], np.eye(3))
    counts = np.asfortranarray(generator.integers(-9, 9, (11, 5)).astype(">i2"))
    if comm.rank == 0:
        np.save("counts.npy", counts)
    comm.Barrier()
    same(grid.load("counts.npy"), counts.astype(float), 0)


def solvers(grid, dtype):
    n = rng.randint(1, 40)
    general = sample((n, n), dtype) + 4 * np.eye(n, dtype=dtype)[::-1] * np.dtype(dtype).type(np.sqrt(n))
    definite, (b, sides) = general @ general.conj().T, pair(grid, rng.choice([(n,), (n, 3)]), dtype)
    a, factor = placed(grid, general), grid.cholesky(placed(grid, definite))
    same(grid.inv(a), np.linalg.inv(general))
    same(grid.lu_solve(grid.lu_factor(a), b, 2), np.linalg.solve(general.conj().T, sides))
    same(grid.cho_solve((factor, True), b), np.linalg.solve(definite, sides))
    same(grid.cho_solve((factor.conj().T, False), b), np.linalg.solve(definite, sides))
    for found, expected in zip(grid.slogdet(a), np.linalg.slogdet(general)):
        same(found, expected, 20 * n)
    assert grid.slogdet(grid.zeros((3, 3), dtype)) == (0, -np.inf)
    for order in None, "nuc", 1, -1, 2, np.inf:
        same(grid.norm(a, order), np.linalg.norm(general, order))
    for order in None, 1, 3, np.inf:
        same(grid.norm(a[0], order), np.linalg.norm(general[0], order).astype(np.finfo(dtype).dtype))
    same(grid.norm(a, axis=1), np.linalg.norm(general, axis=1))


def decompositions(grid, dtype):
    m, n = rng.randint(1, 40), rng.randint(1, 40)
    (a, whole), (b, sides), count = pair(grid, (m, n), dtype), pair(grid, (m,), dtype), min(m, n)
    mode = rng.choice(["reduced", "complete"])
    for found, expected in zip(grid.qr(a, mode), np.linalg.qr(whole, mode)):
        same(found, expected, 50 * np.linalg.cond(whole[:, :count]))
    same(grid.lstsq(a, b), np.linalg.lstsq(whole, sides, None)[0], 50 * np.linalg.cond(whole))
    u, values, vh = grid.svd(a)
    same(u * values @ vh, whole, 500)
    same(grid.svd(a, compute_uv=False), np.linalg.svd(whole, compute_uv=False))
    gram, first = whole @ whole.conj().T, rng.randrange(m)
    values, vectors = grid.eigh(placed(grid, np.tril(gram)), subset_by_index=(first, m - 1))
    same(values, np.linalg.eigvalsh(gram)[first:])
    same(placed(grid, gram) @ vectors, comm.bcast((vectors * values).gather()), 500)
    same(grid.eigh(placed(grid, gram), 2 * grid.eye(m, dtype=dtype), eigvals_only=True), np.linalg.eigvalsh(gram) / 2)


for rows in range(1, comm.size + 1):
    if comm.size % rows == 0:
        with gridmul.Context(comm, grid=(rows, comm.size // rows), block=rng.choice([None, 1, 3, 8])) as context:
            for check in [expressions] * 40 + [entries, files, files, solvers, decompositions] * 2:
                check(context, rng.choice(TYPES))
if comm.rank == 0:
    print("all agree")
