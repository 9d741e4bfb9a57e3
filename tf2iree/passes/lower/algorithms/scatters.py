"""Writing rows at indices, which scatters, segment ops and counts share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Size, sizes
from tf2iree.arrays.array import is_tracked
from tf2iree.arrays.casts import widen
from tf2iree.arrays.values import as_indices
from tf2iree.passes.lower.algorithms import parallel
from tf2iree.passes.lower.algorithms.parallel.scatters import scatter_sorted

Combine: TypeAlias = Callable[[Array, Array], Array]

_COLUMNS_OF_A_WORKER = 256


def overwrite(_old: Array, new: Array) -> Array:
    return new


def add_or_set(old: Array, new: Array) -> Array:
    return old | new if old.kind == "b" else old + new


_MERGEABLE = (overwrite, add_or_set, xp.add, xp.subtract, xp.minimum, xp.maximum)
"""Two updates of one row can become one. Two factors could overflow."""


def scatter_rows(x: Array, rows: Array, updates: Array, combine: Combine = overwrite) -> Array:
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
    if parallel.pays_for(count) and combine in _MERGEABLE:
        merge = None if combine is overwrite else xp.add if combine is xp.subtract else combine
        matrix = scatter_sorted(x.reshape(height, width), rows, updates, combine, merge)
        return matrix.reshape(*x.shape)
    span = 1 if parallel.is_wanted() else _COLUMNS_OF_A_WORKER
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


def rows_needed(rows: Array, message: str) -> Size:
    """One more than the highest index, or 0 if there is none. Requires that none is negative."""
    rows = as_indices(rows)
    too_high = np.iinfo(np.int32).max
    highest = xp.maximum(xp.max(xp.where(rows < 0, too_high, rows)), -1)
    needed = xp.where(highest < too_high, highest + 1, -1).as_size()
    xp.require(needed >= 0, message)
    return sizes.maximum(needed, 0)


def accumulate_rows(
    updates: Array, rows: Array, height: Size, combine: Combine = xp.add, initial: Any = 0
) -> Array:
    """Combines the updates of each of `height` rows. 16-bit floats accumulate in `float32`."""
    wide = widen(updates)
    blank = xp.full([height, *updates.shape[rows.ndim :]], initial, wide.dtype)
    return scatter_rows(blank, rows, wide, combine).astype(updates.dtype)
