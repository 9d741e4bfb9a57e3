"""Writing rows at indices, which scatters, segment ops and counts share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Size, dtypes, sizes
from tf2iree.arrays.array import is_known, is_tracked

Combine: TypeAlias = Callable[[Array, Array], Array]

_COLUMNS_OF_A_WORKER = 256


def replace(_old: Array, new: Array) -> Array:
    return new


def scatter_rows(x: Array, rows: Array, updates: Array, combine: Combine = replace) -> Array:
    """Does `x[rows[i]] = combine(x[rows[i]], updates[i])` in order, skipping rows out of range.

    `rows` has any rank. The caller has checked that `updates` has the shape of `x[rows]`.
    """
    height, width, count = x.shape[0], sizes.product(x.shape[1:]), rows.size
    if 0 in (height, width, count):
        return x
    rows, updates = as_indices(rows).reshape(count), updates.reshape(count, width)
    if rows.is_constant and is_tracked(x) and is_tracked(updates):
        flat = x.reshape(height, width)
        for row, update in zip(rows.as_ints(), updates, strict=True):
            if 0 <= row < height:
                flat = xp.update_slice(flat, combine(flat[row], update)[None], [row, 0])
        return flat.reshape(*x.shape)
    span = _COLUMNS_OF_A_WORKER
    workers = sizes.ceil_divide(width, span)

    def work(worker: Array, target: Buffer) -> None:
        first = 0 if workers == 1 else worker * span
        stop = width if workers == 1 else xp.minimum(first + span, width)

        def visit(i: Array) -> None:
            row = rows[i]

            def write(j: Array) -> None:
                target[row, j] = combine(target[row, j], updates[i, j])

            xp.cond((row >= 0) & (row < height), lambda: xp.for_loop(first, stop, write))

        xp.for_loop(0, count, visit)

    (result,) = xp.procedure("scatter", work, x.reshape(height, width), workers=workers)
    return result.reshape(*x.shape)


def as_indices(x: Array) -> Array:
    """As `int32` or `int64`, which can be compared with any size."""
    return x.astype(np.int32 if x.dtype.itemsize < 4 or x.dtype == np.int32 else np.int64)


def rows_needed(rows: Array, message: str) -> Size:
    """One more than the highest index, or 0 if there is none. Requires that none is negative."""
    rows = as_indices(rows)
    too_high = np.iinfo(np.int32).max
    highest = xp.maximum(xp.max(xp.where(rows < 0, too_high, rows)), -1)
    needed = xp.where(highest < too_high, highest + 1, -1).as_size()
    xp.require(needed >= 0, message)
    return sizes.maximum(needed, 0)


def flat_positions(indices: Array, shape: Sequence[Size]) -> Array:
    """The position in `shape` of each index vector along the last axis; -1 if it lies outside."""
    *batch, _ = indices.shape
    indices = xp.with_shape(as_indices(indices), [*batch, len(shape)], "indices have another rank")

    def position(coordinates: Iterable[Array]) -> Array:
        flat, is_inside = xp.constant(0, indices.dtype), xp.constant(True)
        for coordinate, size in zip(coordinates, shape, strict=True):
            flat = flat * size + coordinate
            is_inside &= (coordinate >= 0) & (coordinate < size)
        return xp.where(is_inside, flat, -1)

    if is_known(indices) or not shape:
        return xp.broadcast_to(position(indices[..., n] for n in range(len(shape))), batch)
    return xp.tabulate(batch, lambda *at: position(indices[(*at, n)] for n in range(len(shape))))


def coordinates(positions: Array, shape: Sequence[Size]) -> Array:
    """The inverse of `flat_positions`."""
    extents, steps = (xp.from_sizes(each, positions.dtype) for each in (shape, strides(shape)))
    unravel = xp.elementwise(lambda flat, step, extent: flat // step % extent)
    return unravel(xp.expand_dims(positions, -1), steps, extents)


def strides(shape: Sequence[Size]) -> list[Size]:
    return [sizes.product(shape[axis + 1 :]) for axis in range(len(shape))]


def accumulate_rows(
    updates: Array, rows: Array, height: Size, combine: Combine = xp.add, initial: Any = 0
) -> Array:
    """Combines the updates of each of `height` rows. 16-bit floats accumulate in `float32`."""
    wide = updates.astype(dtypes.widened(updates.dtype))
    blank = xp.full([height, *updates.shape[rows.ndim :]], initial, wide.dtype)
    return scatter_rows(blank, rows, wide, combine).astype(updates.dtype)
