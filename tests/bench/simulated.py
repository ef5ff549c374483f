"""Hundreds of cores, on the simulator that docs/simulator.md describes. Every figure here is simulated."""
import json
import statistics
import sys
from pathlib import Path
from typing import NamedTuple, Sequence

import nodes
import sides
from routines import ELPA, elpa_program, peer
from turns import BUILD, Program

SIMULATED = BUILD / "simulated"
SIMULATE = Path(__file__).resolve().parents[1] / "simulator/simulate.py"
FACTORS = ("trsm", "potrf", "getrf", "trtri", "potri", "sygst")
PRODUCTS = ("gemm", "syrk", "symm", "trmm")


class Cluster(NamedTuple):
    nodes: int
    ranks_per_node: int
    threads: int = 1
    links: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.nodes} x {self.ranks_per_node} ranks" + f" of {self.threads} threads" * (self.threads > 1)

    def run(self, *words: object, keeps_memory: bool = True) -> str:
        settings = {**sides.library_settings("openblas", 1), "GRIDMUL_PGEMM": "always"}
        # Memory that is freed stays with the process, or the simulated ranks would be timed on page faults.
        if keeps_memory:
            settings["GLIBC_TUNABLES"] = f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={1 << 40}"
        machine = [f"--nodes={self.nodes}", f"--ranks-per-node={self.ranks_per_node}", f"--threads={self.threads}", *self.links]
        return Program([sys.executable, str(SIMULATE), *machine, *map(str, words)], settings=settings, limit=3600).output()

    def times(self, side: str, block: int, cases: Sequence[str]) -> list[float]:
        """`side` is "ours", "plain" or "elpa". The grid is as square as can be."""
        ranks = self.nodes * self.ranks_per_node
        # Workspaces of several sizes for so many ranks would not fit in memory together.
        if ranks >= 256 and len(cases) > 1:
            return [self.times(side, block, [case])[0] for case in cases]
        rows = max(rows for rows in range(1, ranks + 1) if ranks % rows == 0 and rows * rows <= ranks)
        program = elpa_program(simulated=True) if side == "elpa" else SIMULATED / "libroutine_peer.so"
        preload = [f"--preload={SIMULATED}/libgridmul-pgemm.so"] * (side == "ours")
        # Over 256 ranks of gridmul that kept their freed memory would need more than 23 GB, so they pay for their page faults.
        output = self.run(*preload, program, f"{rows}r", block, "d", 1, *cases, keeps_memory=side != "ours" or ranks <= 256)
        return [float(word) for word in output.split()[1:]]


def compare(cluster: Cluster, block: int, cases: Sequence[str]) -> list[float]:
    ours, plain = (cluster.times(side, block, cases) for side in ("ours", "plain"))
    ratios = [theirs / own for own, theirs in zip(ours, plain)]
    print(f"{cluster}, block {block}:", *(f"{case} {ratio:.2f} ({1e3 * own:.1f} ms)" for case, ratio, own in zip(cases, ratios, ours)),
          f"; geometric mean {statistics.geometric_mean(ratios):.2f}")
    return ours


def simulated() -> None:
    """Simulated: products and factorizations against ScaLAPACK, and as threads against as ranks"""
    for cluster, size, block in (Cluster(1, 64), 4000, 32), (Cluster(8, 32), 6000, 64):
        for names in PRODUCTS, FACTORS:
            cases = [f"{name}:{size}" for name in names]
            as_ranks = compare(cluster, block, cases)
            for other in (32, 128) if cluster.nodes == 1 else ():
                as_threads = Cluster(1, 4, 16).times("ours", other, cases)
                print(f"  4 ranks of 16 threads, block {other}:", *(f"{name} {ranks / threads:.2f}" for name, ranks, threads in zip(names, as_ranks, as_threads)))
    compare(Cluster(4, 16), 64, ["potrf:12000", "getrf:12000"])
    compare(Cluster(16, 8), 64, ["potrf:4000", "getrf:4000"])
    compare(Cluster(16, 32), 64, ["potrf:8000", "getrf:8000"])


def simulator_check() -> None:
    """Simulated over measured time, on two ranks and on 16 emulated nodes"""
    emulated, yielding = nodes.Cluster(16), str(BUILD / "tests/bench/yielding.so")
    slow_links = f"--gbit={emulated.mbit * nodes.PAYLOAD / 1e3}", "--microseconds=50"
    for cluster, rows, size, launcher in (Cluster(1, 2), 1, 2500, list[str]()), (Cluster(16, 1, links=slow_links), 4, 1024, emulated.launcher()):
        cases = [f"{name}:{size}" for name in ("gemm", "trsm", "potrf", "getrf")]
        for side, preload in ("plain", ""), ("ours", sides.DROP_IN):
            measured = [peer(f"{yielding * bool(launcher)} {preload}", case, rows, 32, launcher=launcher).until("seconds") for case in cases]
            print(f"{cluster}, {side}:", *(f"{case} {own / real:.2f}" for case, own, real in zip(cases, cluster.times(side, 32, cases), measured)))


def simulated_decompositions() -> None:
    """Simulated: the eigensolver against ELPA's two stages, and small eigenproblems, QR and the SVD against ScaLAPACK"""
    compare(Cluster(1, 64), 32, ["syevd:300", "syevd:700", "syevd:3000", "geqrf:4000", "geqrf:200000:200", "gesvd:3000"])
    compare(Cluster(8, 32), 32, ["syevd:4000"])
    for cluster, size in ((Cluster(1, 64), 3000), (Cluster(8, 32), 4000)) if ELPA.exists() else ():
        counts = size, size // 5
        ours, elpa = (cluster.times(side, 32, [f"{name}:{size}:{count}" for count in counts]) for side, name in (("ours", "syevx"), ("elpa", "elpa2")))
        print(f"{cluster}, n = {size}:", *(f"{count} vectors {theirs / own:.2f} ({1e3 * own:.0f} ms)" for count, own, theirs in zip(counts, ours, elpa)))


def simulated_prediction() -> None:
    """Simulated: the executable's time, and its plan's prediction over that"""
    path = Path(sides.SCRATCH.name) / "simulated.json"
    for cluster, size in (Cluster(1, 64), 4000), (Cluster(8, 32), 6000):
        for operation in "gemm", "cholesky", "lu":
            cluster.run(SIMULATED / "libexecutable.so", f"--matrix.operation={operation}", f"--matrix.size={size}", "--matrix.populate=local",
                        "--run.verify=off", "--run.sequential=off", "--run.repeat=1", "--run.warmup=1", "--output.profile=off", f"--output.json={path}")
            record = json.loads(path.read_text())
            seconds = record["multiply"]["median_seconds"]
            print(f"{cluster}, {operation} {size}: {1e3 * seconds:.1f} ms, predicted {record['plan']['predicted_seconds'] / seconds:.2f}")
