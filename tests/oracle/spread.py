"""Random matrices whose entries reach over the whole range of exponents."""
import numpy as np

from arrays import uniform


def wide(dtype):
    """A type in which no product of the matrix's entries overflows or underflows."""
    return np.clongdouble if "complex" in dtype else np.longdouble


def mirrored(matrix):
    return np.tril(matrix, -1) + np.tril(matrix, -1).conj().T + np.diag(matrix.diagonal().real)


def size_of(rng, dtype, reach=1.0):
    """A power of two from anywhere between the smallest normal number and the largest, with room for sums."""
    return 2.0 ** int(rng.choice([0, 1, -1, rng.uniform(-1, 1)]) * reach * (np.finfo(dtype).maxexp - 26))


def parts_of(rng, n):
    """The indices of up to three decoupled parts, which are runs or lie among each other."""
    cuts = sorted(rng.choice([1, n - 1, rng.randrange(n)]) for _ in range(rng.randint(1, 2)))
    order = np.arange(n) if rng.random() < 0.7 else np.array(rng.sample(range(n), n))
    return [part for part in np.split(order, cuts) if len(part)]


def with_subnormals(rng, generator, matrix):
    """Puts subnormal numbers in place of a few entries off the diagonal, or of all the zeros."""
    least = np.finfo(matrix.dtype).smallest_subnormal
    values = np.round(uniform(generator, matrix.shape, matrix.dtype.name) * rng.choice([1.5, 5, 1000])) * least
    chosen = generator.random(matrix.shape) < 0.02 if rng.random() < 0.5 else matrix == 0
    return np.where(chosen & ~np.eye(*matrix.shape, dtype=bool), values, matrix).astype(matrix.dtype)


def with_non_finite(rng, matrix, allowed=True):
    """One or two entries become inf or NaN. The ends of the matrix are where they spread least."""
    matrix, places = matrix.copy(), np.argwhere(np.broadcast_to(allowed, matrix.shape))
    for _ in range(rng.choice([1, 1, 2]) if len(places) else 0):
        matrix[tuple(places[rng.choice([0, -1, rng.randrange(len(places))])])] = rng.choice([np.inf, -np.inf, np.nan])
    return matrix


def hermitian(rng, generator, n, dtype, definite=False, reach=1.0):
    """Returns the matrix, and the indices of its decoupled parts."""
    matrix = mirrored(uniform(generator, (n, n), dtype)) * rng.choice([1, 1, 1, 0]) + np.diag(1 + generator.random(n)) * (2 * np.sqrt(n) if definite else 1)
    kind, parts = rng.choice(["scaled", "graded", "decoupled", "decoupled"]), [np.arange(n)]
    if kind == "scaled":
        matrix = matrix * size_of(rng, dtype, reach)
    elif kind == "graded":
        grades = np.geomspace(np.sqrt(size_of(rng, dtype, reach)), np.sqrt(size_of(rng, dtype, reach)), n)
        matrix = matrix * np.outer(grades, grades)
    else:
        parts, whole, matrix = parts_of(rng, n), matrix, np.zeros_like(matrix)
        for part in parts:
            matrix[np.ix_(part, part)] = whole[np.ix_(part, part)] * size_of(rng, dtype, reach * rng.choice([0.5, 1]))
    matrix = matrix.astype(dtype)
    return mirrored(with_subnormals(rng, generator, matrix) if rng.random() < 0.4 else matrix), parts


def general(rng, generator, shape, dtype, reach=1.0):
    """Its rows and its columns are graded."""
    rows, cols = (np.geomspace(*(np.sqrt(size_of(rng, dtype, reach)) for _ in "ab"), length) if rng.random() < 0.5
                  else np.full(length, np.sqrt(size_of(rng, dtype, reach))) for length in shape)
    matrix = (uniform(generator, shape, dtype) * np.outer(rows, cols)).astype(dtype)
    return with_subnormals(rng, generator, matrix) if rng.random() < 0.3 else matrix


def triangle(rng, generator, n, uplo, dtype, reach=1.0):
    """Well conditioned once its columns are scaled. The diagonal is real, as a Cholesky factor's is."""
    lower = np.tril(uniform(generator, (n, n), dtype), -1) / np.sqrt(n) + np.diag(2 + generator.random(n))
    lower = (lower * np.geomspace(size_of(rng, dtype, reach), size_of(rng, dtype, reach), n)).astype(dtype)
    return lower if uplo == "L" else lower.T
