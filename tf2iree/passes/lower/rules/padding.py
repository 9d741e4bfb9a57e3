"""Padding with a value or a mirror image."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size
from tf2iree.arrays.slicing import replaced
from tf2iree.passes.lower.registry import rule

_TOO_WIDE = "a mirrored padding is wider than its tensor"


def widths_of(paddings: Array, rank: int) -> list[tuple[Size, Size]]:
    """A matrix with a row for each axis, as pairs. Requires that no width is negative."""
    widths = xp.checked_shape(xp.with_shape(paddings, [rank, 2]).as_sizes())
    return list(zip(widths[::2], widths[1::2], strict=True))


@rule("Pad", "PadV2")
def pad(x: Array, paddings: Array, value: Array | int = 0) -> Array:
    return xp.pad(x, widths_of(paddings, x.ndim), value)


@rule("MirrorPad")
def mirror_pad(x: Array, paddings: Array, *, mode: str) -> Array:
    widths, skip = widths_of(paddings, x.ndim), int(mode == "REFLECT")
    axes = [(size, low, high) for size, (low, high) in zip(x.shape, widths, strict=True)]
    for size, low, high in axes:
        xp.require((low + skip <= size) & (high + skip <= size), _TOO_WIDE)

    def source(index: Array, size: Size, low: Size, high: Size) -> Array:
        if low == high == 0:
            return index
        index = xp.maximum(index - low, low - index - 1 + skip)
        return xp.minimum(index, 2 * size - 1 - skip - index)

    return xp.tabulate(
        [low + size + high for size, low, high in axes],
        lambda *at: x[tuple(source(i, *axis) for i, axis in zip(at, axes, strict=True))],
    )


@rule("MirrorPadGrad")
def mirror_pad_grad(x: Array, paddings: Array, *, mode: str) -> Array:
    skip = int(mode == "REFLECT")
    for axis, (low, high) in enumerate(widths_of(paddings, x.ndim)):
        size = x.shape[axis] - low - high
        xp.require((low + skip <= size) & (high + skip <= size), _TOO_WIDE)
        folded, origin = xp.slice_axis(x, axis, low, size), (0,) * x.ndim
        before, after = (low - 1, low, skip), (x.shape[axis] - 1, high, size - skip - high)
        for last, width, target in (before, after):
            if width != 0:
                shape, steps = replaced(x.shape, axis, width), replaced((1,) * x.ndim, axis, -1)
                border = xp.take_slice(x, replaced(origin, axis, last), shape, steps)
                border += xp.slice_axis(folded, axis, target, width)
                folded = xp.update_slice(folded, border, replaced(origin, axis, target))
        x = folded
    return x
