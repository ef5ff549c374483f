"""Runs gridmul beside its peers on two cores, and prints ratios. Above 1, gridmul is faster.

Usage: bench.py [PART ...]. In the environment, ROUNDS is how many rounds each ratio is the median of, and TURN
is the seconds that a program runs before the next one does; with TURN=0 each runs to its end.
OTHER_BLAS names a folder with one more libblas.so.3 to compare with.
"""
import itertools
import statistics
import sys
import time
from pathlib import Path

import sides
from drop_in import cp2k, drop_in, drop_in_nodes, drop_in_small, drop_in_warm
from nodes import balanced_nodes, between_nodes, node_prediction
from python_module import python
from routines import eigensolver, factors, level3, orthogonal, other_routines, routines_between_nodes, solvers
from sides import ROUNDS, SHAPES, Rounds, flops, gridmul, launch, record_of, size_options
from simulated import simulated, simulated_decompositions, simulated_prediction, simulator_check
from turns import BUILD, Program

REFERENCE = SHAPES["reference"]
TYPES = {"s": "float32", "d": "float64", "c": "complex64", "z": "complex128"}


def shapes() -> None:
    """The seven shapes, on two ranks of one thread"""
    columns: list[list[float]] = []
    titles = ("/pdgemm", "/threaded", "1x2 threads", "/FMA", "/kernel")
    print(f"{'shape':10} {'GFlop/s':>7}  {'  '.join(f'{title:17}' for title in titles)}  best peers")
    for name, shape in SHAPES.items():
        rounds = Rounds({**sides.pdgemm_finalists(shape), "ours": gridmul(shape),
                         **sides.threaded_blases(shape),
                         "hybrid": gridmul(shape, ranks=1), **{what: sides.peak(what, flops(shape)) for what in ("fma", "kernel")}})
        peers = [rounds.fastest("pdgemm"), rounds.fastest("threaded")]
        pairs = [("ours", peers[0]), ("ours", peers[1]), ("hybrid", "ours"), ("ours", "fma"), ("ours", "kernel")]
        columns.append([rounds.speedup(*pair) for pair in pairs])
        print(f"{name:10} {flops(shape) / rounds.median('ours') / 1e9:7.1f}  {'  '.join(rounds.quoted(*pair) for pair in pairs)}  {'; '.join(peers)}")
    print(f"{'geomean':18}  {'  '.join(f'{statistics.geometric_mean(column):<17.3f}' for column in zip(*columns))}")


def losses() -> None:
    """Shares of one core's FMA peak: the micro-kernel from L1, with A from L2, the macro-kernel, and with packing"""
    for kind, name in TYPES.items():
        arguments = (kind, REFERENCE[0] // 2, *REFERENCE[1:], 7 * ROUNDS)
        print(f"{name:10}", Program([str(BUILD / "tests/bench/losses"), *map(str, arguments)]).output().strip())


def one_rank() -> None:
    """One rank on the reference shape, against its own other phases"""
    runs = [record_of(launch(1), *size_options(REFERENCE), "--grid.threads=1", "--run.sequential=on")["phases"] for _ in range(2 * ROUNDS + 1)]
    for title, names in (("sequential", ["sequential"]), ("populate + spread + gather", ["populate", "spread", "gather"]), ("allocating C and panels", ["setup"])):
        share = statistics.median(sum(run[name]["seconds"] for name in names) / run["multiply"]["seconds"] for run in runs)
        print(f"{title} takes {share:.3f} of the multiply's time")


def types() -> None:
    """Other types and transposes on the reference shape, against threaded BLIS"""
    for kind, trans in (("s", "nn"), ("c", "nn"), ("z", "nn"), ("z", "cn"), ("d", "tn"), ("d", "nt"), ("d", "tt")):
        name = TYPES[kind]
        options = [f"--matrix.type={name}", f"--matrix.transa={trans[0]}", f"--matrix.transb={trans[1]}"]
        rounds = Rounds({"ours": gridmul(REFERENCE, *options), "blis": sides.threaded_blas(REFERENCE, "blis", kind, trans)})
        print(f"{name:10} {trans} {rounds.quoted('ours', 'blis')}")


def other_types() -> None:
    """The other types on the reference and deep shapes, against the faster threaded BLAS"""
    for kind in "scz":
        name, ratios = TYPES[kind], []
        for shape in (REFERENCE, SHAPES["deep"]):
            rounds = Rounds({"ours": gridmul(shape, f"--matrix.type={name}", "--run.repeat=4"), **sides.threaded_blases(shape, kind, 4)})
            ratios.append(rounds.quoted("ours", rounds.fastest("threaded")))
        print(f"{name:10}", *ratios)


def thin() -> None:
    """Thin products, against the faster threaded BLAS, which uses gemv where it can; and the GB/s that their matrices pass at"""
    flat = [(m, n, k) for side in (1, 4, 16) for m, n, k in ((side, 4000, 4000), (4000, side, 4000), (4000, 4000, side))]
    print(f"{'':17}", *(f"{name:21}" for name in TYPES.values()))
    for trans, shape in itertools.product(("nn", "tt"), [*flat, (500000, 16, 16), (16, 500000, 16)]):
        options = ["--run.repeat=9", f"--matrix.transa={trans[0]}", f"--matrix.transb={trans[1]}"]
        by_type = [Rounds({"ours": gridmul(shape, f"--matrix.type={name}", *options), **sides.threaded_blases(shape, kind, 9, trans)}, whole=True)
                   for kind, name in TYPES.items()]
        entries = shape[0] * shape[1] + shape[0] * shape[2] + shape[1] * shape[2]
        print(f"{'x'.join(map(str, shape)):14} {trans}", *(f"{rounds.quoted('ours', rounds.fastest('threaded'))} {entries * size / rounds.median('ours') / 1e9:3.0f}"
                                                           for rounds, size in zip(by_type, (4, 8, 8, 16))))
    reading = Program([str(BUILD / "tests/bench/bandwidth"), str(8 * 4000 ** 2)], settings={"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "true"})
    print(f"two threads read {statistics.median(float(reading.output()) for _ in range(ROUNDS)) / 1e9:.0f} GB/s")


def small() -> None:
    """Small products on two ranks, against pdgemm"""
    for size in (8, 16, 32, 64, 128):
        shape = (size, size, size)
        rounds = Rounds({"ours": gridmul(shape), **{f"pdgemm {block}": sides.pdgemm(shape, "openblas", (1, block), 0, 999) for block in (size // 2, size)}}, whole=True)
        print(f"{size}^3 {rounds.quoted('ours', rounds.fastest('pdgemm'))}: {1e6 * rounds.median('ours'):.1f} us")


def sizes() -> None:
    """The rate at awkward sizes, against that at 2000^3"""
    cubes = (2000, 2047, 2048, 2049, 4096, 4310)
    rounds = Rounds({str(size): gridmul((size, size, size)) for size in cubes})
    for size in cubes[1:]:
        print(f"{size}^3 {rounds.quoted(str(size), '2000', (size / 2000) ** 3)}")


def strassen() -> None:
    """Strassen against classical arithmetic at 4096^3"""
    shape = (4096, 4096, 4096)
    rounds = Rounds({str(levels): gridmul(shape, f"--summa.strassen={levels}") for levels in range(4)})
    for levels in "123":
        print(f"{levels} levels {rounds.quoted(levels, '0')}")


def defaults() -> None:
    """The defaults against the best setting picked by hand"""
    grids = [(f"--grid.rows={rows}", f"--grid.cols={cols}", f"--grid.layers={layers}") for rows, cols, layers in ((2, 1, 1), (1, 2, 1), (1, 1, 2))]
    for name, shape in SHAPES.items():
        extras: list[list[str]] = [[], ["--summa.panel=256"], ["--grid.block=128"], ["--summa.panel=1024"]]
        trials = [[*grid, *extra] for grid in grids for extra in extras]
        times = sides.time_all([gridmul(shape, *options, f"--run.repeat={max(1, sides.repeats(shape) // 4)}") for options in trials])
        finalists = [options for _, options in sorted(zip(times, trials))[:2]]
        rounds = Rounds({"ours": gridmul(shape), **{" ".join(options): gridmul(shape, *options) for options in finalists}})
        best = rounds.fastest("--")
        print(f"{name:10} {rounds.quoted('ours', best)}  {best}")


def memory() -> None:
    """Peak memory per rank at 4000^3 with local operands"""
    record = record_of(launch(2), *size_options(SHAPES["square"]), "--matrix.populate=local")
    peak, share = record["summary"]["peak_memory_bytes"], 3 * 8 * 4000 ** 2 / 2
    print(f"{peak / 1e6:.0f} MB for a share of {share / 1e6:.0f} MB; {peak / record['plan']['peak_memory_bytes']:.2f} of the plan")


def slow_link() -> None:
    """The reference shape over a 500 Mbit/s link"""
    rounds = Rounds({"ours": gridmul(REFERENCE, mbit=500), **sides.pdgemm_finalists(REFERENCE, 500)}, whole=True)
    peer = rounds.fastest("pdgemm")
    wire = record_of([], "plan", *size_options(REFERENCE), "--ranks=2", "--ranks-per-node=1")["plan"]["lower_bound_bytes"] * 8 / 500e6
    print(f"{rounds.quoted('ours', peer)} against {peer}: {rounds.median('ours'):.3f} s and {rounds.median(peer):.3f} s; "
          f"the least possible traffic alone takes {wire:.3f} s")


def prediction() -> None:
    """Predicted over measured time, after calibrating with gridmul bench"""
    calibration = Path(sides.SCRATCH.name) / "calibration.json"
    option = f"--run.calibration={calibration}"
    cases = [(shape, "--matrix.operation=gemm") for shape in (REFERENCE, (2000, 2000, 2000), SHAPES["deep"])] + sides.operations(2500)
    for mbit in (0, 500, 2000):
        rounds = []
        # The cores' speed drifts, so each round has a calibration of its own.
        for _ in range(ROUNDS):
            record = record_of(launch(2, mbit), "bench", "PingPong", "--bench.min_bytes=4MiB", "--bench.seconds=0.5")
            (Path(sides.SCRATCH.name) / "record.json").rename(calibration)
            rounds.append([record_of([], "plan", *size_options(shape), "--ranks=2", "--grid.threads=1", option, operation)["plan"]["predicted_seconds"]
                           / gridmul(shape, option, operation, mbit=mbit).alone() for shape, operation in cases])
        ratios = " ".join(f"{operation.split('=')[1]} {statistics.median(column):.2f}" for (_, operation), column in zip(cases, zip(*rounds)))
        pingpong = record["benchmarks"][0]["rows"][-1]["megabytes_per_second"]
        print(f"{f'{mbit} Mbit/s' if mbit else 'shared memory':14} {ratios}; PingPong {8 * pingpong:.0f} Mbit/s")


def overhead() -> None:
    """What the profiler and the sweep cost"""
    rounds = Rounds({"on": gridmul(REFERENCE), "off": gridmul(REFERENCE, "--output.profile=off")})
    print(f"profiled multiply {rounds.quoted('off', 'on')} of the time without")
    program = str(BUILD / "tests/bench/call_cost")
    best = []
    for command in ([program], [sides.GRIDMUL, "profile", "--", program]):
        tries = [[float(word) for word in Program(command, launch(1)).output().split()] for _ in range(ROUNDS)]
        best.append([min(column) for column in zip(*tries)])
    print("a wrapped probe, test and message call add", ", ".join(f"{wrapped - plain:.0f}" for plain, wrapped in zip(*best)), "ns")
    point = [*size_options((64, 64, 64)), "--grid.threads=1"]
    begin = time.monotonic()
    for _ in range(20):
        record_of(launch(1), *point)
    middle = time.monotonic()
    Program([sides.GRIDMUL, "sweep", *point, "--sweep.panel=" + ",".join(map(str, range(1, 21))), f"--sweep.directory={sides.SCRATCH.name}/study"]).output()
    print(f"a sweep adds {(time.monotonic() - 2 * middle + begin) / 20 * 1e3:.0f} ms a point")


def planning() -> None:
    """Planning a run of shrinking updates for 1,024 ranks"""
    first, median, mean = (1e3 * float(word) for word in Program([str(BUILD / "tests/bench/planning")]).output().split())
    print(f"the first takes {first:.1f} ms; the rest a median of {median:.3f} ms and a mean of {mean:.3f} ms")


PARTS = {part.__name__: part for part in (shapes, losses, one_rank, types, other_types, thin, small, sizes, strassen, defaults, memory, slow_link, prediction, overhead, planning,
                                          between_nodes, balanced_nodes, node_prediction, drop_in, drop_in_small, drop_in_warm, drop_in_nodes,
                                          level3, factors, other_routines, eigensolver, orthogonal, routines_between_nodes, solvers, cp2k, python,
                                          simulated, simulated_decompositions, simulated_prediction, simulator_check)}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        raise SystemExit(f"the parts are {' '.join(PARTS)}")
    print("{}, {} kernel; FMA peak {:.0f} and micro-kernel {:.0f} GFlop/s on two cores".format(
        record_of([], "plan")["machine"]["cpu"], sides.kernel_name(), *(1 / sides.peak(what, 1e9).alone() for what in ("fma", "kernel"))))
    for part in sys.argv[1:] or PARTS:
        print(f"\n{PARTS[part].__doc__}")
        PARTS[part]()
