"""Reading at indices, and finding the indices to read."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.passes.lower.algorithms.axes import for_each_axis
from tf2iree.passes.lower.algorithms.positions import coordinates, flat_positions
from tf2iree.passes.lower.algorithms.scanning import nonzero
from tf2iree.passes.lower.registry import rule


@rule("Gather")
def gather(x: Array, indices: Array) -> Array:
    return xp.take(x, indices)


@rule("GatherV2")
def gather_v2(x: Array, indices: Array, axis: Array, *, batch_dims: int = 0) -> list[Array]:
    batch_dims += indices.ndim if batch_dims < 0 else 0

    def along(n: int) -> list[Array]:
        if n < batch_dims:
            xp.refuse("the axis to gather from is a batch axis")
        return [xp.take(x, indices, n, batch_dims)]

    return for_each_axis(axis, x.ndim, along)


@rule("GatherNd")
def gather_nd(x: Array, indices: Array, *, bad_indices_policy: str = "") -> Array:
    depth = int(indices.shape[-1])
    positions = flat_positions(indices, x.shape[:depth])
    rows = x.reshape(sizes.product(x.shape[:depth]), *x.shape[depth:])
    if bad_indices_policy != "IGNORE":
        return xp.take(rows, positions)
    is_inside = (positions >= 0).reshape(*positions.shape, *[1] * (x.ndim - depth))
    return xp.where(is_inside, take_unchecked(rows, positions), 0)


@rule("Where")
def where(x: Array) -> Array:
    return coordinates(nonzero(x if x.kind == "b" else x != 0), x.shape).astype(np.int64)


@rule("DynamicPartition")
def dynamic_partition(x: Array, partitions: Array, *, result_count: int) -> list[Array]:
    xp.same_shape(x.shape[: partitions.ndim], partitions.shape)
    xp.require_indices(partitions, result_count)
    rows = x.reshape(partitions.size, *x.shape[partitions.ndim :])
    return [take_unchecked(rows, nonzero(partitions == n)) for n in range(result_count)]
