"""A convolution and the depthwise one after it, in one kernel.

The tensor between them is the largest of a MobileNet block. Here a band of its lines, a panel wide,
is all that ever exists, and it stays in the cache.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from iree.compiler import ir

from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.values import is_static
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.ir.analysis.fusion import epilogue
from tf2iree.ir.analysis.groups import Group
from tf2iree.ir.analysis.nests import PlainNest
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.columns import column_reduction_of, fold_lines, reduce_columns
from tf2iree.passes.cpu.kernels.convolution import Operands, patches
from tf2iree.passes.cpu.kernels.formulas import Evaluator, is_long
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import loop
from tf2iree.passes.cpu.kernels.operands import Sink
from tf2iree.passes.cpu.kernels.packing import PackedMatrices, Packer
from tf2iree.passes.cpu.kernels.products import Product
from tf2iree.passes.cpu.kernels.rewriting import FusedKernel, replacing
from tf2iree.passes.cpu.kernels.sliding import Sliding
from tf2iree.passes.cpu.kernels.stencils import USUAL_RUN, Lines, Stencil
from tf2iree.passes.cpu.kernels.tiles import Tile
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector

_DEEPEST = 192
_DEEPEST_OF_ANY_SIZE = 32
"""Later layers have small images as a rule, and gain nothing."""
_STRIP = 8 * USUAL_RUN


@dataclass(frozen=True)
class Block:
    """The two windows, the ops between them, and how their work is cut up."""

    conv: Operands
    first: Sliding
    between: Group
    second: Sliding
    tile: Tile
    band: int
    """The result's lines that a workgroup computes."""
    strip: int | None
    """And their columns, if they may be too long to take whole."""

    @property
    def band_reach(self) -> int:
        """The lines between the two that a band needs."""
        return self.second.reach(0, self.band)

    @property
    def strip_reach(self) -> int:
        return self.second.reach(1, self.strip) if self.strip else int(self.second.space[1])


@pattern("nn.conv")
def select_inverted_bottleneck(
    op: ir.Operation, rewriter: Rewriter, isa: Isa, packer: Packer
) -> None:
    conv = Operands.of(op, rewriter, isa)
    expect(conv.codes and conv.groups == 1, "it is not a plain convolution")
    expect(conv.depth <= _DEEPEST, "its products outweigh its result")
    first, filters = conv.window, conv.filters
    between = epilogue(rewriter, op.result, filters)
    users = rewriter.users(between.result)
    expect([user.name for user in users] == ["nn.depthwise"], "no depthwise convolution follows")
    expect_float32(users[0])
    (depthwise,) = users
    is_next = depthwise.operands[0] == between.result and depthwise.block == op.block
    expect(is_next, "the depthwise convolution does not slide over it")
    block = _plan(conv, between, Sliding.of(depthwise, rewriter), packer)
    name = f"{conv.name}_depthwise_{block.second.name}"
    after = epilogue(rewriter, depthwise.result, filters)
    images = first.x.shape[0]
    pooling = None if block.strip else column_reduction_of(after.result, rewriter, images, filters)
    with replacing(after, depthwise, name, isa) as kernel:
        block, packed = replace(block, first=conv.input()), conv.pack(packer, block.tile)
        _emit(kernel, block, packed, rewriter.array(depthwise.operands[1]), pooling)
    if pooling:
        reduce_columns(pooling, rewriter, isa, kernel.results[-1])


def _emit(
    kernel: FusedKernel,
    block: Block,
    packed: PackedMatrices,
    taps: Array,
    pooling: PlainNest | None,
) -> None:
    """Emits the two convolutions, band by band.

    For a global pooling, a second result reduces each band while it is still in the cache.
    """
    images, filters = block.first.x.shape[0], block.second.channels
    height, width = block.second.positions
    bands = sizes.ceil_divide(height, block.band)
    strips = sizes.ceil_divide(width, block.strip) if block.strip else 1
    grid = images, bands, strips, block.tile.panel_count(filters)
    with kernel.workgroups(*grid) as (image, band, strip, number):
        stencil, results = (
            Stencil(block.second, kernel.input(taps)),
            kernel.epilogue(keeps_floats=bool(pooling)),
        )
        totals = kernel.output([images, bands, filters]) if pooling else None
        top, bottom = band * block.band, sizes.minimum((band + 1) * block.band, height)
        left = strip * (block.strip or 0)
        span = left, sizes.minimum(left + (block.strip or width), width)
        for panel, lanes in block.tile.panels(filters, number, number + 1):
            channel = panel * block.tile.width
            channels = channel, sizes.total(each.used for each in lanes)
            lines = _expand(kernel, block, packed, image, (top, left), channels)
            for line in loop(top, bottom):
                at = image * height + line
                stencil.emit_line(kernel, lines, at, [line], channels, results.sink, span)
            if pooling and totals:
                start = results.output + (image * height + top) * width * filters + channel
                vectors = fold_lines(pooling, start, (bottom - top) * width, filters, lanes)
                (totals + (image * bands + band) * filters + channel).store_row(vectors, lanes)


def _plan(conv: Operands, between: Group, second: Sliding, packer: Packer) -> Block:
    first, filters, isa = conv.window, conv.filters, packer.isa
    expect(second.x.shape[1:] == (*first.positions, filters), "it is reshaped in between")
    expect(len(second.space) == 2, "it is not an image")
    room, reach = isa.cache_floats // 2, second.reach(0, 1)
    if is_static([*second.space, *second.positions]):
        (height, width), lines, strip = map(int, second.space), int(second.positions[0]), None
        expect(height * width * filters > room // 2, "its result fits the cache as it is")
    else:
        expect(not is_static(second.space[1:]), "only its height is unknown")
        expect(first.channels <= _DEEPEST_OF_ANY_SIZE, "its image is likely to be small")
        width, lines, strip = second.reach(1, _STRIP), _STRIP, _STRIP
    tile = packer.tile_for(
        conv.codes, width, filters, conv.dot, has_even_rows=first.is_pointwise and not strip
    )
    most = (room // (width * tile.width) - reach) // second.strides[0] + 1
    expect(most >= reach, "its lines are too long for the cache")
    return Block(
        conv, first, between, second, tile, math.ceil(lines / math.ceil(lines / most)), strip
    )


def _expand(
    kernel: Kernel,
    block: Block,
    packed: PackedMatrices,
    image: Size,
    corner: tuple[Size, Size],
    channels: tuple[Size, Size],
) -> Lines:
    """Computes some channels of the pixels that a workgroup needs, into scratch memory."""
    (height, width), pixel = block.second.space, block.tile.width
    first_line, first_column = block.second.reads(corner, [0, 0])
    top, bottom = (sizes.clamp(first_line + n, 0, height) for n in (0, block.band_reach))
    line_stride = block.strip_reach * pixel
    held = kernel.scratch(block.band_reach * line_stride)
    evaluator, root = Evaluator(kernel, block.between), next(iter(block.between.widths))

    def multiply(first_row: Size, count: Size, target: Pointer) -> None:
        def put(row: Size, column: Size, lanes: Lanes, sums: Vector) -> None:
            evaluate = evaluator.at(first_row + row, lanes, {root: lambda *_: sums})
            result = evaluate(block.between.result, channels[0] + column)
            (target + row * pixel + column).store(result)

        depth = block.conv.depth
        Product.whole(block.tile, count, depth, channels[1], streams_weights=not block.strip).emit(
            kernel,
            patches(kernel, block.first).from_row(first_row),
            block.conv.bind(kernel, packed, first_row=first_row).from_column(channels[0]),
            Sink(put, is_long(block.between)),
        )

    left: Size = 0
    if block.strip:
        left, right = (sizes.clamp(first_column + n, 0, width) for n in (0, block.strip_reach))
        for line in loop(top, bottom):
            start = (image * height + line) * width + left
            multiply(start, right - left, held + (line - top) * line_stride)
    else:
        multiply((image * height + top) * width, (bottom - top) * width, held)
    return Lines(held + -(top * line_stride + left * pixel), (line_stride, pixel))
