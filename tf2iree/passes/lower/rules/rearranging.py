"""The same elements in another order: reversed, rolled, or moved between space and other axes."""

from __future__ import annotations

from collections.abc import Sequence

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.passes.lower.algorithms import axes
from tf2iree.passes.lower.algorithms.layouts import Layout
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.padding import widths_of


@rule("Reverse")
def reverse(x: Array, dims: Array) -> Array:
    return _flip(x, xp.with_shape(dims, [x.ndim]).as_sizes())


@rule("ReverseV2")
def reverse_v2(x: Array, axis: Array) -> Array:
    if x.ndim == 0:
        return x
    counts = axes.occurrences(axes.normalized(axis, x.ndim), x.ndim)
    xp.require(sizes.product(count <= 1 for count in counts), "an axis is repeated")
    return _flip(x, counts)


@rule("ReverseSequence")
def reverse_sequence(x: Array, lengths: Array, *, seq_dim: int, batch_dim: int = 0) -> Array:
    lengths = xp.with_shape(lengths, [x.shape[batch_dim]])
    xp.require_indices(lengths, x.shape[seq_dim] + 1)

    def element(*at: Array) -> Array:
        length, step = lengths[at[batch_dim]], at[seq_dim]
        source = xp.clamp_index(xp.where(step < length, length - 1 - step, step), x.shape[seq_dim])
        return x[(*at[:seq_dim], source, *at[seq_dim + 1 :])]

    return xp.tabulate(x.shape, element)


@rule("Roll")
def roll(x: Array, shift: Array, axis: Array) -> Array:
    """Rolls a tensor along some axes. TensorFlow reads only the lower 32 bits of a shift."""
    shifts = xp.with_shape(shift.astype("int32"), axis.shape).as_sizes()
    pairs = list(zip(shifts, axes.normalized(axis, x.ndim), strict=True))
    for n, size in enumerate(x.shape):
        total = sizes.total(amount * sizes.equal(rolled, n) for amount, rolled in pairs)
        if (tail := total % sizes.maximum(size, 1)) != 0:
            parts = xp.slice_axis(x, n, size - tail, tail), xp.slice_axis(x, n, 0, size - tail)
            x = xp.concatenate(parts, n)
    return x


@rule("SpaceToDepth")
def space_to_depth(x: Array, *, block_size: int, data_format: str = "NHWC") -> Array:
    layout = _layout(data_format)
    blocks = _split_space(layout.to_channels_last(x), [block_size] * 2)
    batch, height, _, width, _, depth = blocks.shape
    moved = blocks.transpose(0, 1, 3, 2, 4, 5)
    return layout.from_channels_last(moved.reshape(batch, height, width, depth * block_size**2))


@rule("DepthToSpace")
def depth_to_space(x: Array, *, block_size: int, data_format: str = "NHWC") -> Array:
    layout = _layout(data_format)
    x = layout.to_channels_last(x)
    batch, height, width, channels = x.shape
    depth = _quotient(channels, block_size**2)
    blocks = x.reshape(batch, height, width, block_size, block_size, depth)
    moved = blocks.transpose(0, 1, 3, 2, 4, 5)
    shape = batch, height * block_size, width * block_size, depth
    return layout.from_channels_last(moved.reshape(*shape))


@rule("SpaceToBatchND")
def space_to_batch_nd(x: Array, block_shape: Array, paddings: Array) -> Array:
    block = _block(block_shape)
    widths = [(0, 0), *widths_of(paddings, len(block)), *[(0, 0)] * (x.ndim - 1 - len(block))]
    blocks, end = _split_space(xp.pad(x, widths), block), 1 + 2 * len(block)
    moved = blocks.transpose(*range(2, end, 2), 0, *range(1, end, 2), *range(end, blocks.ndim))
    return moved.reshape(x.shape[0] * sizes.product(block), *moved.shape[len(block) + 1 :])


@rule("BatchToSpaceND")
def batch_to_space_nd(x: Array, block_shape: Array, crops: Array) -> Array:
    block = _block(block_shape)
    rank = len(block)
    batch = _quotient(x.shape[0], sizes.product(block))
    space, rest = x.shape[1:], x.shape[rank + 1 :]
    blocks = x.reshape(*block, batch, *space)
    interleaved = [axis for n in range(rank) for axis in (rank + 1 + n, n)]
    moved = blocks.transpose(rank, *interleaved, *range(2 * rank + 1, blocks.ndim))
    whole = moved.reshape(batch, *(b * size for b, size in zip(block, space, strict=False)), *rest)
    widths = [(0, 0), *widths_of(crops, rank), *[(0, 0)] * len(rest)]
    shape = [size - low - high for size, (low, high) in zip(whole.shape, widths, strict=True)]
    return xp.take_slice(whole, [low for low, _ in widths], xp.checked_shape(shape))


@rule("SpaceToBatch")
def space_to_batch(x: Array, paddings: Array, *, block_size: int) -> Array:
    return space_to_batch_nd(x, xp.constant([block_size] * 2), paddings)


@rule("BatchToSpace")
def batch_to_space(x: Array, crops: Array, *, block_size: int) -> Array:
    return batch_to_space_nd(x, xp.constant([block_size] * 2), crops)


def _flip(x: Array, conditions: Shape) -> Array:
    starts = [sizes.where(c, size - 1, 0) for c, size in zip(conditions, x.shape, strict=True)]
    return xp.take_slice(x, starts, x.shape, [sizes.where(c, -1, 1) for c in conditions])


def _layout(data_format: str) -> Layout:
    if data_format not in ("NHWC", "NCHW"):
        xp.refuse(f"the data format {data_format} is not supported")
    return Layout(data_format)


def _block(block_shape: Array) -> Shape:
    block = block_shape.as_sizes()
    xp.require(sizes.product(size > 0 for size in block), "a block's size is not positive")
    return block


def _quotient(size: Size, divisor: Size) -> Size:
    xp.require(sizes.equal(size % divisor, 0), "a size is not a multiple of the block's")
    return size // divisor


def _split_space(x: Array, block: Sequence[Size]) -> Array:
    """Each axis after the first becomes two: which block, and where in it."""
    pairs = [(_quotient(size, b), b) for size, b in zip(x.shape[1:], block, strict=False)]
    return x.reshape(x.shape[0], *(n for pair in pairs for n in pair), *x.shape[len(block) + 1 :])
