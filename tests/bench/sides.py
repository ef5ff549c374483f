"""The programs that the benchmark compares."""
import functools
import glob
import itertools
import json
import os
import statistics
import tempfile
from pathlib import Path
from typing import Any, Sequence

from turns import BUILD, Program, Side, in_turns

Shape = tuple[int, int, int]
Record = dict[str, Any]

GRIDMUL = str(BUILD / "gridmul")
MPIEXEC = os.environ.get("MPIEXEC", "mpiexec.mpich")
SLOW_LINK = str(Path(__file__).resolve().parent.parent / "lib" / "slow-link")
SCRATCH = tempfile.TemporaryDirectory()
RECORD_NUMBERS = itertools.count()
ROUNDS = int(os.environ.get("ROUNDS", "3"))
TURN_SECONDS = float(os.environ.get("TURN", "0.05"))
FLOPS_IN_A_RUN = 2e11
SHAPES: dict[str, Shape] = {
    "reference": (3000, 3000, 1000), "square": (4000, 4000, 4000), "small": (512, 512, 512),
    "update": (6000, 6000, 128), "deep": (256, 256, 100000), "tall": (100000, 256, 256),
    "narrow": (8000, 64, 8000)}
# Folders that hold a libblas.so.3: Debian's OpenMP builds, MKL with its ScaLAPACK, and the one that OTHER_BLAS names.
BLASES = {name: folder for name in ("openblas", "blis") for folder in glob.glob(f"/usr/lib/*/{name}-openmp")}
BLASES.update({"mkl": folder for folder in glob.glob(f"{BUILD}/tests/bench/mkl")})
BLASES.update({"other": os.environ["OTHER_BLAS"]} if "OTHER_BLAS" in os.environ else {})
DROP_IN = str(BUILD / "libgridmul-pgemm.so")


def launch(ranks: int, mbit: int = 0) -> list[str]:
    link = [SLOW_LINK, str(mbit)] if mbit else []
    return [*link, MPIEXEC, "-n", str(ranks), *(["-bind-to", "core"] if ranks > 1 else [])]


def record_of(prefix: Sequence[str], *arguments: str) -> Record:
    path = Path(SCRATCH.name) / "record.json"
    Program([GRIDMUL, *arguments, f"--output.json={path}"], list(prefix)).output()
    record: Record = json.loads(path.read_text())
    return record


def size_options(shape: Shape) -> list[str]:
    return [f"--matrix.{name}={size}" for name, size in zip("mnk", shape)]


def flops(shape: Shape) -> float:
    return 2.0 * shape[0] * shape[1] * shape[2]


def operations(order: int) -> list[tuple[Shape, str]]:
    """A square problem for each kind of operation beyond gemm, with the option that asks for it."""
    return [((order, 1 if name in ("cholesky", "lu") else order, order), f"--matrix.operation={name}") for name in ("syrk", "symm", "trmm", "trsm", "cholesky", "lu")]


def repeats(shape: Shape, mbit: int = 0) -> int:
    return 3 if mbit else max(2, min(999, round(FLOPS_IN_A_RUN / flops(shape))))


def gridmul(shape: Shape, *options: str, ranks: int = 2, mbit: int = 0) -> Side:
    path = Path(SCRATCH.name) / f"{next(RECORD_NUMBERS)}.json"

    def seconds(_: str) -> float:
        record = json.loads(path.read_text())
        assert record["verify"]["status"] == "passed"
        return float(record["multiply"]["median_seconds"])
    command = [GRIDMUL, *size_options(shape), f"--grid.threads={2 // ranks}", f"--run.repeat={repeats(shape, mbit)}", "--run.warmup=1",
               "--run.sequential=off", "--output.progress=off", f"--output.json={path}", *options]
    return Side(Program(command, launch(ranks, mbit), ranks), seconds)


@functools.cache
def kernel_name() -> str:
    return str(record_of([], "plan")["machine"]["blis_kernel"])


def vector_bits() -> int:
    return 512 if kernel_name() == "skx" else 256


def library_settings(library: str, threads: int) -> dict[str, str]:
    """Selects one of BLASES, with kernels as wide as gridmul's.

    Left alone, both libraries pick slow kernels on processors newer than they are. Debian's BLIS
    takes the kernel's number.
    """
    settings = {"LD_LIBRARY_PATH": ":".join([BLASES[library], *os.environ.get("LD_LIBRARY_PATH", "").split()]),
                "OMP_NUM_THREADS": str(threads), "BLIS_NUM_THREADS": str(threads),
                "OPENBLAS_CORETYPE": "SkylakeX" if vector_bits() == 512 else "Haswell"}
    numbers = {"skx": 0, "haswell": 3, "zen3": 6, "zen2": 7, "zen": 8}
    if kernel_name() in numbers:
        settings["BLIS_ARCH_TYPE"] = str(numbers[kernel_name()])
    if threads > 1:
        settings["OMP_PROC_BIND"] = "true"
    return settings


def threaded_blas(shape: Shape, library: str, kind: str = "d", trans: str = "nn", count: int = 0) -> Side:
    command = [str(BUILD / "tests/bench/blas_peer"), kind, trans, *map(str, shape), str(count or repeats(shape))]
    return Side(Program(command, settings=library_settings(library, 2)), float)


def threaded_blases(shape: Shape, kind: str = "d", count: int = 0, trans: str = "nn") -> dict[str, Side]:
    return {f"threaded {library}": threaded_blas(shape, library, kind, trans, count) for library in BLASES}


def seconds_printed(output: str) -> float:
    return float(output.split("seconds")[1].split()[0])


def pdgemm(shape: Shape, library: str, layout: tuple[int, int], mbit: int, count: int) -> Side:
    command = [str(BUILD / "tests/bench/pdgemm_peer"), *map(str, (*shape, count, *layout))]
    return Side(Program(command, launch(2, mbit), 2, library_settings(library, 1), 20 if mbit else 600),
                seconds_printed)


def pdgemm_finalists(shape: Shape, mbit: int = 0) -> dict[str, Side]:
    """Tries both grids and several blocks on each library, and keeps each library's best."""
    layouts = [(rows, block) for rows in (1, 2) for block in ((64, 256) if mbit else (64, 256, 512))]
    count, sides = repeats(shape, mbit), {}
    for library in BLASES:
        trials = [pdgemm(shape, library, layout, mbit, max(1, count // 4)) for layout in layouts]
        _, layout = min(zip(time_all(trials, whole=mbit > 0), layouts))
        sides[f"pdgemm {library} {layout[0]}x{2 // layout[0]} block {layout[1]}"] = pdgemm(shape, library, layout, mbit, count)
    return sides


def peak(what: str, total_flops: float) -> Side:
    """The time that two threads would need at the rate of `what`, which is "fma" or "kernel"."""
    command = [str(BUILD / "tests/bench/peak"), what, str(FLOPS_IN_A_RUN)]
    return Side(Program(command, settings={"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "true"}), lambda output: total_flops / float(output))


def time_all(sides: Sequence[Side], whole: bool = False) -> list[float]:
    """A link goes on while a program is stopped, so runs over one must be `whole`."""
    return [side.alone() for side in sides] if whole or TURN_SECONDS == 0 else in_turns(sides, TURN_SECONDS)


class Rounds:
    """Times every side in each round."""

    def __init__(self, sides: dict[str, Side], whole: bool = False) -> None:
        self.rounds = []
        for number in range(ROUNDS):
            names = list(sides)[::-1 if number % 2 else 1]
            self.rounds.append(dict(zip(names, time_all([sides[name] for name in names], whole))))

    def median(self, name: str) -> float:
        return statistics.median(times[name] for times in self.rounds)

    def fastest(self, prefix: str) -> str:
        return min((name for name in self.rounds[0] if name.startswith(prefix)), key=lambda name: self.speedup("ours", name))

    def speedup(self, name: str, over: str) -> float:
        return statistics.median(times[over] / times[name] for times in self.rounds)

    def quoted(self, name: str, over: str, scale: float = 1) -> str:
        """The median speed-up, and its range over the rounds."""
        ratios = [scale * times[over] / times[name] for times in self.rounds]
        return f"{statistics.median(ratios):.3f} ({min(ratios):.2f}-{max(ratios):.2f})"
