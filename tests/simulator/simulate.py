"""Runs an MPICH program, built as a shared library that exports main, on a simulated cluster.
docs/simulator.md has the model and its limits."""
import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Optional

ENGINE = Path(os.environ.get("BUILD", Path(__file__).resolve().parents[2] / "build")) / "simulated/simulator"
# The loader puts a rank's number in place of these four characters.
MARK = "@#@#"
LEAST_FREE_KILOBYTES = 2 << 20


def output(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def callers_of_mpi(libraries: dict[str, Path]) -> dict[str, Path]:
    callers = set(re.findall(r"^(.*): +U p?mpi_", output("nm", "-DuA", *libraries.values()), re.I | re.M))
    return {name: path for name, path in libraries.items() if str(path) in callers and not re.match(r"libmpi(ch)?\.so", name)}


def write_templates(folder: Path, program: Path, preload: Optional[Path], needed: dict[str, Path]) -> None:
    """Every rank needs its own globals, so it gets a copy, under a name of its own, of each library that calls MPI."""
    first = [path for path in (preload, program) if path]
    private = {path.name: path for path in first} | callers_of_mpi(needed)
    # A rank's root library needs the preloaded one and then the program, which gives symbols the order of LD_PRELOAD.
    for path in first:
        output("cc", "-shared", "-x", "c", "/dev/null", f"-Wl,-soname,{path.name}", "-o", folder / path.name)
    output("cc", "-shared", "-Wl,--no-as-needed", *(folder / path.name for path in first), "-o", folder / "root")
    # The drop-in opens its core from its own folder, so that keeps its name.
    cores = {path.name: path for path in preload.parent.glob(f"{preload.stem}-*.so")} if preload else {}
    (folder / "templates").mkdir()
    for name, path in (private | cores | {"root-rank.so": folder / "root"}).items():
        output("strip", "-g", path, "-o", folder / "stripped")
        image = (folder / "stripped").read_bytes()
        for other in private:
            image = image.replace(f"{other}\0".encode(), f"{MARK}{other[len(MARK):]}\0".encode())
        (folder / "templates" / (name if name in cores else MARK + name[len(MARK):])).write_bytes(image)


def wait_within_memory(job: "subprocess.Popen[bytes]") -> int:
    signal.signal(signal.SIGTERM, lambda *_: job.kill())
    while int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]) >= LEAST_FREE_KILOBYTES:
        try:
            return job.wait(0.05)
        except subprocess.TimeoutExpired:
            pass
    job.kill()
    sys.exit("simulate: this machine's memory is nearly used up; take fewer ranks or a smaller matrix")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=4)
    parser.add_argument("--ranks-per-node", type=int, default=16)
    parser.add_argument("--threads", type=int, default=1, help="for each rank; the BLAS keeps to one")
    parser.add_argument("--gbit", type=float, default=100, help="each node's link, each way")
    parser.add_argument("--microseconds", type=float, default=1.5, help="a link's latency")
    parser.add_argument("--preload", type=Path, help="a library to put first, such as the drop-in")
    parser.add_argument("program", type=Path)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    needed = {name: Path(path) for name, path in re.findall(r"(\S+) => (/\S+)", output("ldd", given.program.resolve()))}
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        write_templates(Path(folder), given.program.resolve(), given.preload and given.preload.resolve(), needed)
        paths = [folder, *{str(path.parent) for path in needed.values() if not str(path).startswith(("/lib/", "/usr/lib/"))}]
        numbers = (given.nodes * given.ranks_per_node, given.ranks_per_node, given.gbit * 1e9 / 8, given.microseconds * 1e-6)
        settings = {"LD_LIBRARY_PATH": ":".join(paths), "OMP_NUM_THREADS": str(given.threads), "OPENBLAS_NUM_THREADS": "1",
                    "HWLOC_COMPONENTS": "synthetic", "HWLOC_SYNTHETIC": f"core:{given.nodes * given.ranks_per_node * given.threads} pu:1",
                    # Each rank's copy of the profiler has thread-local variables that need this room.
                    "GLIBC_TUNABLES": f"glibc.rtld.optional_static_tls={1 << 20}:{os.environ.get('GLIBC_TUNABLES', '')}"}
        return wait_within_memory(subprocess.Popen([ENGINE, folder, *map(str, numbers), given.program, *given.arguments], env=os.environ | settings))


if __name__ == "__main__":
    sys.exit(main())
