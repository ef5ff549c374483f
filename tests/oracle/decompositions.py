"""The eigensolvers, QR, least squares and the SVD, in the library and under ScaLAPACK's names, beside LAPACK's."""
import types

import numpy as np
import scipy.linalg

from arrays import applied, uniform
from doors import LibraryDoor, Operand
from eigen_cases import by_column, hard_hermitian, is_small, scale_of, with_least_work


def extent(rng):
    return rng.choice([rng.randint(1, 5), rng.randint(1, 70), rng.randint(100, 200), rng.randint(130, 330)])


def norm_of(matrix):
    return np.abs(matrix).sum(0, dtype=float).max(initial=0)


def triangle_of(door, whole, uplo, rng, like=None):
    kept = applied(np.tri(len(whole), dtype=bool), "N" if uplo == "L" else "T")
    return Operand(door, np.where(kept, whole, np.nan).astype(whole.dtype), rng, like), kept


def definite(generator, n, dtype):
    half = uniform(generator, (n, n), dtype)
    return (half + half.conj().T + 4 * np.sqrt(n) * np.eye(n)).astype(dtype)


def check_eigenpairs(whole, metric, kind, wanted, values, vectors, dtype):
    """`metric` is B, or None for the standard problem."""
    size = 2.0 ** np.frexp(np.abs(whole).max())[1]
    a, values = whole.astype(complex) / size, values.astype(float) / size
    b = np.eye(len(a)) if metric is None else metric.astype(complex)
    expected = scipy.linalg.eigh(a, b, type=kind, eigvals_only=True)
    norm = norm_of(a) * (norm_of(b) if kind > 1 else 1) + np.finfo(dtype).tiny / size
    assert np.all(np.diff(values) >= 0) and np.all(np.abs(values - expected[wanted]) <= 4 * (len(a) + 4) * np.finfo(dtype).eps * norm), len(a)
    if vectors is not None:
        residual = [a @ vectors - b @ vectors * values, a @ b @ vectors - vectors * values, b @ a @ vectors - vectors * values][kind - 1]
        assert is_small(residual, norm * max(1, norm_of(vectors) / np.sqrt(len(a))), dtype), len(a)
        products = vectors.conj().T @ (np.linalg.solve(b, vectors) if kind == 3 else b @ vectors)
        assert np.all(np.abs(products - np.eye(len(values))) <= 4 * (len(a) + 4) * np.finfo(dtype).eps), len(a)


def check_factor(operand, kept, metric, uplo, dtype):
    lower = applied(np.where(kept, operand.values(), 0), "N" if uplo == "L" else "C")
    assert is_small(lower @ lower.conj().T - metric, norm_of(metric), dtype) and operand.is_unchanged(but=kept)


def library_eigenproblem(door, rng, generator, dtype):
    n, uplo = extent(rng), rng.choice("LU")
    first = rng.choice([0, 0, rng.randint(0, n)])
    count, whole = rng.choice([n - first, rng.randint(0, n - first)]), hard_hermitian(rng, generator, n, dtype)
    metric, values = definite(generator, n, dtype) if rng.random() < 0.3 else None, np.full(count + 1, 99, np.finfo(dtype).dtype)
    (a, kept), b = triangle_of(door, whole, uplo, rng), [] if metric is None else [triangle_of(door, metric, uplo, rng)[0]]
    z = Operand(door, np.full((n, count + rng.choice([0, 0, 2])), np.nan, dtype), rng) if rng.random() < 0.75 else None
    name = "hegv" if b else "heev"
    assert door.call(name, uplo, (), a, *b, first, n - first + 1, values, z) == 2 and door.call(name, "X", (), a, *b, first, count, values, z) == 2
    assert door.call(name, uplo, (), a, *b, 0, 1, values, a) == 2 and door.call(name, uplo, (), a, *b, 0, 1, None, None) == 2
    assert door.call(name, uplo, (), Operand(door, np.full((n, n), np.inf, dtype), rng), *b, first, count, values, z) == 2 and "inf or NaN" in door.error()
    if b:
        assert door.call(name, uplo, (), a, Operand(door, -metric, rng), first, count, values, z) == 4 and "B is not positive definite" in door.error()
    assert a.is_unchanged() and (not z or z.is_unchanged()) and np.all(values == 99)
    assert door.call(name, uplo, (), a, *b, first, count, values, z) == 0, door.error()
    check_eigenpairs(whole, metric, 1, slice(first, first + count), values[:-1], z and z.values()[:, :count], dtype)
    assert values[-1] == 99 and a.is_unchanged(but=kept) and (not z or z.is_unchanged(but=np.arange(z.shape[1]) < count))
    if b:
        check_factor(b[0], kept, metric, uplo, dtype)


def scalapack_eigenproblem(door, rng, generator, dtype):
    n, uplo, real, is_complex = extent(rng), rng.choice("LU"), np.finfo(dtype).dtype, "complex" in dtype
    driver, ranks = rng.choice(["ev", "evd", "evr", "evx", "gvx"]), int(np.prod(door.grid.shape))
    jobz, selection = "V" if driver == "evd" else rng.choice("VVN"), rng.choice("AIV") if driver[-1] in "rx" else ""
    kind, metric = (rng.randint(1, 3), definite(generator, n, dtype)) if driver == "gvx" else (1, None)
    whole = definite(generator, n, dtype) if selection == "V" else hard_hermitian(rng, generator, n, dtype)
    first, end = sorted(rng.sample(range(n + 1), 2)) if selection in ("I", "V") else (0, n)
    bounds = [real.type(0)] * 2
    if selection == "V":
        spectrum = scipy.linalg.eigh(whole.astype(complex), metric, type=kind, eigvals_only=True)
        gaps = np.flatnonzero(np.diff(spectrum, prepend=-np.inf, append=np.inf) > 1e-4 * spectrum[-1])
        first, end = gaps[gaps <= first][-1], gaps[gaps >= end][0]
        between = np.concatenate([[spectrum[0] - 1], (spectrum[1:] + spectrum[:-1]) / 2, [spectrum[-1] + 1]])
        bounds = [real.type(between[first]), real.type(between[end])]
        if rng.random() < 0.2:
            first, end, bounds = 0, 0, [real.type(spectrum[0] - 2), real.type(spectrum[0] - 1)]
    a, kept = triangle_of(door, whole, uplo, rng, types.SimpleNamespace(placement=(door.block, (door.block * rng.choice([0, 0, 1]),) * 2, (0, 0), None)))
    b, z = [] if metric is None else [triangle_of(door, metric, uplo, rng, a)[0]], Operand(door, whole * np.nan, rng, a)
    values, found, computed = np.full(n, 99, real), np.full(1, -7, np.int32), np.full(1, -7, np.int32)
    lists = [np.full(n, 7, np.int32), np.full(2 * ranks, 7, np.int32), np.full(ranks, 7, real)] * (driver[-1] == "x")
    tolerance = [real.type(0)] * bool(lists)
    middle = [*bounds, int(first) + 1, int(end), *tolerance, found, computed, values, *tolerance] if selection else [values]
    name, letters = ("he" if is_complex else "sy") + driver, [*[kind] * bool(b), jobz, *selection, uplo]
    works = [dtype] + [real] * is_complex + [np.int32] * (driver != "ev")
    if b and rng.random() < 0.2:
        spoilt = triangle_of(door, metric * np.where(np.arange(n) == n // 2, -1, 1).astype(real), uplo, rng, a)[0]
        with_least_work(door, name, letters, (n,), a, spoilt, *middle, z, works=works, after=lists, info=16)
        assert lists[0][0] == n // 2 + 1 and a.is_unchanged() and z.is_unchanged()
    with_least_work(door, name, letters, (n,), a, *b, *middle, z, works=works, after=lists)
    count = end - first
    check_eigenpairs(whole, metric, kind, slice(first, end), values[:count], z.values()[:, :count] if jobz == "V" else None, dtype)
    assert a.is_unchanged(but=kept) and z.is_unchanged(but=(np.arange(n) < count) & (jobz == "V"))
    assert not selection or (found[0], computed[0]) == (count, count if jobz == "V" else -7)
    assert not lists or jobz == "N" or not (lists[0][:count].any() or lists[1].any() or np.any(lists[2] != -1))
    if b:
        check_factor(b[0], kept, metric, uplo, dtype)


def hard_general(rng, generator, shape, dtype):
    """Random, graded, of low rank, with repeated singular values, with columns that are nearly alike, or zero."""
    whole, count = uniform(generator, shape, "complex128" if "complex" in dtype else "float64"), min(shape)
    u, values, vt = np.linalg.svd(whole, full_matrices=False)
    choices = [values, values, np.logspace(0, -20, count), values * (np.arange(count) < count // 3), np.arange(count) % 3, np.ones(count), np.zeros(count)]
    whole = u * rng.choice(choices) @ vt + rng.choice([0, 0, 0, 0, 3, 1000]) * whole[:, :1]
    grades = [rng.choice([np.ones(length)] * 4 + [np.logspace(0, -12, length), np.logspace(-12, 0, length)]) for length in shape]
    return (whole * np.outer(*grades) * scale_of(rng, dtype)).astype(dtype)


def product_of_reflectors(stored, tau):
    q = np.eye(len(stored), dtype=complex)
    for col in reversed(range(len(tau))):
        v = np.concatenate([[1], stored[col + 1:, col]])
        q[col:, col:] -= np.outer(tau[col] * v, v.conj() @ q[col:, col:])
    return q


def qr(door, rng, generator, dtype):
    """Under ScaLAPACK's names, any one of the three routines may be ScaLAPACK's own."""
    (m, n), is_library, is_complex = (extent(rng), extent(rng)), isinstance(door, LibraryDoor), "complex" in dtype
    own, count = None if is_library else rng.choice([None, None, "factor", "apply", "form"]), min(m, n)
    whole = uniform(generator, (m, n), dtype) if own else hard_general(rng, generator, (m, n), dtype)

    def run(name, letters, sizes, *arguments, stage):
        if is_library:
            assert door.call(name, letters, (), *arguments) == 0, door.error()
        else:
            with_least_work(door, name if is_complex else name.replace("un", "or"), letters, sizes, *arguments, works=[dtype], own=own == stage)
    a = Operand(door, whole, rng)
    tau = np.full(count + 1 if is_library else len(a.array.mine[1]) + 1, 99, dtype)
    run("geqrf", "", (m, n), a, tau, stage="factor")
    stored = a.values()
    q = product_of_reflectors(stored, tau[:count] if is_library else by_column(a, tau, slice(count))[:count])
    assert is_small(q @ np.triu(stored) - whole, norm_of(whole), dtype) and is_small(q.conj().T @ q - np.eye(m), 1, dtype), (m, n)
    assert tau[-1] == 99 and a.is_unchanged(but=True) and not stored.diagonal().imag.any()
    side, trans, other = rng.choice("LR"), rng.choice("NC" if is_complex else "NT"), extent(rng)
    initial = uniform(generator, (m, other) if side == "L" else (other, m), dtype)
    c = Operand(door, initial, rng, None if is_library else a)
    run("unmqr", side + trans, (*initial.shape, count), a, tau, c, stage="apply")
    expected = applied(q, trans) @ initial if side == "L" else initial @ applied(q, trans)
    assert np.all(np.abs(c.values() - expected) <= 8 * (m + 2) * np.finfo(dtype).eps) and c.is_unchanged(but=True), (side, trans, m, n, other, own)
    used = count if is_library else rng.choice([count, rng.randint(0, count)])
    first = Operand(door, stored[:, :count].astype(dtype), rng) if is_library else a.block((m, count), (0, 0))
    run("ungqr", "", (m, count, used), first, tau, stage="form")
    expected = product_of_reflectors(stored, (tau if is_library else by_column(a, tau, slice(count)))[:used])
    assert is_small(first.values() - expected[:, :count], 1, dtype) and np.array_equal(a.values()[:, count:], stored[:, count:]), (m, n, used, own)


def least_squares(door, rng, generator, dtype):
    """The error is held to that of LAPACK's own gels, at a condition that leaves half of the digits."""
    (m, n), trans, sides = (extent(rng), extent(rng)), rng.choice("NC"), rng.choice([1, extent(rng)])
    u, _, vt = np.linalg.svd(uniform(generator, (m, n), dtype), full_matrices=False)
    condition = rng.choice([1, 1e7 if np.finfo(dtype).bits == 64 else 1e3])
    whole = (u * np.geomspace(1, 1 / condition, min(m, n)) @ vt * 2.0 ** rng.choice([0, 60, -60])).astype(dtype)
    system = applied(whole, trans).astype(complex)
    expected = np.linalg.pinv(system) @ system @ uniform(generator, (system.shape[1], sides), dtype)
    given = np.full((max(m, n), sides), np.nan, dtype)
    given[:len(system)] = system @ expected if "complex" in dtype else (system @ expected).real
    a, b = Operand(door, whole, rng), Operand(door, given, rng)
    if min(m, n) > 1:
        lacking = uniform(generator, (max(m, n), min(m, n)), dtype) * generator.choice([1, 1e6], min(m, n)).astype(dtype)
        lacking[:, -1] = lacking[:, 0] * np.dtype(dtype).type(rng.choice([0, 1, 0.3]))
        assert door.call("gels", trans, (), Operand(door, lacking if m >= n else lacking.T, rng), b) == 4 and "lacks full rank" in door.error(), (m, n)
    assert door.call("gels", trans, (), a, Operand(door, given[1:], rng)) == 2 and a.is_unchanged() and b.is_unchanged()
    assert door.call("gels", trans, (), a, b) == 0, (door.error(), m, n, condition)
    assert np.abs(b.values()[:len(expected)] - expected).max() <= 40 * np.finfo(dtype).eps * condition * max(1, np.abs(expected).max()), (m, n, trans)
    assert a.is_unchanged(but=True) and b.is_unchanged(but=True)


def svd(door, rng, generator, dtype):
    (m, n), real = (extent(rng), extent(rng)), np.finfo(dtype).dtype
    whole, count, jobs = hard_general(rng, generator, (m, n), dtype), min(m, n), rng.choice(["VV", "VV", "VN", "NV", "NN"])
    a, values = Operand(door, whole, rng), np.full(count + 1, 99, real)
    u, vt = (Operand(door, np.full(shape, np.nan, dtype), rng) for shape in ((m, count), (count, n)))
    if isinstance(door, LibraryDoor):
        assert door.call("gesvd", "", (), a, values, Operand(door, np.zeros((m, count + 1), dtype), rng), vt) == 2 and a.is_unchanged()
        assert door.call("gesvd", "", (), a, values, *(one if job == "V" else None for one, job in zip((u, vt), jobs))) == 0, door.error()
    else:
        with_least_work(door, "gesvd", jobs, (m, n), a, values, u, vt, works=[dtype], after=[np.zeros(4 * max(m, n) + 1, real)] * ("complex" in dtype))
    size = 2.0 ** np.frexp(np.abs(whole).max())[1]
    scaled, found = whole.astype(complex) / size, values[:-1].astype(float) / size
    expected = np.linalg.svd(scaled, compute_uv=False)
    bound = 4 * (np.sqrt(max(m, n)) + 8) * np.finfo(dtype).eps * expected[0] + 99 * np.finfo(dtype).smallest_subnormal / size
    assert np.all(np.diff(found) <= 0) and found[-1] >= 0 and np.abs(found - expected).max() <= bound, (m, n, np.abs(found - expected).max() / bound)
    for job, operand, vectors, other in zip(jobs, (u, vt), (u.values(), vt.values().conj().T), (scaled.conj().T, scaled)):
        assert operand.is_unchanged(but=job == "V")
        assert job == "N" or is_small(vectors.conj().T @ vectors - np.eye(count), 1 + max(m, n) / count, dtype), (m, n)
        assert job == "N" or np.abs(np.linalg.norm(other @ vectors, axis=0) - found).max() <= bound, (m, n)
    assert jobs != "VV" or np.linalg.norm(u.values() * found @ vt.values() - scaled, 2) <= 4 * bound, (m, n)
    assert values[-1] == 99 and a.is_unchanged(but=True)


def eigenproblems(door, rng, generator, dtype):
    door.prepare(rng, aligned=True)
    (library_eigenproblem if isinstance(door, LibraryDoor) else scalapack_eigenproblem)(door, rng, generator, dtype)


def orthogonal(door, rng, generator, dtype):
    door.prepare(rng, aligned=True)
    rng.choice([qr, svd] + [least_squares] * isinstance(door, LibraryDoor))(door, rng, generator, dtype)


CASES = {"eigenproblems": eigenproblems, "orthogonal": orthogonal}
