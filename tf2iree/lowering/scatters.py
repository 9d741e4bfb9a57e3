"""Writing rows at indices, which scatters, segment ops and counts share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Size, sizes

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
