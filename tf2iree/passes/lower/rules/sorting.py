"""Top-k, which `tf.sort` and `tf.argsort` use too, and searching."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.bisection import bisect
from tf2iree.passes.lower.algorithms.ordering import comes_before, top_indices
from tf2iree.passes.lower.registry import rule


@rule("TopKV2")
def top_k(x: Array, k: Array, *, result_dtypes: Sequence[DType]) -> tuple[Array, Array]:
    values, indices = _extremes(x, k.as_size(), is_descending=True)
    return values, indices.astype(result_dtypes[1])


@rule("NthElement")
def nth_element(x: Array, n: Array, *, reverse: bool = False) -> Array:
    xp.require(n.as_size() >= 0, "n is negative")
    return _extremes(x, n.as_size() + 1, is_descending=reverse)[0][..., -1]


@rule("InTopK")
def in_top_k(predictions: Array, targets: Array, *, k: int) -> Array:
    return in_top_k_v2(predictions, targets, xp.constant(k))


@rule("InTopKV2")
def in_top_k_v2(predictions: Array, targets: Array, k: Array) -> Array:
    """A row with a target out of range, or a score that is not finite, gives false."""
    score = take_unchecked(predictions, targets, axis=1, batch_dims=1)
    better = xp.sum((predictions > score[:, None]).astype(np.int32), 1)
    is_valid = (targets >= 0) & (targets < predictions.shape[1])
    return is_valid & xp.all(abs(predictions) < math.inf, 1) & (better.astype(k.dtype) < k)


def _search(lies_before: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    def lower(edges: Array, values: Array, *, result_dtype: DType) -> Array:
        xp.same_size(edges.shape[0], values.shape[0])

        def place(row: Array, column: Array) -> Array:
            value = values[row, column]
            found = bisect(edges.shape[1], lambda n: lies_before(edges[row, n], value))
            return found.astype(result_dtype)

        return xp.tabulate(values.shape, place)

    return lower


rule("LowerBound")(_search(xp.less))
upper_bound = rule("UpperBound")(_search(lambda edge, value: ~(value < edge)))


@rule("Bucketize")
def bucketize(x: Array, *, boundaries: Sequence[float], result_dtype: DType) -> Array:
    values = x if x.kind == "f" else x.astype(np.float32)
    edges = xp.constant([boundaries], values.dtype)
    buckets = upper_bound(edges, values.reshape(1, x.size), result_dtype=result_dtype)
    return buckets.reshape(*x.shape)


def _extremes(x: Array, count: Size, *, is_descending: bool) -> tuple[Array, Array]:
    """The first values along the last axis, and their indices. Among equals, the lowest leads."""
    *batch, length = x.shape
    xp.require((count >= 0) & (count <= length), "k is negative, or exceeds the last axis")
    rows = x.reshape(sizes.product(batch), length)

    def precedes(row: Array, i: Array, j: Array) -> Array:
        a, b = rows[row, i], rows[row, j]
        return comes_before(b, a, i < j) if is_descending else comes_before(a, b, i < j)

    if rows.is_constant and isinstance(count, int) and is_descending:
        from_the_end = np.argsort(rows.as_numpy()[:, ::-1], kind="stable")[:, ::-1][:, :count]
        indices = xp.constant(int(length) - 1 - from_the_end, np.int32)
        values = xp.constant(np.take_along_axis(rows.as_numpy(), indices.as_numpy(), 1))
    else:
        indices = top_indices(rows.shape[0], length, count, precedes)
        values = take_unchecked(rows, indices, axis=1, batch_dims=1)
    return values.reshape(*batch, count), indices.reshape(*batch, count)
