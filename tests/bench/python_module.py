"""The Python package against the C call that it makes."""
import os
import statistics
from pathlib import Path

import sides
from sides import ROUNDS, SHAPES
from turns import BUILD, Program

CONDA = Path(os.environ.get("MPI4PY_PREFIX", Path.home() / ".cache/gridmul/mpi4py"))


def peer() -> tuple[list[str], list[str]]:
    """A launcher and a command: conda-forge's mpi4py on this build if both are MPICH's, or else Debian's on an Open MPI build."""
    if (CONDA / "bin/python").exists() and "mpich" in sides.MPIEXEC:
        build, interpreter, launcher = BUILD, CONDA / "bin/python", [str(CONDA / "bin/mpiexec"), "-bind-to", "core"]
    else:
        build, interpreter, launcher = BUILD / "openmpi", Path("/usr/bin/python3"), ["mpiexec.openmpi", "--allow-run-as-root"]
        Program(["make", "-s", "-j2", "library", "MPICC=mpicc.openmpi", f"BUILD={build}"]).output()
    return [*launcher, "-n", "2"], ["env", f"PYTHONPATH={build}/python", str(interpreter), str(Path(__file__).with_name("python_peer.py"))]


def python() -> None:
    """Python on spread matrices, as a share of gridmul_gemm's rate: a @ b, and matmul with out; and the times of c + d and 2 * c + d over NumPy's"""
    launcher, command = peer()
    for name, shape in SHAPES.items():
        program = Program([*command, *map(str, shape), str(max(5, sides.repeats(shape)))], launcher,
                          settings={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
        rounds = [[float(word) for word in program.output().split()] for _ in range(ROUNDS)]
        seconds, fresh, reused, one, two = (statistics.median(column) for column in zip(*rounds))
        print(f"{name:10} {fresh:.3f}, {reused:.3f} of {sides.flops(shape) / seconds / 1e9:.0f} GFlop/s; element-wise {one:.2f}, {two:.2f}")


if __name__ == "__main__":
    python()
