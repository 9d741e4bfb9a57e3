"""Pooling over any number of axes, with the channels last: `nn.pool`. Padding takes no part."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, dtypes
from tf2iree.arrays.casts import widen
from tf2iree.arrays.loop_nests import Access, accumulate, filled
from tf2iree.dialects.nn.whole import emit_whole, plain_form
from tf2iree.dialects.nn.windows import Window, padded, sliding, within_reach


def max_pool(x: Array, window: Window) -> Array:
    return _pool(x, window, "max")


def sum_pool(x: Array, window: Window) -> Array:
    return _pool(x, window, "sum")


def average_pool(x: Array, window: Window) -> Array:
    sums = sum_pool(widen(x), window)
    return (sums / window_counts(x.shape[1:-1], window).astype(sums.dtype)).astype(x.dtype)


def window_counts(space: Shape, window: Window) -> Array:
    """How many of an undilated window's taps miss the padding; broadcasts with the pooled array."""
    counts = []
    for axis, positions in enumerate(window.positions(space)):
        extent, (before, after) = window.extents[axis], window.padding[axis]
        if before == after == 0:
            counts.append(xp.from_sizes(extent, "int32"))
            continue
        starts = xp.arange(positions, "int32") * window.strides[axis] - before
        inside = xp.minimum(starts + extent, space[axis]) - xp.maximum(starts, 0)
        counts.append(inside.reshape(positions, *[1] * (len(space) - axis)))
    return functools.reduce(xp.multiply, counts)


def neutral(kind: str, x: Array) -> Any:
    """What a window of only padding gives."""
    return dtypes.limits(x.dtype)[0] if kind == "max" else 0


def _greater(so_far: Array, pixel: Array) -> Array:
    """The maximum. It skips a NaN, as TensorFlow's pooling of images does."""
    return xp.where(pixel > so_far, pixel, so_far)


def _pool(x: Array, window: Window, kind: str) -> Array:
    if x.ndim != len(window.strides) + 2:
        xp.refuse(f"{x} does not have the axes of the window")
    shape = [x.shape[0], *window.positions(x.shape[1:-1]), x.shape[-1]]
    x, attributes = window.settle(x, neutral(kind, x))
    extents = [int(extent) for extent in window.extents]
    return emit_whole("nn.pool", [x], shape, kind=kind, extents=extents, **attributes)


@plain_form("nn.pool")
def _plain(
    x: Array,
    result: Array,
    *,
    kind: str,
    extents: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: Sequence[tuple[int, int]],
) -> Array:
    start = xp.constant(neutral(kind, x), dtypes.widened(x.dtype))
    combine, loops = _greater if kind == "max" else xp.add, result.ndim + len(strides)
    reads = [0, *sliding(strides, dilations, result.ndim), result.ndim - 1]
    x = within_reach(padded(x, padding, neutral(kind, x)), result, extents, dilations)
    taps = Access(xp.empty(extents, "float32"), range(result.ndim, loops))  # Only sizes the loops.
    outputs = [Access(filled(result.shape, start), range(result.ndim))]

    def step(pixel: Array, _: Array, so_far: Array) -> Array:
        return combine(so_far, pixel.astype(start.dtype))

    return accumulate(loops, [Access(x, reads), taps], outputs, step).astype(result.dtype)
