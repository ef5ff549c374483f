"""Loads libgridmul so that it calls the MPI that mpi4py has started."""
from __future__ import annotations

import ctypes
import os
import re
import shlex
from pathlib import Path

from mpi4py import MPI

MPICH_ABI, FIRST_OPEN_MPI_ABI = 12, 20


class SymbolInfo(ctypes.Structure):
    """The Dl_info of dladdr."""
    _fields_ = [("file", ctypes.c_char_p), ("base", ctypes.c_void_p), ("name", ctypes.c_char_p), ("address", ctypes.c_void_p)]


def mpi_linked_to(library: ctypes.CDLL) -> Path:
    """The file of the MPI among a library's own dependencies."""
    info = SymbolInfo()
    ctypes.CDLL(None).dladdr(library.PMPI_Init, ctypes.byref(info))
    return Path(os.fsdecode(info.file))


def abi_of(mpi: Path) -> int | None:
    """Libraries of one ABI have the same number, though their names differ."""
    found = re.match(r"libmpi\w*\.so\.(\d+)", mpi.name)
    return int(found[1]) if found else None


def describe(mpi: Path) -> str:
    abi = abi_of(mpi) or 0
    family = "MPICH" if abi == MPICH_ABI else "Open MPI" if abi >= FIRST_OPEN_MPI_ABI else "another MPI"
    return f"{family} ({mpi.name})"


def mpi_of_mpi4py() -> Path:
    return mpi_linked_to(ctypes.CDLL(MPI.__file__))


def compiler_of(mpi: Path) -> str:
    # The wrapper is in the bin beside the library's folder, except on Debian, which names it by family.
    beside = mpi.resolve().parent.parent / "bin" / "mpicc"
    debian = Path("/usr/bin/mpicc.mpich" if abi_of(mpi) == MPICH_ABI else "/usr/bin/mpicc.openmpi")
    return str(beside) if beside.exists() else debian.name if debian.exists() else "mpicc"


def remedy(mpi: Path, library: Path) -> str:
    """make links the library into the package's folder, and pip copies it."""
    setting = f"MPICC={shlex.quote(compiler_of(mpi))}"
    command = f"make install-library {setting}" if library.is_symlink() else f"{setting} pip install --force-reinstall --no-deps --no-cache-dir SOURCE"
    return f"Build gridmul for mpi4py's MPI: {command}"


def load() -> ctypes.CDLL:
    """Loads the library that is in this package's folder, or raises ImportError."""
    path = Path(__file__).with_name("libgridmul.so.1")
    if not path.exists():
        raise ImportError(f"{path} is missing. Import the package that pip or `make install` installs, or the one in build/python.")
    running = mpi_of_mpi4py()
    # Global symbols come first, so the library binds to this MPI even if it names another file of the same ABI.
    ctypes.CDLL(str(running), os.RTLD_GLOBAL | os.RTLD_NOLOAD)
    # The library brings OpenMP with it, which obeys OMP_PROC_BIND by pinning the thread that loads it.
    cpus = os.sched_getaffinity(0)
    try:
        library = ctypes.CDLL(str(path.resolve()))
        os.sched_setaffinity(0, cpus)
    except OSError as error:
        raise ImportError(f"libgridmul cannot be loaded: {error}. mpi4py uses {describe(running)}. {remedy(running, path)}") from None
    built_on = mpi_linked_to(library)
    if built_on != running and (abi_of(running) is None or abi_of(built_on) != abi_of(running)):
        raise ImportError(f"mpi4py uses {describe(running)}, but gridmul was built on {describe(built_on)}. {remedy(running, path)}")
    return library
