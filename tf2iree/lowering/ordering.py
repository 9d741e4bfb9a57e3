"""Sorting, searching, scanning and selecting, which several families of rules share."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Operand, Size, dtypes, sizes
from tf2iree.arrays.array import is_tracked


def top_indices(
    rows: Size, length: Size, count: Size, precedes: Callable[[Array, Array, Array], Array]
) -> Array:
    """For each row, the first `count` of `range(length)` in the order of `precedes(row, i, j)`.

    That runs in a kernel. A heap keeps the best so far, with the last of them at its root, which
    takes O(length log count) steps. The result is in range even if the order is not total.
    """

    def work(row: Array, heap: Buffer) -> None:
        def sift(start: Array | int, index: Array, size: Array | Size) -> None:
            def descend(hole: Array, child: Array) -> tuple[Array, Array]:
                sibling = xp.minimum(child + 1, size - 1)
                is_later = precedes(row, heap[row, child], heap[row, sibling])
                child = xp.where(is_later, sibling, child)
                moves_up = precedes(row, index, heap[row, child])
                heap[row, hole] = heap[row, child]
                return xp.where(moves_up, child, hole), xp.where(moves_up, 2 * child + 1, size)

            hole, _ = xp.while_loop(lambda _, child: child < size, descend, [start, 2 * start + 1])
            heap[row, hole] = index

        def build(step: Array) -> None:
            sift(count - 1 - step, (count - 1 - step).astype(np.int32), count)

        def offer(index: Array) -> None:
            index = index.astype(np.int32)
            xp.cond(precedes(row, index, heap[row, 0]), lambda: sift(0, index, count))

        def extract(step: Array) -> None:
            last, root = heap[row, count - step], heap[row, 0]
            sift(0, last, count - step)
            heap[row, count - step] = root

        xp.for_loop(0, count, build)
        if count != length:
            xp.for_loop(count, length, offer)
        xp.for_loop(1, count, extract)

    workers = sizes.where(count > 0, rows, 0)
    return xp.procedure("sort", work, xp.empty([rows, count], np.int32), workers=workers)[0]


def comes_before(a: Array, b: Array, on_a_tie: Operand) -> Array:
    """Ascending order, with NaN last."""
    if a.kind != "f":
        return (a < b) | ((a == b) & on_a_tie)
    a, b = a.astype(dtypes.widened(a.dtype)), b.astype(dtypes.widened(b.dtype))
    return xp.where(xp.isnan(b), ~xp.isnan(a) | on_a_tie, (a < b) | ((a == b) & on_a_tie))


def sort_rows(keys: Array) -> Array:
    """The stable order of a matrix's rows, compared from their first column to their last."""
    count, width = keys.shape

    def precedes(_row: Array, i: Array, j: Array) -> Array:
        def compare(step: Array, later: Array) -> list[Array]:
            return [comes_before(keys[i, width - 1 - step], keys[j, width - 1 - step], later)]

        return xp.for_loop(0, width, compare, [i < j])[0]

    return top_indices(1, count, count, precedes).reshape(count)


def bisect(length: Size, lies_before: Callable[[Array], Array]) -> Array:
    """In a kernel, how many of `range(length)` meet a condition that only a prefix meets."""

    def halve(low: Array, high: Array) -> tuple[Array, Array]:
        middle = (low + high) >> 1
        goes_up = lies_before(middle)
        return xp.where(goes_up, middle + 1, low), xp.where(goes_up, high, middle)

    return xp.while_loop(lambda low, high: low < high, halve, [0, length])[0]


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

    outputs = xp.empty([mask.size], np.int32), xp.empty([1], np.int32)
    positions, total = xp.procedure("nonzero", work, *outputs)
    return xp.slice_axis(positions, 0, 0, sizes.maximum(total.as_size(), 0))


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
    outer, length, inner = (sizes.product(part) for part in split_shape(x, axis))
    lanes, start = x.reshape(outer, length, inner), xp.constant(initial, dtypes.widened(x.dtype))
    if x.kind == "i" and is_tracked(x) and x.size != 0:
        order = slice(None, None, -1 if reverse else 1)
        steps = [lanes[:, n] for n in range(int(length))][order]
        totals = list(itertools.accumulate(steps, combine, initial=xp.full([outer, inner], start)))
        return xp.stack((totals[:-1] if exclusive else totals[1:])[order], 1).reshape(*x.shape)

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


def split_shape(x: Array, axis: int) -> tuple[xp.Shape, xp.Shape, xp.Shape]:
    """The sizes before an axis, its own, and those after it."""
    return x.shape[:axis], x.shape[axis : axis + 1], x.shape[axis + 1 :]


def splits_of(lengths: Array) -> Array:
    """Where each of some consecutive rows starts, and then where the last one ends."""
    return scan(xp.pad(lengths, [(1, 0)]))


def rows_of(splits: Array, count: Size) -> tuple[Array, ...]:
    """For each of `count` elements that lie in consecutive rows, its row and its column."""

    def locate(n: Array) -> tuple[Array, Array]:
        row = bisect(sizes.maximum(splits.shape[0] - 2, 0), lambda r: splits[r + 1] <= n)
        return row.astype(splits.dtype), n.astype(splits.dtype) - splits[row]

    xp.require(splits.shape[0] > 0, "the splits of rows are empty")
    return xp.tabulate([count], locate)
