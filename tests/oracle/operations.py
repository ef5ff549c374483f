"""Runs each matrix.operation on files, and compares output.c with NumPy's result.

Usage: operations.py SEED ROUNDS. A round has every operation once, with random letters, sizes,
type and ranks.
"""
import json
import os
import subprocess
import sys

import numpy as np

OPERATIONS = ["syrk", "herk", "symm", "hemm", "trmm", "trsm", "cholesky", "lu"]
TYPES = ["float32", "float64", "complex64", "complex128"]


def applied(a, trans):
    return {"n": a, "t": a.T, "c": a.conj().T}[trans]


def make_case(rng, operation, dtype):
    """Returns the keys, the input matrices and the expected result."""
    is_complex = dtype.startswith("complex")

    def random(*shape):
        values = rng.uniform(-1, 1, shape) + (1j * rng.uniform(-1, 1, shape) if is_complex else 0)
        return values.astype(dtype).astype(complex if is_complex else float)

    def letter(choices):
        return str(rng.choice(list(choices)))

    m, n = (int(size) for size in rng.choice([1, 7, 45, 130, 301], 2, p=[.1, .1, .2, .3, .3]))
    hermitian = operation in ("herk", "hemm", "cholesky")
    flip = "c" if hermitian else "t"
    alpha = 0.5 - 2j if is_complex and operation != "herk" else -1.5
    beta, side, uplo, trans = float(rng.choice([0, 2])), letter("lr"), letter("lu"), letter("ntc")
    order = n if operation in ("syrk", "herk") or side == "r" else m
    named = np.tri(order, dtype=bool) if uplo == "l" else np.tri(order, dtype=bool).T
    b = random(m, n)

    def from_side(a):
        return a @ b if side == "l" else b @ a

    if operation in ("syrk", "herk"):
        trans, c = letter("n" + flip), random(n, n)
        a = applied(b.T, trans)
        result = np.where(named, alpha * b.T @ applied(b.T, flip) + beta * c, c)
        if hermitian:
            np.fill_diagonal(result, result.diagonal().real)
        return dict(uplo=uplo, transa=trans, alpha=alpha, beta=beta), dict(a=a, c=c), result
    if operation == "lu":
        a = random(m, m) / m ** 0.5 + 3 * rng.permutation(np.eye(m))
        return dict(transa=trans), dict(a=a, b=b), np.linalg.solve(applied(a, trans), b)
    if operation == "cholesky":
        b = random(order, n)
    a = random(order, order) / order ** 0.5 + 4 * np.eye(order)
    stored, triangle = np.where(named, a, np.nan), np.where(named, a, 0)
    if operation in ("trmm", "trsm"):
        diag = letter("nu")
        if diag == "u":
            np.fill_diagonal(triangle, 1)
            np.fill_diagonal(stored, np.nan)
        triangle = applied(triangle, trans)
        result = alpha * from_side(triangle if operation == "trmm" else np.linalg.inv(triangle))
        keys = dict(side=side, uplo=uplo, transa=trans, diag=diag, alpha=alpha)
        return keys, dict(a=stored, b=b), result
    whole = triangle + applied(triangle, flip)
    np.fill_diagonal(whole, a.diagonal().real if hermitian else a.diagonal())
    if operation == "cholesky":
        return dict(uplo=uplo), dict(a=stored, b=b), np.linalg.solve(whole, b)
    c = random(m, n)
    keys = dict(side=side, uplo=uplo, alpha=alpha, beta=beta)
    return keys, dict(a=stored, b=b, c=c), alpha * from_side(whole) + beta * c


def check(rng, operation, dtype, ranks):
    keys, inputs, expected = make_case(rng, operation, dtype)
    words = [f"--matrix.{key}={str(value).strip('()').replace('j', 'i')}" for key, value in keys.items()]
    for name, matrix in inputs.items():
        np.save(f"{name}.npy", matrix.astype(dtype))
        words.append(f"--matrix.{name}={name}.npy")
    words += [f"--matrix.operation={operation}", f"--matrix.populate={rng.choice(['root', 'local'])}",
              f"--grid.block={rng.choice(['auto', '3', '32'])}", f"--grid.rows={rng.choice(['auto', str(ranks)])}",
              "--run.repeat=2", "--grid.threads=1", "--output.steps=all", "--output.c=x.npy", "--output.json=r.json"]
    nodes = int(rng.integers(1, 3))
    print(ranks, "ranks on", nodes, "nodes,", dtype, *words, flush=True)
    subprocess.run(["timeout", "-k", "5", os.environ["LIMIT"], os.environ["MPIEXEC"], "-n", str(ranks), "env",
                    "LD_PRELOAD=" + os.environ["YIELDING"], os.environ["GRIDMUL"], *words],
                   env=dict(os.environ, MPIR_CVAR_NUM_CLIQUES=str(nodes)), check=True,
                   stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    result = np.load("x.npy")
    assert result.dtype == dtype and result.shape == expected.shape
    assert abs(result - expected).max() <= 200 * np.finfo(dtype).eps * abs(expected).max()
    with open("r.json") as file:
        record = json.load(file)
    assert record["verify"]["status"] == "passed" and record["verify"]["repetitions"] == 2
    # The plan is made apart from the library, and must say what that then did.
    assert len(record["steps"]) == record["plan"]["steps"]
    assert record["steps"][0]["depth"] <= record["config"]["summa"]["panel"]


def main(seed, rounds):
    rng = np.random.default_rng(seed)
    for turn in range(rounds):
        for index, operation in enumerate(OPERATIONS):
            check(rng, operation, TYPES[(index + turn) % 4], 1 + (index + 5 * turn) % 6)


main(int(sys.argv[1]), int(sys.argv[2]))
