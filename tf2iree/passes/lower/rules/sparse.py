"""Sparse tensors, which a graph holds as a matrix of indices, values and a shape."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.arrays.slicing import replaced
from tf2iree.passes.lower.algorithms.ordering import sort_rows
from tf2iree.passes.lower.algorithms.positions import coordinates, flat_positions
from tf2iree.passes.lower.algorithms.scanning import nonzero
from tf2iree.passes.lower.algorithms.scatters import scatter_rows
from tf2iree.passes.lower.registry import rule

_OUT_OF_RANGE = "an index of a sparse tensor is out of range"


@rule("SparseToDense")
def to_dense(
    indices: Array, shape: Array, values: Array, default: Array, *, validate_indices: bool = True
) -> Array:
    extents = xp.checked_shape(shape.as_sizes())
    positions = flat_positions(indices if indices.ndim == 2 else indices.reshape(-1, 1), extents)
    previous = xp.pad(positions, [(1, 0)], -1)[:-1] if validate_indices else -1
    xp.require(positions > previous, f"{_OUT_OF_RANGE}, repeated or out of order")
    values = xp.with_shape(values, positions.shape) if values.ndim else values
    blank = xp.full([sizes.product(extents)], default)
    flat = scatter_rows(blank, positions, xp.broadcast_to(values, positions.shape))
    return flat.reshape(*extents)


@rule("SparseReshape")
def reshape(indices: Array, shape: Array, new_shape: Array) -> tuple[Array, Array]:
    old, wanted = xp.checked_shape(shape.as_sizes()), new_shape.as_sizes()
    inferred = sizes.product(old) // sizes.product(sizes.maximum(size, 1) for size in wanted)
    new = xp.checked_shape([sizes.where(sizes.equal(n, -1), inferred, n) for n in wanted])
    xp.same_size(sizes.product(old), sizes.product(new), message="a reshape changes the size")
    return coordinates(flat_positions(indices, old), new), xp.from_sizes(new)


@rule("SparseReorder")
def reorder(indices: Array, values: Array, _shape: Array) -> tuple[Array, Array]:
    order = sort_rows(indices)
    return take_unchecked(indices, order), take_unchecked(checked_values(values, indices), order)


@rule("SparseFillEmptyRows")
def fill_empty_rows(indices: Array, values: Array, shape: Array, default: Array) -> list[Array]:
    (height,), rows = xp.checked_shape(shape[0].as_sizes()), indices[:, 0]
    xp.require_indices(rows, height)
    is_empty = scatter_rows(xp.full([height], True), rows, xp.full(rows.shape, False))
    missing = nonzero(is_empty).astype(np.int64)
    first_columns = xp.pad(missing[:, None], [(0, 0), (0, indices.shape[1] - 1)])
    all_indices = xp.concatenate([indices, first_columns])
    all_values = xp.concatenate([checked_values(values, indices), xp.full(missing.shape, default)])
    order = sort_rows(all_indices[:, :1])
    places = scatter_rows(xp.zeros(order.shape, np.int64), order, xp.arange(order.size))
    filled = (take_unchecked(x, order) for x in (all_indices, all_values))
    return [*filled, is_empty, xp.slice_axis(places, 0, 0, rows.size)]


@rule("SparseFillEmptyRowsGrad")
def fill_empty_rows_grad(places: Array, gradient: Array) -> tuple[Array, Array]:
    of_defaults = scatter_rows(gradient, places, xp.zeros(places.shape, gradient.dtype))
    return xp.take(gradient, places), xp.sum(of_defaults)


@rule("SparseSlice")
def slice_(indices: Array, values: Array, shape: Array, start: Array, size: Array) -> list[Array]:
    xp.same_shape(shape.shape, start.shape, size.shape, indices.shape[1:])
    xp.require(size >= 0, "a size is negative")
    # `start + size` may overflow.
    kept = nonzero(xp.all((indices >= start) & (indices - size < start), 1))
    return [
        take_unchecked(indices, kept) - start,
        take_unchecked(checked_values(values, indices), kept),
        xp.where(shape - size > start, size, xp.maximum(shape - start, 0)),
    ]


@rule("SparseSplit")
def split(
    axis: Array, indices: Array, values: Array, shape: Array, *, num_split: int
) -> list[Array]:
    """Splits a sparse tensor.

    The first parts are one longer than the others, if the axis does not split evenly.
    """
    extents = shape.as_sizes()
    cut = xp.normalize_axis(axis.as_int(), len(extents))
    xp.require(extents[cut] >= num_split, "there are more parts than entries along the axis")
    length, rest = extents[cut] // num_split, extents[cut] % num_split
    parts = []
    for n in range(num_split):
        start = replaced([0] * len(extents), cut, n * length + sizes.minimum(n, rest))
        size = replaced(extents, cut, length + (n < rest))
        parts.append(slice_(indices, values, shape, xp.from_sizes(start), xp.from_sizes(size)))
    return [x for results in zip(*parts, strict=True) for x in results]


@rule("SparseConcat")
def concat(*operands: Array, concat_dim: int) -> list[Array]:
    count = len(operands) // 3
    shapes = [shape.as_sizes() for shape in operands[2 * count :]]
    axis = xp.normalize_axis(concat_dim, len(shapes[0]))
    total = list(xp.same_shape(*(replaced(shape, axis, 0) for shape in shapes)))
    moved = []
    for indices, shape in zip(operands[:count], shapes, strict=True):
        moved.append(indices + xp.from_sizes([n if a == axis else 0 for a, n in enumerate(total)]))
        total[axis] += shape[axis]
    joined, values = xp.from_sizes(total), xp.concatenate(operands[count : 2 * count])
    return [*reorder(xp.concatenate(moved), values, joined), joined]


def checked_values(values: Array, indices: Array) -> Array:
    return xp.with_shape(values, indices.shape[:1], "a sparse tensor needs one value an index")


def checked_positions(indices: Array, shape: Sequence[Size]) -> Array:
    positions = flat_positions(indices, shape)
    xp.require(positions >= 0, _OUT_OF_RANGE)
    return positions
