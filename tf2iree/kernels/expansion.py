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
from tf2iree.kernels.builder import Kernel
from tf2iree.kernels.columns import column_reduction_of, fold_lines, reduce_columns
from tf2iree.kernels.convolution import patches, prepared
from tf2iree.kernels.formulas import Evaluator, is_long
from tf2iree.kernels.isa import Isa
from tf2iree.kernels.loops import loop
from tf2iree.kernels.operands import Sink, Weights
from tf2iree.kernels.products import Product
from tf2iree.kernels.rewriting import FusedKernel, replacing
from tf2iree.kernels.sliding import Sliding
from tf2iree.kernels.stencils import Lines, Stencil
from tf2iree.kernels.tiles import Tile
from tf2iree.kernels.vectors import Lanes, Vector
from tf2iree.mlir import ops
from tf2iree.patterns.fusion import epilogue
from tf2iree.patterns.graph import Graph, expect
from tf2iree.patterns.groups import Group
from tf2iree.patterns.nests import Nest

_DEEPEST = 192


@dataclass(frozen=True)
class Block:
    """The two windows, the ops between them, and how their work is cut up."""

    first: Sliding
    between: Group
    second: Sliding
    tile: Tile
    band: int
    """The result's lines that a workgroup computes."""

    @property
    def band_reach(self) -> int:
        """The lines between the two that a band needs."""
        return self.second.reach(0, self.band)


def select_expansion(op: ir.Operation, graph: Graph, isa: Isa) -> None:
    weights = graph.array(op.operands[1])
    is_plain = weights.is_constant and ops.attribute(op, "groups") == 1
    expect(is_plain, "it is not a plain convolution")
    expect(sizes.product(weights.shape[:-1]) <= _DEEPEST, "its products outweigh its result")
    first, filters = Sliding.of(op, graph), int(weights.shape[-1])
    between = epilogue(graph, op.result, filters)
    users = graph.users(between.result)
    expect([user.name for user in users] == ["nn.depthwise"], "no depthwise convolution follows")
    (depthwise,) = users
    is_next = depthwise.operands[0] == between.result and depthwise.block == op.block
    expect(is_next, "the depthwise convolution does not slide over it")
    block = _plan(first, between, Sliding.of(depthwise, graph), filters, isa)
    name = f"conv_{first.name}_{first.channels}x{filters}_depthwise_{block.second.name}"
    after = epilogue(graph, depthwise.result, filters)
    pooling = column_reduction_of(after.result, graph, first.x.shape[0], filters)
    with replacing(after, depthwise, name, isa) as kernel:
        block = replace(block, first=prepared(first, first.channels))
        packed = block.tile.pack(weights.as_numpy().reshape(-1, filters))
        _emit(kernel, block, packed, graph.array(depthwise.operands[1]), pooling)
    if pooling:
        reduce_columns(pooling, graph, isa, kernel.results[1])


def _emit(
    kernel: FusedKernel, block: Block, packed: Array, taps: Array, pooling: Nest | None
) -> None:
    """For a global pooling, a second result reduces each band while it is still in the cache."""
    images, filters = block.first.x.shape[0], block.second.channels
    height, width = block.second.positions
    bands = sizes.ceil_divide(height, block.band)
    with kernel.workgroups(images, bands, block.tile.panel_count(filters)) as (image, band, number):
        stencil, results = Stencil(block.second, kernel.input(taps)), kernel.epilogue()
        totals = kernel.output([images, bands, filters]) if pooling else None
        top, bottom = band * block.band, sizes.minimum((band + 1) * block.band, height)
        for panel, lanes in block.tile.panels(filters, number, number + 1):
            channel = panel * block.tile.width
            channels = channel, sizes.total(each.used for each in lanes)
            lines = _expand(kernel, block, packed, image, band, channels)
            for line in loop(top, bottom):
                at = image * height + line
                stencil.emit_line(kernel, lines, at, [line], channels, results.sink)
            if pooling and totals:
                start = results.output + (image * height + top) * width * filters + channel
                vectors = fold_lines(pooling, start, (bottom - top) * width, filters, lanes)
                (totals + (image * bands + band) * filters + channel).store_row(vectors, lanes)


def _plan(first: Sliding, between: Group, second: Sliding, filters: int, isa: Isa) -> Block:
    expect(second.x.shape[1:] == (*first.positions, filters), "it is reshaped in between")
    is_known = len(second.space) == 2 and is_static([*second.space, *second.positions])
    expect(is_known, "its image has no known size")
    (height, width), lines = map(int, second.space), int(second.positions[0])
    expect(height * width * filters > isa.cache_floats // 4, "its result fits the cache as it is")
    tile = Tile.choose(isa, width, filters, has_even_rows=first.is_pointwise)
    reach = second.reach(0, 1)
    most = (isa.cache_floats // 2 // (width * tile.width) - reach) // second.strides[0] + 1
    expect(most >= reach, "its lines are too long for the cache")
    return Block(first, between, second, tile, math.ceil(lines / math.ceil(lines / most)))


def _expand(
    kernel: Kernel,
    block: Block,
    packed: Array,
    image: Size,
    band: Size,
    channels: tuple[Size, Size],
) -> Lines:
    """Computes some channels of the lines that a band needs, into scratch memory."""
    (height, width), pixel = map(int, block.second.space), block.tile.width
    (start,) = block.second.reads([band * block.band], [0])
    top = sizes.clamp(start, 0, height)
    count = sizes.clamp(start + block.band_reach, 0, height) - top
    held = kernel.scratch(block.band_reach * width * pixel)
    first_row = (image * height + top) * width
    evaluator, root = Evaluator(kernel, block.between), next(iter(block.between.widths))

    def put(row: Size, column: Size, lanes: Lanes, sums: Vector) -> None:
        evaluate = evaluator.at(first_row + row, lanes, {root: lambda *_: sums})
        (held + row * pixel + column).store(evaluate(block.between.result, channels[0] + column))

    depth = packed.shape[-2]
    Product.whole(block.tile, count * width, depth, channels[1], streams_weights=True).emit(
        kernel,
        patches(kernel, block.first).from_row(first_row),
        Weights(kernel.input(packed) + channels[0] * depth),
        Sink(put, is_long(block.between)),
    )
    return Lines(held + -top * width * pixel, (width * pixel, pixel))
