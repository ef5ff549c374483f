"""NumPy's ufuncs on distributed matrices: the operands are brought to one layout, and NumPy does each rank's part."""
from __future__ import annotations

import functools
import zlib
from typing import Any, Callable, Sequence

import numpy as np

from ._arrays import Array, exact_array, holding_type
from ._grid import Grid
from ._view import View, empty, require_members

# Is called as a ufunc is, with arrays and perhaps a tuple `out`.
Function = Callable[..., Any]
broadcast_shape = functools.lru_cache(np.broadcast_shapes)


def copy_as_ufunc(source: Any, out: tuple[Array] | None = None, casting: Any = "same_kind") -> Array:
    if out is None:
        return np.asarray(source)
    np.copyto(out[0], source, casting)
    return out[0]


def checked_operand(value: Any) -> Any:
    """Python's own numbers stay as they are, since NumPy promotes them more weakly than arrays."""
    return value if isinstance(value, (View, int, float, complex)) else exact_array(value)


def fingerprint(value: Any) -> object:
    if isinstance(value, View):
        return value.layout, value.dtype.char
    return (value.shape, value.dtype.char, zlib.crc32(value.tobytes())) if isinstance(value, np.ndarray) else value


def result_types(function: Function, operands: Sequence[Any], options: dict[str, Any]) -> list[np.dtype[Any]]:
    samples = [np.empty(0, each.dtype) if isinstance(each, View) or getattr(each, "ndim", 0) > 0 else each for each in operands]
    results = function(*samples, **options)
    return [holding_type(result.dtype) for result in (results if isinstance(results, tuple) else [results])]


def local_entries(operand: Any, target: View) -> Any:
    """Collective. What NumPy needs of the operand, for this rank's part of the target."""
    if isinstance(operand, View):
        if operand.layout == target.layout:
            return operand.local
        if operand.shape == target.shape:
            return operand.copy().local
        # Only a vector or one entry can be broadcast to another shape.
        operand = operand.replicated()
    if getattr(operand, "ndim", 0) == 0:
        return operand
    wanted = [indices if size != 1 else np.zeros(1, int) for indices, size in zip(target.indices[-operand.ndim:], operand.shape)]
    return operand[np.ix_(*wanted)]


def compute(function: Function, entries: list[Any], targets: list[View], options: dict[str, Any]) -> None:
    function(*entries, out=tuple([target.local for target in targets]), **options)


def apply(grid: Grid, function: Function, inputs: Sequence[Any], outputs: Sequence[View | None], **options: Any) -> list[View]:
    """Collective. `outputs` has a view or None for each result of the function."""
    with grid.agreement() as terms:
        operands = [checked_operand(value) for value in inputs]
        given = [out for out in outputs if out is not None]
        views = [each for each in operands if isinstance(each, View)]
        require_members(grid, *views, *given)
        shape = broadcast_shape(*[getattr(each, "shape", ()) for each in operands + given])
        if len(shape) > 2 or (given and any(out.shape != shape for out in given)):
            raise ValueError(f"the result would have the shape {shape}, which " + (f"does not fit {given[0].shape}" if given else "has too many axes"))
        terms += [function.__name__, *map(fingerprint, (*operands, *given))]
        # A result goes straight to its place when no operand has to move for that.
        if len(given) == len(outputs) and all(each.layout == given[0].layout for each in (*views, *given) if each.shape == shape):
            targets = given
        else:
            types = [out.dtype for out in given] if len(given) == len(outputs) else result_types(function, operands, options)
            targets = [empty(grid, shape, dtype if out is None else out.dtype) for dtype, out in zip(types, outputs)]
        # Where nothing moves and no matrix is overwritten, one agreement serves for the work too.
        if not given and all([each.layout == targets[0].layout for each in views]):
            compute(function, [local_entries(operand, targets[0]) for operand in operands], targets, options)
            return targets
    entries = [local_entries(operand, targets[0]) for operand in operands]
    with grid.agreement():
        compute(function, entries, targets, options)
    for out, target in zip(outputs, targets):
        if out is not None and out is not target:
            out.assign(target)
    return [target if out is None else out for out, target in zip(outputs, targets)]


def converted(view: View, dtype: np.dtype[Any], function: Callable[[Array], Array] = np.asarray) -> View:
    """Collective. A new matrix with the function's values, which must have the type or be rounded to it."""
    def convert(source: Array, out: tuple[Array]) -> None:
        np.copyto(out[0], function(source), "unsafe")
    with view.grid.agreement(dtype):
        result = empty(view.grid, view.shape, dtype)
    return apply(view.grid, convert, [view], [result])[0]
