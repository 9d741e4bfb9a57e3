"""Pooling over any number of axes, with the channels last: `nn.pool`. Padding takes no part."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any, Literal

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, dtypes
from tf2iree.arrays.casts import widen
from tf2iree.arrays.loop_nests import Access, accumulate, filled
from tf2iree.dialects.nn.windows import (
    Window,
    WindowOp,
    padded,
    sliding,
    with_static_padding,
    within_reach,
)
from tf2iree.ir import define_op
from tf2iree.ir.definitions import emit


@define_op
@dataclass(frozen=True)
class Pool(WindowOp):
    """Reduces each window of `[batch, *space, channels]`.

    The padding takes no part, and a maximum skips NaN.
    """

    name = "nn.pool"

    kind: Literal["max", "sum"]
    """The reduction."""
    extents: tuple[int, ...]
    """The window's taps along each spatial axis."""

    def verify(self, x: Array) -> None:
        self.verify_window(x, self.extents)

    def result_shape(self, x: Array) -> Shape:
        return self.windowed_shape(x, self.extents, x.shape[-1])

    def lower(self, x: Array, *, result: Array) -> Array:
        fill, loops = neutral(self.kind, x), result.ndim + len(self.strides)
        start = xp.constant(fill, dtypes.widened(x.dtype))
        combine = _greater if self.kind == "max" else xp.add
        reads = [0, *sliding(self.strides, self.dilations, result.ndim), result.ndim - 1]
        x = within_reach(padded(x, self.padding, fill), result, self.extents, self.dilations)
        # Nothing reads this operand. It gives the loops over the taps their lengths.
        taps = Access(xp.empty(self.extents, "float32"), range(result.ndim, loops))
        outputs = [Access(filled(result.shape, start), range(result.ndim))]

        def step(pixel: Array, _: Array, so_far: Array) -> Array:
            return combine(so_far, pixel.astype(start.dtype))

        return accumulate(loops, [Access(x, reads), taps], outputs, step).astype(result.dtype)


def max_pool(x: Array, window: Window) -> Array:
    """Gives the greatest element in each window of `[batch, *space, channels]`."""
    return _pool(x, window, "max")


def sum_pool(x: Array, window: Window) -> Array:
    """Gives the sum of each window of `[batch, *space, channels]`."""
    return _pool(x, window, "sum")


def average_pool(x: Array, window: Window) -> Array:
    """Gives the mean of each window of `[batch, *space, channels]`, without the padding."""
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


def _pool(x: Array, window: Window, kind: Literal["max", "sum"]) -> Array:
    if x.ndim != len(window.strides) + 2:
        xp.refuse(f"{x} does not have the axes of the window")
    shape = [x.shape[0], *window.positions(x.shape[1:-1]), x.shape[-1]]
    x, attributes = with_static_padding(x, window, neutral(kind, x))
    extents = tuple(map(int, window.extents))
    return emit(Pool(kind=kind, extents=extents, **attributes), [x], shape, x.dtype)
