"""Writing at indices."""

from __future__ import annotations

from collections.abc import Callable

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.arrays.checks import require_eventually
from tf2iree.passes.lower.algorithms.positions import flat_positions
from tf2iree.passes.lower.algorithms.scatters import (
    Combine,
    add_or_set,
    overwrite,
    rows_needed,
    scatter_rows,
)
from tf2iree.passes.lower.registry import rule


def _tensor_scatter(combine: Combine) -> Callable[..., Array]:
    def lower(x: Array, indices: Array, updates: Array, *, bad_indices_policy: str = "") -> Array:
        indices = indices if indices.ndim > 1 else indices.reshape(indices.size, 1)
        depth = x.ndim - updates.ndim + indices.ndim - 1
        if not 0 <= depth <= x.ndim:
            xp.refuse(f"updates of {updates} do not fit {x} and indices of {indices}")
        positions = flat_positions(indices, x.shape[:depth])
        updates = xp.with_shape(updates, [*positions.shape, *x.shape[depth:]])
        if bad_indices_policy != "IGNORE":
            require_eventually(positions >= 0, "an index is out of range")
        rows = x.reshape(sizes.product(x.shape[:depth]), *x.shape[depth:])
        return scatter_rows(rows, positions, updates, combine).reshape(*x.shape)

    return lower


def _in_place(combine: Combine) -> Callable[..., Array]:
    def lower(x: Array, rows: Array, updates: Array) -> Array:
        updates = xp.with_shape(updates, [*rows.shape, *x.shape[1:]])
        return scatter_rows(x, rows % sizes.maximum(x.shape[0], 1), updates, combine)

    return lower


scatter_add = rule("TensorScatterAdd", "ScatterNdNonAliasingAdd")(_tensor_scatter(add_or_set))
rule("TensorScatterUpdate")(_tensor_scatter(overwrite))
rule("TensorScatterSub")(_tensor_scatter(xp.subtract))
rule("TensorScatterMin")(_tensor_scatter(xp.minimum))
rule("TensorScatterMax")(_tensor_scatter(xp.maximum))
rule("InplaceUpdate")(_in_place(overwrite))
rule("InplaceAdd")(_in_place(add_or_set))
rule("InplaceSub")(_in_place(xp.subtract))


@rule("ScatterNd")
def scatter_nd(
    indices: Array, updates: Array, shape: Array, *, bad_indices_policy: str = ""
) -> Array:
    blank = xp.zeros(xp.checked_shape(shape.as_sizes()), updates.dtype)
    return scatter_add(blank, indices, updates, bad_indices_policy=bad_indices_policy)


@rule("DynamicStitch", "ParallelDynamicStitch")
def dynamic_stitch(*operands: Array) -> Array:
    count = len(operands) // 2
    rows, parts = [], []
    for indices, x in zip(operands[:count], operands[count:], strict=True):
        xp.same_shape(x.shape[: indices.ndim], indices.shape)
        rows.append(indices.reshape(indices.size))
        parts.append(x.reshape(indices.size, *x.shape[indices.ndim :]))
    targets, updates = xp.concatenate(rows), xp.concatenate(parts)
    height = rows_needed(targets, "an index is negative")
    return scatter_rows(xp.zeros([height, *updates.shape[1:]], updates.dtype), targets, updates)
