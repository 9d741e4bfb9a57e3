"""Reading and writing slices."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.arrays.indexing import Selection, select
from tf2iree.passes.lower.registry import rule


def _strided(lower: Callable[..., Array]) -> Callable[..., Array]:
    """A rule that takes a Python subscript in place of three operands and five masks."""

    def with_key(
        x: Array,
        begin: Array,
        end: Array,
        strides: Array,
        *others: Array,
        begin_mask: int = 0,
        end_mask: int = 0,
        ellipsis_mask: int = 0,
        new_axis_mask: int = 0,
        shrink_axis_mask: int = 0,
    ) -> Array:
        shape = xp.same_shape(begin.shape, end.shape, strides.shape)
        vectors = (xp.with_shape(each, shape).as_sizes() for each in (begin, end, strides))
        key: list[Any] = []
        for position, (start, stop, step) in enumerate(zip(*vectors, strict=True)):
            bit = 1 << position
            if ellipsis_mask & bit:
                key.append(...)
            elif new_axis_mask & bit:
                key.append(None)
            elif shrink_axis_mask & bit:
                key.append(start)
            else:
                ends = None if begin_mask & bit else start, None if end_mask & bit else stop
                key.append(slice(*ends, step))
        return lower(x, tuple(key), *others)

    return with_key


rule("StridedSlice")(_strided(Array.__getitem__))


@rule("TensorStridedSliceUpdate")
@_strided
def strided_update(x: Array, key: tuple[Any, ...], value: Array) -> Array:
    selection = select(x.shape, key)
    while value.ndim > len(selection.shape):
        value = value.reshape(*value.shape[1:])
    return _write(x, selection, xp.broadcast_to(value, selection.shape))


@rule("StridedSliceGrad")
@_strided
def strided_slice_grad(shape: Array, key: tuple[Any, ...], gradient: Array) -> Array:
    blank = xp.zeros(xp.checked_shape(shape.as_sizes()), gradient.dtype)
    selection = select(blank.shape, key)
    return _write(blank, selection, xp.with_shape(gradient, selection.shape))


@rule("Slice")
def slice_(x: Array, begin: Array, size: Array) -> Array:
    starts, lengths = (xp.with_shape(each, [x.ndim]).as_sizes() for each in (begin, size))
    shape = []
    for start, wanted, available in zip(starts, lengths, x.shape, strict=True):
        length = sizes.where(sizes.equal(wanted, -1), available - start, wanted)
        starts_inside = (start >= 0) & (start <= available)  # Or else the sum may overflow.
        is_inside = starts_inside & (length >= 0) & (start + length <= available)
        xp.require(is_inside, "a slice is out of range")
        shape.append(length)
    return xp.take_slice(x, starts, shape)


@rule("XlaDynamicSlice")
def dynamic_slice(x: Array, starts: Array, size: Array) -> Array:
    shape = xp.checked_shape(xp.with_shape(size, [x.ndim]).as_sizes())
    return xp.take_slice(x, _clamped_starts(x, starts, shape), shape)


@rule("XlaDynamicUpdateSlice")
def dynamic_update_slice(x: Array, update: Array, starts: Array) -> Array:
    return xp.update_slice(x, update, _clamped_starts(x, starts, update.shape))


def _clamped_starts(x: Array, starts: Array, shape: Shape) -> list[Size]:
    """Clamps the starts of a slice. XLA moves a slice that would leave its tensor back inside."""
    room = [whole - part for whole, part in zip(x.shape, shape, strict=True)]
    for each in room:
        xp.require(each >= 0, "a slice is larger than its tensor")
    given = xp.with_shape(starts, [x.ndim]).as_sizes()
    return [sizes.clamp(start, 0, most) for start, most in zip(given, room, strict=True)]


def _write(x: Array, selection: Selection, value: Array) -> Array:
    starts, counts, steps, _ = selection
    value = value.reshape(*counts)
    if all(step == 1 for step in steps):
        return xp.update_slice(x, value, starts)

    def element(*at: Array) -> Array:
        source, is_written = [], xp.constant(True)
        for index, start, count, step in zip(at, starts, counts, steps, strict=True):
            n = xp.truncate_divide(index - start, step)
            is_written &= (n * step + start == index) & (n >= 0) & (n < count)
            source.append(n)
        return xp.cond(is_written, lambda: [value[tuple(source)]], lambda: [x[at]])[0]

    return xp.tabulate(x.shape, element)
