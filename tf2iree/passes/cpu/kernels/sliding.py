"""The geometry of an `nn` op with a window, as its kernels see it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.arrays.values import is_static
from tf2iree.dialects.nn.pooling import neutral
from tf2iree.ir import Declined, Rewriter, expect
from tf2iree.ir.analysis.padding import padding_of
from tf2iree.mlir import ops


@dataclass(frozen=True)
class Sliding:
    x: Array
    positions: Shape
    extents: tuple[int, ...]
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    padding: tuple[tuple[Size, Size], ...]
    neutral: float
    """What the padding holds."""
    zeros: Array | None = None
    """If `x` is words of codes: those of a window's line of padding, for all images or for each."""

    @classmethod
    def of(cls, op: ir.Operation, rewriter: Rewriter) -> Sliding:
        x, positions = rewriter.array(op.operands[0]), rewriter.shape(op.result)[1:-1]
        extents = ops.attribute(op, "extents") or rewriter.shape(op.operands[1])[: len(positions)]
        expect(positions and is_static([*extents, x.shape[-1]]), "its window or depth is unknown")
        expect(is_static(rewriter.shape(op.result)[-1:]), "its number of filters is unknown")
        strides, dilations = ops.attribute(op, "strides"), ops.attribute(op, "dilations")
        widths, filling = ops.attribute(op, "padding"), neutral(ops.attribute(op, "kind"), x)
        with suppress(Declined):  # Widths that are unknown come as an op of their own.
            value, widths = padding_of(op, rewriter, filling)
            x = rewriter.array(value)
        return cls(
            x, positions, tuple(map(int, extents)), strides, dilations, widths, float(filling)
        )

    @property
    def space(self) -> Shape:
        return self.x.shape[1:-1]

    @property
    def channels(self) -> int:
        return int(self.x.shape[-1])

    @property
    def is_padded(self) -> bool:
        return any(pair != (0, 0) for pair in self.padding)

    @property
    def is_pointwise(self) -> bool:
        return {*self.extents, *self.strides} == {1} and not self.is_padded

    @property
    def name(self) -> str:
        return "x".join(map(str, self.extents))

    def with_padded_input(self) -> Sliding:
        """Pads with zeros ahead of the kernel, which then need not."""
        # With the channels as an axis of their own, IREE would copy a few floats at a time.
        *outer, (before, after) = self.padding
        *rest, width, channels = self.x.shape
        lines = xp.reshape(self.x, [*rest, width * channels])
        lines = xp.pad(lines, [(0, 0), *outer, (before * channels, after * channels)])
        x = xp.reshape(lines, [*lines.shape[:-1], before + width + after, channels])
        return replace(self, x=x, padding=((0, 0),) * len(self.padding))

    def reads(self, positions: Sequence[Size], taps: Sequence[Size]) -> list[Size]:
        """The input's coordinates along the first axes. They may fall in the padding."""
        axes = zip(positions, taps, self.strides, self.dilations, self.padding, strict=False)
        return [
            at * stride + tap * dilation - before for at, tap, stride, dilation, (before, _) in axes
        ]

    def reach(self, axis: int, count: int) -> int:
        """The length of input that `count` neighbouring positions read along an axis."""
        span = (self.extents[axis] - 1) * self.dilations[axis] + 1
        return (count - 1) * self.strides[axis] + span

    def is_outside(self, coordinates: Sequence[Size]) -> Size:
        outside: Size = False
        for at, size, (before, after) in zip(coordinates, self.space, self.padding, strict=False):
            outside |= before != 0 and at < 0
            outside |= after != 0 and at >= size
        return outside

    def taps_inside(self, axis: int, position: Size) -> tuple[Size, Size]:
        """The range of taps along an axis that miss the padding."""
        (before, after), dilation = self.padding[axis], self.dilations[axis]
        start = position * self.strides[axis] - before
        first = sizes.ceil_divide(sizes.maximum(-start, 0), dilation) if before != 0 else 0
        room = sizes.ceil_divide(sizes.maximum(self.space[axis] - start, 0), dilation)
        return first, sizes.minimum(room, self.extents[axis]) if after != 0 else self.extents[axis]
