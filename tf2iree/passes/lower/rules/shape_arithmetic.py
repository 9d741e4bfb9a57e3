"""Ops on shapes and axes, which gradients are full of. On small vectors they launch nothing."""

from __future__ import annotations

import itertools

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.passes.lower.algorithms import axes
from tf2iree.passes.lower.algorithms.positions import coordinates
from tf2iree.passes.lower.algorithms.scatters import scatter_rows
from tf2iree.passes.lower.registry import rule


@rule("BroadcastArgs")
def broadcast_args(a: Array, b: Array) -> Array:
    return xp.from_sizes(xp.broadcast_shapes(a.as_sizes(), b.as_sizes()), a.dtype)


@rule("ConcatOffset")
def concat_offset(axis: Array, *shapes: Array) -> list[Array]:
    extents = [shape.as_sizes() for shape in shapes]
    (joined,) = axes.normalized(axis, len(extents[0]))
    starts = itertools.accumulate((axes.pick(shape, joined) for shape in extents[:-1]), initial=0)
    unit = axes.occurrences([joined], len(extents[0]))
    return [xp.from_sizes([start * bit for bit in unit], shapes[0].dtype) for start in starts]


@rule("InvertPermutation")
def invert_permutation(x: Array) -> Array:
    inverse = scatter_rows(xp.full(x.shape, -1, x.dtype), x, xp.arange(x.size, x.dtype))
    xp.require(inverse >= 0, "not a permutation")
    return inverse


@rule("UnravelIndex")
def unravel_index(indices: Array, dims: Array) -> Array:
    shape = dims.as_sizes()
    xp.require(sizes.product(size > 0 for size in shape), "a size is not positive")
    xp.require_indices(indices, sizes.product(shape))
    return xp.moveaxis(coordinates(indices, shape), -1, 0)


@rule("DataFormatDimMap")
def data_format_dim_map(x: Array, *, src_format: str = "NHWC", dst_format: str = "NCHW") -> Array:
    places = xp.constant([dst_format.index(letter) for letter in src_format], x.dtype)
    return xp.take(places, x % len(src_format))


@rule("DataFormatVecPermute")
def data_format_permute(x: Array, *, src_format: str = "NHWC", dst_format: str = "NCHW") -> Array:
    if int(x.shape[0]) < len(src_format):  # Only the spatial axes are given.
        src_format, dst_format = (
            each.replace("N", "").replace("C", "") for each in (src_format, dst_format)
        )
    return xp.take(x, xp.constant([src_format.index(letter) for letter in dst_format], np.int32))
