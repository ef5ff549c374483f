"""The part of gridmul.h that the package calls, for ctypes."""
from ctypes import POINTER, Structure, c_char, c_char_p, c_double, c_int, c_int64, c_void_p

import numpy as np

from ._loader import load

SUCCESS, MACHINE_FAILED, BAD_ARGUMENT, WRONG_RESULT, BREAKDOWN = range(5)
TYPE_CODES = {np.dtype(name): code for code, name in enumerate(("float32", "float64", "complex64", "complex128"))}

# The scalars 0 and 1 of each type, which the library takes by address.
SCALARS = {dtype: np.array([0, 1], dtype) for dtype in TYPE_CODES}
ZERO = {dtype: pair[0:].ctypes.data for dtype, pair in SCALARS.items()}
ONE = {dtype: pair[1:].ctypes.data for dtype, pair in SCALARS.items()}


class Descriptor(Structure):
    """A gridmul_matrix."""
    _fields_ = [("type", c_int), ("rows", c_int64), ("cols", c_int64), ("block_rows", c_int64), ("block_cols", c_int64),
                ("data", c_void_p), ("ld", c_int64), ("row_offset", c_int64), ("col_offset", c_int64),
                ("first_block_rows", c_int64), ("first_block_cols", c_int64),
                ("first_row_owner", c_int), ("first_col_owner", c_int), ("dealing", c_int)]


MATRIX = POINTER(Descriptor)
library = load()
library.gridmul_create_fortran.argtypes = [c_int, c_int, c_int, POINTER(c_void_p)]
library.gridmul_destroy.argtypes = library.gridmul_release.argtypes = library.gridmul_error.argtypes = [c_void_p]
library.gridmul_destroy.restype = library.gridmul_release.restype = None
library.gridmul_error.restype = c_char_p
library.gridmul_set.argtypes = [c_void_p, c_char_p, c_char_p]
library.gridmul_spread.argtypes = library.gridmul_gather.argtypes = [c_void_p, c_int, c_void_p, c_int64, MATRIX]
library.gridmul_gemm.argtypes = [c_void_p, c_char, c_char, c_void_p, MATRIX, MATRIX, c_void_p, MATRIX]
library.gridmul_geadd.argtypes = [c_void_p, c_char, c_void_p, MATRIX, c_void_p, MATRIX]
library.gridmul_trsm.argtypes = [c_void_p, c_char, c_char, c_char, c_char, c_void_p, MATRIX, MATRIX]
library.gridmul_potrf.argtypes = [c_void_p, c_char, MATRIX]
library.gridmul_getrf.argtypes = [c_void_p, MATRIX, c_void_p]
library.gridmul_getrs.argtypes = [c_void_p, c_char, MATRIX, c_void_p, MATRIX]
library.gridmul_gecon.argtypes = [c_void_p, MATRIX, MATRIX, c_void_p, POINTER(c_double), POINTER(c_double)]
library.gridmul_potrs.argtypes = library.gridmul_gels.argtypes = [c_void_p, c_char, MATRIX, MATRIX]
library.gridmul_heev.argtypes = [c_void_p, c_char, MATRIX, c_int64, c_int64, c_void_p, MATRIX]
library.gridmul_hegv.argtypes = [c_void_p, c_char, MATRIX, MATRIX, c_int64, c_int64, c_void_p, MATRIX]
library.gridmul_geqrf.argtypes = library.gridmul_ungqr.argtypes = [c_void_p, MATRIX, c_void_p]
library.gridmul_gesvd.argtypes = [c_void_p, MATRIX, c_void_p, MATRIX, MATRIX]
