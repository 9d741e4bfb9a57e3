"""Slicing, joining and padding."""

from __future__ import annotations

from typing import Any

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.lowering.registry import rule


@rule("StridedSlice")
def strided_slice(
    x: Array,
    begin: Array,
    end: Array,
    strides: Array,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Array:
    key: list[Any] = []
    entries = zip(begin.as_sizes(), end.as_sizes(), strides.as_sizes(), strict=True)
    for position, (start, stop, step) in enumerate(entries):
        bit = 1 << position
        if ellipsis_mask & bit:
            key.append(...)
        elif new_axis_mask & bit:
            key.append(None)
        elif shrink_axis_mask & bit:
            key.append(start)
        else:
            key.append(
                slice(None if begin_mask & bit else start, None if end_mask & bit else stop, step)
            )
    return x[tuple(key)]


@rule("Slice")
def slice_(x: Array, begin: Array, size: Array) -> Array:
    starts, shape = begin.as_sizes(), []
    for start, wanted, available in zip(starts, size.as_sizes(), x.shape, strict=True):
        length = sizes.where(sizes.equal(wanted, -1), available - start, wanted)
        is_inside = (start >= 0) & (length >= 0) & (start + length <= available)
        xp.require(is_inside, "a slice is out of range")
        shape.append(length)
    return xp.take_slice(x, starts, shape)


@rule("ConcatV2")
def concat(*operands: Array) -> Array:
    return xp.concatenate(operands[:-1], operands[-1].as_int())


@rule("Pack")
def pack(*parts: Array, axis: int = 0) -> Array:
    return xp.stack(parts, axis)


@rule("Unpack")
def unpack(x: Array, *, result_count: int, axis: int = 0) -> list[Array]:
    axis = xp.normalize_axis(axis, x.ndim)
    xp.same_size(x.shape[axis], result_count)
    rest = (*x.shape[:axis], *x.shape[axis + 1 :])
    return [xp.slice_axis(x, axis, index, 1).reshape(*rest) for index in range(result_count)]


@rule("Split")
def split(axis: Array, x: Array, *, result_count: int) -> list[Array]:
    size = x.shape[xp.normalize_axis(axis.as_int(), x.ndim)]
    xp.require(sizes.equal(size % result_count, 0), "an axis does not split evenly")
    length = size // result_count
    return [xp.slice_axis(x, axis.as_int(), n * length, length) for n in range(result_count)]


@rule("Pad", "PadV2")
def pad(x: Array, paddings: Array, value: Array | int = 0) -> Array:
    widths = xp.checked_shape(paddings.as_sizes())
    return xp.pad(x, list(zip(widths[::2], widths[1::2], strict=True)), value)
