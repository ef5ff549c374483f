"""ScaLAPACK programs with the drop-in, against the same binaries without it on OpenBLAS."""
import itertools
import os
import re
import shutil
import statistics
import sys
import time
from pathlib import Path

import nodes
import sides
from sides import DROP_IN, ROUNDS, SHAPES, Shape, launch
from turns import BUILD, Program


def peer(preload: bool, *words: object, mode: str = "auto") -> list[list[float]]:
    settings = [f"{key}={value}" for key, value in sides.library_settings("openblas", 1).items()]
    command = ["env", *settings, f"GRIDMUL_PGEMM={mode}", f"LD_PRELOAD={DROP_IN if preload else ''}", str(BUILD / "tests/bench/dropin_peer"), *map(str, words)]
    return [[float(word) for word in line.split()] for line in Program(command, launch(2)).output().splitlines()]


def speedups(rows: int, block: int, trans: str, shapes: list[Shape]) -> list[float]:
    return [plain / ours for ours, plain in peer(True, rows, block, trans, *itertools.chain(*shapes))]


def drop_in() -> None:
    """pdgemm at ScaLAPACK's best grid and block: the drop-in against it, and against gridmul run on that grid"""
    ratios = []
    for name, shape in SHAPES.items():
        layouts = [(rows, block) for rows in (1, 2) for block in (32, 64, 256)]
        _, (rows, block) = min(zip([sides.pdgemm(shape, "openblas", layout, 0, 1).alone() for layout in layouts], layouts))
        ours, plain = peer(True, rows, block, "NN", *shape)[0]
        run = sides.gridmul(shape, f"--grid.rows={rows}", f"--grid.cols={2 // rows}").alone()
        ratios.append(plain / ours)
        print(f"{name:10} {rows} x {2 // rows}, block {block:3}: {plain / ours:.2f}, {run / ours:.2f}")
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}")


def drop_in_small() -> None:
    """The drop-in's least and median speed-up over both grids, blocks of 1 to 256 and all transposes"""
    shapes = [(size, size, size) for size in (8, 16, 32, 48, 64, 96, 128, 256)] + [(1000, 1, 1000), (1, 1000, 1000), (1000, 1000, 1),
                                                                                (1000, 8, 1000), (1000, 1000, 8), (8, 8, 30000),
        (1000, 32, 1000), (32, 1000, 1000), (1000, 1000, 32), (32, 32, 10000), (512, 512, 512),
        (64, 64, 10000), (96, 96, 20000), (192, 192, 4000), (320, 320, 64), (64, 2000, 2000)]
    cases = list(itertools.product((1, 2), (1, 8, 32, 256), ("NN", "NT", "TN", "TT")))
    for shape, column in zip(shapes, zip(*(speedups(*case, shapes) for case in cases))):
        least, (rows, block, trans) = min(zip(column, cases))
        print(f"{'x'.join(map(str, shape)):14} {least:.2f} with {rows} rows, block {block:3}, {trans}; median {statistics.median(column):.2f}")


def drop_in_warm() -> None:
    """Warm calls with GRIDMUL_PGEMM=always, on a grid of 1 x 2 with block 16"""
    sizes = (16, 32, 64, 128)
    rounds = [peer(True, 1, 16, "NN", *(size for size in sizes for _ in "mnk"), mode="always") for _ in range(ROUNDS)]
    for size, times in zip(sizes, zip(*rounds)):
        print(f"{size}^3 {statistics.median(plain / ours for ours, plain in times):.2f}: {1e6 * statistics.median(ours for ours, _ in times):.1f} us")


def drop_in_nodes() -> None:
    """The drop-in on emulated nodes, at ScaLAPACK's best grid and block"""
    ratios = []
    for count, shape in zip(nodes.NODES, nodes.SHAPES):
        cluster = nodes.Cluster(count)
        plain, rows, block = cluster.best_pdgemm(shape)
        ours = cluster.pdgemm_once(shape, rows, block, 3, {"LD_PRELOAD": DROP_IN})
        ratios.append(plain / ours)
        print(f"{count} nodes, {'x'.join(map(str, shape)):16} {rows:2} rows, block {block:3}: {ours:.3f} s against {plain:.3f} s, {plain / ours:.2f}")
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}")


def cp2k() -> None:
    """CP2K's whole run, with the drop-in and with the profiler, built on Debian's Open MPI. CP2K_INPUT names another input."""
    if not shutil.which("cp2k.psmp"):
        print("unavailable: install cp2k")
        return
    Program(["make", "-s", "-j2", "MPICC=mpicc.openmpi", f"BUILD={BUILD}/openmpi"]).output()
    launcher = ["env", "-C", sides.SCRATCH.name, "mpiexec.openmpi", "--allow-run-as-root", "-n", "2"]
    job = Path(os.environ.get("CP2K_INPUT", f"{sides.SCRATCH.name}/water.inp")).resolve()
    if "CP2K_INPUT" not in os.environ:
        job.write_text(Program([sys.executable, str(Path(__file__).resolve().parents[2] / "docs/examples/water_box.py")]).output())

    def run(*prefix: str) -> tuple[float, float]:
        """The wall time and the energy."""
        begin = time.monotonic()
        output = Program([*prefix, "cp2k.psmp", "-i", str(job)], launcher, settings=sides.library_settings("openblas", 1)).output()
        return time.monotonic() - begin, float(re.findall(r"^ ENERGY\| Total.* (\S+)$", output, re.MULTILINE)[-1])
    rounds = [(run(f"{BUILD}/openmpi/gridmul", "accelerate", "--"), run(), run(f"{BUILD}/openmpi/gridmul", "profile", "--")) for _ in range(ROUNDS)]
    ours, plain, profiled = (min(times[side] for times in rounds) for side in range(3))
    print(f"best of {ROUNDS}: {plain[0] / ours[0]:.2f}, {ours[0]:.1f} s against {plain[0]:.1f} s; energies differ by {abs(plain[1] - ours[1]):.1e}")
    print(f"profiled, it takes {profiled[0] / plain[0]:.3f} of the time")
