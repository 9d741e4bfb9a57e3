"""Sparse tensors, which a graph holds as a matrix of indices, values and a shape."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.arrays.slicing import replaced
from tf2iree.lowering import axes
from tf2iree.lowering.ordering import nonzero, sort_rows
from tf2iree.lowering.registry import rule
from tf2iree.lowering.rules.sets import group_rows
from tf2iree.lowering.scatters import (
    Combine,
    accumulate_rows,
    coordinates,
    flat_positions,
    scatter_rows,
)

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
    return scatter_rows(blank, positions, xp.broadcast_to(values, positions.shape)).reshape(
        *extents
    )


@rule("SparseReshape")
def reshape(indices: Array, shape: Array, new_shape: Array) -> tuple[Array, Array]:
    old, wanted = shape.as_sizes(), new_shape.as_sizes()
    inferred = sizes.product(old) // sizes.product(sizes.maximum(size, 1) for size in wanted)
    new = xp.checked_shape([sizes.where(sizes.equal(n, -1), inferred, n) for n in wanted])
    xp.same_size(sizes.product(old), sizes.product(new), message="a reshape changes the size")
    return coordinates(flat_positions(indices, old), new), xp.from_sizes(new)


@rule("SparseReorder")
def reorder(indices: Array, values: Array, _shape: Array) -> tuple[Array, Array]:
    order = sort_rows(indices)
    return take_unchecked(indices, order), take_unchecked(_values(values, indices), order)


@rule("SparseFillEmptyRows")
def fill_empty_rows(indices: Array, values: Array, shape: Array, default: Array) -> list[Array]:
    (height,), rows = xp.checked_shape(shape[0].as_sizes()), indices[:, 0]
    xp.require_indices(rows, height)
    is_empty = scatter_rows(xp.full([height], True), rows, xp.full(rows.shape, False))
    missing = nonzero(is_empty).astype(np.int64)
    all_indices = xp.concatenate(
        [indices, xp.pad(missing[:, None], [(0, 0), (0, indices.shape[1] - 1)])]
    )
    all_values = xp.concatenate([_values(values, indices), xp.full(missing.shape, default)])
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
    kept = nonzero(xp.all((indices >= start) & (indices - start < size), 1))
    return [
        take_unchecked(indices, kept) - start,
        take_unchecked(_values(values, indices), kept),
        xp.maximum(xp.minimum(size, shape - start), 0),
    ]


@rule("SparseSplit")
def split(
    axis: Array, indices: Array, values: Array, shape: Array, *, num_split: int
) -> list[Array]:
    """The first parts are one longer than the others, if the axis does not split evenly."""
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


@rule("SparseAdd")
def add(*operands: Array) -> list[Array]:
    """Where both have an entry, a sum that is smaller than the threshold is dropped."""
    a_indices, a_values, a_shape, b_indices, b_values, b_shape, threshold = operands
    xp.same_shape(a_shape.as_sizes(), b_shape.as_sizes())
    indices, values = xp.concatenate([a_indices, b_indices]), xp.concatenate([a_values, b_values])
    indices, values = reorder(indices, values, a_shape)
    firsts, groups = group_rows(indices)
    sums = accumulate_rows(values, groups, firsts.size)
    counts = accumulate_rows(xp.full(groups.shape, 1, np.int32), groups, firsts.size)
    kept = nonzero((counts == 1) | (abs(sums) >= threshold))
    rows = take_unchecked(firsts, kept)
    return [take_unchecked(indices, rows), take_unchecked(sums, kept), a_shape]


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


@rule("SparseTensorDenseMatMul")
def dense_product(
    indices: Array,
    values: Array,
    shape: Array,
    dense: Array,
    *,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
) -> Array:
    extents = xp.checked_shape(xp.with_shape(shape, [2]).as_sizes())
    _positions(indices, extents)
    outer, inner = (1, 0) if adjoint_a else (0, 1)
    values = _values(xp.conj(values) if adjoint_a else values, indices)
    dense = xp.conj(dense.transpose(1, 0)) if adjoint_b else dense
    xp.same_size(extents[inner], dense.shape[0])
    terms = take_unchecked(dense, indices[:, inner]) * values[:, None]
    return accumulate_rows(terms, indices[:, outer], extents[outer])


@rule("SparseTensorDenseAdd")
def dense_sum(indices: Array, values: Array, shape: Array, dense: Array) -> Array:
    extents = xp.same_shape(dense.shape, xp.with_shape(shape, [dense.ndim]).as_sizes())
    positions, flat = _positions(indices, extents), dense.reshape(dense.size)
    return scatter_rows(flat, positions, _values(values, indices), xp.add).reshape(*dense.shape)


def _with_dense(combine: Combine) -> Callable[..., Array]:
    def lower(indices: Array, values: Array, shape: Array, dense: Array) -> Array:
        extents = shape.as_sizes()
        dense = dense.reshape(*[1] * (len(extents) - dense.ndim), *dense.shape)
        for size, wanted in zip(dense.shape, extents, strict=True):
            xp.require(sizes.equal(size, 1) | sizes.equal(size, wanted), "shapes do not broadcast")
        at = xp.where(xp.from_sizes(dense.shape) == 1, 0, indices)
        others = xp.take(dense.reshape(dense.size), flat_positions(at, dense.shape))
        return combine(_values(values, indices), others)

    return lower


rule("SparseDenseCwiseAdd")(_with_dense(xp.add))
rule("SparseDenseCwiseMul")(_with_dense(xp.multiply))
rule("SparseDenseCwiseDiv")(_with_dense(xp.divide))


def _reduction(combine: Combine) -> Callable[..., Array]:
    def lower(
        indices: Array, values: Array, shape: Array, axis: Array, *, keep_dims: bool = False
    ) -> Array:
        """A result to which no entry contributes is 0."""
        extents = xp.checked_shape(shape.as_sizes())
        counts = axes.occurrences(axes.normalized(axis, len(extents)), len(extents))
        kept = [sizes.where(count > 0, 1, n) for count, n in zip(counts, extents, strict=True)]
        positions = _positions(xp.where(xp.from_sizes(counts) > 0, 0, indices), kept)
        values, result = _values(values, indices), xp.zeros([sizes.product(kept)], values.dtype)
        if combine is not xp.add:
            result = scatter_rows(result, positions, values)
        result = scatter_rows(result, positions, values, combine)
        return result.reshape(*(n for n, c in zip(kept, counts, strict=True) if keep_dims or not c))

    return lower


rule("SparseReduceSum")(_reduction(xp.add))
rule("SparseReduceMax")(_reduction(xp.maximum))


@rule("SparseSoftmax")
def softmax(indices: Array, values: Array, shape: Array) -> Array:
    indices, values = reorder(indices, values, shape)
    firsts, groups = group_rows(indices[:, :-1])
    peaks = accumulate_rows(values, groups, firsts.size, xp.maximum, -np.inf)
    powers = xp.exp(values - take_unchecked(peaks, groups))
    return powers / take_unchecked(accumulate_rows(powers, groups, firsts.size), groups)


def _values(values: Array, indices: Array) -> Array:
    return xp.with_shape(values, indices.shape[:1], "a sparse tensor needs one value an index")


def _positions(indices: Array, shape: Sequence[Size]) -> Array:
    positions = flat_positions(indices, shape)
    xp.require(positions >= 0, _OUT_OF_RANGE)
    return positions
