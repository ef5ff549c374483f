"""ScaLAPACK's routines in an unchanged program, with the drop-in against without it, in the same layout."""
import functools
import itertools
import os
import re
import shutil
import statistics
from pathlib import Path
from typing import Sequence

import nodes
import sides
from sides import DROP_IN, Rounds, launch, seconds_printed
from turns import BUILD, Program, Side

PRODUCTS = ("syrk", "syr2k", "symm", "trmm")
FACTORS = ("trsm", "trsm_r", "potrf", "potrf_u", "trtri", "potri", "sygst", "getrf")
MOVES = ("tran", "gemr2d")
ELPA = Path(os.environ.get("ELPA_PREFIX", Path.home() / ".cache/gridmul/elpa"))
# Flops over n^3, for those that are compared with gemm's rate.
FLOPS = {"gemm": 2, "syrk": 1, "syr2k": 2, "symm": 2, "trmm": 1}


def peer(preload: str, case: str, rows: int, block: int, kind: str = "d", repeat: int = 1, ranks: int = 2, launcher: Sequence[str] = ()) -> Side:
    settings = [f"{key}={value}" for key, value in sides.library_settings("openblas", 1 if launcher else 2 // ranks).items()]
    command = ["env", *settings, str(BUILD / "tests/bench/routine_peer"), str(rows), str(block), kind, str(repeat), case]
    return Side(Program(command, list(launcher) or launch(ranks), ranks, preload=preload, limit=120), seconds_printed)


def compared(case: str, rows: int, block: int, kind: str = "d", repeat: int = 1, ranks: int = 2) -> Rounds:
    return Rounds({name: peer(preload, case, rows, block, kind, repeat, ranks) for name, preload in (("ours", DROP_IN), ("plain", ""))})


def table(names: Sequence[str], size: int, blocks: Sequence[int], kind: str = "d", repeat: int = 1, ranks: int = 2) -> None:
    ratios = []
    for block, rows in itertools.product(blocks, range(1, ranks + 1)):
        row = [compared(f"{name}:{size}", rows, block, kind, repeat, ranks).speedup("ours", "plain") for name in names]
        print(f"{kind} {size}, {rows} x {ranks // rows}, block {block:3}:", *(f"{name} {ratio:.2f}" for name, ratio in zip(names, row)))
        ratios += row
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}; least {min(ratios):.2f}")


def level3() -> None:
    """The level 3 products and the moves at n = 4000, and the products' rates against our gemm's"""
    table(PRODUCTS, 4000, (32, 128))
    table(MOVES, 4000, (32,), repeat=5)
    rounds = Rounds({name: peer(DROP_IN, f"{name}:4000", 1, 32) for name in FLOPS})
    print("of gemm's rate:", *(f"{name} {rounds.quoted(name, 'gemm', FLOPS[name] / 2)}" for name in PRODUCTS))


def factors() -> None:
    """Solves and factorizations at n = 4000, and pdgetrf at n = 6000"""
    for block in (32, 128):
        table(FACTORS, 4000, (block,))
    print("getrf 6000, 1 x 2, block 128:", compared("getrf:6000", 1, 128).quoted("ours", "plain"))


def other_routines() -> None:
    """The same routines in complex128, at n = 800, and on one rank of two threads"""
    for names in (PRODUCTS, FACTORS):
        table(names, 2500, (32,), "z")
        table(names, 800, (32,), repeat=41)
    table(PRODUCTS, 4000, (32,), ranks=1)


@functools.cache
def elpa_program(simulated: bool = False) -> Path:
    """The same peer, on the MPI, the ScaLAPACK and the OpenBLAS that conda-forge gives ELPA."""
    program, source = BUILD / "tests/bench" / ("libelpa_peer.so" if simulated else "elpa_peer"), Path(__file__).resolve().with_name("routine_peer.c")
    compiler = ["mpicc.mpich", "-fPIC", "-shared"] if simulated else [str(ELPA / "bin/mpicc")]
    Program([*compiler, "-O2", "-D_GNU_SOURCE", f"-I{source.parents[2]}", str(source), "-o", str(program), f"-L{ELPA}/lib",
             f"-Wl,-rpath,{ELPA}/lib,--no-as-needed", "-lelpa", "-lscalapack", "-lm"], settings={"MPICH_CC": "cc"}).output()
    return program


def against_elpa(sizes: str, kind: str) -> str:
    rounds = Rounds({"ours": peer(DROP_IN, f"syevx:{sizes}", 1, 32, kind), **{
        name: Side(Program([str(elpa_program()), "1", "32", kind, "1", f"{name}:{sizes}"], [str(ELPA / "bin/mpiexec"), *launch(2)[1:]], 2,
                           {"OMP_NUM_THREADS": "1"}), seconds_printed) for name in ("elpa1", "elpa2")}})
    return f"{kind} {sizes} against {rounds.fastest('elpa')}: {rounds.quoted('ours', rounds.fastest('elpa'))}"


def print_cases(cases: Sequence[str], block: int, kind: str, repeat: int = 1) -> None:
    rounds = [compared(case, 1, block, kind, repeat) for case in cases]
    print(f"{kind}, block {block}:", *(f"{case} {each.speedup('ours', 'plain'):.2f} ({each.median('ours'):.3f} s)" for case, each in zip(cases, rounds)))


def eigensolver() -> None:
    """The eigensolvers on 1 x 2 ranks, and against ELPA's better solver for all vectors, a fifth and none"""
    for kind in "dz":
        print_cases([f"{name}:2000" for name in ("syevd", "syev", "syevr", "syevx", "sygvx")], 32, kind)
        print_cases(["syevd:300", "syevd:700"], 32, kind, 9)
        for sizes in ("2000:2000", "2000:400", "6000:0") if ELPA.exists() else ():
            print(against_elpa(sizes, kind))


def orthogonal() -> None:
    """QR, least squares and the SVD on 1 x 2 ranks"""
    for kind in "dz":
        print_cases(["geqrf:4000", "gels:6000:2000", "gesvd:1500", "gesvd:20000:500"], 32, kind)
        print_cases(["geqrf:4000", "gels:6000:2000"], 128, kind)


def routines_between_nodes() -> None:
    """On 16 emulated nodes: n = 1536, grid 4 x 4, block 32"""
    cluster, yielding = nodes.Cluster(16), str(BUILD / "tests/bench/yielding.so")
    for names in (PRODUCTS, ("trsm", "potrf", "sygst", "getrf"), MOVES, ("syevd",)):
        times = [[peer(preload, f"{name}:1536", 4, 32, launcher=cluster.launcher()).until("seconds") for preload in (f"{yielding} {DROP_IN}", yielding)]
                 for name in names]
        print(*(f"{name} {plain / ours:.2f} ({ours:.2f} s)" for name, (ours, plain) in zip(names, times)),
              f"; geometric mean {statistics.geometric_mean(plain / ours for ours, plain in times):.2f}")
    print(f"a move's floor is {cluster.seconds_for(8 * 1536 ** 2 / 16):.2f} s")


def hpl_seconds(size: int, rows: int, blocks: Sequence[int]) -> float:
    """HPL with the best of the blocks, as Debian's hpcc runs it."""
    folder = Path(sides.SCRATCH.name)
    lines = ["", "", "HPL.out", 8, 1, size, len(blocks), " ".join(map(str, blocks)), 0, 1, rows, 2 // rows, 16.0, 1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8, "", 0, 0, 0, 0]
    (folder / "hpccinf.txt").write_text("".join(f"{line}\n" for line in lines))
    (folder / "hpccoutf.txt").unlink(missing_ok=True)
    Program(["hpcc"], ["env", "-C", str(folder), "mpiexec.openmpi", "--allow-run-as-root", "-n", "2"], settings=sides.library_settings("openblas", 1)).output()
    return min(map(float, re.findall(r"^WR\S+(?: +\d+){4} +(\S+)", (folder / "hpccoutf.txt").read_text(), re.MULTILINE)))


def solvers() -> None:
    """The executable's lu and cholesky at n = 8000, against threaded OpenBLAS, and lu against HPL"""
    shape = (8000, 1, 8000)
    for operation in ("cholesky", "lu"):
        ours = sides.gridmul(shape, f"--matrix.operation={operation}", "--run.repeat=1")
        theirs = Side(Program([str(BUILD / "tests/bench/lapack_peer"), operation, "8000"], settings=sides.library_settings("openblas", 2)), float)
        rounds = Rounds({"ours": ours, "openblas": theirs})
        print(f"{operation} {rounds.quoted('ours', 'openblas')}")
    if shutil.which("hpcc"):
        hpl = hpl_seconds(8000, 1, (128, 192, 256))
        print(f"lu against HPL's best block {hpl / min(ours.alone() for _ in range(3)):.2f}")
    else:
        print("HPL is unavailable: install hpcc")
