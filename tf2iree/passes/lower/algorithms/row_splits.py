"""Rows of different lengths that lie end to end. Their splits say where each begins."""

from __future__ import annotations

from collections.abc import Sequence

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.passes.lower.algorithms.bisection import bisect
from tf2iree.passes.lower.algorithms.scanning import scan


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


def splits_from_ids(ids: Array, height: Size) -> Array:
    """The splits of `height` rows, given the row of each element. The ids must not decrease."""

    def start(row: Array) -> Array:
        return bisect(ids.size, lambda n: ids[n] < row).astype(ids.dtype)

    return xp.tabulate([height + 1], start)


def lengths_of(splits: Array) -> Array:
    return splits[1:] - splits[:-1]


def longest_row(splits: Array) -> Size:
    """The host waits for it."""
    return sizes.maximum(xp.max(lengths_of(splits)).as_size(), 0)


def places_in_rows(ids: Array, height: Size) -> tuple[Array, Size]:
    """Each element's place in its row, and the longest row's length. Ids must not decrease."""
    splits = splits_from_ids(ids, height)
    return xp.arange(ids.size, ids.dtype) - take_unchecked(splits, ids), longest_row(splits)


@xp.elementwise
def range_lengths(start: Array, limit: Array, step: Array) -> Array:
    """How many numbers each range has; negative if the dtype cannot count them."""
    is_empty = xp.where(step > 0, limit <= start, limit >= start)
    if start.kind == "f":
        return xp.where(is_empty, 0, xp.ceil((limit - start) / step))
    # Each end is divided alone, since their difference may overflow.
    is_cut = xp.where(step > 0, limit % step > start % step, limit % step < start % step)
    return xp.where(is_empty, 0, limit // step - start // step + is_cut.astype(start.dtype))


def locate(levels: Sequence[Array], count: Size) -> tuple[Array, list[Size]]:
    """The index of each value in the dense tensor that holds them all, and its shape."""
    columns: list[Array] = []
    rows = None
    for splits in reversed(levels):
        located, count = rows_of(splits, count), splits.size - 1
        rows, column = located if rows is None else (take_unchecked(x, rows) for x in located)
        columns.insert(0, column)
    assert rows is not None
    return xp.stack([rows, *columns], 1), [levels[0].size - 1, *map(longest_row, levels)]
