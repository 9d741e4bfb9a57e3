"""Reductions over the rows that share an id."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, dtypes
from tf2iree.arrays.casts import widen
from tf2iree.arrays.checks import require_eventually
from tf2iree.arrays.indexing import take_unchecked
from tf2iree.arrays.reductions import extremes
from tf2iree.arrays.values import as_indices
from tf2iree.passes.lower.algorithms.scanning import nonzero, scan
from tf2iree.passes.lower.algorithms.scatters import accumulate_rows, rows_needed
from tf2iree.passes.lower.registry import rule

Reduce: TypeAlias = Callable[[Array, Array, Size], Array]
"""Takes the rows, their ids and the number of segments."""

Divisor: TypeAlias = Callable[[Array], Array]
"""What the sum of a segment is divided by, given the number of its rows."""


def _product(x: Array, ids: Array, count: Size) -> Array:
    return accumulate_rows(x, ids, count, xp.multiply, 1)


def _maximum(x: Array, ids: Array, count: Size) -> Array:
    return accumulate_rows(x, ids, count, xp.maximum, dtypes.limits(x.dtype)[0])


def _minimum(x: Array, ids: Array, count: Size) -> Array:
    return accumulate_rows(x, ids, count, xp.minimum, dtypes.limits(x.dtype)[1])


def _zero_if_empty(reduce: Callable[..., Array], end: int) -> Reduce:
    def extreme(x: Array, ids: Array, count: Size) -> Array:
        found = accumulate_rows(x, ids, count, reduce, extremes(x)[end])
        return xp.where(_population(ids, count, x.ndim) > 0, found, 0)

    return extreme


def _averaged(divisor: Divisor) -> Reduce:
    def average(x: Array, ids: Array, count: Size) -> Array:
        total = accumulate_rows(widen(x), ids, count)
        population = xp.maximum(_population(ids, count, x.ndim), 1).astype(total.dtype)
        divide = xp.truncate_divide if x.kind in "iu" else xp.divide
        return divide(total, divisor(population)).astype(x.dtype)

    return average


def _population(ids: Array, count: Size, rank: int) -> Array:
    """The number of rows in each segment, shaped to broadcast against the result."""
    counts = accumulate_rows(xp.full(ids.shape, 1, np.int32), ids, count)
    return counts.reshape(count, *[1] * (rank - 1))


def _unsorted(reduce: Reduce) -> Callable[..., Array]:
    def lower(x: Array, ids: Array, num_segments: Array) -> Array:
        (count,) = xp.checked_shape(num_segments.as_sizes())
        ids = xp.with_shape(as_indices(ids), x.shape[: ids.ndim])
        require_eventually(ids < count, "a segment id is out of range")
        return reduce(x, ids, count)

    return lower


def _sorted(reduce: Reduce) -> Callable[..., Array]:
    def lower(x: Array, ids: Array, num_segments: Array | None = None) -> Array:
        ids = xp.with_shape(ids, x.shape[:1])
        previous = xp.pad(ids, [(1, 0)])[:-1]
        count = rows_needed(xp.where(previous <= ids, ids, -1), "segment ids are not increasing")
        if num_segments is not None:
            xp.require(count <= num_segments.as_size(), "a segment id is out of range")
            count = num_segments.as_size()
        return reduce(x, ids, count)

    return lower


def _sparse(reduce: Reduce) -> Callable[..., Array]:
    return lambda x, indices, *segments: _sorted(reduce)(xp.take(x, indices), *segments)


def _sparse_gradient(divisor: Divisor | None, *, is_compact: bool) -> Callable[..., list[Array]]:
    def lower(gradient: Array, indices: Array, ids: Array, rows: Array) -> list[Array]:
        (height,), count = xp.checked_shape(rows.as_sizes()), gradient.shape[0]
        ids = xp.with_shape(ids, indices.shape)
        is_valid = (indices >= 0) & (indices < height) & (ids >= 0) & (ids < count)
        xp.require(is_valid, "an index or a segment id is out of range")
        if divisor is not None:
            gradient /= divisor(_population(ids, count, gradient.ndim).astype(gradient.dtype))
        updates = take_unchecked(gradient, ids)
        if not is_compact:
            return [accumulate_rows(updates, indices, height)]
        is_used = _population(indices, height, 1) > 0
        used, slots = nonzero(is_used), scan(is_used.astype(np.int32), exclusive=True)
        summed = accumulate_rows(updates, take_unchecked(slots, indices), used.size)
        return [summed, used.astype(indices.dtype)]

    return lower


rule("UnsortedSegmentSum")(_unsorted(accumulate_rows))
rule("UnsortedSegmentProd")(_unsorted(_product))
rule("UnsortedSegmentMax")(_unsorted(_maximum))
rule("UnsortedSegmentMin")(_unsorted(_minimum))
rule("SegmentSum")(_sorted(accumulate_rows))
rule("SegmentProd")(_sorted(_product))
rule("SegmentMean")(_sorted(_averaged(xp.asarray)))
rule("SegmentMax")(_sorted(_zero_if_empty(xp.maximum, 0)))
rule("SegmentMin")(_sorted(_zero_if_empty(xp.minimum, 1)))

_DIVISORS: dict[str, Divisor | None] = {"Sum": None, "Mean": xp.asarray, "SqrtN": xp.sqrt}
for _kind, _divisor in _DIVISORS.items():
    _name = f"SparseSegment{_kind}"
    _reduce = accumulate_rows if _divisor is None else _averaged(_divisor)
    rule(_name, f"{_name}WithNumSegments")(_sparse(_reduce))
    rule(f"{_name}Grad")(_sparse_gradient(_divisor, is_compact=False))
    rule(f"{_name}GradV2")(_sparse_gradient(_divisor, is_compact=True))
