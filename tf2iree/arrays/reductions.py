"""Reductions over axes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from tf2iree.arrays import arithmetic, dtypes, logic, sizes
from tf2iree.arrays.array import Array, constant, normalize_axis
from tf2iree.arrays.loop_nests import Access, accumulate, filled, full, loop_index
from tf2iree.arrays.slicing import replaced

Axes: TypeAlias = int | Iterable[int] | None


def normalize_axes(axes: Axes, rank: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(rank))
    listed = [axes] if isinstance(axes, int) else axes
    return tuple(sorted({normalize_axis(axis, rank) for axis in listed}))


def reduce(
    x: Array,
    combine: Callable[[Array, Array], Array],
    initial: Any,
    axes: Axes = None,
    keepdims: bool = False,
    fold: np.ufunc | None = None,
) -> Array:
    """Combines in any order. 16-bit floats accumulate in `float32`. `fold` serves constants."""
    axes = normalize_axes(axes, x.ndim)
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = [x.shape[axis] for axis in kept]
    start = constant(initial, dtypes.widened(x.dtype))
    count = sizes.product(x.shape[axis] for axis in axes)
    if count == 1:
        result = x
    elif 0 in x.shape:
        result = full(shape, start)
    elif x.is_constant and fold is not None:
        with np.errstate(all="ignore"):
            result = constant(fold.reduce(x.as_numpy().astype(start.dtype), axes), start.dtype)
    elif x.known is not None and not x.is_constant:
        result = functools.reduce(combine, x.transpose(*axes, *kept).reshape(count, *shape))
    else:
        result = accumulate(
            x.ndim,
            [Access(x, range(x.ndim))],
            [Access(filled(shape, start), kept)],
            lambda element, so_far: combine(element.astype(start.dtype), so_far),
        )
    if keepdims:
        shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    return result.astype(x.dtype).reshape(*shape)


def sum(x: Array, axes: Axes = None, keepdims: bool = False) -> Array:
    return reduce(x, arithmetic.add, 0, axes, keepdims, np.add)


def prod(x: Array, axes: Axes = None, keepdims: bool = False) -> Array:
    return reduce(x, arithmetic.multiply, 1, axes, keepdims, np.multiply)


def max(x: Array, axes: Axes = None, keepdims: bool = False) -> Array:
    return reduce(x, arithmetic.maximum, extremes(x)[0], axes, keepdims, np.maximum)


def min(x: Array, axes: Axes = None, keepdims: bool = False) -> Array:
    return reduce(x, arithmetic.minimum, extremes(x)[1], axes, keepdims, np.minimum)


def all(x: Array, axes: Axes = None, keepdims: bool = False) -> Array:
    return reduce(x, logic.bitwise_and, True, axes, keepdims, np.logical_and)


def any(x: Array, axes: Axes = None, keepdims: bool = False) -> Array:
    return reduce(x, logic.bitwise_or, False, axes, keepdims, np.logical_or)


def mean(x: Array, axes: Axes = None, keepdims: bool = False) -> Array:
    """Integers are summed in 64 bits, and their mean is truncated."""
    count = sizes.product(x.shape[axis] for axis in normalize_axes(axes, x.ndim))
    if x.kind in "iu":
        summed = sum(x.astype(f"{x.kind}8"), axes, keepdims)
        return arithmetic.truncate_divide(summed, count).astype(x.dtype)
    return (sum(x.astype(dtypes.widened(x.dtype)), axes, keepdims) / count).astype(x.dtype)


def extremes(x: Array) -> tuple[Any, Any]:
    """What a maximum and a minimum of no elements give."""
    return (-np.inf, np.inf) if x.kind == "f" else dtypes.limits(x.dtype)


def arg_extreme(x: Array, axis: int, dtype: DTypeLike, *, is_max: bool, is_last: bool) -> Array:
    """The index of the greatest or least element: the first among equals, or the last."""
    axis = normalize_axis(axis, x.ndim)
    shape, kept = replaced(x.shape, axis), [n for n in range(x.ndim) if n != axis]
    worst = constant(dtypes.limits(x.dtype)[0 if is_max else 1], x.dtype)
    if is_last:
        worst = constant(extremes(x)[0 if is_max else 1], x.dtype)

    def step(element: Array, best: Array, index: Array) -> tuple[Array, ...]:
        a, b = (element, best) if is_max else (best, element)
        wins = a >= b if is_last else a > b
        here = loop_index(axis).astype(np.int32)
        return logic.where(wins, element, best), logic.where(wins, here, index)

    outputs = [Access(filled(shape, start), kept) for start in (worst, constant(0, np.int32))]
    return accumulate(x.ndim, [Access(x, range(x.ndim))], outputs, step)[1].astype(dtype)
