"""TF1's eight-bit ops that keep their range: activations, pooling, reshaping and resizing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.dialects import nn
from tf2iree.dialects.nn.pooling import window_counts
from tf2iree.passes.lower.algorithms.images.coordinates import Neighbours, Resizing, checked_sizes
from tf2iree.passes.lower.algorithms.layouts import Layout
from tf2iree.passes.lower.algorithms.levels import Range
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules import pooling, resizing, shapes


@rule("QuantizedRelu")
def relu(x: Array, low: Array, high: Array) -> list[Array]:
    own = Range.given(x.dtype, low, high)
    return [xp.maximum(x, own.exact_level(0.0)), *own.ends]


@rule("QuantizedRelu6")
def relu6(x: Array, low: Array, high: Array) -> list[Array]:
    own = Range.given(x.dtype, low, high)
    return [xp.minimum(relu(x, low, high)[0], own.exact_level(6.0)), *own.ends]


@rule("QuantizedReshape")
def reshape(x: Array, shape: Array, low: Array, high: Array) -> list[Array]:
    return [shapes.reshape(x, shape), low.reshape(), high.reshape()]


@rule("QuantizedMaxPool")
def max_pool(
    x: Array, low: Array, high: Array, *, ksize: Sequence[int], strides: Sequence[int], padding: str
) -> list[Array]:
    pooled = pooling.max_pool(x, ksize=ksize, strides=strides, padding=padding)
    return [pooled, low.reshape(), high.reshape()]


@rule("QuantizedAvgPool")
def average_pool(
    x: Array, low: Array, high: Array, *, ksize: Sequence[int], strides: Sequence[int], padding: str
) -> list[Array]:
    layout, space = Layout("NHWC"), x.shape[1:-1]
    window = layout.window(space, layout.spatial(ksize, 1), strides, padding)
    means = xp.truncate_divide(
        nn.sum_pool(x.astype(np.int32), window), window_counts(space, window)
    )
    return [means.astype(x.dtype), low.reshape(), high.reshape()]


@rule("QuantizedResizeBilinear")
def resize_bilinear(
    images: Array,
    size: Array,
    low: Array,
    high: Array,
    *,
    align_corners: bool = False,
    half_pixel_centers: bool = False,
) -> list[Array]:
    """Blends levels in fixed point."""
    options = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
    if images.kind == "f":
        return [resizing.resize_bilinear(images, size, **options), low.reshape(), high.reshape()]
    new = checked_sizes(images, size)
    rows, columns = (
        Neighbours.of(Resizing(old, wanted, **options).sources(), old)
        for old, wanted in zip(images.shape[1:3], new, strict=True)
    )
    unit, wide = (2**7, np.int32) if images.dtype.itemsize == 1 else (2**30, np.int64)

    def element(n: Array, y: Array, x: Array, c: Array) -> Array:
        row, column = rows[y], columns[x]
        down, across = ((each.fraction * unit).astype(wide) for each in (row, column))

        def along(at: Array) -> Array:
            left, right = (images[n, at, k, c].astype(wide) for k in (column.low, column.high))
            return left * unit + (right - left) * across

        top = along(row.low)
        blend = top + xp.truncate_divide(along(row.high) - top, unit) * down
        return xp.truncate_divide(blend + unit // 2, unit).astype(images.dtype)

    resized = xp.tabulate([images.shape[0], *new, images.shape[3]], element)
    return [resized, low.reshape(), high.reshape()]
