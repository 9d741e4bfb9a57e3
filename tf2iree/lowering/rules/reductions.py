"""Reductions over axes."""

from __future__ import annotations

from collections.abc import Callable

from tf2iree import arrays as xp
from tf2iree import helpers
from tf2iree.arrays import Array
from tf2iree.lowering.registry import rule
from tf2iree.mlir.types import DType


def _reduction(reduce: Callable[..., Array]) -> Callable[..., Array]:
    def lower(x: Array, axes: Array, *, keep_dims: bool = False) -> Array:
        return reduce(x, axes.as_ints(), keep_dims)

    return lower


def _search(find: Callable[..., Array]) -> Callable[..., Array]:
    def lower(x: Array, axis: Array, *, result_dtype: DType) -> Array:
        size = x.shape[xp.normalize_axis(axis.as_int(), x.ndim)]
        xp.require(size > 0, "the axis to search is empty")
        return find(x, axis.as_int(), result_dtype, ties="lowest")

    return lower


rule("Sum")(_reduction(xp.sum))
rule("Mean")(_reduction(xp.mean))
rule("Prod")(_reduction(xp.prod))
rule("Max")(_reduction(xp.max))
rule("Min")(_reduction(xp.min))
rule("All")(_reduction(xp.all))
rule("Any")(_reduction(xp.any))
rule("ArgMax")(_search(helpers.arg_max))
rule("ArgMin")(_search(helpers.arg_min))
