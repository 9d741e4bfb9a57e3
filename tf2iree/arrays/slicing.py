"""Boxes of elements: cutting them out, putting them in, joining and padding."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
from iree.compiler import ir

from tf2iree.arrays import sizes
from tf2iree.arrays.array import (
    Array,
    Operand,
    asarray,
    is_known,
    normalize_axis,
    rearranged,
    refuse,
)
from tf2iree.arrays.broadcasting import LARGEST_GROWN_CONSTANT
from tf2iree.arrays.checks import same_shape
from tf2iree.arrays.formulas import unify
from tf2iree.arrays.loop_nests import empty, full, tabulate, zeros
from tf2iree.arrays.overflow import require_room
from tf2iree.arrays.reshaping import expand_dims
from tf2iree.arrays.size_values import dynamic_values
from tf2iree.arrays.symbolic import Shape, Size, Symbolic
from tf2iree.arrays.values import assume_shape, emit, is_static, scalar_value, to_value
from tf2iree.mlir import ops


def take_slice(
    x: Array, starts: Sequence[Size], shape: Sequence[Size], steps: Sequence[Size] | None = None
) -> Array:
    """Takes `shape` elements from `starts` on, `steps` apart. They must lie inside `x`."""
    shape, steps = tuple(shape), (1,) * x.ndim if steps is None else tuple(steps)
    starts_at_the_end = any(start == size for start, size in zip(starts, x.shape, strict=True))
    if 0 in shape or 0 in x.shape or starts_at_the_end:
        return zeros(shape, x.dtype)
    is_contiguous = all(step == 1 for step in steps)
    if shape == x.shape and is_contiguous:
        return x
    can_fold = is_static([*starts, *shape, *steps])
    if can_fold and (folded := rearranged(lambda k: k[_box(starts, shape, steps)], x)) is not None:
        return folded
    # IREE copies a column of unknown height one call of `memcpy` at a time.
    is_index_column = x.dtype == np.int64 and shape[1:] == (1,) and not is_static(shape)
    if not is_contiguous or (is_index_column and x.shape[1] != 1):
        return _strided(x, starts, shape, steps)
    return _box_op("tensor.extract_slice", [x], tuple(starts), shape, shape)


def update_slice(x: Array, update: Array, starts: Sequence[Size]) -> Array:
    """Gives `x` with `update` written from `starts` on. It must fit inside `x`."""
    if 0 in update.shape or 0 in x.shape:
        return x
    if update.shape == x.shape:
        return update

    def write(known: np.ndarray, new: np.ndarray) -> np.ndarray:
        known = known.copy()
        known[_box(starts, update.shape, (1,) * x.ndim)] = new
        return known

    can_fold = is_static(starts) and is_known(x) and int(x.size) <= LARGEST_GROWN_CONSTANT
    if can_fold and (folded := rearranged(write, x, update)) is not None:
        return folded
    return _box_op("tensor.insert_slice", [update, x], tuple(starts), update.shape, x.shape)


def slice_axis(x: Array, axis: int, start: Size, length: Size) -> Array:
    """Takes `length` entries along one axis. The caller keeps them inside `x`."""
    axis = normalize_axis(axis, x.ndim)
    return take_slice(x, replaced((0,) * x.ndim, axis, start), replaced(x.shape, axis, length))


def replaced(shape: Sequence[Size], axis: int, *new: Size) -> Shape:
    """The shape with other sizes, or none, in place of one."""
    axis %= len(shape)
    return (*shape[:axis], *new, *shape[axis + 1 :])


def concatenate(parts: Sequence[Array], axis: int = 0) -> Array:
    """Joins arrays along an axis. Their other sizes must agree."""
    parts = unify(*parts)
    axis = normalize_axis(axis, parts[0].ndim)
    if any(part.ndim != parts[0].ndim for part in parts):
        refuse(f"arrays of different ranks cannot be joined: {parts}")
    others = same_shape(*(replaced(part.shape, axis, 0) for part in parts))
    parts = [part for part in parts if part.shape[axis] != 0] or parts[:1]
    parts = [assume_shape(part, replaced(others, axis, part.shape[axis])) for part in parts]
    shape = replaced(others, axis, sizes.total(part.shape[axis] for part in parts))
    if len(parts) == 1:
        return parts[0]
    if 0 in shape:
        return zeros(shape, parts[0].dtype)
    if (folded := rearranged(lambda *known: np.concatenate(known, axis), *parts)) is not None:
        return folded
    result = empty(shape, parts[0].dtype)
    starts = itertools.accumulate((part.shape[axis] for part in parts), initial=0)
    for part, start in zip(parts, starts, strict=False):
        result = update_slice(result, part, replaced((0,) * len(shape), axis, start))
    return result


def stack(parts: Sequence[Array], axis: int = 0) -> Array:
    """Joins arrays of one shape along a new axis."""
    same_shape(*(part.shape for part in parts))
    return concatenate([expand_dims(part, axis) for part in parts], axis)


def pad(x: Array, widths: Sequence[tuple[Size, Size]], value: Operand = 0) -> Array:
    """Adds `value` before and after each axis. The caller keeps the widths from being negative."""
    fill = asarray(value, x.dtype)
    lows, highs = tuple(low for low, _ in widths), tuple(high for _, high in widths)
    shape = tuple(low + n + high for n, (low, high) in zip(x.shape, widths, strict=True))
    if shape == x.shape:
        return x
    for width in (*lows, *highs):  # Their sum could overflow.
        require_room([width])
    require_room(shape)
    if is_known(x) or 0 in x.shape or not fill.is_constant or x.kind == "c":
        return update_slice(full(shape, fill), x, lows)
    scalar = scalar_value(fill)
    dynamic = [dynamic_values(lows), dynamic_values(highs)]
    axes = zip(shape, widths, x.shape, strict=True)
    inferred = tuple(new if is_static([*width, old]) else _UNKNOWN for new, width, old in axes)
    result = emit(
        "tensor.pad",
        [to_value(x), *dynamic[0], *dynamic[1]],
        inferred,
        x.dtype,
        regions=1,
        static_low=_static(lows),
        static_high=_static(highs),
        operandSegmentSizes=ir.DenseI32ArrayAttr.get([1, *map(len, dynamic)]),
    )
    block = to_value(result).owner.regions[0].blocks.append(*[ir.IndexType.get()] * x.ndim)
    with ir.InsertionPoint(block):
        ops.create("tensor.yield", [scalar])
    return assume_shape(result, shape)


_UNKNOWN = Symbolic({})
"""Stands in a type where MLIR infers no size, though the polynomials cancel."""


def _strided(x: Array, starts: Sequence[Size], shape: Shape, steps: Shape) -> Array:
    def element(*indices: Array) -> Array:
        axes = zip(indices, starts, steps, strict=True)
        return x[tuple(index * step + start for index, start, step in axes)]

    return tabulate(shape, element)


def _box(starts: Sequence[Size], shape: Shape, steps: Shape) -> tuple[slice, ...]:
    axes = (map(int, axis) for axis in zip(starts, shape, steps, strict=True))
    return tuple(slice(a, a + n * s if a + n * s >= 0 else None, s) for a, n, s in axes)


def _static(items: Shape) -> ir.Attribute:
    unknown = ir.ShapedType.get_dynamic_size()
    return ir.DenseI64ArrayAttr.get([unknown if isinstance(n, Symbolic) else n for n in items])


def _box_op(name: str, operands: Sequence[Array], starts: Shape, box: Shape, shape: Shape) -> Array:
    offsets, extents = dynamic_values(starts), dynamic_values(box)
    segments = [*[1] * len(operands), len(offsets), len(extents), 0]
    return emit(
        name,
        [*map(to_value, operands), *offsets, *extents],
        shape,
        operands[0].dtype,
        static_offsets=_static(starts),
        static_sizes=_static(box),
        static_strides=_static((1,) * len(box)),
        operandSegmentSizes=ir.DenseI32ArrayAttr.get(segments),
    )
