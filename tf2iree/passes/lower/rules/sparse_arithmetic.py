"""Sums, products and reductions of sparse tensors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.passes.lower.algorithms import axes
from tf2iree.passes.lower.algorithms.ordering import group_rows
from tf2iree.passes.lower.algorithms.positions import flat_positions
from tf2iree.passes.lower.algorithms.scanning import nonzero
from tf2iree.passes.lower.algorithms.scatters import Combine, accumulate_rows, scatter_rows
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.sparse import checked_positions, checked_values, reorder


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
    checked_positions(indices, extents)
    outer, inner = (1, 0) if adjoint_a else (0, 1)
    values = checked_values(xp.conj(values) if adjoint_a else values, indices)
    dense = xp.conj(dense.transpose(1, 0)) if adjoint_b else dense
    xp.same_size(extents[inner], dense.shape[0])
    terms = take_unchecked(dense, indices[:, inner]) * values[:, None]
    return accumulate_rows(terms, indices[:, outer], extents[outer])


@rule("SparseTensorDenseAdd")
def dense_sum(indices: Array, values: Array, shape: Array, dense: Array) -> Array:
    extents = xp.same_shape(dense.shape, xp.with_shape(shape, [dense.ndim]).as_sizes())
    positions, flat = checked_positions(indices, extents), dense.reshape(dense.size)
    total = scatter_rows(flat, positions, checked_values(values, indices), xp.add)
    return total.reshape(*dense.shape)


def _with_dense(combine: Combine) -> Callable[..., Array]:
    def lower(indices: Array, values: Array, shape: Array, dense: Array) -> Array:
        extents = shape.as_sizes()
        dense = dense.reshape(*[1] * (len(extents) - dense.ndim), *dense.shape)
        for size, wanted in zip(dense.shape, extents, strict=True):
            xp.require(sizes.equal(size, 1) | sizes.equal(size, wanted), "shapes do not broadcast")
        at = xp.where(xp.from_sizes(dense.shape) == 1, 0, indices)
        others = xp.take(dense.reshape(dense.size), flat_positions(at, dense.shape))
        return combine(checked_values(values, indices), others)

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
        positions = checked_positions(xp.where(xp.from_sizes(counts) > 0, 0, indices), kept)
        values = checked_values(values, indices)
        result = xp.zeros([sizes.product(kept)], values.dtype)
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
