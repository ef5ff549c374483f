"""Matrices in .npy and HDF5 files. Each rank reads or writes whole stretches of the file, which file systems serve best."""
from __future__ import annotations

import contextlib
import importlib
import itertools
import os
import re
import secrets
import shutil
from typing import Any, Iterator

import numpy as np

from ._agreement import FILE_KINDS, from_each
from ._arrays import Array, checked_shape, exact_array, holding_type
from ._grid import Grid
from ._view import View, empty, require_members

ENTRIES_IN_A_TILE = 1 << 22
Tile = tuple[slice, slice]


def split_name(name: str | os.PathLike[str]) -> tuple[str, str | None]:
    """The path, and for HDF5 the dataset, which may be empty."""
    found = re.fullmatch(r"(.*\.(?:h5|hdf5))(?::(.*))?", os.fspath(name), re.IGNORECASE | re.DOTALL)
    return (found[1], found[2] or "") if found else (os.fspath(name), None)


def hdf5() -> Any:
    return importlib.import_module("h5py")


def rounds_of_tiles(grid: Grid, rows: int, cols: int) -> Iterator[list[Tile]]:
    """Each round has a tile for every rank, or for the first few. A tile is contiguous in a file of rows."""
    entries = max(1, min(ENTRIES_IN_A_TILE, -(-rows * cols // grid.comm.size)))
    height, width = -(-entries // max(1, cols)), max(1, min(cols, entries))
    tiles = ((slice(row, min(rows, row + height)), slice(col, min(cols, col + width))) for row in range(0, rows, height) for col in range(0, cols, width))
    while some := list(itertools.islice(tiles, grid.comm.size)):
        yield some


def shape_of(tile: Tile) -> tuple[int, int]:
    return tile[0].stop - tile[0].start, tile[1].stop - tile[1].start


def on_one_rank(grid: Grid, rank: int, tile: Tile, entries: Array) -> View:
    """The tile as a view of which `rank` has all, in its row-major `entries`."""
    rows, cols = shape_of(tile)
    # Blocks as large as the tile are dealt one to each rank, and the window picks this rank's.
    down, across = rank % grid.shape[0] * cols, rank // grid.shape[0] * rows
    return View(grid, entries.T, entries.ctypes.data, (cols, rows), (range(down, down + cols), range(across, across + rows)), (1, 0))


def only_dataset(file: Any) -> Any:
    names: list[str] = []
    file.visititems(lambda name, item: names.append(name) if isinstance(item, hdf5().Dataset) else None)
    if len(names) != 1:
        raise ValueError(f"{file.filename} has {len(names)} datasets; name one, as in {file.filename}:{names[0] if names else 'a'}")
    return file[names[0]]


def opened(stack: contextlib.ExitStack, path: str, dataset: str | None) -> Any:
    """Something with a shape and a type, whose slices are read on demand."""
    if dataset is None:
        return np.lib.format.open_memmap(path, "r")  # type: ignore[no-untyped-call]
    file = stack.enter_context(hdf5().File(path, "r"))
    if dataset and not isinstance(file.get(dataset), hdf5().Dataset):
        raise KeyError(f"{path} has no dataset {dataset}")
    return file[dataset] if dataset else only_dataset(file)


def load(grid: Grid, name: str | os.PathLike[str]) -> View:
    with contextlib.ExitStack() as stack:
        with grid.agreement(kinds=FILE_KINDS) as terms:
            source = opened(stack, *split_name(name))
            result = empty(grid, checked_shape(source.shape), holding_type(source.dtype))
            turns = isinstance(source, np.ndarray) and not source.flags.c_contiguous
            terms += [os.fspath(name), result.shape, result.dtype, turns]
        source, target = (source.T, result.with_axes((1, 0))) if turns else (source, result.with_axes((0, 1)))
        for tiles in rounds_of_tiles(grid, *target.shape):
            entries = np.empty((0, 0), result.dtype)
            with grid.agreement(kinds=FILE_KINDS):
                for own in tiles[grid.rank:grid.rank + 1]:
                    entries = np.require(exact_array(source[own[:len(result.shape)]]), result.dtype, ["C", "A"]).reshape(shape_of(own))
            for rank, tile in enumerate(tiles):
                target[tile].assign(on_one_rank(grid, rank, tile, entries))
    return result


def start_npy(temporary: str, view: View) -> int:
    """These two make the file, and return where its entries start."""
    with open(temporary, "xb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": view.dtype.str, "fortran_order": False, "shape": view.shape})  # type: ignore[no-untyped-call]
        return file.tell()


def start_hdf5(temporary: str, view: View, path: str, dataset: str) -> int:
    h5py = hdf5()
    if not dataset:
        raise ValueError(f"name the dataset to save, as in {path}:a")
    # The file's other datasets are kept.
    with contextlib.suppress(FileNotFoundError):
        shutil.copyfile(path, temporary)
    with h5py.File(temporary, "a") as file:
        if isinstance(file.get(dataset), h5py.Group):
            raise ValueError(f"{dataset} is a group in {path}, and saving would delete all that it holds")
        file.pop(dataset, None)
        # With its space allocated now, every rank can write to the dataset without HDF5.
        settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        settings.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        return int(file.create_dataset(dataset, view.shape, view.dtype, dcpl=settings).id.get_offset() or 0)


def write_entries(view: View, temporary: str, start: int) -> None:
    grid, source = view.grid, view[:, None] if len(view.shape) == 1 else view
    rows, cols = source.shape
    for tiles in rounds_of_tiles(grid, rows, cols):
        own = tiles[grid.rank:grid.rank + 1]
        with grid.agreement():
            entries = np.empty(shape_of(own[0]) if own else (0, 0), view.dtype)
        for rank, tile in enumerate(tiles):
            on_one_rank(grid, rank, tile, entries).assign(source[tile])
        with grid.agreement(kinds=FILE_KINDS):
            for tile in own:
                with open(temporary, "r+b") as file:
                    file.seek(start + (tile[0].start * cols + tile[1].start) * view.dtype.itemsize)
                    file.write(entries.data)
                    file.flush()
                    os.fsync(file.fileno())


def save(grid: Grid, name: str | os.PathLike[str], view: View) -> None:
    with grid.agreement() as terms:
        require_members(grid, view)
        given, dataset = split_name(name)
        if given.lower().endswith((".mtx", ".npz")):
            raise ValueError(f"cannot write {given}: save writes .npy and HDF5 files")
        terms += [given, dataset, checked_shape(view.shape), view.dtype]
    path = os.path.realpath(given)
    temporary = grid.comm.bcast(os.path.join(os.path.dirname(path), f".gridmul-{secrets.token_hex(8)}"))

    def start() -> int:
        if grid.rank != 0:
            return 0
        if not os.path.isdir(os.path.dirname(path)):
            raise FileNotFoundError(f"the folder of {given} does not exist")
        return start_npy(temporary, view) if dataset is None else start_hdf5(temporary, view, path, dataset)
    try:
        write_entries(view, temporary, from_each(grid.comm, start, FILE_KINDS)[0])
        with grid.agreement(kinds=FILE_KINDS):
            if grid.rank == 0:
                with contextlib.suppress(FileNotFoundError):
                    shutil.copymode(path, temporary)
                os.replace(temporary, path)
    finally:
        if grid.rank == 0 and os.path.exists(temporary):
            os.remove(temporary)
