"""Ragged tensors, which a graph holds as flat values and the splits of each level of rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.lists.ragged import Ragged, RaggedRows
from tf2iree.passes.lower.algorithms.positions import coordinates, flat_positions
from tf2iree.passes.lower.algorithms.row_splits import (
    locate,
    longest_row,
    range_lengths,
    rows_of,
    splits_from_ids,
    splits_of,
)
from tf2iree.passes.lower.algorithms.scatters import scatter_rows
from tf2iree.passes.lower.registry import rule


@rule("RaggedRange")
def ragged_range(*bounds: Array, result_dtypes: Sequence[DType]) -> tuple[Array, Array]:
    shape = xp.same_shape(*(x.shape for x in bounds if x.ndim)) or (1,)
    starts, limits, deltas = (xp.broadcast_to(x, shape) for x in bounds)
    lengths = range_lengths(starts, limits, deltas)
    is_valid = (deltas != 0) & (lengths >= 0) & (lengths < 2**31 - 1)
    xp.require(is_valid, "the step of a range is 0, or the range is too long")
    splits = splits_of(lengths.astype(result_dtypes[0]))
    rows, columns = rows_of(splits, _total(splits))
    start, delta = take_unchecked(starts, rows), take_unchecked(deltas, rows)
    return splits, start + columns.astype(start.dtype) * delta


@rule("RaggedGather")
def ragged_gather(*operands: Array) -> list[Array]:
    *levels, values, indices = operands
    _check_splits(levels, values)
    xp.require_indices(indices, levels[0].size - 1)
    results = [
        xp.arange(sizes.product(indices.shape[:axis]) + 1, levels[0].dtype) * indices.shape[axis]
        for axis in range(1, indices.ndim)
    ]
    wanted = indices.reshape(indices.size)
    for splits in levels:
        starts = take_unchecked(splits, wanted)
        results.append(splits_of(take_unchecked(splits, wanted + 1) - starts))
        rows, columns = rows_of(results[-1], _total(results[-1]))
        wanted = take_unchecked(starts, rows) + columns
    return [*results, take_unchecked(values, wanted)]


@rule("RaggedTensorToSparse")
def to_sparse(*operands: Array) -> list[Array]:
    *levels, values = operands
    _check_splits(levels, values)
    indices, shape = locate(levels, values.shape[0])
    inner = values.shape[1:]
    outer = xp.broadcast_to(indices[:, None], [values.shape[0], sizes.product(inner), len(shape)])
    within = coordinates(xp.arange(sizes.product(inner), indices.dtype), inner)
    both = xp.concatenate([outer, xp.broadcast_to(within, [*outer.shape[:2], len(inner)])], 2)
    return [
        both.reshape(values.size, both.shape[2]).astype(np.int64),
        values.reshape(values.size),
        xp.from_sizes([*shape, *inner]),
    ]


@rule("RaggedTensorToTensor")
def to_tensor(
    shape: Array, values: Array, default: Array, *parts: Array, row_partition_types: Sequence[str]
) -> Array:
    """Makes a ragged tensor dense.

    The result is cut or padded to `shape`, where -1 is the size that holds every row.
    """
    levels: list[Array] = []
    for kind, part, above in zip(row_partition_types, parts, (parts[0], *parts), strict=False):
        if kind == "ROW_SPLITS":
            levels.append(part)
        elif kind == "VALUE_ROWIDS":
            height = above.size if levels else above.as_size()
            levels.append(splits_from_ids(part, xp.checked_shape([height])[0]))
        elif kind != "FIRST_DIM_SIZE":
            xp.refuse(f"the row partition {kind} is not supported")
    _check_splits(levels, values)
    bounds = [levels[0].size - 1, *map(longest_row, levels)]
    extents = [*bounds, *values.shape[1:]]
    if shape.ndim:
        wanted = xp.with_shape(shape, [len(extents)]).as_sizes()
        extents = [sizes.where(n < 0, full, n) for n, full in zip(wanted, extents, strict=True)]
    if len(extents) == 2 and default.ndim == 0:
        return _padded_rows(values, levels[0].astype(np.int64), default, extents)
    indices, _ = locate(levels, values.shape[0])
    outer, inner = extents[: len(bounds)], extents[len(bounds) :]
    blank = xp.broadcast_to(default, [sizes.product(outer), *inner])
    origin, rows_shape = [0] * values.ndim, (values.shape[0], *inner)
    values = xp.take_slice(values, origin, [*map(sizes.minimum, values.shape, rows_shape)])
    rows = xp.update_slice(xp.broadcast_to(default, rows_shape), values, origin)
    return scatter_rows(blank, flat_positions(indices, outer), rows).reshape(*extents)


@rule("RaggedTensorToVariant")
def to_variant(*operands: Array, batched_input: bool) -> Ragged | RaggedRows:
    *levels, values = operands
    if not batched_input:
        return Ragged(tuple(levels), values)
    if not levels:
        xp.refuse("a tensor with no ragged axis cannot be split into ragged rows")
    _check_splits(levels, values)
    return RaggedRows(Ragged(tuple(levels), values))


@rule("RaggedTensorFromVariant")
def from_variant(encoded: Ragged | RaggedRows, *, result_dtypes: Sequence[DType]) -> list[Array]:
    whole = encoded.whole if isinstance(encoded, RaggedRows) else encoded
    if len(whole.levels) != len(result_dtypes) - 1:
        xp.refuse(f"it gets a ragged rank of {len(whole.levels)}, not {len(result_dtypes) - 1}")
    return [*(splits.astype(result_dtypes[0]) for splits in whole.levels), whole.values]


def _padded_rows(values: Array, splits: Array, default: Array, shape: Sequence[Size]) -> Array:
    def element(row: Array, column: Array) -> Array:
        start, stop = (splits[xp.minimum(n, splits.size - 1)] for n in (row, row + 1))
        is_value = (start + column < stop) & (start >= 0) & (stop <= values.size)
        return xp.cond(is_value, lambda: [values[start + column]], lambda: [default[()]])[0]

    return xp.tabulate(shape, element)


def _check_splits(levels: Sequence[Array], values: Array) -> None:
    counts = [*(splits.size - 1 for splits in levels[1:]), values.shape[0]]
    is_valid = xp.constant(True)
    for splits, count in zip(levels, counts, strict=True):
        is_valid &= (splits[0] == 0) & xp.all(splits[:-1] <= splits[1:]) & (splits[-1] == count)
    xp.require(is_valid, "the splits of a ragged tensor do not cover its values in order")


def _total(splits: Array) -> Size:
    return sizes.maximum(splits[-1].as_size(), 0)
