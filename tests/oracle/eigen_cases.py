"""The eigensolver's stages, each alone and beside ScaLAPACK's own."""
import numpy as np
import scipy.linalg

from arrays import applied, uniform
from doors import Operand


def hard_tridiagonal(rng, generator, n):
    """Random, glued Wilkinson, 1-2-1, clustered, graded, diagonal or zero."""
    index, random = np.arange(n), generator.uniform(-1, 1, (2, n))
    return rng.choice([random, (np.abs(index % 21 - 10.0), np.where(index % 21 == 20, 1e-9, 1)), (np.full(n, 2.0), np.ones(n)),
                       (1 + 1e-13 * random[0], 1e-14 * random[1]), random * np.logspace(0, -18, n), (index % 3.0, np.zeros(n)), np.zeros((2, n))])


def hard_hermitian(rng, generator, n, dtype):
    d, e = hard_tridiagonal(rng, generator, n)
    whole = np.diag(d) + np.diag(e[:-1], 1) + np.diag(e[:-1], -1)
    if rng.random() < 0.8:
        turn = np.linalg.qr(uniform(generator, (n, n), "complex128" if "complex" in dtype else "float64"))[0]
        whole = turn * rng.choice([np.linalg.eigvalsh(whole), np.arange(n) % 4]) @ turn.conj().T
    whole = (whole * scale_of(rng, dtype)).astype(dtype)
    return np.tril(whole, -1) + np.tril(whole, -1).conj().T + np.diag(whole.diagonal().real)


def scale_of(rng, dtype):
    return 10.0 ** (rng.choice([0, 0, 0, 0.7, -0.7]) * np.log10(np.finfo(dtype).max))


def is_small(error, norm, dtype):
    """LAPACK's own tests allow 50 times this."""
    return np.abs(error).sum(0).max(initial=0) <= 10 * (len(error) + 2) * (np.finfo(dtype).eps * norm + np.finfo(dtype).tiny)


def with_least_work(door, name, letters, sizes, *arguments, works, own=False, after=(), info=0):
    """Gives each work array the length that the routine asks for, and checks that it keeps to that."""
    answers = [[np.zeros(3, dtype) for dtype in works] for _ in range(2)]
    for arrays, by_own in zip(answers, (False, True)):
        assert door.info(name, letters, sizes, *arguments, *(word for array in arrays for word in (array, -1)), *after, own=by_own) == 0
    assert all(map(np.array_equal, *answers))
    arrays = [np.full(max(int(answer[0].real), 3 * door.block ** 2 * ("ntrd" in name)) + 9, 99, answer.dtype) for answer in answers[0]]
    assert door.info(name, letters, sizes, *arguments, *(word for array in arrays for word in (array, len(array) - 9)), *after, own=own) == info
    assert all(np.all(array[-9:] == 99) for array in arrays)
    assert own or all(array[0] == answer[0] for array, answer in zip(arrays, answers[0]))


def by_column(a, local, used=slice(None)):
    """A vector that lies with the columns of `a`, whole. All process rows must hold the same."""
    whole, mine = np.zeros(a.array.whole.shape[1], complex), a.array.mine[1]
    whole[mine] = local[:len(mine)] * (a.door.grid.place[0] == 0)
    indices = np.arange(a.offset[1], len(whole))[used]
    assert np.array_equal(a.summed(whole)[mine][np.isin(mine, indices)], local[:len(mine)][np.isin(mine, indices)])
    return whole[a.offset[1]:]


def reflected(stored, tau, uplo):
    """Q, from reflectors in LAPACK's storage."""
    n = len(stored)
    q = np.eye(n, dtype=complex)
    for col in range(n - 2, -1, -1) if uplo == "L" else range(1, n):
        rows = slice(col + 1, n) if uplo == "L" else slice(0, col)
        v = stored[rows, col].astype(complex)
        v[0 if uplo == "L" else -1] = 1
        q[rows, rows] -= np.outer(tau[col] * v, v.conj() @ q[rows, rows])
    return q


def order(rng):
    return rng.choice([rng.randint(1, 5), rng.randint(1, 70), rng.randint(100, 260), rng.randint(100, 260)])


def reduction(door, rng, generator, dtype):
    n, uplo, is_complex, real = order(rng), rng.choice("LU"), "complex" in dtype, np.finfo(dtype).dtype
    # ScaLAPACK's own stages get a plain matrix: with a tau of 0 or an extreme size they can fail by themselves.
    own_stage, half = rng.choice([None, None, None, "reduction", "product"]), uniform(generator, (n, n), dtype)
    whole = half + half.conj().T if own_stage else hard_hermitian(rng, generator, n, dtype)
    kept = applied(np.tri(n, dtype=bool), "N" if uplo == "L" else "T")
    a, name = Operand(door, np.where(kept, whole, np.nan).astype(dtype), rng), ("he" if is_complex else "sy") + rng.choice(["trd", "trd", "ntrd"])
    # At an offset, ScaLAPACK's own p?syntrd leaves different vectors on different process rows.
    name = name.replace("ntrd", "trd") if own_stage == "reduction" else name
    d, e, tau = (np.zeros(len(a.array.mine[1]) + 1, kind) for kind in (real, real, dtype))
    with_least_work(door, name, uplo, (n,), a, d, e, tau, works=[dtype] + [real] * (name == "hentrd"), own=own_stage == "reduction")
    used = slice(0, -1) if uplo == "L" else slice(1, n)
    stored, beside = a.values(), by_column(a, e, used).real[used]
    t, q = np.diag(by_column(a, d).real) + np.diag(beside, 1) + np.diag(beside, -1), reflected(stored, by_column(a, tau, used), uplo)
    assert np.array_equal(stored.diagonal(), t.diagonal()) and np.array_equal(stored.diagonal(-1 if uplo == "L" else 1), beside)
    assert is_small(q @ t @ q.conj().T - whole, np.abs(whole).sum(0, dtype=float).max(), dtype), (name, uplo, n)
    assert is_small(q.conj().T @ q - np.eye(n), 1, dtype) and a.is_unchanged(but=kept)
    side, trans, other = rng.choice("LLR"), rng.choice("NNC" if is_complex else "NNT"), order(rng)
    initial = uniform(generator, (n, other) if side == "L" else (other, n), dtype)
    c = Operand(door, initial, rng, a)
    with_least_work(door, "unmtr" if is_complex else "ormtr", side + uplo + trans, initial.shape, a, tau, c, works=[dtype], own=own_stage == "product" and side == "L")
    expected = applied(q, trans) @ initial if side == "L" else initial @ applied(q, trans)
    assert np.all(np.abs(c.values() - expected) <= 8 * (n + 2) * np.finfo(dtype).eps) and c.is_unchanged(but=True), (side, uplo, trans, n, other, own_stage)


def check_pairs(whole, values, vectors, dtype):
    norm = np.abs(whole).sum(0, dtype=float).max()
    assert np.all(np.diff(values) >= 0) and is_small(whole.astype(complex) @ vectors - vectors * values, norm, dtype), (len(whole), norm)
    assert is_small(vectors.conj().T @ vectors - np.eye(len(whole)), 1, dtype), len(whole)


def divide(door, rng, generator, dtype):
    n, real = rng.choice([order(rng), 500]), np.finfo(dtype).dtype
    scale = scale_of(rng, real)
    d, e = ((part * scale).astype(real) for part in hard_tridiagonal(rng, generator, n))
    whole, z = scipy.linalg.toeplitz(np.eye(1, n, 1)) * e[np.minimum.outer(np.arange(n), np.arange(n))] + np.diag(d), Operand(door, np.full((n, n), np.nan, real), rng)
    with_least_work(door, "stedc", "I", (n,), d, e, z, works=[real, np.int32])
    check_pairs(whole, d, z.values(), real)
    assert z.is_unchanged(but=True)


def stages(door, rng, generator, dtype):
    door.prepare(rng, aligned=True)
    rng.choice([reduction, reduction, divide])(door, rng, generator, dtype)


CASES = {"stages": stages}
