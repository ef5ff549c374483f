"""Calls the routines beyond gemm on seeded random cases, and compares the results with NumPy's and SciPy's.

Usage, under the launcher: routines.py RANKS library|scalapack KIND SEED COUNT
"""
import random
import sys

import numpy as np
import scipy.linalg

import decompositions
import eigen_cases
import extremes
from arrays import TYPES, applied, mpi, uniform
from doors import LibraryDoor, Operand, ScalapackDoor


def size(rng):
    return rng.choice([rng.randint(0, 5), rng.randint(1, 60), rng.randint(100, 330), rng.randint(100, 330), rng.randint(500, 700)])


def named(order, uplo, strict=False):
    return np.tri(order, k=-strict, dtype=bool) if uplo == "L" else np.tri(order, k=-strict, dtype=bool).T


def poisoned(matrix, kept, diagonal=0):
    """NaN wherever a routine may not look. `diagonal` is added to the imaginary parts that it must ignore."""
    result = np.where(kept, matrix, np.nan).astype(matrix.dtype)
    if matrix.dtype.kind == "c":
        result.imag[np.diag_indices(len(matrix))] += diagonal
    return result


def close(found, expected, bound, dtype):
    return np.all(np.abs(found - expected) <= 8 * np.finfo(dtype).eps * bound + np.finfo(dtype).tiny)


def scalars(rng, dtype):
    values = [1, 1, -1, 0.5] + ([2 - 4j, 1j] if "complex" in dtype else [])
    return np.dtype(dtype).type(rng.choice(values * 3 + [0])), np.dtype(dtype).type(rng.choice(values + [0, 0]))


def rank_update(door, rng, generator, dtype):
    name = rng.choice(["syrk", "syr2k"] + ["herk", "her2k"] * ("complex" in dtype))
    flip, uplo, n, k = "C" if "her" in name else "T", rng.choice("LU"), size(rng), size(rng)
    trans, (alpha, beta) = rng.choice("N" + flip), scalars(rng, dtype)
    alpha, beta = alpha.real if name == "herk" else alpha, beta.real if flip == "C" else beta
    wholes = [uniform(generator, (n, k) if trans == "N" else (k, n), dtype) for _ in range(1 + ("2" in name))]
    initial, kept = uniform(generator, (n, n), dtype), named(n, uplo)
    inputs, c = [Operand(door, whole, rng) for whole in wholes], Operand(door, poisoned(initial, kept & (beta != 0)), rng)
    assert door.call(name, uplo + trans, (n, k), alpha, *inputs, beta, c) == 0, door.error()
    product = alpha * applied(wholes[0], trans).astype(complex) @ applied(applied(wholes[-1], trans), flip)
    expected = product + ("2" in name) * applied(product, flip) + beta * initial
    if flip == "C" and not (beta == 1 and alpha * k == 0):
        expected.imag[np.diag_indices(n)] = 0
    found = c.values()
    assert close(found[kept], expected[kept], 2 * abs(alpha) * k + abs(beta), dtype), (name, uplo, trans, n, k, alpha, beta)
    assert flip != "C" or np.array_equal(found.diagonal().imag, expected.diagonal().imag)
    assert c.is_unchanged(but=kept) and all(operand.is_unchanged() for operand in inputs)


def symmetric_product(door, rng, generator, dtype):
    name, side, uplo, m, n = rng.choice(["symm"] + ["hemm"] * ("complex" in dtype)), rng.choice("LR"), rng.choice("LU"), size(rng), size(rng)
    k, (alpha, beta) = m if side == "L" else n, scalars(rng, dtype)
    half, b, initial = (uniform(generator, shape, dtype) for shape in ((k, k), (m, n), (m, n)))
    full = half + applied(half, "C" if name == "hemm" else "T")
    a, b_in = Operand(door, poisoned(full, named(k, uplo), np.nan if name == "hemm" else 0), rng), Operand(door, b, rng)
    c = Operand(door, initial if beta != 0 else initial * np.nan, rng)
    assert door.call(name, side + uplo, (m, n), alpha, a, b_in, beta, c) == 0, door.error()
    expected = alpha * (full.astype(complex) @ b if side == "L" else b @ full.astype(complex)) + beta * initial
    assert close(c.values(), expected, 2 * abs(alpha) * k + abs(beta), dtype), (name, side, uplo, m, n, alpha, beta)
    assert c.is_unchanged(but=True) and a.is_unchanged() and b_in.is_unchanged()


def hard_triangle(rng, generator, order, uplo, dtype):
    """A factor of a matrix whose condition is near 1 / eps, perhaps graded and far from 1 in size."""
    if order == 0:
        return np.zeros((0, 0), dtype)
    left, right = (np.linalg.qr(uniform(generator, (order, order), dtype))[0] for _ in "lr")
    upper = np.linalg.qr(left * np.logspace(0, rng.choice([0, 1]) * np.log10(np.finfo(dtype).eps * 50), order) @ right, "r")
    reach = np.log10(np.finfo(dtype).max)
    upper = upper * np.logspace(0, rng.choice([0, 0, reach / 8]), order) * 10.0 ** rng.choice([0, 0, reach / 2, -reach / 2])
    return (upper if uplo == "U" else upper.T).astype(dtype)


def triangular(door, rng, generator, dtype, name):
    side, uplo, trans, diag, m, n = rng.choice("LR"), rng.choice("LU"), rng.choice("NTC"), rng.choice("NNU"), size(rng), size(rng)
    k, alpha = m if side == "L" else n, scalars(rng, dtype)[0]
    if name == "trsm" and diag == "N" and k < 400:
        triangle = hard_triangle(rng, generator, k, uplo, dtype)
    else:
        triangle = (named(k, uplo, True) * uniform(generator, (k, k), dtype) / np.sqrt(k + 1) + np.eye(k) * (1 if diag == "U" else -2)).astype(dtype)
    initial = uniform(generator, (m, n), dtype)
    a, b = Operand(door, poisoned(triangle, named(k, uplo, diag == "U")), rng), Operand(door, initial, rng)
    assert door.call(name, side + uplo + trans + diag, (m, n), alpha, a, b) == 0, door.error()
    op, found = applied(triangle, trans).astype(complex), b.values()
    factor, product = (initial * complex(alpha), found) if name == "trmm" else (found, initial * complex(alpha))
    factors = (op, factor) if side == "L" else (factor, op)
    assert close(product, factors[0] @ factors[1], (np.sqrt(k) + 1) * np.abs(factors[0]) @ np.abs(factors[1]), dtype), (name, side, uplo, trans, diag, m, n, alpha)
    assert b.is_unchanged(but=True) and a.is_unchanged()


def addition(door, rng, generator, dtype):
    trans, m, n, (alpha, beta) = rng.choice("NTC"), size(rng), size(rng), scalars(rng, dtype)
    whole, initial = uniform(generator, (m, n) if trans == "N" else (n, m), dtype), uniform(generator, (m, n), dtype)
    a, c = Operand(door, whole, rng), Operand(door, initial if beta != 0 else initial * np.nan, rng)
    if isinstance(door, ScalapackDoor) and trans != "N" and rng.random() < 0.7:
        door.call("tran" + {"T": "u", "C": "c"}[trans] * ("complex" in dtype), "", (m, n), alpha, a, beta, c)
    else:
        assert door.call("geadd", trans, (m, n), alpha, a, beta, c) == 0, door.error()
    assert close(c.values(), alpha * applied(whole, trans).astype(complex) + beta * initial, abs(alpha) + abs(beta), dtype), (trans, m, n, alpha, beta)
    assert c.is_unchanged(but=True) and a.is_unchanged()


def products(door, rng, generator, dtype):
    door.prepare(rng)
    rng.choice([rank_update, rank_update, symmetric_product, addition, lambda *given: triangular(*given, "trmm")])(door, rng, generator, dtype)


def positive_definite(rng, generator, order, dtype):
    half = uniform(generator, (order, order), dtype).astype(complex if "complex" in dtype else float)
    scales = np.logspace(0, rng.choice([0, np.log10(np.finfo(dtype).max) / 3]) * rng.choice([-1, 1]), order)
    whole = ((half @ half.conj().T + order * order * np.finfo(dtype).eps * np.eye(order)) * np.outer(scales, scales)).astype(dtype)
    return np.tril(whole, -1) + np.tril(whole, -1).conj().T + np.diag(whole.diagonal().real)


def backward_error(a, x, b, dtype):
    """Over that of a stable solve, whose factors may have grown a little."""
    return np.all(np.abs(a.astype(complex) @ x - b) <= 8 * (len(a) + 1) * np.finfo(dtype).eps * (np.abs(a).sum(1).max(initial=0) * np.abs(x).max(0, initial=0)))


def cholesky(door, rng, generator, dtype):
    uplo, n = rng.choice("LU"), size(rng)
    whole, kept, fails_at = positive_definite(rng, generator, n, dtype), named(n, uplo), rng.randrange(n) if n and rng.random() < 0.25 else None
    if fails_at is not None:
        whole[fails_at, fails_at] = rng.choice([0, -1] + [np.nan] * isinstance(door, LibraryDoor))
    a = Operand(door, poisoned(whole, kept, 3), rng)
    if isinstance(door, ScalapackDoor):
        info = door.info("potrf", uplo, (n,), a)
        assert info == (0 if fails_at is None else door.info("potrf", uplo, (n,), Operand(door, whole, rng, a), own=True)), (info, fails_at)
    else:
        assert door.call("potrf", uplo, (n,), a) == (0 if fails_at is None else 4), door.error()
        assert fails_at is None or f"column {fails_at}," in door.error()
    assert a.is_unchanged(but=kept)
    if fails_at is not None:
        return
    lower = applied(np.where(kept, a.values(), 0), "N" if uplo == "L" else "C")
    assert close(lower @ lower.conj().T, whole, (np.sqrt(n) + 1) * np.abs(lower) @ np.abs(lower).T, dtype), (uplo, n)
    if isinstance(door, LibraryDoor):
        sides = uniform(generator, (n, size(rng)), dtype)
        b = Operand(door, sides, rng)
        assert door.call("potrs", uplo, (), a, b) == 0, door.error()
        assert backward_error(whole, b.values(), sides, dtype) and b.is_unchanged(but=True)


def scalapack_pivots(door, a, m, n):
    """Runs p?getrf, and returns its `info`, its local pivots, and all pivots from 0."""
    local, rows = np.full(len(a.array.mine[0]) + door.block, -5, np.int32), a.array.mine[0] - a.offset[0]
    info = door.info("getrf", "", (m, n), a, local)
    used, pivots = np.flatnonzero((rows >= 0) & (rows < min(m, n))), np.zeros(min(m, n), complex)
    pivots[rows[used]] = local[used] - 1 - a.offset[0]
    return info, local, (a.summed(pivots).real / door.grid.shape[1]).astype(np.int64)


def lu(door, rng, generator, dtype):
    m = size(rng)
    n, reach = rng.choice([m, m, size(rng)]), np.log10(np.finfo(dtype).max)
    whole, k = (uniform(generator, (m, n), dtype) * np.logspace(0, rng.choice([0, reach / 4]), m)[:, None] * 10.0 ** rng.choice([0, 0, -reach / 2])).astype(dtype), min(m, n)
    singular_at = rng.randrange(k) if k and rng.random() < 0.25 else None
    if singular_at is not None:
        whole[:, singular_at] = 0
    a, pivots = Operand(door, whole, rng), np.full(k, -1, np.int64)
    if isinstance(door, ScalapackDoor):
        info, local, pivots = scalapack_pivots(door, a, m, n)
        assert info == (0 if singular_at is None else singular_at + 1)
    else:
        assert door.call("getrf", "", (), a, pivots) == (0 if singular_at is None else 4), door.error()
        assert singular_at is None or f"column {singular_at}," in door.error()
    factors, swapped = a.values(), whole.copy()
    for row, pivot in enumerate(pivots):
        swapped[[row, pivot]] = swapped[[pivot, row]]
    lower, upper = np.tril(factors, -1)[:, :k] + np.eye(m, k), np.triu(factors)[:k]
    assert close(lower @ upper, swapped, (np.sqrt(k) + 1) * np.abs(lower) @ np.abs(upper), dtype) and a.is_unchanged(but=True), (m, n)
    # In double precision no two candidates are close enough for rounding to decide between them.
    assert k == 0 or dtype not in ("float64", "complex128") or np.array_equal(pivots, scipy.linalg.lapack.get_lapack_funcs("getrf", (whole,))(whole)[1])
    assert np.all(np.abs(lower) <= 1.415)
    if m == n > 0 and singular_at is None:
        trans, sides = rng.choice("NTC"), uniform(generator, (n, size(rng)), dtype) * whole.dtype.type(np.abs(whole).max())
        b = Operand(door, sides, rng, a if isinstance(door, ScalapackDoor) else None)
        if isinstance(door, ScalapackDoor):
            assert door.info("getrs", trans, sides.shape, a, local, b) == 0
        else:
            assert door.call("getrs", trans, (), a, pivots, b) == 0, door.error()
        assert backward_error(applied(whole, trans), b.values(), sides, dtype) and b.is_unchanged(but=True)


def composed(door, rng, generator, dtype, names=("trtri", "lauum", "sygst", "sygst"), least=1):
    name, uplo, n = rng.choice(names), rng.choice("LU"), max(least, size(rng) + 1)
    kept, diag = named(n, uplo), rng.choice("NNU") if name == "trtri" else "N"
    triangle = (named(n, uplo, True) * uniform(generator, (n, n), dtype) / np.sqrt(n) + np.eye(n) * (1 if diag == "U" else 2)).astype(dtype)
    if name == "trtri" and diag == "N" and n < 400:
        triangle = hard_triangle(rng, generator, n, uplo, dtype)
        singular_at = rng.choice([None] * 4 + [rng.randrange(n)])
        if singular_at is not None:
            triangle[singular_at, singular_at] = 0
            a = Operand(door, triangle, rng)
            assert door.info(name, uplo + diag, (n,), a) == singular_at + 1 and a.is_unchanged()
            return
    a, exact = Operand(door, poisoned(triangle, named(n, uplo, diag == "U")), rng), triangle.astype(complex)
    lower = applied(exact, "N" if uplo == "L" else "C")
    if name == "trtri":
        assert door.info(name, uplo + diag, (n,), a) == 0 and a.is_unchanged(but=named(n, uplo, diag == "U"))
        inverse = np.where(named(n, uplo, diag == "U"), a.values(), np.eye(n))
        assert close(inverse @ exact, np.eye(n), (np.sqrt(n) + 1) * np.abs(inverse) @ np.abs(exact), dtype), (uplo, diag, n)
    elif name == "lauum":
        door.call(name, uplo, (n,), a)
        assert close(a.values()[kept], (lower.conj().T @ lower)[kept], n + 4, dtype) and a.is_unchanged(but=kept), (uplo, n)
    else:
        kind, half, scale = rng.randint(1, 3), uniform(generator, (n, n), dtype), np.zeros(1, np.finfo(dtype).dtype)
        whole, name = half + half.conj().T, ("he" if "complex" in dtype else "sy") + rng.choice(["gst", "ngst"])
        c, length = Operand(door, poisoned(whole, kept), rng, a), max(len(np.flatnonzero(np.arange(n) // door.block % door.grid.shape[0] == 0)) + 1, 3) * door.block
        work = [np.zeros(length, dtype), length] if "ngst" in name else []
        assert door.info(name, (kind, uplo), (n,), c, a, scale, *work) == 0 and scale[0] == 1 and c.is_unchanged(but=kept) and a.is_unchanged()
        side = np.linalg.inv(lower) if kind == 1 else lower.conj().T
        assert close(c.values()[kept], (side @ whole @ side.conj().T)[kept], 4 * n, dtype), (name, kind, uplo, n)


def factors(door, rng, generator, dtype):
    case = rng.choice([cholesky, lu, None] + [composed] * isinstance(door, ScalapackDoor))
    door.prepare(rng, aligned=case is not None)
    (case or (lambda *given: triangular(*given, "trsm")))(door, rng, generator, dtype)


def lu_on_slow_links(door, rng, generator, dtype):
    """When one process column factors a panel, the ranks of a single process row exchange no pivots."""
    door.prepare(rng, aligned=True)
    lu(door, rng, generator, dtype)
    if door.grid.shape[0] == 1:
        n = 400
        door.grid.must("set", b"summa.panel", b"100")
        door.grid.must("set", b"run.verify", b"off")
        a, before = extremes.plain(door, uniform(generator, (n, n), "float32"), rng), mpi.messages_sent()
        assert door.call("getrf", "", (), a, np.zeros(n, np.int64)) == 0 and 0 < mpi.messages_sent() - before < n, mpi.messages_sent() - before
        print("the panels took no message for each column")


def large_pencils(door, rng, generator, dtype):
    door.prepare(rng, aligned=True)
    composed(door, rng, generator, dtype, ["sygst"], rng.randint(257, 600))


def limits(door, rng, generator, dtype):
    """A limit on memory is kept, and bad arguments and singular triangles leave the output alone."""
    door.prepare(rng)
    n, one, limit = 1400, np.float64(1), 4500000 * door.grid.shape[0] * door.grid.shape[1]
    for key, value in {"run.memory": limit, "run.verify": "off", "summa.panel": "auto", "grid.threads": 1}.items():
        door.grid.must("set", key.encode(), str(value).encode())
    door.block, half = 32, uniform(generator, (n, n), "float64")
    whole, sides = half + half.T + 2 * n * np.eye(n), uniform(generator, (n, n), "float64")
    name, letters, expected = rng.choice([("trmm", "RLTN", sides @ np.tril(whole).T), ("trmm", "LUNN", np.triu(whole) @ sides),
                                          ("trsm", "LLNN", scipy.linalg.solve_triangular(whole, sides, lower=True))])
    a, b = Operand(door, whole, rng), Operand(door, sides, rng)
    assert door.call(name, letters[:2] + "XN", (), one, a, b) == 2 and door.call("syrk", "LN", (), one, Operand(door, sides[1:], rng), one, b) == 2
    assert door.call("getrs", "N", (), a, np.full(n, n, np.int64), b) == 2 and door.call("potrf", "L", (), Operand(door, sides[1:], rng)) == 2
    assert door.call("trsm", "LLNN", (), one, Operand(door, whole * (np.arange(n) != 700), rng), b) == 4 and "column 700," in door.error(), door.error()
    assert b.is_unchanged() and door.call(name, letters, (), one, a, b) == 0, (name, door.error())
    assert door.timings().bytes[2] <= limit and np.allclose(b.values(), expected, rtol=0, atol=1e-9)


def two_grids(doors, rng, generator, dtype):
    """p?gemr2d between any two grids. A rank outside one has only the -1 of its descriptor."""
    whole, operands = uniform(generator, (size(rng) + 1, size(rng) + 1), dtype), []
    for door, values in zip(rng.choices(doors, k=2), (whole, whole * np.nan)):
        door.aligned, door.block = False, rng.choice([1, 5, 32, 128])
        operands.append(Operand(door, values, rng))
        if door.grid.place[0] < 0:
            operands[-1].array.block = [-9, 0]
    doors[0].call("gemr2d", "", whole.shape, *operands, doors[0].grid.context.value)
    assert np.array_equal(operands[1].values(), whole) and operands[1].is_unchanged(but=True) and operands[0].is_unchanged()


def make_doors(kind, rank, ranks, rng):
    everyone, shapes = mpi.split(0, rank), [(rows, ranks // rows) for rows in range(1, ranks + 1) if ranks % rows == 0]
    if kind == "library":
        return [LibraryDoor(everyone, rank, rows, cols // layers, layers) for rows, cols in shapes for layers in {1, 1 + (cols % 2 == 0)}]
    doors = [ScalapackDoor(np.array(rng.sample(range(ranks), ranks)).reshape(shape), everyone) for shape in shapes]
    if kind == "parts":
        doors += [ScalapackDoor(part.reshape(rng.choice([(1, -1), (-1, 1)])), everyone) for part in np.array_split(np.arange(ranks), 2)]
    return doors


CASES = {"products": products, "factors": factors, "lu": lu_on_slow_links, "pencils": large_pencils, "limits": limits, "two_grids": two_grids, **eigen_cases.CASES,
         **extremes.CASES, **decompositions.CASES}


def main(ranks, door, kind, seed, count):
    rank, rng = mpi.start(), random.Random(seed)
    doors = make_doors("parts" if kind == "two_grids" else door, rank, ranks, rng)
    for case in range(count):
        own = random.Random(rng.random())
        chosen, dtype = own.choice(doors), own.choice(TYPES)
        try:
            CASES[kind](doors if kind == "two_grids" else chosen, own, np.random.default_rng(own.randrange(1 << 30)), dtype)
        except AssertionError:
            print(f"case {case}: {dtype} on {chosen.grid.shape}, block {getattr(chosen, 'block', None)}, {chosen.settings}", flush=True)
            raise
    mpi.finish()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3], *map(int, sys.argv[4:]))
