"""Calls libgridmul on seeded random layouts, and compares each rank's part with NumPy's.

Usage, under the launcher: library.py RANKS layouts|slabs|edges|scales|verdicts SEED COUNT
"""
import ctypes
import random
import sys

import numpy as np

from arrays import I64, TYPES, Array, Grid, Timings, applied, library, mpi, scalar, uniform, window


def check_index_maps(grid, array, rng):
    row, col, rank = I64(), I64(), ctypes.c_int()
    grid.must("local_size", array.descriptor(), ctypes.byref(row), ctypes.byref(col))
    assert (row.value, col.value) == array.local.shape
    shares = rng.random(), rng.random()
    if array.local.size:
        local = [int(share * size) for share, size in zip(shares, array.local.shape)]
        grid.must("global_index", array.descriptor(), *map(I64, local), ctypes.byref(row), ctypes.byref(col))
        assert [row.value, col.value] == [mine[index] for mine, index in zip(array.mine, local)]
        grid.must("local_index", array.descriptor(), I64(row.value), I64(col.value), ctypes.byref(rank), ctypes.byref(row), ctypes.byref(col))
        assert [rank.value, row.value, col.value] == [grid.rank, *local]


def check_gather_and_spread(grid, array, rng):
    root, copy = rng.randrange(grid.shape[0] * grid.shape[1]), np.zeros_like(array.whole, order="F")
    arguments = root, ctypes.c_void_p(copy.ctypes.data if grid.rank == root else None), I64(copy.shape[0]), array.descriptor()
    grid.must("gather", *arguments)
    assert grid.rank != root or np.array_equal(copy, array.whole)
    array.local[:] = 0
    grid.must("spread", *arguments)
    assert np.array_equal(array.local, array.part_of(array.whole))


def layout_case(grid, rng, seen):
    dtype, ops, generator = rng.choice(TYPES), rng.choice("NNTC") + rng.choice("NNTC"), np.random.default_rng(rng.randrange(1 << 30))
    m, n, k = (rng.choice([rng.randint(0, 5), rng.randint(1, 60), rng.randint(100, 420), rng.randint(100, 420)]) for _ in "mnk")
    shapes = [(m, k) if ops[0] == "N" else (k, m), (k, n) if ops[1] == "N" else (n, k), (m, n)]
    block, in_one_array = rng.choice([None, None, 5, 32, 128]), rng.random() < 0.25
    offsets = [[rng.choice([0, 0, (block or 1) * rng.randint(0, 2), rng.randint(0, 40)]) for _ in "rc"] for _ in "abc"]
    for index in (1, 2) if in_one_array else ():
        offsets[index][1] += offsets[index - 1][1] + shapes[index - 1][1]
    ends = np.add(offsets, shapes)
    arrays = [Array(grid, uniform(generator, end, dtype), rng, block) for end in ([ends.max(0)] if in_one_array else ends)]
    a, b, c = arrays * 3 if in_one_array else arrays
    check_index_maps(grid, a, rng)
    check_gather_and_spread(grid, b, rng)
    scalars = [0, 1, 1, -1, 0.5] + ([2 - 4j, 1j] if "complex" in dtype else [])
    alpha, beta = rng.choice(scalars[1:] * 3 + [0]), rng.choice(scalars)
    expected = c.whole.astype(complex)
    factors = [applied(array.whole[window(offset, shape)].astype(complex), op) for array, offset, shape, op in zip((a, b), offsets, shapes, ops)]
    expected[window(offsets[2], shapes[2])] = alpha * factors[0] @ factors[1] + beta * expected[window(offsets[2], shapes[2])]
    if beta == 0:
        c.whole[window(offsets[2], shapes[2])] = np.nan
        c.local[:] = c.part_of(c.whole)
    strassen = rng.choice([0] * 7 + [1])
    settings = {"summa.strassen": strassen, "grid.threads": rng.choice([1, 1, 1, 2]), "run.verify": rng.choice(["on", "off"]),
                "summa.transport": rng.choice(["auto", "auto", "mpi"]), "summa.kernel": rng.choice(["auto"] * 5 + ["blis"]),
                "summa.overlap": rng.choice(["on"] * 4 + ["off"]), "summa.panel": rng.choice(["auto"] * 4 + [rng.randint(20, 200)]),
                "run.memory": rng.choice(["auto", "auto", rng.randint(1500000, 4000000) * grid.shape[0] * grid.shape[1]])}
    for key, value in settings.items():
        grid.must("set", key.encode(), str(value).encode())
    before = [array.memory.copy() for array in arrays]
    code = grid.call("gemm", *(ctypes.c_char(op.encode()) for op in ops), scalar(alpha, dtype), a.descriptor(shapes[0], offsets[0]),
                     b.descriptor(shapes[1], offsets[1]), scalar(beta, dtype), c.descriptor(shapes[2], offsets[2]))
    story = (grid.shape, dtype, ops, m, n, k, alpha, beta, settings, library.gridmul_error(grid.context))
    # The least limit above holds the smallest slabs of one thread's classical product.
    assert code == 0 or (code == 1 and settings["run.memory"] != "auto" and (strassen or settings["grid.threads"] > 1)), story
    if code == 0:
        assert np.all(np.abs(c.local - c.part_of(expected)) <= 8 * 4 ** strassen * np.finfo(dtype).eps * (abs(alpha) * k + abs(beta))), story
        inside = np.zeros(c.whole.shape, bool)
        inside[window(offsets[2], shapes[2])] = True
        c.local[c.part_of(inside)] = c.part_of(c.whole)[c.part_of(inside)]
        timings = Timings()
        grid.call("last_timings", ctypes.byref(timings))
        seen |= {"slabs" if timings.slabs > 1 else "whole", "moved" if any(timings.moved) else "in place"}
        assert settings["run.memory"] == "auto" or timings.bytes[2] <= settings["run.memory"], (story, timings.bytes[2])
    assert all(array.memory.tobytes() == earlier.tobytes() for array, earlier in zip(arrays, before)), story


def whole_call(grid, rng, ops, alpha, a, b, block=None):
    """The arguments of C = alpha op(A) op(B) up to beta, and C."""
    dtype = a.dtype.name
    a, b, c = (Array(grid, whole, rng, block) for whole in (a, b, np.zeros((len(applied(a, ops[0])), applied(b, ops[1]).shape[1]), dtype)))
    c.operands = a, b
    return (*(ctypes.c_char(op.encode()) for op in ops), scalar(alpha, dtype), a.descriptor(), b.descriptor(), scalar(0, dtype)), c


def slab_case(grid, rng, seen):
    """The limit is below the copy of a transposed operand, in blocks that no plan can use in place."""
    generator, ranks = np.random.default_rng(rng.randrange(1 << 30)), grid.shape[0] * grid.shape[1]
    m, n, k = (rng.randint(900, 1100) for _ in "mnk")
    a, b, c = (Array(grid, uniform(generator, shape, "float64"), rng, block) for shape, block in (((k, m), 7), ((n, k), 32), ((m, n), 5)))
    limit, timings = 1200000 * ranks, Timings()
    grid.must("set", b"run.memory", str(limit).encode())
    grid.must("gemm", ctypes.c_char(b"T"), ctypes.c_char(b"T"), scalar(2, "float64"), a.descriptor(), b.descriptor(), scalar(-1, "float64"), c.descriptor())
    grid.call("last_timings", ctypes.byref(timings))
    assert timings.slabs > 1 and timings.bytes[2] <= limit, (timings.slabs, timings.bytes[2])
    assert np.all(np.abs(c.local - c.part_of(2 * a.whole.T @ b.whole.T - c.whole)) <= 16 * k * np.finfo(float).eps)


def verdict_case(grid, rng, seen):
    generator = np.random.default_rng(rng.randrange(1 << 30))
    a, b = uniform(generator, (200, 256), "float32"), uniform(generator, (256, 200), "float32")
    arguments, c = whole_call(grid, rng, "NN", 1, a, b, 16)
    other_arguments, other_c = whole_call(grid, rng, "NN", 1, b.T.copy(), a.T.copy(), 16)
    c.whole[:] = a @ b
    c.whole[3, 5] += 0.02
    c.local[:] = c.part_of(c.whole)
    grid.must("set", b"summa.strassen", b"3")
    grid.must("gemm", *other_arguments, other_c.descriptor())
    grid.must("set", b"summa.strassen", b"0")
    assert grid.call("verify", *arguments, None, c.descriptor()) == 3
    # A thin product is computed as its transpose, so alpha meets the subnormal entries of B first.
    a, b = uniform(generator, (4, 243), "complex64") * 1e20, uniform(generator, (300, 243), "complex64")
    b[rng.randrange(300)] *= 1e-42
    arguments, c = whole_call(grid, rng, "NT", 0.7 + 0.3j, a.astype("complex64"), b, 1000)
    grid.must("gemm", *arguments, c.descriptor())
    grid.must("verify", *arguments, None, c.descriptor())


def edge_case(grid, rng, seen):
    """Small whole matrices, so that every ragged tile meets a guard page."""
    dtype, ops, generator = rng.choice(TYPES), rng.choice("NT") + rng.choice("NT"), np.random.default_rng(rng.randrange(1 << 30))
    m, n, k = (rng.randint(1, 20) for _ in "mnk")
    shapes = [(m, k) if ops[0] == "N" else (k, m), (k, n) if ops[1] == "N" else (n, k), (m, n)]
    a, b, c = (Array(grid, uniform(generator, shape, dtype), rng, None) for shape in shapes)
    grid.must("set", b"summa.kernel", rng.choice([b"auto", b"blis"]))
    grid.must("gemm", *(ctypes.c_char(op.encode()) for op in ops), scalar(1, dtype), a.descriptor(), b.descriptor(), scalar(1, dtype), c.descriptor())
    expected = applied(a.whole, ops[0]) @ applied(b.whole, ops[1]) + c.whole
    assert np.all(np.abs(c.local - c.part_of(expected)) <= 16 * np.finfo(dtype).eps * (k + 1)), (dtype, ops, m, n, k)


def scaled_operands(rng, generator, dtype, m, n, k):
    """Rows, columns and k scaled over most of the type's range, with zero lines and a triangle."""
    reach = np.log10(np.finfo(dtype).max) / 4.2

    def scales(count, spread):
        return 10.0 ** generator.uniform(-spread, spread, count) * (generator.random(count) >= rng.choice([0, 0, 0.1]))
    rows, cols, along = (scales(count, rng.choice([0, reach / 4, reach])) for count in (m, n, k))
    inverse = np.divide(1, along, out=np.ones(k), where=along > 0)
    a, b = uniform(generator, (m, k), dtype), uniform(generator, (k, n), dtype)
    return (a * rows[:, None] * along).astype(dtype), (rng.choice([np.array, np.triu])(b) * inverse[:, None] * cols).astype(dtype)


def scale_case(grid, rng, seen):
    dtype, generator = rng.choice(TYPES), np.random.default_rng(rng.randrange(1 << 30))
    m, n, k = (rng.choice([rng.randint(1, 8), rng.randint(30, 300)]) for _ in "mnk")
    wholes = scaled_operands(rng, generator, dtype, m, n, k)
    alpha = rng.choice([1, -3e-4, 2e3] + ([1e-3j, 2 - 4j] if "complex" in dtype else []))
    sizes = abs(alpha) * np.abs(wholes[0]).astype(float) @ np.abs(wholes[1]).astype(float)
    beta, initial = rng.choice([0, 0, 2]), (sizes * uniform(generator, (m, n), dtype)).astype(dtype)
    a, b, c, initial_c = (Array(grid, whole, rng, 16) for whole in (*wholes, initial, initial))
    arguments = ctypes.c_char(b"N"), ctypes.c_char(b"N"), scalar(alpha, dtype), a.descriptor(), b.descriptor(), scalar(beta, dtype)
    grid.must("gemm", *arguments, c.descriptor())
    grid.must("verify", *arguments, initial_c.descriptor(), c.descriptor())
    right = c.local.copy()
    for _ in range(4):
        row, col = rng.randrange(m), rng.randrange(n)
        # The manual promises errors of this size, and any error where there are no terms.
        error = (1 + abs(beta)) * sizes[row, col] * 16 * (k + n + 8) * np.finfo(dtype).eps or np.finfo(dtype).tiny
        c.local[np.ix_(c.mine[0] == row, c.mine[1] == col)] += rng.choice([error, -error, error, np.nan])
        assert grid.call("verify", *arguments, initial_c.descriptor(), c.descriptor()) == 3, (dtype, m, n, k, alpha, beta, row, col, error)
        assert f"C[{row}, {col}]".encode() in library.gridmul_error(grid.context)
        c.local[:] = right


CASES = {"layouts": layout_case, "slabs": slab_case, "edges": edge_case, "scales": scale_case, "verdicts": verdict_case}


def main(ranks, kind, seed, count):
    """Contexts on all ranks, and on two groups of them in reverse order, are used in turn."""
    rank, rng, seen = mpi.start(), random.Random(seed), set()
    first = (ranks + 1) // 2
    group_size, group_rank = (first, first - 1 - rank) if rank < first else (ranks - first, ranks - 1 - rank)
    grids = []
    for handle, me, size in ((mpi.split(0, rank), rank, ranks), (mpi.split(rank < first, -rank), group_rank, group_size)):
        grids += [[Grid(handle, me, rows, size // rows) for rows in range(1, size + 1) if size % rows == 0]]
    for case in range(count):
        own = random.Random(rng.random())
        CASES[kind](own.choice(grids[case % 3 == 2]), own, seen)
    assert kind != "layouts" or seen >= {"whole", "moved", "in place"}, seen
    for grid in sum(grids, []):
        grid.call("destroy")
    mpi.finish()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], *map(int, sys.argv[3:]))
