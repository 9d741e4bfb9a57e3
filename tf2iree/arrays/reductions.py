"""Reductions over axes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from tf2iree.arrays import arithmetic, dtypes, logic, sizes
from tf2iree.arrays.array import Array, constant, is_known, normalize_axis
from tf2iree.arrays.casts import widen
from tf2iree.arrays.loop_nests import Access, accumulate, filled, full, loop_index
from tf2iree.arrays.slicing import replaced

Axes: TypeAlias = int | Iterable[int] | None


def reduce(
    x: Array,
    combine: Callable[[Array, Array], Array],
    initial: Any,
    axis: Axes = None,
    keepdims: bool = False,
) -> Array:
    """Combines the elements along one axis, several or all, in any order.

    16-bit floats accumulate in `float32`.
    """
    return _reduce(x, combine, initial, axis, keepdims, fold=None)


def sum(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Adds the elements along one axis, several or all, in any order."""
    return _reduce(x, arithmetic.add, 0, axis, keepdims, np.add)


def prod(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Multiplies the elements along one axis, several or all."""
    return _reduce(x, arithmetic.multiply, 1, axis, keepdims, np.multiply)


def max(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Gives the greatest element along one axis, several or all."""
    return _reduce(x, logic.maximum, extremes(x)[0], axis, keepdims, np.maximum)


def min(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Gives the least element along one axis, several or all."""
    return _reduce(x, logic.minimum, extremes(x)[1], axis, keepdims, np.minimum)


def all(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether all elements are true, along one axis, several or all."""
    return _reduce(x, logic.bitwise_and, True, axis, keepdims, np.logical_and)


def any(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether any element is true, along one axis, several or all."""
    return _reduce(x, logic.bitwise_or, False, axis, keepdims, np.logical_or)


def mean(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """Gives the mean. Integers are summed in 64 bits, and their mean is truncated."""
    count = sizes.product(x.shape[n] for n in _normalize_axes(axis, x.ndim))
    if x.kind in "iu":
        summed = sum(x.astype(f"{x.kind}8"), axis, keepdims)
        return arithmetic.truncate_divide(summed, count).astype(x.dtype)
    return (sum(widen(x), axis, keepdims) / count).astype(x.dtype)


def extremes(x: Array) -> tuple[Any, Any]:
    """What a maximum and a minimum of no elements give."""
    return (-np.inf, np.inf) if x.kind == "f" else dtypes.limits(x.dtype)


def arg_extreme(x: Array, axis: int, dtype: DTypeLike, *, is_max: bool, is_last: bool) -> Array:
    """The index of the greatest or least element: the first among equals, or the last."""
    axis = normalize_axis(axis, x.ndim)
    shape, kept = replaced(x.shape, axis), [n for n in range(x.ndim) if n != axis]
    least, greatest = extremes(x) if is_last else dtypes.limits(x.dtype)
    worst = constant(least if is_max else greatest, x.dtype)

    def step(element: Array, best: Array, index: Array) -> tuple[Array, ...]:
        a, b = (element, best) if is_max else (best, element)
        wins = a >= b if is_last else a > b
        here = loop_index(axis).astype(np.int32)
        return logic.where(wins, element, best), logic.where(wins, here, index)

    outputs = [Access(filled(shape, start), kept) for start in (worst, constant(0, np.int32))]
    return accumulate(x.ndim, [Access(x, range(x.ndim))], outputs, step)[1].astype(dtype)


def _normalize_axes(axes: Axes, rank: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(rank))
    listed = [axes] if isinstance(axes, int) else axes
    return tuple(sorted({normalize_axis(axis, rank) for axis in listed}))


def _reduce(
    x: Array,
    combine: Callable[[Array, Array], Array],
    initial: Any,
    axis: Axes,
    keepdims: bool,
    fold: np.ufunc | None,
) -> Array:
    """Reduces along the axes. `fold` does for constants what `combine` does for the rest."""
    axes = _normalize_axes(axis, x.ndim)
    kept = [n for n in range(x.ndim) if n not in axes]
    shape = [x.shape[n] for n in kept]
    start = constant(initial, dtypes.widened(x.dtype))
    count = sizes.product(x.shape[n] for n in axes)
    if count == 1:
        result = x
    elif 0 in x.shape:
        result = full(shape, start)
    elif x.is_constant and fold is not None:
        with np.errstate(all="ignore"):
            result = constant(fold.reduce(x.as_numpy().astype(start.dtype), axes), start.dtype)
    elif is_known(x) and not x.is_constant:
        result = functools.reduce(combine, x.transpose(*axes, *kept).reshape(count, *shape))
    else:
        result = accumulate(
            x.ndim,
            [Access(x, range(x.ndim))],
            [Access(filled(shape, start), kept)],
            lambda element, so_far: combine(element.astype(start.dtype), so_far),
        )
    if keepdims:
        shape = [1 if n in axes else size for n, size in enumerate(x.shape)]
    return result.astype(x.dtype).reshape(*shape)
