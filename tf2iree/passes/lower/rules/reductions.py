"""Reductions over axes, which may be known only at run time."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree import helpers
from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.arrays.casts import widen
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms import parallel
from tf2iree.passes.lower.algorithms.parallel.ordering import index_of_best
from tf2iree.passes.lower.registry import rule


class _BroadcastAxes(Array):
    """The axes on which an operand of a broadcast is 1, and what the host knows about them.

    The list is empty unless the operands differ in shape, so its length may be unknown.
    """

    def __init__(self, operand_shape: Shape, differ: Size, dtype: DType) -> None:
        self.operand_shape = operand_shape
        self.is_listed = tuple(sizes.equal(size, 1) & differ for size in operand_shape)
        rank = len(operand_shape)
        listed = xp.from_sizes(_chosen(range(rank), self.is_listed, rank), dtype)
        axes = xp.slice_axis(listed, 0, 0, sizes.total(self.is_listed))
        super().__init__(dtype, axes.shape, axes._known, axes._value)


@rule("BroadcastGradientArgs")
def broadcast_gradient_args(first: Array, second: Array) -> list[Array]:
    """For each of two shapes, the axes over which the gradient of a broadcast must be summed."""
    shapes = [first.as_sizes(), second.as_sizes()]
    rank = len(xp.broadcast_shapes(*shapes))
    padded = [(*[1] * (rank - len(shape)), *shape) for shape in shapes]
    differ: Size = len(shapes[0]) != len(shapes[1])
    for a, b in zip(*padded, strict=True):
        differ = differ | (1 - sizes.equal(a, b))
    return [_BroadcastAxes(shape, differ, first.dtype) for shape in padded]


def _chosen(items: Sequence[Size], conditions: Sequence[Size], count: int) -> list[Size]:
    """The first `count` of the items whose conditions hold."""
    places = itertools.accumulate(conditions, initial=0)
    chosen: list[Size] = [0] * count
    for item, condition, place in zip(items, conditions, places, strict=False):
        chosen = [
            sizes.where(condition & sizes.equal(place, n), item, old)
            for n, old in enumerate(chosen)
        ]
    return chosen


def _reduced_axes(x: Array, axes: Array) -> Sequence[Size]:
    """For each axis of `x`, the condition that it is among `axes`."""
    if isinstance(axes, _BroadcastAxes) and len(axes.is_listed) == x.ndim:
        return axes.is_listed
    if axes.is_constant:
        listed = [xp.normalize_axis(axis, x.ndim) for axis in axes.as_ints()]
        counts: Sequence[Size] = [listed.count(axis) for axis in range(x.ndim)]
    else:
        column, every = axes.reshape(axes.size, 1), xp.arange(x.ndim, axes.dtype)
        matches = (column == every) | (column == every - x.ndim)
        counts = xp.sum(matches.astype(np.int32), 0).as_sizes()
    is_reduced = [count > 0 for count in counts]
    xp.same_size(sizes.total(is_reduced), axes.size, message="an axis is repeated or out of range")
    return is_reduced


def _reduction(reduce: Callable[..., Array]) -> Callable[..., Array]:
    def lower(x: Array, axes: Array, *, keep_dims: bool = False) -> Array:
        if not keep_dims and not isinstance(axes.size, int):
            xp.refuse("the rank of its result depends on how many axes there are at run time")
        is_reduced = _reduced_axes(x, axes)
        if all(isinstance(condition, int) for condition in is_reduced):
            return reduce(x, [n for n, condition in enumerate(is_reduced) if condition], keep_dims)
        if keep_dims and isinstance(axes, _BroadcastAxes) and len(axes.is_listed) == x.ndim:
            axis_facts = zip(is_reduced, x.shape, axes.operand_shape, strict=True)
            is_reduced = [0 if size == own else condition for condition, size, own in axis_facts]
        # Each axis becomes two, of which the second is reduced, and one has the size 1.
        pairs = [
            (sizes.where(condition, 1, size), sizes.where(condition, size, 1))
            for condition, size in zip(is_reduced, x.shape, strict=True)
        ]
        result = reduce(x.reshape(*itertools.chain(*pairs)), range(1, 2 * x.ndim, 2))
        if keep_dims:
            return result
        is_kept = [1 - condition for condition in is_reduced]
        return result.reshape(*_chosen(x.shape, is_kept, x.ndim - int(axes.size)))

    return lower


def _euclidean_norm(x: Array, axes: Sequence[int], keepdims: bool = False) -> Array:
    if x.kind in "iu":
        return xp.sqrt(xp.sum(x * x, axes, keepdims).astype(np.float64)).astype(x.dtype)
    wide = widen(x)
    return xp.sqrt(xp.sum(xp.real(wide * xp.conj(wide)), axes, keepdims)).astype(x.dtype)


def _search(*, is_max: bool) -> Callable[..., Array]:
    def find(x: Array, axis: int, dtype: DType) -> Array:
        axis = xp.normalize_axis(axis, x.ndim)
        if not parallel.pays_for(x.shape[axis]):
            return (helpers.arg_max if is_max else helpers.arg_min)(x, axis, dtype, ties="lowest")
        before, after = x.shape[:axis], x.shape[axis + 1 :]
        lanes = x.reshape(sizes.product(before), x.shape[axis], sizes.product(after))
        return index_of_best(lanes, is_max=is_max).astype(dtype).reshape(*before, *after)

    def lower(x: Array, axis: Array, *, result_dtype: DType) -> Array:
        is_searched = _reduced_axes(x, axis)
        (size,) = _chosen(x.shape, is_searched, 1)
        xp.require(size > 0, "the axis to search is empty")
        if axis.is_constant:
            return find(x, axis.as_int(), result_dtype)
        is_after = list(itertools.accumulate(is_searched, initial=0))
        after = sizes.product(map(sizes.where, is_after, x.shape, [1] * x.ndim))
        before = sizes.product(map(sizes.where, is_after[1:], [1] * x.ndim, x.shape))
        found = find(x.reshape(before, size, after), 1, result_dtype)
        return found.reshape(*_chosen(x.shape, [1 - each for each in is_searched], x.ndim - 1))

    return lower


rule("Sum")(_reduction(xp.sum))
rule("Mean")(_reduction(xp.mean))
rule("Prod")(_reduction(xp.prod))
rule("Max")(_reduction(xp.max))
rule("Min")(_reduction(xp.min))
rule("All")(_reduction(xp.all))
rule("Any")(_reduction(xp.any))
rule("EuclideanNorm")(_reduction(_euclidean_norm))
rule("ArgMax")(_search(is_max=True))
rule("ArgMin")(_search(is_max=False))
