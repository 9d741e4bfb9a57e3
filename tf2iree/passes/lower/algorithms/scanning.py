"""Running totals, and the positions at which a mask holds."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, dtypes, sizes
from tf2iree.arrays.array import is_tracked
from tf2iree.passes.lower.algorithms import parallel
from tf2iree.passes.lower.algorithms.parallel.scanning import compacted, running_totals


def scan(
    x: Array,
    combine: Callable[[Array, Array], Array] = xp.add,
    initial: float = 0,
    axis: int = 0,
    *,
    exclusive: bool = False,
    reverse: bool = False,
) -> Array:
    """The running totals along an axis. 16-bit floats accumulate in `float32`."""
    length = x.shape[axis]
    outer, inner = sizes.product(x.shape[:axis]), sizes.product(x.shape[axis + 1 :])
    lanes, start = x.reshape(outer, length, inner), xp.constant(initial, dtypes.widened(x.dtype))
    if x.kind == "i" and is_tracked(x) and x.size != 0:
        order = slice(None, None, -1 if reverse else 1)
        steps = [lanes[:, n] for n in range(int(length))][order]
        sums = list(itertools.accumulate(steps, combine, initial=xp.full([outer, inner], start)))
        return xp.stack((sums[:-1] if exclusive else sums[1:])[order], 1).reshape(*x.shape)
    # A product of some factors may overflow where that of all ahead of them does not.
    if parallel.pays_for(length) and combine is not xp.multiply:
        totals = _in_parallel(lanes, combine, start, exclusive=exclusive, reverse=reverse)
        return totals.reshape(*x.shape)

    def work(lane: Array, result: Buffer) -> None:
        row, column = (lane, 0) if inner == 1 else (lane // inner, lane % inner)

        def step(n: Array, before: Array) -> list[Array]:
            position = row, length - 1 - n if reverse else n, column
            after = combine(before, lanes[position].astype(start.dtype))
            result[position] = (before if exclusive else after).astype(x.dtype)
            return [after]

        xp.for_loop(0, length, step, [start])

    (result,) = xp.procedure("scan", work, xp.empty(lanes.shape, x.dtype), workers=outer * inner)
    return result.reshape(*x.shape)


def _in_parallel(
    lanes: Array,
    combine: Callable[[Array, Array], Array],
    start: Array,
    *,
    exclusive: bool,
    reverse: bool,
) -> Array:
    def turned(n: Array) -> Array:
        return lanes.shape[1] - 1 - n if reverse else n

    def total(i: Array, n: Array, j: Array) -> Array:
        last = turned(n) - 1 if exclusive else turned(n)
        return xp.where(last < 0, start, totals[i, xp.maximum(last, 0), j])

    ordered = xp.tabulate(lanes.shape, lambda i, n, j: lanes[i, turned(n), j]) if reverse else lanes
    totals = running_totals(ordered.astype(start.dtype), combine)
    return (xp.tabulate(lanes.shape, total) if exclusive or reverse else totals).astype(lanes.dtype)


def nonzero(mask: Array) -> Array:
    """The flat positions at which a boolean array holds. The host waits for their number."""
    if mask.is_constant:
        return xp.constant(np.flatnonzero(mask.as_numpy()), np.int32)
    flat = mask.reshape(mask.size)

    def work(_worker: Array, positions: Buffer, total: Buffer) -> None:
        def visit(i: Array, count: Array) -> list[Array]:
            positions[count] = i
            return [xp.where(flat[i], count + 1, count)]

        (total[0],) = xp.for_loop(0, mask.size, visit, [0])

    if parallel.pays_for(mask.size):
        positions, total = compacted(flat)
    else:
        outputs = xp.empty([mask.size], np.int32), xp.empty([1], np.int32)
        positions, total = xp.procedure("nonzero", work, *outputs)
    return xp.slice_axis(positions, 0, 0, sizes.maximum(total.as_size(), 0))
