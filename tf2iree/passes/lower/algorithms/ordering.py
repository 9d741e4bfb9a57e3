"""Sorting and grouping, which several families of rules share."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Operand, Size, sizes
from tf2iree.arrays.casts import widen
from tf2iree.passes.lower.algorithms import parallel
from tf2iree.passes.lower.algorithms.parallel.ordering import sorted_indices

_GOLDEN_RATIO = 0x9E3779B1
"""Its fraction, in 32 bits."""


def top_indices(
    rows: Size, length: Size, count: Size, precedes: Callable[[Array, Array, Array], Array]
) -> Array:
    """For each row, the first `count` of `range(length)` in the order of `precedes(row, i, j)`.

    That runs in a kernel. A heap keeps the best so far, with the last of them at its root, which
    takes O(length log count) steps. The result is in range even if the order is not total.
    """
    if parallel.pays_for(length):
        return xp.slice_axis(sorted_indices(rows, length, precedes), 1, 0, count)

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
    a, b = widen(a), widen(b)
    return xp.where(xp.isnan(b), ~xp.isnan(a) | on_a_tie, (a < b) | ((a == b) & on_a_tie))


def sort_rows(keys: Array) -> Array:
    """The stable order of a matrix's rows, compared from their first column to their last."""
    count, width = keys.shape

    def precedes(_row: Array, i: Array, j: Array) -> Array:
        def compare(step: Array, later: Array) -> list[Array]:
            return [comes_before(keys[i, width - 1 - step], keys[j, width - 1 - step], later)]

        return xp.for_loop(0, width, compare, [i < j])[0]

    return top_indices(1, count, count, precedes).reshape(count)


def group_rows(keys: Array) -> tuple[Array, Array]:
    """The index of the first row of each group of equal rows, and the group of each row.

    A hash table, at most half full, holds the groups so far.
    """
    count, width = keys.shape
    slots = 2 * count

    def are_equal(a: Array, b: Array) -> Array:
        def compare(column: Array, is_same: Array) -> list[Array]:
            return [is_same & (keys[a, column] == keys[b, column])]

        return xp.for_loop(0, width, compare, [True])[0]

    def work(_worker: Array, firsts: Buffer, groups: Buffer, total: Buffer, table: Buffer) -> None:
        def is_anothers(row: Array, slot: Array) -> Array:
            group = table[slot]
            return xp.cond(group < 0, lambda: [False], lambda: [~are_equal(row, firsts[group])])[0]

        def look_up(row: Array, found: Array) -> list[Array]:
            (slot,) = xp.while_loop(
                lambda slot: is_anothers(row, slot),
                lambda slot: [xp.where(slot + 1 < slots, slot + 1, 0)],
                [_hash(keys, row, slots)],
            )
            table[slot] = group = xp.where(table[slot] < 0, found, table[slot])
            return [group]

        def place(row: Array, found: Array) -> list[Array]:
            # A NaN equals nothing, and many of them would crowd one place of the table.
            (group,) = xp.cond(are_equal(row, row), lambda: look_up(row, found), lambda: [found])
            firsts[found], groups[row] = row, group
            return [xp.where(group == found, found + 1, found)]

        (total[0],) = xp.for_loop(0, count, place, [xp.constant(0, np.int32)])

    outputs = (xp.empty([size], np.int32) for size in (count, count, 1))
    firsts, groups, total, _ = xp.procedure(
        "unique", work, *outputs, xp.full([slots], -1, np.int32)
    )
    return xp.slice_axis(firsts, 0, 0, sizes.maximum(total.as_size(), 0)), groups


def _hash(keys: Array, row: Array, slots: Size) -> Array:
    """In a kernel, the slot of a row. It takes 32 bits at a time, which every GPU has."""

    def mix(column: Array, code: Array) -> list[Array]:
        for word in _words(keys[row, column]):
            code = (code ^ word) * _GOLDEN_RATIO
            code = (code ^ (code >> 15)) * _GOLDEN_RATIO
        return [code]

    (code,) = xp.for_loop(0, keys.shape[1], mix, [xp.constant(0, np.uint32)])
    return ((code ^ (code >> 16)) % xp.asarray(slots).astype(np.uint32)).astype(np.int32)


def _words(key: Array) -> list[Array]:
    """They are the same for equal keys, such as 0 and -0."""
    if key.kind == "f":
        key = widen(key)
        key = xp.bitcast(xp.where(key == 0, 0, key), f"int{8 * key.dtype.itemsize}")
    halves = [key, key >> 32] if key.dtype.itemsize == 8 else [key]
    return [half.astype(np.uint32) for half in halves]
