"""Distinct values, and operations on sets of them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.axes import for_each_axis
from tf2iree.passes.lower.algorithms.bisection import bisect
from tf2iree.passes.lower.algorithms.ordering import group_rows, sort_rows
from tf2iree.passes.lower.algorithms.positions import coordinates
from tf2iree.passes.lower.algorithms.row_splits import places_in_rows
from tf2iree.passes.lower.algorithms.scanning import nonzero
from tf2iree.passes.lower.algorithms.scatters import accumulate_rows
from tf2iree.passes.lower.registry import rule

_IN_A, _IN_B = 1, 2
_KEPT = {
    "a-b": [False, True, False, False],
    "b-a": [False, False, True, False],
    "intersection": [False, False, False, True],
    "union": [False, True, True, True],
}
"""Whether a value that is in neither set, in `a`, in `b` or in both is in the result."""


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


@rule("DenseToDenseSetOperation")
def set_operation(a: Array, b: Array, *, set_operation: str) -> list[Array]:
    """Applies a set operation to each row.

    Keras 2 checks with this op that sample weights broadcast.
    """
    batch = xp.same_shape(a.shape[:-1], b.shape[:-1])
    count, in_a = sizes.product(batch), a.shape[-1]
    both = xp.concatenate([x.reshape(count, x.shape[-1]) for x in (a, b)], 1)
    rows, columns = coordinates(xp.arange(both.size), both.shape).transpose(1, 0)
    keys = xp.stack([rows, both.reshape(both.size).astype(np.int64)], 1)
    firsts, groups = group_rows(keys)
    sides = xp.where(columns < in_a, xp.constant(_IN_A, np.int32), _IN_B)
    membership = accumulate_rows(sides, groups, firsts.size, xp.bitwise_or)
    is_kept = xp.take(xp.constant(_KEPT[set_operation.lower()]), membership)
    kept = take_unchecked(keys, take_unchecked(firsts, nonzero(is_kept)))
    rows, values = take_unchecked(kept, sort_rows(kept)).transpose(1, 0)
    places, longest = places_in_rows(rows, count)
    indices = xp.concatenate([coordinates(rows, batch), places[:, None]], 1)
    return [indices, values.astype(a.dtype), xp.from_sizes([*batch, longest])]
