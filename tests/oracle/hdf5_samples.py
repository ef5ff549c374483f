"""Writes HDF5 files into the working directory, laid out as each writer lays them out.

Those that hold a matrix all mean A, which is not square, so that a transposed one cannot pass.
"""
import os

import h5py
import numpy as np

A = np.array([[1., 2, 3], [4, 5, 6]])


def put(group, name, data=None, options=None, **attributes):
    dataset = group.create_dataset(name, data=data, **(options or {}))
    dataset.attrs.update(attributes)
    return dataset


def with_header(path, header, size, fill):
    with h5py.File(path, "w", userblock_size=size) as file:
        fill(file)
    with open(path, "r+b") as file:
        file.write(header)


def octave_variable(parent, name, kind, value=None, **attributes):
    group = parent.create_group(name)
    group.attrs.update(OCTAVE_NEW_FORMAT=np.uint8(1), **attributes)
    group["type"] = np.bytes_(kind)
    return group.create_group("value") if value is None else put(group, "value", value)


def octave():
    with h5py.File("octave-one.h5", "w") as file:
        octave_variable(file, "a", "matrix", A.T)
    with h5py.File("octave.h5", "w") as file:
        octave_variable(file, "a", "int8 matrix", A.T.astype("i1"))
        octave_variable(octave_variable(file, "s", "scalar struct"), "field", "matrix", A.T)
        octave_variable(file, "text", "string", A.T.astype("i1"))
        octave_variable(file, "empty", "matrix", [2, 0], OCTAVE_EMPTY_MATRIX=np.uint8(1))
        octave_variable(file, "sparse", "sparse matrix")["data"] = A.reshape(-1, 1)
        octave_variable(file, "cell", "cell")["dims"] = [1, 1]
        file["alias"] = h5py.SoftLink("/a/value")


def matlab(file):
    def variable(name, data, kind, **attributes):
        put(file, name, data, MATLAB_class=np.bytes_(kind), **attributes)
    handle = np.array([[0xdd000000, 2, 1, 1, 1, 1]], "u4")
    variable("s/field", A.T, "double")
    file["s"].attrs["MATLAB_class"] = np.bytes_("struct")
    for kind in "table", "string", "datetime":
        variable(kind, handle, kind, MATLAB_object_decode=3)
    variable("text", A.T.astype("u2"), "char", MATLAB_int_decode=2)
    variable("cell", np.array([[file["s/field"].ref]], h5py.ref_dtype), "cell")
    variable("empty", np.array([2, 0], "u8"), "double", MATLAB_empty=1)
    file["sparse/data"] = A.ravel()
    file["sparse"].attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=2)


def netcdf():
    with h5py.File("one.nc", "w") as file:
        put(file, "a", (A * 4 - 40).astype("i2"), scale_factor=[0.25], add_offset=[10.], _FillValue=np.int16([-99]))
        put(file, "x", options=dict(shape=3, dtype="f4"), NAME=np.bytes_("This is a netCDF dimension but not a netCDF variable.    3"))
    with h5py.File("many.nc", "w") as file:
        file.attrs["_NCProperties"] = np.bytes_("version=2")
        put(file, "unsigned", (A + 200).astype("u1").view("i1"), _Unsigned=np.bytes_("true"), add_offset=-200, valid_range=np.int8([0, -2]))
        put(file, "signed", (A - 9).astype("i1").view("u1"), _Unsigned="false", add_offset=9)
        put(file, "floats", (A * 2).astype("f4"), scale_factor=np.float32(0.5), _FillValue=np.float32("nan"))
        put(file, "limits", (A * -10).astype("i2"), scale_factor=-0.1, valid_range=[1., 6.])
        put(file, "fill", A.astype("i2"), _FillValue=np.int16(4))
        put(file, "missing", np.where(A == 6, 1e20, A).astype("f4"), missing_value=[-1, 1e20])
        put(file, "low", A, valid_min=2)
        put(file, "high", A, valid_range=[0, 5])
        put(file, "unwritten", options=dict(shape=(2, 3), dtype="i2", fillvalue=-32767))[0] = 1
        for name, rows in ("records", 2), ("behind", 1):
            put(file, name, A[:rows], dict(maxshape=(None, 3)), _Netcdf4Coordinates=[0, 1])
        put(file, "words", A, scale_factor="half")
        put(file, "several", A, add_offset=[1, 2, 3])
        put(file, "complex", A + 1j, add_offset=1)
        put(file, "eos", A, ScaleFactor=2)
        put(file, "wide", np.arange(40 * 50).reshape(40, 50), _FillValue=33 * 50 + 47)


def virtual(file, name, rows, fill=None):
    layout = h5py.VirtualLayout(A.shape, "f8")
    for row, (path, source) in enumerate(rows):
        layout[row] = h5py.VirtualSource(path, source, A.shape)[row]
    file.create_virtual_dataset(name, layout, fill)


def numbered(file, name, patterns):
    """Rows come from numbered files, which the patterns supply in turn."""
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    space = h5py.h5s.create_simple((0, 3), (h5py.h5s.UNLIMITED, 3))
    for first, pattern in enumerate(patterns):
        space.select_hyperslab((first, 0), (h5py.h5s.UNLIMITED, 1), (len(patterns), 1), (1, 3))
        creation.set_virtual(space, pattern, b"row", h5py.h5s.create_simple((1, 3)))
    h5py.h5d.create(file.id, name, h5py.h5t.NATIVE_DOUBLE, space, creation)


def storage():
    os.mkdir("far")
    with h5py.File("far/source.h5", "w") as file:
        file["a"], file["short"] = A, A[:1]
    for row in range(2):
        with h5py.File(f"far/row{row}.h5", "w") as file:
            file["row"] = A[row:row + 1]
    with h5py.File("far/virtual.h5", "w") as file:
        good = "source.h5", "a"
        virtual(file, "a", [good, ("/moved/source.h5", "a")])
        virtual(file, "nested", [good, (".", "a")])
        virtual(file, "no-file", [good, ("absent.h5", "a")], 0)
        virtual(file, "no-dataset", [good, ("source.h5", "absent")])
        virtual(file, "deep", [good, (".", "no-file")])
        virtual(file, "short", [good, ("source.h5", "short")])
        virtual(file, "packed", [good, ("../one.nc", "a")])
        virtual(file, "unmapped", [good])
        virtual(file, "circle", [good, (".", "circle")])
        numbered(file, b"numbered", [b"row%b.h5"])
        numbered(file, b"uneven", [b"row%b.h5", b"absent%b.h5"])
    with h5py.File("elsewhere.h5", "w") as file:
        virtual(file, "a", [good, good])
    A.tofile("whole.raw")
    A[0].tofile("short.raw")
    with h5py.File("storage.h5", "w") as file:
        for name in "whole", "short", "absent":
            put(file, name, options=dict(shape=A.shape, dtype="f8", external=[(f"{name}.raw", 0, A.nbytes)]))
        put(file, "never", options=dict(shape=A.shape, dtype="f8"))
        put(file, "filled", options=dict(shape=A.shape, dtype="f8", chunks=(1, 1), fillvalue=6))[:, :2] = A[:, :2]
        file["filled"][0, 2] = 3
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_chunk((1, 2))
        creation.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
        for name, rows in ("no-fill", 2), ("holes", 1):
            h5py.h5d.create(file.id, name.encode(), h5py.h5t.NATIVE_DOUBLE, h5py.h5s.create_simple(A.shape), creation)
            file[name][:rows] = A[:rows]


def layouts():
    with_header("block.h5", b"%%MatrixMarket, a note", 4096, lambda file: put(file, "a", A))
    with h5py.File("links.h5", "w") as file:
        file["group/a"] = file["#a"] = A
        file["soft"], file["loop"] = h5py.SoftLink("/group"), h5py.SoftLink("/")
        file["julia"], file["broken"] = h5py.ExternalLink("a.jld2", "/"), h5py.ExternalLink("absent.h5", "/")
        file["other"] = h5py.ExternalLink("block.h5", "/")
        for names in "re,im", "Real,Imag", "re_,im_", "x,y":
            file[names] = np.rec.fromarrays([A, 0 * A], names=names)
        file["im,re"] = np.rec.fromarrays([np.zeros(A.shape, "f4"), A], names="im,re")
    with h5py.File("only-link.h5", "w") as file:
        file["group"] = h5py.ExternalLink("block.h5", "/")
    with h5py.File("filters.h5", "w") as file:
        put(file, "inverted", A, dict(compression=300))
        # LZF cannot shorten so little, so the chunks are stored as they are.
        put(file, "skipped", A.astype("i1"), dict(compression="lzf"))


octave()
with_header("a.jld2", b"HDF5-based Julia Data Format, version 0.1.1\0", 512, lambda file: put(file, "a", A.T))
with_header("a.jld", b"Julia data file (HDF5), version 0.1.2\0", 512, lambda file: put(file, "a", A.T))
with_header("many.mat", b"MATLAB 7.3 MAT-file", 512, matlab)
netcdf()
storage()
layouts()
