"""The geometry of a window that slides over the axes between batch and channels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, Shape, Size, sizes
from tf2iree.arrays.loop_nests import loop
from tf2iree.arrays.values import is_static
from tf2iree.ir import Op


@dataclass(frozen=True)
class Window:
    """A window's size and steps, and the padding of its input, along each spatial axis."""

    extents: Shape
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    padding: tuple[tuple[Size, Size], ...]

    @classmethod
    def over(
        cls,
        space: Sequence[Size],
        extents: Sequence[Size],
        strides: Sequence[int],
        padding: str | Sequence[tuple[Size, Size]],
        dilations: Sequence[int] | None = None,
    ) -> Window:
        """Makes the window for an input whose spatial sizes are `space`.

        `padding` is `"SAME"`, `"VALID"`, or the widths before and after each axis.
        """
        dilations = (1,) * len(space) if dilations is None else tuple(dilations)
        if min((*strides, *dilations), default=1) < 1:
            xp.refuse("strides and dilations must be positive")
        if padding == "SAME":
            axes = zip(space, extents, strides, dilations, strict=True)
            totals = [_same_padding(n, (k - 1) * d + 1, s) for n, k, s, d in axes]
            padding = [(total // 2, total - total // 2) for total in totals]
        elif isinstance(padding, str):
            padding = [(0, 0)] * len(space)
        return cls(tuple(extents), tuple(strides), dilations, tuple(padding))

    def positions(self, space: Sequence[Size]) -> Shape:
        """Gives how often the window fits along each axis."""
        axes = zip(space, self.extents, self.strides, self.dilations, self.padding, strict=True)
        counts = []
        for size, extent, stride, dilation, (before, after) in axes:
            room = size + before + after - (extent - 1) * dilation - 1 + stride
            # TensorFlow rounds toward 0, so a window that is only a little too large fits 0 times.
            xp.require(room > -stride, "the window is larger than its input")
            if stride > 1 and isinstance(before + after, int):
                room = sizes.maximum(room, 0)
            counts.append(room // stride)
        return tuple(counts)


@dataclass(frozen=True)
class WindowOp(Op):
    """An op whose window slides over the axes between the batch and the channels."""

    strides: tuple[int, ...]
    """The window's step along each spatial axis."""
    dilations: tuple[int, ...]
    """The distance between its taps."""
    padding: tuple[tuple[int, int], ...]
    """The widths before and after each spatial axis."""

    def verify_window(self, x: Array, extents: Sequence[Size]) -> None:
        if {len(self.strides), len(self.dilations), len(self.padding), len(extents)} != {
            x.ndim - 2
        }:
            xp.refuse(f"the window does not have the spatial axes of {x}")
        if min((*self.strides, *self.dilations), default=1) < 1:
            xp.refuse("strides and dilations must be positive")
        if any(width < 0 for pair in self.padding for width in pair):
            xp.refuse("the padding is negative")

    def windowed_shape(self, x: Array, extents: Sequence[Size], channels: Size) -> Shape:
        window = Window(tuple(extents), self.strides, self.dilations, self.padding)
        return (x.shape[0], *window.positions(x.shape[1:-1]), channels)


def with_static_padding(x: Array, window: Window, fill: Operand) -> tuple[Array, dict[str, Any]]:
    """The input and the attributes of a `WindowOp`. Padding of unknown width is applied first."""
    widths = window.padding
    if not is_static([width for pair in widths for width in pair]):
        x, widths = padded(x, widths, fill), ((0, 0),) * len(widths)
    return x, {"strides": window.strides, "dilations": window.dilations, "padding": widths}


def padded(x: Array, padding: Sequence[tuple[Size, Size]], fill: Operand) -> Array:
    return xp.pad(x, [(0, 0), *padding, (0, 0)], fill)


def within_reach(
    x: Array, result: Array, extents: Sequence[Size], dilations: Sequence[int]
) -> Array:
    """Cuts off what a window with one position never reads. IREE miscounts its taps otherwise."""
    axes = zip(x.shape[1:-1], result.shape[1:-1], extents, dilations, strict=True)
    space = [(extent - 1) * step + 1 if count == 1 else size for size, count, extent, step in axes]
    return xp.take_slice(x, [0] * x.ndim, [x.shape[0], *space, x.shape[-1]])


def sliding(strides: Sequence[int], dilations: Sequence[int], taps: int) -> list[ir.AffineExpr]:
    """Where the window reads, if loops from 1 are its positions, and loops from `taps` its own."""
    axes = enumerate(zip(strides, dilations, strict=True))
    return [
        loop(1 + axis) * stride + loop(taps + axis) * dilation for axis, (stride, dilation) in axes
    ]


def _same_padding(size: Size, reach: Size, stride: int) -> Size:
    return sizes.maximum(reach - 1 - (size - 1) % stride, 0)
