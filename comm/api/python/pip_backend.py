"""The build backend that pyproject.toml names, as PEP 517 defines one.

make does the building, and this only packs the result. It needs no other package, so pip works on a
cluster that cannot reach a package index.
"""
from __future__ import annotations

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

PACKAGE = Path(__file__).with_name("gridmul")
VERSION = re.findall(r'GRIDMUL_VERSION "(.+)"', Path("instrument/base/version.h").read_text())[0]
NAME = f"gridmul-{VERSION}"
TAG = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
METADATA = f"""Metadata-Version: 2.1
Name: gridmul
Version: {VERSION}
Summary: Dense linear algebra on matrices that are distributed over MPI ranks
Requires-Python: >=3.9
Requires-Dist: mpi4py
Requires-Dist: numpy>=1.21
Provides-Extra: hdf5
Requires-Dist: h5py; extra == "hdf5"
"""
ASK_MPI4PY = """import mpi4py, runpy, sys
mpi4py.rc.initialize = False
loader = runpy.run_path(sys.argv[1])
print(loader["compiler_of"](loader["mpi_of_mpi4py"]()))"""


def compiler_of_mpi4py() -> str:
    """pip hides the environment's packages from a build through these two variables. Empty if it has no mpi4py."""
    settings = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONNOUSERSITE")}
    return subprocess.run([sys.executable, "-c", ASK_MPI4PY, PACKAGE / "_loader.py"], env=settings, capture_output=True, text=True).stdout.strip()


def make(settings: dict[str, str], *words: str) -> None:
    if not shutil.which("make"):
        sys.exit("gridmul needs GNU make, which is not on the PATH.")
    if subprocess.run(["make", f"-j{len(os.sched_getaffinity(0))}", *words], env=settings).returncode != 0:
        sys.exit("gridmul could not be built; the reason is above.")


def built_library() -> bytes:
    settings = {"CFLAGS": "-O3", **os.environ}
    if not settings.get("MPICC"):
        # conda's wrappers name a compiler that an environment need not have.
        settings = {**dict.fromkeys(("MPICH_CC", "OMPI_CC"), settings.get("CC", "cc")), **settings, "MPICC": compiler_of_mpi4py() or "mpicc"}
    with tempfile.TemporaryDirectory() as folder:
        make(settings, f"BUILD={folder}", f"{folder}/libgridmul.so")
        return Path(folder, "libgridmul.so").read_bytes()


def record_line(name: str, content: bytes) -> str:
    return f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b'=').decode()},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    files = {f"gridmul/{path.name}": path.read_bytes() for path in sorted(PACKAGE.iterdir()) if path.is_file()}
    files["gridmul/libgridmul.so.1"] = built_library()
    files[f"{NAME}.dist-info/METADATA"] = METADATA.encode()
    files[f"{NAME}.dist-info/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: gridmul\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()
    record = f"{NAME}.dist-info/RECORD"
    files[record] = ("".join(record_line(*file) for file in files.items()) + f"{record},,\n").encode()
    with zipfile.ZipFile(Path(wheel_directory, f"{NAME}-{TAG}.whl"), "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return f"{NAME}-{TAG}.whl"


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """It is the tarball of `make dist`, with the metadata added."""
    with tempfile.TemporaryDirectory() as folder:
        make(dict(os.environ), f"BUILD={folder}", "dist")
        shutil.unpack_archive(Path(folder, f"{NAME}.tar.gz"), folder)
        Path(folder, NAME, "PKG-INFO").write_text(METADATA)
        return Path(shutil.make_archive(os.path.join(os.path.abspath(sdist_directory), NAME), "gztar", folder, NAME)).name
