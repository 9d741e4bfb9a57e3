"""Distinct values, in the order of their first appearance."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.lowering.axes import for_each_axis
from tf2iree.lowering.ordering import bisect, nonzero, sort_rows
from tf2iree.lowering.registry import rule
from tf2iree.lowering.scatters import accumulate_rows
from tf2iree.mlir.types import DType


@rule("Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2")
def unique(x: Array, axis: Array | None = None, *, result_dtypes: Sequence[DType]) -> list[Array]:
    def along(n: int) -> list[Array]:
        moved = xp.moveaxis(x, n, 0)
        firsts, groups = group_rows(moved.reshape(x.shape[n], sizes.product(moved.shape[1:])))
        results = [take_unchecked(x, firsts, n), groups.astype(result_dtypes[1])]
        for dtype in result_dtypes[2:]:
            results.append(accumulate_rows(xp.full(groups.shape, 1, dtype), groups, firsts.size))
        return results

    if axis is None or axis.size == 0:
        return along(0) if x.ndim == 1 else xp.refuse("needs a vector, or an axis")
    return for_each_axis(xp.with_shape(axis, [1]), x.ndim, along)


@rule("ListDiff")
def list_diff(x: Array, y: Array, *, result_dtypes: Sequence[DType]) -> tuple[Array, Array]:
    if x.is_constant and y.is_constant:
        is_kept = xp.constant(~np.isin(x.as_numpy(), y.as_numpy()))
    else:
        ordered = take_unchecked(y, sort_rows(y[:, None]))

        def is_absent(i: Array) -> Array:
            place = bisect(y.size, lambda n: ordered[n] < x[i])
            return xp.cond(place < y.size, lambda: [ordered[place] != x[i]], lambda: [True])[0]

        is_kept = xp.tabulate(x.shape, is_absent)
    positions = nonzero(is_kept)
    return take_unchecked(x, positions), positions.astype(result_dtypes[1])


def group_rows(keys: Array) -> tuple[Array, Array]:
    """The index of the first row of each group of equal rows, and the group of each row."""
    count, width = keys.shape
    order = sort_rows(keys)

    def work(_worker: Array, firsts: Buffer, groups: Buffer, total: Buffer) -> None:
        def find_leader(n: Array, leader: Array) -> list[Array]:
            row = order[n]

            def compare(column: Array, is_same: Array) -> list[Array]:
                return [is_same & (keys[row, column] == keys[leader, column])]

            (is_same,) = xp.for_loop(0, width, compare, [n > 0])
            groups[row] = leader = xp.where(is_same, leader, row)
            return [leader]

        def number(row: Array, found: Array) -> list[Array]:
            leader = groups[row]
            firsts[found] = row
            groups[row] = xp.where(leader == row, found, groups[leader])
            return [xp.where(leader == row, found + 1, found)]

        xp.for_loop(0, count, find_leader, [xp.constant(0, np.int32)])
        (total[0],) = xp.for_loop(0, count, number, [0])

    outputs = (xp.empty([size], np.int32) for size in (count, count, 1))
    firsts, groups, total = xp.procedure("unique", work, *outputs)
    return xp.slice_axis(firsts, 0, 0, sizes.maximum(total.as_size(), 0)), groups
