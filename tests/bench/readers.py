"""Times the matrix readers at 100 MB and 1 GB, beside copying the file, SciPy and plain strtod."""
import importlib
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
import warnings
from pathlib import Path
from typing import Callable

import sides

FOLDER = sides.SCRATCH.name


def seconds_of(action: Callable[[], object]) -> float:
    begin = time.monotonic()
    action()
    return time.monotonic() - begin


def measure(title: str, path: str, peer_name: str, peer: Callable[[], float]) -> None:
    ratios, times, peak = [], [], 0
    for _ in range(5):
        record = sides.record_of([], f"--matrix.a={path}", "--matrix.n=1", "--run.sequential=off", "--run.verify=off")
        times.append(record["phases"]["populate"]["seconds"])
        ratios.append(times[-1] / peer())
        peak = record["summary"]["peak_memory_bytes"]
    print(f"{title:22} {os.path.getsize(path) / 1e6:5.0f} MB  {statistics.median(times):6.3f} s  peak {peak / 1e6:5.0f} MB  "
          f"{statistics.median(ratios):5.2f} of {peer_name}")
    os.remove(path)


def build_with_plain_strtod() -> str:
    root, copy = Path(__file__).resolve().parents[2], Path(FOLDER) / "plain"
    shutil.copytree(root, copy, ignore=shutil.ignore_patterns(".git", "build"))
    (copy / "app/io/number_lines.c").unlink()
    shutil.copy(root / "tests/bench/plain_strtod.c", copy / "app/io/decimal.c")
    subprocess.run(["make", "-j2", "-C", str(copy), "BUILD=build", "build/gridmul"], check=True, stdout=subprocess.DEVNULL)
    return str(copy / "build/gridmul")


def user_seconds(program: str, path: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    subprocess.run([program, f"--matrix.a={path}", "--matrix.n=1", "--grid.threads=1", "--run.sequential=off", "--run.verify=off"],
                   check=True, stdout=subprocess.DEVNULL)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def compare_with_strtod(title: str, path: str, plain: str) -> None:
    pairs = [(user_seconds(sides.GRIDMUL, path), user_seconds(plain, path)) for _ in range(7)]
    ratios = [theirs / ours for ours, theirs in pairs]
    print(f"{title:22} {os.path.getsize(path) / 1e6:5.0f} MB  {statistics.median(ours for ours, _ in pairs):6.3f} s of user time; "
          f"strtod takes {statistics.median(ratios):.1f} times that ({min(ratios):.1f} to {max(ratios):.1f})")


def copy_seconds(path: str) -> float:
    seconds = seconds_of(lambda: subprocess.run(["cp", "--reflink=never", path, f"{FOLDER}/copy"], check=True))
    os.remove(f"{FOLDER}/copy")
    return seconds


def main() -> None:
    warnings.simplefilter("ignore", DeprecationWarning)
    numpy, scipy = importlib.import_module("numpy"), importlib.import_module("scipy")
    read = importlib.import_module("scipy.io").mmread
    plain = build_with_plain_strtod()
    for size in map(float, sys.argv[1:] or ("1e8", "1e9")):
        npy, mtx, side = f"{FOLDER}/a.npy", f"{FOLDER}/a.mtx", int((size / 8) ** 0.5)
        for order in "CF":
            values = numpy.random.default_rng(1).random((side, side))
            numpy.save(npy, values if order == "C" else values.T)
            measure(f".npy, {order} order", npy, "cp", lambda: copy_seconds(npy))
        side = int((size / 20) ** 0.5)
        sides.record_of([], *sides.size_options((side, side, 1)), f"--output.c={mtx}")
        compare_with_strtod(".mtx, array", mtx, plain)
        measure(".mtx, array", mtx, f"SciPy {scipy.__version__}", lambda: seconds_of(lambda: read(mtx)))
        side = int((size / 30) ** 0.5)
        importlib.import_module("scipy.io").mmwrite(mtx, importlib.import_module("scipy.sparse").coo_matrix(values[:side, :side]))
        compare_with_strtod(".mtx, coordinate", mtx, plain)
        measure(".mtx, coordinate", mtx, f"SciPy {scipy.__version__}", lambda: seconds_of(lambda: read(mtx)))


if __name__ == "__main__":
    main()
