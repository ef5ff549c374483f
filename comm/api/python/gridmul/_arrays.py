"""Which arrays the library can hold exactly, and in which type."""
from __future__ import annotations

import functools
import operator
from typing import Any, Sequence

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
LARGEST_EXACT_INTEGER = 2**53


@functools.lru_cache
def holding_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The library's type for entries of this one. Integers become float64, as in numpy.linalg."""
    if dtype.kind in "biu":
        return np.dtype(np.float64)
    if dtype.kind == "f" and dtype.itemsize <= 8:
        return np.dtype(np.float64 if dtype.itemsize == 8 else np.float32)
    if dtype.kind == "c" and dtype.itemsize <= 16:
        return np.dtype(np.complex128 if dtype.itemsize == 16 else np.complex64)
    raise TypeError(f"gridmul cannot hold {dtype} exactly; convert it to float32, float64, complex64 or complex128")


def exact_array(value: Any) -> Array:
    """The value as an array that loses nothing in its holding type."""
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("gridmul cannot hold a mask; pass the array's filled()")
    array = np.asarray(value)
    holding_type(array.dtype)
    if array.dtype.kind in "iu" and array.dtype.itemsize > 4 and array.size:
        if max(int(array.max()), -int(array.min())) > LARGEST_EXACT_INTEGER:
            raise TypeError(f"gridmul cannot hold {array.dtype} beyond 2**53 exactly; round it with astype(float)")
    return array


def whole_array(value: Any) -> Array:
    """The matrix or vector that the root has given."""
    if value is None:
        raise TypeError("the root gave None in place of an array")
    array = exact_array(value)
    checked_shape(array.shape)
    return array


def checked_shape(shape: int | Sequence[int]) -> tuple[int, ...]:
    sizes = tuple(map(operator.index, (shape,) if isinstance(shape, (int, np.integer)) else shape))
    if len(sizes) not in (1, 2) or min(sizes) < 0:
        raise ValueError(f"expected the shape of a matrix or a vector, not {sizes}")
    return sizes


def checked_type(dtype: DTypeLike) -> np.dtype[Any]:
    """A type that was asked for by name, which is therefore not widened."""
    asked = np.dtype(dtype)
    if holding_type(asked) != asked.newbyteorder("="):
        raise TypeError(f"expected float32, float64, complex64 or complex128, not {asked}")
    return holding_type(asked)
