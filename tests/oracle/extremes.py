"""Inputs at the edges of arithmetic, whose right results are known."""
import ctypes
import os
from types import SimpleNamespace

import numpy as np
import scipy.linalg

import spread
from arrays import applied, uniform
from doors import Operand


def plain(door, values, rng, block=32):
    door.block = block
    return Operand(door, values, rng, SimpleNamespace(placement=(block, (0, 0), None, None)))


def eigenvalues(door, rng, name, whole, uplo="L"):
    n, real = len(whole), np.finfo(whole.dtype).dtype
    kinds = [whole.dtype] + [real] * (whole.dtype.kind == "c") + [np.int32] * name.endswith("d")
    values, works = np.zeros(n, real), [word for kind in kinds for word in (np.zeros(4 * n * n, kind), 4 * n * n)]
    assert door.info(name, "NV"[name.endswith("d")] + uplo, (n,), plain(door, whole, rng), values, plain(door, whole * 0, rng), *works) == 0
    return values


def with_middle_merge(poles, z):
    """A tridiagonal matrix whose two halves have these poles as their eigenvalues, and z at the edges where they meet."""
    halves = []
    for half in (slice(0, None, 2), slice(1, None, 2)):
        # One more pole, far from the others, takes up the rest of the edge's norm.
        values, edge = np.append(poles[half], 1 + half.start), np.append(z[half], np.sqrt(1 - np.sum(z[half] ** 2)))
        bordered = scipy.linalg.hessenberg(np.block([[np.zeros((1, 1)), edge[None]], [edge[:, None], np.diag(values)]]))
        halves.append((bordered.diagonal()[1:].copy(), bordered.diagonal(-1)[1:]))
    return halves


def hard_merge(door, rng, poles, z, rho):
    (first, beside_first), (second, beside_second) = with_middle_merge(poles, z / np.linalg.norm(z) / np.sqrt(2))
    first[0], second[0], fill = first[0] + rho, second[0] + rho, [np.zeros(128 - len(half)) for half in (first, second)]
    d = np.concatenate([fill[0] + 1, first[::-1], second, fill[1] + 1])
    e = np.concatenate([fill[0], beside_first[::-1], [rho], beside_second, fill[1], [0]])
    whole, vectors = np.diag(d) + np.diag(e[:-1], 1) + np.diag(e[:-1], -1), plain(door, np.zeros((256, 256)), rng)
    assert door.info("stedc", "I", (256,), d, e, vectors, np.zeros(1 << 18), 1 << 18, np.zeros(1 << 12, np.int32), 1 << 12) == 0
    q = vectors.values()
    assert np.abs(q.T @ q - np.eye(256)).max() < 1e-14 and np.abs(whole @ q - q * d).max() < 1e-14


def drop_in_extremes(door, rng, generator, _):
    for scale, beside in ((1, 5e-324), (1e15, 1e-305)):
        whole = np.diag(np.arange(1, 801) * scale).astype(complex)
        whole[-1, -2] = (1 + 1j) * beside
        assert np.allclose(eigenvalues(door, rng, "heevd", spread.mirrored(whole)), whole.diagonal().real, rtol=1e-13, atol=0)
    for dtype, penalty, name in (("float32", 1e24, "syev"), ("float64", 1e140, "syev"), ("float32", 1e24, "syevd"), ("float64", 1e200, "syevd")):
        whole = spread.mirrored(uniform(generator, (500, 500), dtype))
        whole[0], whole[:, 0], whole[0, 0] = 0, 0, penalty
        found, expected = eigenvalues(door, rng, name, whole, rng.choice("LU")), np.linalg.eigvalsh(whole[1:, 1:].astype(float))
        assert np.abs(found[:-1] - expected).max() < 3000 * np.finfo(dtype).eps and np.isclose(found[-1], penalty), (dtype, name)
    for _ in range(20):
        count = rng.randint(3, 60)
        hard_merge(door, rng, np.cumsum(10 ** generator.uniform(-12, -2, count)), 10 ** generator.uniform(-9, 0, count), 10 ** rng.uniform(-8, 0))
    published = os.path.join(os.environ.get("GRIDMUL_TEST_DATA", "/nonexistent"), "secular.tsv")
    if os.path.exists(published):
        hard_merge(door, rng, *np.loadtxt(published).T, 6.2964808955495258e-05)
    for dtype in ("complex64", "complex128"):
        least = np.eye(500, dtype=dtype) * np.finfo(dtype).smallest_subnormal * np.dtype(dtype).type(1 + 1j)
        b = plain(door, least, rng)
        door.call("trsm", "LLNN", (500, 500), np.dtype(dtype).type(1), plain(door, least, rng), b)
        assert np.array_equal(b.values(), np.eye(500))


def trmm_with_non_finite(door, rng, generator, dtype):
    side, uplo, trans, diag, n = rng.choice("LR"), rng.choice("LU"), rng.choice("NTC"), rng.choice("NU"), rng.choice([1, 2, 37, 150])
    triangle, finite = spread.triangle(rng, generator, n, uplo, dtype, 0), uniform(generator, (n, n), dtype)
    spoilt, alpha = spread.with_non_finite(rng, finite), np.dtype(dtype).type(-2)
    a, b = Operand(door, triangle, rng), Operand(door, spoilt, rng)
    assert door.call("trmm", side + uplo + trans + diag, (), alpha, a, b) == 0, door.error()
    op = applied(triangle if diag == "N" else triangle - np.diag(triangle.diagonal() - 1), trans)
    depends, expected = ((op != 0) @ ~np.isfinite(spoilt), op @ finite) if side == "L" else (~np.isfinite(spoilt) @ (op != 0), finite @ op)
    found = b.values()
    assert np.array_equal(~np.isfinite(found), depends) and np.allclose(found[~depends], alpha * expected[~depends], atol=1e-4), (side, uplo, trans, n)


def overlap(door, rng, generator, dtype):
    if door.grid.layers > 1:
        return
    one, array = np.dtype(dtype).type(1), Operand(door, uniform(generator, (81, 80), dtype), rng)
    whole, corner, shifted = array.values(), array.block((40, 40), (0, 0)), array.block((40, 40), rng.choice([(0, 0), (39, 39), (1, 0)]))
    assert door.call("gemm", "NN", (), one, corner, corner, one, shifted) == 2 and "overlaps" in door.error() and array.is_unchanged()
    assert door.call("geadd", "T", (), one, corner, one, shifted) == 2 and array.is_unchanged()
    # A block may lie in the triangle that the output leaves alone.
    factor = array.block((40, 40), (0, 40))
    assert door.call("syrk", "LN", (), one, factor, one, array.block((40, 40), (1, 39))) == 2
    assert door.call("syrk", "LN", (), one, array.block((40, 3), (0, 77)), 0 * one, array.block((40, 40), (40, 40))) == 0, door.error()
    assert door.call("trsm", "LLNU", (), one, array.block((40, 40), (0, 0)), array.block((40, 5), (0, 39))) == 0, door.error()
    assert np.allclose(np.tril(array.values()[40:80, 40:]), np.tril(whole[:40, 77:] @ whole[:40, 77:].T), atol=1e-5)


def condition(door, rng, generator, dtype):
    """Within a small factor of LAPACK's figure, however the rows and columns are scaled."""
    n, info, is_definite = rng.choice([1, 3, 40, 200]), np.finfo(dtype), rng.random() < 0.4
    turns = [np.linalg.qr(uniform(generator, (n, n), dtype).astype(complex if "complex" in dtype else float))[0] for _ in "lr"]
    whole = turns[0] * np.append(np.ones(n - 1), rng.choice([1e-2, 1e3 * info.eps])) @ turns[not is_definite].conj().T
    rows, cols = (np.geomspace(1, spread.size_of(rng, dtype, 0.4), n) for _ in "rc")
    scaled = (whole * np.outer(rows, rows if is_definite else cols)).astype(dtype)
    a, factors, pivots, rcond, growth = Operand(door, scaled, rng), Operand(door, scaled, rng), np.zeros(n, np.int64), np.zeros(1), np.zeros(1)
    if is_definite:
        uplo = rng.choice("LU")
        assert door.call("potrf", uplo, (), factors) == 0 and door.call("pocon", uplo, (), a, factors, rcond) == 0, door.error()
    else:
        assert door.call("getrf", "", (), factors, pivots) == 0 and door.call("gecon", "", (), a, factors, pivots, rcond, growth) == 0, door.error()
        assert np.isclose(growth[0], np.abs(np.triu(factors.values())).sum(1).max() / np.abs(scaled.astype(complex)).sum(1).max(), rtol=0.5)
    expected = 1 / np.linalg.cond(whole, 1).real
    assert info.eps / 2 <= rcond[0] <= 100 * expected or expected < 100 * info.eps, (rcond, expected, n)
    assert np.ptp(rows) > 0 or rcond[0] > expected / 10, (rcond, expected, n)


def library_extremes(door, rng, generator, dtype):
    door.prepare(rng)
    door.grid.must("set", b"run.verify", b"off")
    for case in (trmm_with_non_finite, overlap, condition):
        case(door, rng, generator, dtype)


class Link(ctypes.Structure):
    _fields_ = [(name, ctypes.c_double) for name in ("latency_seconds", "bytes_per_second", "core_seconds_per_byte")]


def rates(door, rng, generator, _):
    """One rank has most of C. On links that cost nothing C is moved to share the work, and on very slow ones it stays."""
    door.settings, one, moved = {}, np.float64(1), []
    a, b, c = (plain(door, uniform(generator, shape, "float64"), rng, 500) for shape in ((600, 16), (16, 600), (600, 600)))
    assert door.grid.call("set_rates", ctypes.c_double(-1), Link(), Link()) == 2 and "negative" in door.error()
    for flops, link in ((1e6, Link(1e-9, 1e13)), (1e13, Link(1e-3, 1e5))):
        door.grid.must("set_rates", ctypes.c_double(flops), link, link)
        assert door.call("gemm", "NN", (), one, a, b, 0 * one, c) == 0 and np.allclose(c.values(), a.values() @ b.values())
        moved.append(door.timings().moved[2])
    assert moved == [1, 0], moved


CASES = {case.__name__: case for case in (drop_in_extremes, library_extremes, rates)}
