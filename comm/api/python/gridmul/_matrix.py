"""The distributed matrix that users see."""
from __future__ import annotations

from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike

from . import _reductions
from ._arrays import Array, checked_type
from ._elementwise import apply, converted, copy_as_ufunc
from ._library import library
from ._product import product
from ._view import View, distributed


def inner(value: Any) -> Any:
    """What is no Matrix is passed on, for the callee to refuse on every rank."""
    return value._view if isinstance(value, Matrix) else value


def outer(value: Any) -> Any:
    return Matrix(value) if isinstance(value, View) else value


def refuse_out(out: object) -> None:
    """NumPy's functions pass `out` to the methods of their name."""
    if out is not None:
        raise TypeError("a reduction of a distributed matrix takes no out")


class Matrix(NDArrayOperatorsMixin):
    """A matrix or vector that is spread block-cyclically over the ranks of a Context, which makes it.

    Operators and NumPy's ufuncs work as on arrays, and are collective, as all methods are. Slices, `T`, `local`,
    `indices` and the other properties but `real` and `imag` need no other rank.
    """
    __slots__ = ("_stored",)

    def __init__(self, view: View) -> None:
        self._stored = view

    @property
    def _view(self) -> View:
        self._stored.grid.require_open()
        return self._stored

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the whole matrix."""
        return self._stored.shape

    @property
    def ndim(self) -> int:
        """2 for a matrix, 1 for a vector, and 0 for the product of two vectors."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of entries in the whole matrix."""
        return len(self._stored.window[0]) * len(self._stored.window[1])

    @property
    def dtype(self) -> np.dtype[Any]:
        """float32, float64, complex64 or complex128."""
        return self._stored.dtype

    @property
    def T(self) -> Matrix:
        """The transpose, which shares this matrix's memory."""
        return Matrix(self._view.with_axes(self._view.axes[::-1]))

    @property
    def local(self) -> Array:
        """A writable view of this rank's entries, `whole[numpy.ix_(*indices)]`. It may be empty."""
        return self._view.local.view()

    @local.setter
    def local(self, values: ArrayLike) -> None:
        np.copyto(self.local, values)

    @property
    def indices(self) -> tuple[Array, ...]:
        """The global rows and columns that `local` holds, ascending: one array for each of its axes."""
        return self._view.indices

    @property
    def real(self) -> Matrix:
        """The real part, as a copy."""
        return Matrix(converted(self._view, np.finfo(self.dtype).dtype, np.real))

    @property
    def imag(self) -> Matrix:
        """The imaginary part, as a copy."""
        return Matrix(converted(self._view, np.finfo(self.dtype).dtype, np.imag))

    def gather(self, root: int = 0) -> Array | None:
        """Returns the whole matrix as a new array on the root, and None elsewhere."""
        view = self._view
        grid, rows, cols = view.grid, len(view.window[0]), len(view.window[1])
        try:
            root = grid.checked_root(root)
            whole = np.empty((rows, cols), self.dtype, order="F") if grid.rank == root else None
        except Exception as error:
            grid.abandon(error)
        grid.check(library.gridmul_gather(grid.handle, root, None if whole is None else whole.ctypes.data, rows, view.descriptor))
        if whole is None:
            return None
        return whole.transpose(view.axes) if self.ndim == 2 else whole.reshape(self.shape)

    def copy(self) -> Matrix:
        """Returns a matrix with the same entries and memory of its own."""
        return Matrix(self._view.copy())

    def astype(self, dtype: DTypeLike) -> Matrix:
        """Returns a copy in float32, float64, complex64 or complex128."""
        with self._view.grid.agreement():
            wanted = checked_type(dtype)
        return Matrix(converted(self._view, wanted))

    def conj(self) -> Matrix:
        """Returns the complex conjugate, as a copy."""
        return Matrix(converted(self._view, self.dtype, np.conjugate))

    def item(self) -> Any:
        """Returns the only entry as a Python number, on every rank."""
        with self._view.grid.agreement():
            if self.size != 1:
                raise TypeError(f"a matrix of shape {self.shape} is not one number")
        return self._view.replicated().item()

    def diagonal(self, offset: int = 0) -> Matrix:
        """Returns a copy of a diagonal, as a distributed vector."""
        return Matrix(distributed(self._view.grid, _reductions.diagonal(self._view, offset)))

    def trace(self, offset: int = 0) -> Any:
        """Returns the sum of a diagonal, on every rank."""
        return _reductions.diagonal(self._view, offset).sum()

    def sum(self, axis: int | tuple[int, ...] | None = None, dtype: DTypeLike = None, out: None = None) -> Any:
        """Returns the sum of all entries on every rank, or the sums along an axis as a distributed vector."""
        refuse_out(out)
        return outer(_reductions.total((self if dtype is None else self.astype(dtype))._view, axis))

    def mean(self, axis: int | None = None, dtype: DTypeLike = None, out: None = None) -> Any:
        """The same for the mean."""
        return self.sum(axis, dtype, out) / np.finfo(self.dtype).dtype.type(self.size if axis is None else self.shape[axis])

    def max(self, axis: int | None = None, out: None = None) -> Any:
        """The same for the largest entry."""
        refuse_out(out)
        return outer(_reductions.extreme(self._view, np.maximum, axis))

    def min(self, axis: int | None = None, out: None = None) -> Any:
        """The same for the smallest entry."""
        refuse_out(out)
        return outer(_reductions.extreme(self._view, np.minimum, axis))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("the product of two vectors has no length")
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        """Slices give views. An index for every axis gives that entry on every rank, so it is collective."""
        items = key if isinstance(key, tuple) else (key,)
        if len(items) < self.ndim or any(item is None or item is Ellipsis or isinstance(item, slice) for item in items):
            return Matrix(self._view[key])
        with self._view.grid.agreement() as terms:
            entry = self._view[key]
            terms.append(entry.window)
        return entry.replicated()[()]

    def __setitem__(self, key: Any, value: Any) -> None:
        with self._view.grid.agreement():
            target = self._view[key]
        apply(target.grid, copy_as_ufunc, [inner(value)], [target])

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: tuple[Any, ...] | None = None, **options: Any) -> Any:
        grid, operands, outputs = self._view.grid, list(map(inner, inputs)), list(map(inner, out or [None] * ufunc.nout))
        if ufunc is np.matmul and method == "__call__" and not options:
            results = [product(grid, operands[0], operands[1], outputs[0])]
        elif method != "__call__" or ufunc.signature or "where" in options:
            return NotImplemented
        else:
            results = apply(grid, ufunc, operands, outputs, **options)
        wrapped = [out[index] if out and out[index] is not None else Matrix(result) for index, result in enumerate(results)]
        return tuple(wrapped) if ufunc.nout > 1 else wrapped[0]

    def __matmul__(self, other: Matrix) -> Matrix:
        return Matrix(product(self._stored.grid, self._stored, inner(other), None))

    def __imatmul__(self, other: Matrix) -> Matrix:
        return self @ other

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else repr(self)

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(f"the truth of a matrix of shape {self.shape} is ambiguous; use its min() or max()")
        return bool(self.item())

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a distributed matrix is not an array; use @ and the methods of its Context, such as solve and norm, or else its gather()")

    def __reduce__(self) -> NoReturn:
        raise TypeError("a distributed matrix cannot be pickled; use its copy(), gather() or local")

    def __repr__(self) -> str:
        return f"<gridmul.Matrix of shape {self.shape} and type {self.dtype}>"
