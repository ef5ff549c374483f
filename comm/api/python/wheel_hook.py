"""Builds libgridmul with make when pip builds the package, and puts it in the wheel."""
from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface  # type: ignore[import]

ASK_MPI4PY = """import mpi4py, runpy, sys
mpi4py.rc.initialize = False
loader = runpy.run_path(sys.argv[1])
print(loader["compiler_of"](loader["mpi_of_mpi4py"]()))"""


def compiler_of_mpi4py() -> str:
    """pip hides the environment's packages from a build through these two variables. Empty if it has no mpi4py."""
    settings = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONNOUSERSITE")}
    loader = Path(__file__).with_name("gridmul") / "_loader.py"
    return subprocess.run([sys.executable, "-c", ASK_MPI4PY, str(loader)], env=settings, capture_output=True, text=True).stdout.strip()


class LibraryHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("make"):
            sys.exit("gridmul needs GNU make, which is not on the PATH.")
        self.folder = tempfile.TemporaryDirectory()
        settings = dict(os.environ)
        if not settings.get("MPICC"):
            # conda's wrappers name a compiler that an environment need not have.
            settings = {**dict.fromkeys(("MPICH_CC", "OMPI_CC"), settings.get("CC", "cc")), **settings, "MPICC": compiler_of_mpi4py() or "mpicc"}
        settings.setdefault("CFLAGS", "-O3")
        library = f"{self.folder.name}/libgridmul.so"
        if subprocess.run(["make", f"-j{len(os.sched_getaffinity(0))}", f"BUILD={self.folder.name}", library], cwd=self.root, env=settings).returncode:
            sys.exit(f"gridmul's library could not be built with MPICC={settings['MPICC']}; the reason is above.")
        build_data["force_include"][library] = "gridmul/libgridmul.so.1"
        build_data.update(pure_python=False, infer_tag=True)
