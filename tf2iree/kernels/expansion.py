"""A convolution and the depthwise one after it, in one kernel.

The tensor between them is the largest of a MobileNet block. Here a band of its lines, a panel wide,
is all that ever exists, and it stays in the cache.
"""

from __future__ import annotations

import math

from iree.compiler import ir

from tf2iree.arrays import Size, sizes
from tf2iree.arrays.values import is_static
from tf2iree.kernels.channelwise import Stencil
from tf2iree.kernels.convolution import patches, prepared
from tf2iree.kernels.formulas import Epilogue, Evaluator, instruction_count
from tf2iree.kernels.isa import Isa
from tf2iree.kernels.loops import loop
from tf2iree.kernels.products import Product, Sink, Weights
from tf2iree.kernels.rewriting import fused
from tf2iree.kernels.sliding import Sliding
from tf2iree.kernels.tiles import Tile
from tf2iree.kernels.vectors import Lanes, Vector
from tf2iree.mlir import ops
from tf2iree.patterns.fusion import epilogue
from tf2iree.patterns.graph import Graph, expect


def select_expansion(op: ir.Operation, graph: Graph, isa: Isa) -> None:
    first, weights = Sliding.of(op, graph), graph.array(op.operands[1])
    filters = int(weights.shape[-1])
    between = epilogue(graph, op.result, filters)
    users = graph.users(between.result)
    expect([user.name for user in users] == ["nn.depthwise"], "no depthwise convolution follows")
    expect(
        users[0].operands[0] == between.result and users[0].block == op.block, "it is not its input"
    )
    second = Sliding.of(users[0], graph)
    expect(
        weights.is_constant and ops.attribute(op, "groups") == 1, "it is not a plain convolution"
    )
    expect(second.x.shape[1:] == (*first.positions, filters), "it is reshaped in between")
    expect(len(second.space) == 2 and is_static(second.space), "its image has no known size")
    (height, width), lines = map(int, second.space), int(second.positions[0])
    expect(height * width * filters > isa.cache_floats // 4, "its result fits the cache as it is")
    tile = Tile.choose(isa, width, filters, has_even_rows=first.is_pointwise)
    stride, reach = second.strides[0], (second.extents[0] - 1) * second.dilations[0] + 1
    most = (isa.cache_floats // 2 // (width * tile.width) - reach) // stride + 1
    expect(most >= reach, "its lines are too long for the cache")
    bands = math.ceil(lines / most)
    band, depth = math.ceil(lines / bands), math.prod(first.extents) * first.channels
    name = f"conv_{first.name}_{first.channels}x{filters}_depthwise_{second.name}"
    with fused(graph, users[0], filters, name, isa) as (kernel, group):
        packed, first = (
            tile.pack(weights.as_numpy().reshape(depth, filters)),
            prepared(first, first.channels),
        )
        with kernel.workgroups(first.x.shape[0], bands, tile.panel_count(filters)) as (
            image,
            number,
            part,
        ):
            sink, evaluator = Epilogue(kernel, group).sink, Evaluator(kernel, between)
            stencil = Stencil(second, kernel.input(graph.array(users[0].operands[1])))
            start = number * band * stride - second.padding[0][0]
            top = sizes.clamp(start, 0, height)
            count = sizes.clamp(start + (band - 1) * stride + reach, 0, height) - top
            held = kernel.scratch(((band - 1) * stride + reach) * width * tile.width)
            first_row = (image * height + top) * width
            for panel, lanes in tile.panels(filters, part, part + 1):
                offset, columns = panel * tile.width, sizes.total(each.used for each in lanes)

                def put(
                    row: Size, column: Size, lanes: Lanes, sums: Vector, offset: Size = offset
                ) -> None:
                    given = {op.result: lambda *_: sums}
                    vector = evaluator.evaluate(
                        between.result, first_row + row, offset + column, lanes, given
                    )
                    (held + row * tile.width + column).store(vector)

                Product.whole(tile, count * width, depth, columns).emit(
                    kernel,
                    patches(kernel, first).from_row(first_row),
                    Weights(kernel.input(packed) + offset * depth),
                    Sink(put, instruction_count(between) > 6),
                )
                for line in loop(number * band, sizes.minimum((number + 1) * band, lines)):
                    stencil.emit_line(
                        kernel,
                        lambda at: held + (at[0] - top) * width * tile.width,
                        tile.width,
                        image * lines + line,
                        [line],
                        (offset, columns),
                        sink,
                    )
