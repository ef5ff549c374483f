"""Runs gridmul on files and compares its result with NumPy's.

Usage: products.py listed | thin | routes | random SEED COUNT | table FILE | files FILE...
"""
import csv
import io
import json
import os
import random
import subprocess
import sys

import numpy as np
import scipy.io

TYPES = ["float32", "float64", "complex64", "complex128"]
MPICH = "MPICH" in subprocess.run([os.environ["GRIDMUL"], "--version"], capture_output=True, text=True).stdout


def load(path):
    if path.endswith(".npy"):
        return np.load(path)
    # Older SciPy stumbles over blank lines, indentation and upper case.
    with open(path) as file:
        lines = [line.strip().lower() for line in file if line.strip()]
    matrix = scipy.io.mmread(io.BytesIO("\n".join(lines).replace("matrixmarket", "MatrixMarket").encode()))
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def launch(ranks, options, nodes=None, environment=None):
    """`nodes` is a count of round-robin nodes, or a list of ranks on each. Returns the record."""
    command = ["timeout", "-k", "5", os.environ["LIMIT"], os.environ["MPIEXEC"]]
    environment = dict(os.environ, LD_PRELOAD=os.environ["YIELDING"] if ranks > 2 and MPICH else "", **(environment or {}))
    if MPICH and isinstance(nodes, list):
        command += ["-launcher", "fork", "-hosts", ",".join(f"127.0.0.{i + 1}:{count}" for i, count in enumerate(nodes))]
    elif MPICH and nodes:
        environment["MPIR_CVAR_NUM_CLIQUES"] = str(nodes)
    command += ["-n", str(ranks), os.environ["GRIDMUL"], "--output.json=r.json"] + [f"--{key}={value}" for key, value in options.items()]
    print(nodes, " ".join(command), flush=True)
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, (done.returncode, done.stderr)
    with open("r.json") as file:
        return json.load(file)


def applied(matrix, op):
    return {"n": matrix, "t": matrix.T, "c": matrix.conj().T}[op]


def check(m, n, k, dtype="float64", ops="nn", alpha="1", beta="0", ranks=1, options=(), seed=0, **where):
    generator = np.random.default_rng(seed)

    def saved(name, rows, cols):
        matrix = generator.uniform(-1, 1, (rows, cols)) + 1j * generator.uniform(-1, 1, (rows, cols))
        matrix = np.array(matrix if "complex" in dtype else matrix.real, dtype, order=generator.choice(["C", "F"]))
        np.save(name, matrix)
        return matrix.astype(complex)

    a = applied(saved("a.npy", *((m, k) if ops[0] == "n" else (k, m))), ops[0])
    b = applied(saved("b.npy", *((k, n) if ops[1] == "n" else (n, k))), ops[1])
    c = saved("c.npy", m, n)
    record = launch(ranks, {"matrix.a": "a.npy", "matrix.b": "b.npy", "matrix.c": "c.npy", "matrix.transa": ops[0], "matrix.transb": ops[1],
                            "matrix.alpha": alpha, "matrix.beta": beta, "output.c": "out.npy", **dict(options)}, **where)
    alpha, beta = (complex(text.replace("i", "j")) for text in (alpha, beta))
    result = np.load("out.npy")
    assert result.dtype == dtype and result.shape == (m, n)
    growth = 4 ** record["config"]["summa"]["strassen"]
    tolerance = 8 * growth * np.finfo(dtype).eps * (abs(alpha) * k + abs(beta))
    assert np.all(np.abs(result - (alpha * (a @ b) + beta * c)) <= tolerance)
    assert record["verify"]["status"] == "passed"
    for figure in ("network_bytes", "shared_bytes"):
        assert record["multiply"][figure] == record["plan"][figure], figure
    return record, result.tobytes()


def grid(rows, cols, block, layers=1):
    return {"ranks": rows * cols * layers, "options": {"grid.rows": rows, "grid.cols": cols, "grid.layers": layers, "grid.block": block}}


def listed():
    check(4, 1, 5, ops="nt", beta="2", **grid(2, 4, 1))
    check(4, 1, 5, ops="nt", beta="2", **grid(2, 2, 1, layers=2))
    check(1, 1, 1)
    check(1, 1, 1, **grid(2, 2, 1))
    check(19, 17, 0, beta="3", **grid(2, 2, 3))
    check(0, 6, 5, **grid(2, 1, 2, layers=2))
    check(6, 0, 5, **grid(1, 2, 2))
    check(9, 9, 2, beta="1", **grid(1, 1, 2, layers=5))
    for dtype, ops in zip(TYPES, ("tn", "tt", "cn", "tc")):
        scalars = ("2-4i", "3-2i") if "complex" in dtype else ("2", "3")
        check(5, 5, 5, dtype, **grid(3, 3, 4))
        check(27, 25, 31, dtype, ops, *scalars, **grid(3, 2, 5))
    # Larger than the cache blocks, the staging area, and the tiles that files are read and written in.
    check(1100, 900, 800, ranks=2)
    check(250, 331, 2300, beta="2", options={"grid.threads": 3})
    check(61, 50, 9001, beta="2", options={"grid.threads": 3})
    check(9, 33, 9000, "complex64", "ct", "1+2i", "1i", options={"grid.threads": 2})
    check(333, 700, 900, "float32", options={"grid.threads": 2})
    check(2100, 150, 1100, "float64", "nt", beta="3", options={"summa.strassen": 1, "grid.threads": 2})
    check(1300, 1150, 500, "float32", "tn", beta="1", options={"summa.strassen": 1, "summa.panel": 256})
    check(1201, 1099, 260, "complex128", "nc", "1-1i", ranks=2, options={"summa.strassen": 2, "grid.rows": 1, "grid.cols": 2})
    check(400, 300, 2100, ranks=4, options={"summa.strassen": 1, "grid.rows": 2, "grid.cols": 2})
    check(640, 512, 768, "complex64", "cn", "2i", "1", options={"summa.strassen": 3})
    check(2500, 40, 2300, "float32", "tn", ranks=1, options={"grid.threads": 3})
    check(700, 800, 900, "complex64", "nc", "1+1i", "1", 4, {"matrix.populate": "local", "grid.rows": 2, "grid.cols": 1, "grid.layers": 2})
    check(300000, 3, 2, beta="1", ranks=4, options={"matrix.populate": "local", "grid.rows": 2, "grid.layers": 2, "grid.block": 7})


def thin():
    """Shapes that the kernels for few columns and for few rows take, with B packed and where it lies."""
    rng = random.Random(16)
    for dtype in TYPES:
        for n, op in ((1, "n"), (rng.randint(2, 6), "n"), (rng.randint(7, 16), "n"), (rng.randint(17, 40), "n"), (rng.randint(1, 2), "c"), (rng.randint(3, 16), "t")):
            for rows in (1, 2):
                scalars = ["1", "-3"] + ["2-4i", "1i"] * ("complex" in dtype)
                m, k = (rng.randint(3200, 3400), rng.randint(50, 60) + 4 * n) if op == "n" else (rng.randint(50, 99), rng.randint(1100, 4500))
                check(m, n, k, dtype, op + rng.choice("ntc"), rng.choice(scalars), rng.choice(scalars + ["0"]), rows,
                      {"grid.rows": rows, "grid.cols": 1, "grid.threads": 3 - rows})
        for m in (1, 2, rng.randint(3, 16)):
            check(m, rng.randint(50, 99), rng.randint(1100, 4500), dtype, rng.choice("ntc") + "n", scalars[-1], rng.choice(scalars + ["0"]))
        # One process column has a single column of a packed B.
        check(3300, 17, 70, dtype, alpha=scalars[-1], **grid(2, 2, 16))
        # Turned, in several slabs.
        check(rng.randint(13, 16), 9001, 40, dtype, "nc", scalars[-1], "2", options={"grid.threads": 1})
        check(9001, rng.randint(13, 16), 40, dtype, "ct", scalars[-1], options={"grid.threads": 1})
        check(rng.randint(1, 4), 3300, 300, dtype, "tt", beta="1", **grid(1, 2, 7))


def routes():
    """Each operand travels directly, along a chain and down a tree, as the links' rates decide."""
    seen = set()
    rng = random.Random(12)
    for latency, bandwidth in ((1e-9, 1e6), (1e-3, 1e7), (1e-3, 1e9)):
        link = {"latency_seconds": latency, "exchange_bytes_per_second": bandwidth}
        with open("links.json", "w") as file:
            json.dump({"format": "gridmul-bench", "version": 1, "config": {}, "machine": {}, "benchmarks": [], "fit": {"between_nodes": link}}, file)
        for nodes in ([1] * 8, [2, 1, 3, 1, 1, 2, 1, 1]):
            for side, sizes in (("cols", (300, 90, 1500)), ("rows", (90, 300, 1500)), ("layers", (300, 120, 200)), ("layers", (rng.choice([700, 3000]), 30, 50))):
                options = {"grid.rows": 1, "grid.cols": 1, "grid.layers": 1, f"grid.{side}": sum(nodes), "grid.threads": 1,
                           "grid.block": rng.choice([35, 60]), "grid.kblock": 110, "summa.panel": 110, "run.calibration": "links.json"}
                record, _ = check(*sizes, rng.choice(TYPES), beta="2", ranks=sum(nodes), options=options, nodes=nodes)
                seen |= {(name == "c", min(route["fanout"], 3)) for name, route in record["plan"]["routes"].items() if route["teams"] > 3}
                # What the ranks really sent, counted by the MPI wrappers: along a chain each has one receiver.
                route = record["plan"]["routes"][{"cols": "a", "rows": "b", "layers": "c"}[side]]
                if len(nodes) == sum(nodes) and side != "layers":
                    receivers = {pair["to"] for pair in record["profile"]["traffic"] if pair["from"] == 3 and pair["to"] > 0 and pair.get("point_to_point", 0) > 3e5}
                    assert (len(receivers) == 1) == (route["fanout"] == 1), (route, receivers)
    assert seen >= {(False, 1), (False, 2), (True, 1), (True, 2)}, seen
    for panel in (100, "auto"):
        options = {"grid.rows": 2, "grid.cols": 2, "grid.layers": 3, "grid.block": 13, "grid.threads": 1, "summa.panel": panel}
        first, second = (check(900, 700, 800, "complex64", "cn", "1+2i", "1i", 12, options, nodes=[1, 2] * 4)[1] for _ in range(2))
        assert first == second


def random_case(rng):
    ranks, dtype = rng.randint(1, 9), rng.choice(TYPES)
    sizes = [rng.choice([rng.randint(0, 4), rng.randint(1, 40), rng.randint(1, 40), rng.randint(100, 450), rng.randint(100, 450)]) for _ in "mnk"]
    scalars = ["0", "1", "1", "-1", "0.5", "3"] + (["2-4i", "1i", "3-2i"] if "complex" in dtype else [])
    options = {"summa.overlap": rng.choice(["on", "off"]), "summa.transport": rng.choice(["mpi", "shared"]),
               "summa.kernel": rng.choice(["packed", "packed", "blis"]), "summa.strassen": rng.choice([0, 0, 0, 1, 2, 3]),
               "summa.panel": rng.choice(["auto", 1 + sizes[2] // 40, rng.randint(3, 50), rng.randint(100, 300)]),
               "grid.block": rng.choice(["auto", 1, rng.randint(2, 9), rng.randint(10, 130)]),
               "grid.kblock": rng.choice(["auto", "auto", rng.randint(100, 130)]),
               "grid.threads": rng.choice([1, 1, 2, 3]) if ranks < 5 else 1,
               "matrix.populate": rng.choice(["root", "local"]), "run.repeat": rng.choice([1, 2])}
    if rng.random() < 0.85:
        shapes = [(r, c, ranks // r // c) for r in range(1, 10) for c in range(1, 10) if ranks % (r * c) == 0]
        options.update(zip(("grid.rows", "grid.cols", "grid.layers"), rng.choice(shapes)))
    first = rng.randint(1, ranks)
    nodes = rng.choice([None, 2, 3, [first, ranks - first] if first < ranks else None])
    # Row-preferring, column-preferring and portable kernels. One that the CPU lacks is replaced.
    kernel = rng.choice(["skx", "haswell", "sandybridge", "generic"])
    print("BLIS_ARCH_TYPE", kernel)
    check(*sizes, dtype, rng.choice("ntc") + rng.choice("ntc"), rng.choice(scalars[1:] * 3 + ["0"]), rng.choice(scalars + ["0"]), ranks, options,
          rng.randrange(1 << 30), nodes=nodes if ranks > 2 or nodes == 2 == ranks else None, environment={"BLIS_ARCH_TYPE": kernel})


def random_cases(seed, count):
    rng = random.Random(int(seed))
    for _ in range(int(count)):
        random_case(rng)


def table(path):
    with open(path) as file:
        for row in csv.DictReader(file, delimiter="\t"):
            dtype = TYPES["SDCZ".index(row["source"].split(":")[1][1])]
            check(int(row["m"]), int(row["n"]), int(row["k"]), dtype, row["transa"] + row["transb"], row["alpha"], row["beta"],
                  **grid(int(row["grid_rows"]), int(row["grid_cols"]), int(row["block"])))


def files(*paths):
    """Each file times its own transpose, read on the root or by every rank in turn."""
    for number, path in enumerate(paths):
        matrix, output = load(path), ["out.npy", "out.mtx"][number // 2 % 2]
        record = launch(3, {"matrix.a": path, "matrix.b": path, "matrix.transb": "t", "output.c": output,
                            "matrix.populate": ["root", "local"][number % 2], "grid.block": 2})
        wide = matrix.astype(complex if np.iscomplexobj(matrix) else float)
        with np.errstate(invalid="ignore"):
            expected, scale = np.einsum("ik,jk->ij", wide, wide), np.einsum("ik,jk->ij", abs(wide), abs(wide))
            result, finite = load(output), np.isfinite(expected)
            assert np.all((abs(result - expected) <= 100 * np.finfo(record["config"]["matrix"]["type"]).eps * scale)[finite]), path
        assert np.array_equal(result[~finite], expected[~finite], equal_nan=True), path
        assert record["verify"]["status"] == ("passed" if finite.all() else "skipped"), path


if __name__ == "__main__":
    {"listed": listed, "thin": thin, "routes": routes, "random": random_cases, "table": table, "files": files}[sys.argv[1]](*sys.argv[2:])
