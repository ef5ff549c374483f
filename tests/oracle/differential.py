"""Makes the same seeded calls of ScaLAPACK twice: alone, and with the drop-in, which must do no worse.

Usage, under the launcher: differential.py RANKS alone|drop-in KIND small|large SEED COUNT

A case gives its findings by name. An `Error` is measured against NumPy or LAPACK, in units of what rounding allows. A `Count`
may not grow. Anything else must be the same in both runs. The first run saves its findings, and the second compares.
"""
import hashlib
import pickle
import random
import sys
from types import SimpleNamespace

import numpy as np

import spread
from arrays import TYPES, applied, mpi, uniform
from doors import Operand
from routines import make_doors, named


class Error(float):
    def is_no_worse_than(self, alone):
        """Where ScaLAPACK alone is far outside the bound, both are noise."""
        return self <= max(1, 10 * alone) or alone > 100


class Count(int):
    def is_no_worse_than(self, alone):
        return self <= alone


def error(difference, bound):
    with np.errstate(all="ignore"):
        return Error(np.nan_to_num(np.max(np.abs(difference) / bound, initial=0), nan=np.inf))


def product_error(left, right, expected, dtype):
    """Of left @ right against `expected`, by a few random rows. Each entry is held to the size of its own terms."""
    info, rows = np.finfo(dtype), np.random.default_rng(1).integers(len(left), size=6)
    left, right = left[rows].astype(spread.wide(dtype)), right.astype(spread.wide(dtype))
    # A subnormal factor has only its last place to be wrong in.
    sizes = (np.abs(left) + info.tiny) @ (np.abs(right) + info.tiny) + info.tiny * len(right)
    return error(left @ right - expected[rows], 8 * (np.sqrt(len(right)) + 1) * info.eps * sizes)


def digest(*arrays):
    return hashlib.sha256(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)).hexdigest()


class Case:
    def __init__(self, door, rng, is_large):
        self.door, self.rng, self.generator = door, rng, np.random.default_rng(rng.randrange(1 << 30))
        self.dtype, self.uplo = rng.choice(TYPES), rng.choice("LU")
        self.is_complex, self.real = "complex" in self.dtype, np.finfo(self.dtype).dtype
        self.n = rng.randint(760, 800) if is_large else rng.choice([rng.randint(2, 30), rng.randint(30, 130), rng.randint(130, 300)])
        door.aligned, door.block = True, rng.choice([32, 64] if is_large else [2, 16, 32, 100])
        # The drivers want matrices that start on the first rank, at the start of their arrays.
        self.like = SimpleNamespace(placement=(door.block, (0, 0), None, None))
        self.findings = {"case": (self.dtype, self.n, self.uplo, door.block)}

    def operand(self, values):
        return Operand(self.door, np.asarray(values, self.dtype), self.rng, self.like)

    def run(self, name, letters, sizes, *arguments):
        """One step in four goes straight to ScaLAPACK, so that its routines take up what ours leave, and the reverse."""
        self.findings[f"info of {name}"] = self.door.info(name, letters, sizes, *arguments, own=self.rng.random() < 0.25)

    def works(self, integers=True):
        length = 6 * (self.n + 2 * self.door.block + 60) ** 2
        return [word for kind in [self.dtype] + [self.real] * self.is_complex + [np.int32] * integers for word in (np.zeros(length, kind), length)]

    def pivots_for(self, a):
        return np.full(len(a.array.mine[0]) + self.door.block, -5, np.int32)

    def count_non_finite(self, name, operand, kept=True):
        self.findings[f"entries of {name} that are not finite"] = Count(np.sum(~np.isfinite(operand.values()) & kept))


def judge_eigenpairs(case, whole, parts, values, vectors):
    info, exact = np.finfo(case.dtype), whole.astype(spread.wide(case.dtype))
    unit, sample = 10 * (case.n + 2) * info.eps, case.generator.integers(case.n, size=8)
    case.findings["residual"] = error(exact @ vectors[:, sample] - vectors[:, sample] * values[sample].astype(np.longdouble),
                                      unit * (np.abs(exact).max() + info.tiny))
    case.findings["orthogonality"] = error(vectors.conj().T @ vectors - np.eye(case.n), unit)
    # LAPACK solves each decoupled part at its own scale, so an eigenvalue is held to the size of its part.
    expected, sizes = [], []
    for part in parts:
        size = np.abs(exact[np.ix_(part, part)]).max() + info.tiny
        expected += list(np.linalg.eigvalsh((exact[np.ix_(part, part)] / size).astype(complex)) * size)
        sizes += [size] * len(part)
    order = np.argsort(expected)
    case.findings["eigenvalues"] = error(values - np.array(expected)[order], unit * max(sizes))
    case.findings["eigenvalues of parts"] = error(values - np.array(expected)[order], unit * np.array(sizes)[order])


def eigenproblem(case):
    door, rng, n, real = case.door, case.rng, case.n, case.real
    # The QR iteration of p?syev is slow.
    name = ("he" if case.is_complex else "sy") + rng.choice(["evd", "evd", "evx"] + ["ev"] * (n < 130))
    # ScaLAPACK's own inverse iteration overflows now and then on a matrix of extreme size.
    whole, parts = spread.hermitian(rng, case.generator, n, case.dtype, reach=0.2 if name.endswith("evx") else 1)
    a, z, values = case.operand(whole), case.operand(whole * 0), np.zeros(n, real)
    if name.endswith("evx"):
        counts, ranks = [np.zeros(1, np.int32) for _ in "mn"], np.prod(door.grid.shape)
        info = door.info(name, "VA" + case.uplo, (n,), a, real.type(0), real.type(0), 0, 0, 2 * np.finfo(real).tiny, *counts, values, real.type(-1), z,
                         *case.works(), np.zeros(n, np.int32), np.zeros(2 * ranks, np.int32), np.zeros(ranks, real))
    else:
        info = door.info(name, "V" + case.uplo, (n,), a, values, z, *case.works(name.endswith("evd")))
    case.findings.update({"driver": name, "failed": Count(info != 0)})
    judge_eigenpairs(case, whole, parts, values, z.values())
    if name.endswith("evx"):
        # Inverse iteration loses orthogonality at random in the clusters that these matrices have.
        del case.findings["orthogonality"]


def tridiagonal(case):
    case.dtype, case.is_complex, n = case.real.name, False, case.n
    whole, parts = spread.hermitian(case.rng, case.generator, n, case.dtype)
    whole = np.triu(np.tril(whole, 1), -1)
    # With one block, only its owner gets ScaLAPACK's eigenvalues.
    case.door.block = min(case.door.block, n - 1)
    case.like.placement = (case.door.block, (0, 0), None, None)
    d, e, z = whole.diagonal().copy(), np.append(whole.diagonal(-1), 0).astype(case.real), case.operand(whole * 0)
    case.findings["failed"] = Count(case.door.info("stedc", "I", (n,), d, e, z, *case.works()) != 0)
    judge_eigenpairs(case, whole, parts, d, z.values())


def reduction(case):
    """p?sytrd and p?ormtr, each by either library: Q T Q^H must give A back."""
    n, prefixes = case.n, ("he", "un") if case.is_complex else ("sy", "or")
    whole = spread.hermitian(case.rng, case.generator, n, case.dtype, True, 0.9)[0]
    a = case.operand(whole)
    d, e, tau = (np.zeros(len(a.array.mine[1]) + 1, kind) for kind in (case.real, case.real, case.dtype))
    case.run(prefixes[0] + "trd", case.uplo, (n,), a, d, e, tau, *case.works()[:2])
    stored = a.values() if case.uplo == "L" else a.values().conj().T
    t, q = spread.mirrored(np.triu(stored, -1)).astype(spread.wide(case.dtype)), case.operand(np.eye(n))
    case.run(prefixes[1] + "mtr", "L" + case.uplo + "N", (n, n), a, tau, q, *case.works()[:2])
    columns, info = case.generator.integers(n, size=4), np.finfo(case.dtype)
    found = q.values() @ (t @ q.values().conj().T[:, columns])
    case.findings["Q T Q^H"] = error(found - whole[:, columns], 10 * (n + 2) * info.eps * (np.abs(whole).max() + info.tiny))
    # The determinant is right only if every eigenvalue is, however small. A graded matrix allows that from its large end.
    roots, pivot, logarithm = np.sqrt(whole.diagonal().real.astype(float)), np.inf, 0
    for row in range(n):
        pivot = t[row, row].real - abs(t[row, row - 1]) ** 2 / pivot
        logarithm += np.log(pivot) - 2 * np.log(roots[row])
    case.findings["determinant"] = error(logarithm - np.linalg.slogdet(whole / roots / roots[:, None])[1], 3000 * (n + 2) * info.eps)


def pencil(case):
    n, real, ranks, kind = case.n, case.real, np.prod(case.door.grid.shape), case.rng.randint(1, 3)
    whole, metric = (spread.mirrored(uniform(case.generator, (n, n), case.dtype) + shift * np.eye(n)) * spread.size_of(case.rng, case.dtype, 0.2)
                     for shift in (0, 2 * np.sqrt(n)))
    a, b, z, values, counts = case.operand(whole), case.operand(metric), case.operand(whole * 0), np.zeros(n, real), [np.zeros(1, np.int32) for _ in "mn"]
    case.findings["info"] = case.door.info("hegvx" if case.is_complex else "sygvx", (kind, "V", "A", case.uplo), (n,), a, b, real.type(0), real.type(0), 0, 0,
                                           2 * np.finfo(real).tiny, *counts, values, real.type(-1), z, *case.works(), np.zeros(n, np.int32),
                                           np.zeros(2 * ranks, np.int32), np.zeros(ranks, real))
    factor = np.linalg.cholesky(metric.astype(complex))
    side = np.linalg.inv(factor) if kind == 1 else factor.conj().T
    expected = np.linalg.eigvalsh(side @ whole @ side.conj().T)
    case.findings["eigenvalues"] = error(values - expected, 10 * (n + 2) * np.finfo(real).eps * np.abs(expected).max())


def system(case):
    """By a driver, or by its steps, and for the inverse too."""
    n, rng, is_definite = case.n, case.rng, case.rng.random() < 0.5
    whole = spread.hermitian(rng, case.generator, n, case.dtype, True, 0.9)[0] if is_definite else spread.general(rng, case.generator, (n, n), case.dtype, 0.9)
    sides = (whole.astype(complex) @ uniform(case.generator, (n, n // 2 + 1), "float64") / n)
    sides = (sides if case.is_complex else sides.real).astype(case.dtype)
    a, b = case.operand(whole), case.operand(sides)
    pivots, way = case.pivots_for(a), rng.choice(["driver", "steps", "inverse"])
    given = ("po", case.uplo, (n,), []) if is_definite else ("ge", "", (n, n), [pivots])
    if way == "driver":
        case.run(given[0] + "sv", given[1], sides.shape, a, *given[3], b)
    else:
        case.run(given[0] + "trf", given[1], given[2], a, *given[3])
        case.run(given[0] + "trs", given[1] or "N", sides.shape, a, *given[3], b)
    exact, x, info = whole.astype(spread.wide(case.dtype)), b.values()[:, :3], np.finfo(case.dtype)
    case.findings["backward error"] = error(exact @ x - sides[:, :3], 8 * (n + 1) * info.eps * (np.abs(exact).sum(1).max() + info.tiny) * (np.abs(x).max(0) + info.tiny))
    if way == "inverse":
        case.run(given[0] + "tri", given[1], (n,), a, *given[3], *([] if is_definite else case.works()[:2] + case.works()[-2:]))
        inverse = spread.mirrored(a.values() if case.uplo == "L" else a.values().conj().T) if is_definite else a.values()
        rows = inverse[:3].astype(spread.wide(case.dtype))
        case.findings["inverse"] = error(rows @ exact - np.eye(n)[:3], 8 * (n + 1) * info.eps * np.abs(rows).sum(1, keepdims=True) * np.abs(exact).sum(1).max())


def triangular(case):
    n, rng, dtype, name = case.n, case.rng, case.dtype, case.rng.choice(["trsm", "trsm", "trmm"])
    side, trans = rng.choice("LR"), rng.choice("NTC")
    whole = spread.triangle(rng, case.generator, n, case.uplo, dtype, 0.45) * np.dtype(dtype).type(1 + 1j if case.is_complex else 1)
    initial = spread.general(rng, case.generator, (n, n), dtype, 0.45)
    if rng.random() < 0.3:
        whole = initial = np.diag(np.round(whole.diagonal() / np.abs(whole.diagonal()) * rng.choice([1, 3, 99]))) * np.finfo(dtype).smallest_subnormal
    b = case.operand(initial)
    case.door.call(name, side + case.uplo + trans + "N", (n, n), np.dtype(dtype).type(1), case.operand(whole), b)
    factor, product = (initial, b.values()) if name == "trmm" else (b.values(), initial)
    case.findings[name] = product_error(*(applied(whole, trans), factor)[::1 if side == "L" else -1], product, dtype)


def pivots(case):
    """Every entry of ipiv, on every rank, and p?laswp after a single panel."""
    case.dtype = "complex128" if case.is_complex else "float64"
    m, n = case.n, case.rng.choice([case.n, min(case.n, case.door.block), case.n // 2 + 1])
    a, b = case.operand(uniform(case.generator, (m, n), case.dtype)), case.operand(uniform(case.generator, (m, 5), case.dtype))
    local = case.pivots_for(a)
    case.findings["info"] = case.door.info("getrf", "", (m, n), a, local)
    if n <= case.door.block:
        case.door.call("laswp", "FR", (5,), b, 1, n, local)
    case.findings.update({"ipiv": local.tolist(), "swapped": digest(b.values())})


def non_finite(case):
    n, rng, door, uplo, one = case.n, case.rng, case.door, case.uplo, np.dtype(case.dtype).type(1)
    name = rng.choice(["getrf", "potrf", "trtri", "lauum", "trmm", "trsm", "gst", "trd", "gemm", "symm", "syrk"])
    kept, factor = named(n, uplo), spread.triangle(rng, case.generator, n, uplo, case.dtype, 0)
    full = spread.mirrored(uniform(case.generator, (n, n), case.dtype) + 2 * np.sqrt(n) * np.eye(n))
    inputs, prefix = [factor, full], "he" if case.is_complex else "sy"
    spoilt = 0 if name in ("trtri", "lauum") else 1 if name in ("getrf", "potrf", "trd") else rng.randrange(2)
    # With a NaN among the candidates for a pivot, ScaLAPACK's ranks can disagree and hang.
    inputs[spoilt] = spread.with_non_finite(rng, inputs[spoilt], np.eye(n, dtype=bool) & (np.arange(n) == n - 1) if name == "getrf" else kept)
    a, b = map(case.operand, inputs)
    result = a if name in ("trtri", "lauum") else b
    if name == "getrf":
        door.info(name, "", (n, n), b, case.pivots_for(b))
    elif name in ("potrf", "trtri", "lauum"):
        case.findings["info"] = door.info(name, uplo + "N" * (name == "trtri"), (n,), result) * (name != "lauum")
    elif name in ("trmm", "trsm"):
        door.call(name, rng.choice("LR") + uplo + rng.choice("NC") + "N", (n, n), one, a, b)
    elif name == "gst":
        door.info(prefix + name, (rng.randint(1, 3), uplo), (n,), b, a, np.zeros(1, case.real))
    elif name == "trd":
        door.info(prefix + name, uplo, (n,), b, *(np.zeros(n, kind) for kind in (case.real, case.real, case.dtype)), *case.works()[:2])
    else:
        letters, sizes, operands = {"gemm": ("NT", (n, n, n), [a, a]), "symm": ("L" + uplo, (n, n), [a, a]), "syrk": (uplo + "N", (n, n), [a])}[name]
        door.call(name, letters, sizes, one, *operands, one, b)
    if not case.findings.get("info"):
        case.count_non_finite(name, result)


def aliased(case):
    """Two blocks of one array. Its small whole numbers make every order of summation exact."""
    n, rng, door, one = case.n, case.rng, case.door, np.dtype(case.dtype).type(1)
    name = rng.choice(["gemr2d", "gemr2d", "gemm", "gemm", "geadd", "syrk", "symm", "trmm"])
    array = case.operand(np.round(2 * uniform(case.generator, (2 * n, 2 * n), case.dtype)))
    a, c = (array.block((n, n), offset) for offset in rng.sample([(0, 0), rng.choice([(0, 0), (0, 1), (1, 0), (n - 1, n - 1), (n, 0), (0, n)])], 2))
    if name == "gemr2d":
        door.call(name, "", (n, n), a, c, door.grid.context.value)
    elif name == "geadd":
        door.call(name, rng.choice("NT"), (n, n), one, a, one + one, c)
    elif name == "syrk":
        door.call(name, case.uplo + "N", (n, 2), one, a, one, c)
    elif name == "trmm":
        door.call(name, "R" + case.uplo + "NU", (n, min(n, 2)), one, a, c)
    else:
        door.call(name, *(("NN", (n, n, 2)) if name == "gemm" else ("R" + case.uplo, (n, 2))), one, a, case.operand(np.ones((n, n))), one * 0, c)
    case.findings[name] = digest(array.values() + 0)


def invalid(case):
    """ScaLAPACK's own `info`, for an argument that is wrong on every rank."""
    n, rng, door, prefix = case.n, case.rng, case.door, "he" if case.is_complex else "sy"
    a, b, name = case.operand(np.eye(n)), case.operand(np.eye(n)), rng.choice(["trd", "ntrd", "ngst", "potrf", "getrf", "trtri"])
    fault, vectors = rng.choice(["ld", "uplo", "work"]), [np.zeros(n, kind) for kind in (case.real, case.real, case.dtype)]
    if fault == "ld":
        a.array.ld = len(a.array.mine[0]) - 1 if a.array.local.size else 0
    uplo, work = "X" if fault == "uplo" else case.uplo, [np.zeros(9 * (n + door.block) ** 2, case.dtype), 1 if fault == "work" else 9 * (n + door.block) ** 2]
    arguments = {"trd": (uplo, (n,), a, *vectors, *work), "ntrd": (uplo, (n,), a, *vectors, *work, *[np.zeros(n * n + 999, case.real), n * n + 999] * case.is_complex),
                 "ngst": ((1, uplo), (n,), a, b, vectors[0], *work), "potrf": (uplo, (n,), a), "getrf": ("", (n, n), a, case.pivots_for(a)),
                 "trtri": (uplo + "N", (n,), a)}[name]
    case.findings[f"{name} with a bad {fault}"] = door.info(prefix * (name in ("trd", "ntrd", "ngst")) + name, *arguments)


def singular(case):
    """Of several zeros on the diagonal, the one that ScaLAPACK names."""
    whole = spread.triangle(case.rng, case.generator, case.n, case.uplo, case.dtype, 0)
    zeros = case.generator.integers(case.n, size=3)
    whole[zeros, zeros] = 0
    case.findings["info"] = case.door.info("trtri", case.uplo + "N", (case.n,), case.operand(whole))


KINDS = {"eigen": [eigenproblem, eigenproblem, tridiagonal, reduction, pencil], "solves": [system, system, triangular, pivots, singular],
         "hazards": [non_finite, aliased], "invalid": [invalid]}


def main(ranks, side, kind, size, seed, count):
    rank, rng = mpi.start(), random.Random(seed)
    doors, path, found = make_doors("scalapack", rank, ranks, rng), f"alone.{rank}.pickle", []
    saved = pickle.load(open(path, "rb")) if side == "drop-in" else None
    np.seterr(all="ignore")
    for number in range(count):
        own = random.Random(rng.random())
        case, function = Case(own.choice(doors), own, size == "large"), KINDS[kind][number % len(KINDS[kind])]
        if rank == 0:
            print(number, function.__name__, case.door.grid.shape, *case.findings["case"], flush=True)
        function(case)
        found.append(case.findings)
        for name, ours in case.findings.items() if saved else ():
            alone = saved[number][name]
            assert ours.is_no_worse_than(alone) if isinstance(ours, (Error, Count)) else ours == alone, \
                f"case {number}, {function.__name__} on {case.door.grid.shape}: {name} is {ours}, and {alone} alone; {case.findings}"
    if not saved:
        pickle.dump(found, open(path, "wb"))
    mpi.finish()


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:5], *map(int, sys.argv[5:]))
