"""The kernel that reduces `[outer, count, width]` to `[outer, width]`, as global pooling does."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from iree.compiler import ir

from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.kernels.isa import Isa
from tf2iree.kernels.loops import accumulate
from tf2iree.kernels.rewriting import fused
from tf2iree.kernels.tiles import Tile
from tf2iree.kernels.vectors import Lanes, Pointer, Vector, combiner
from tf2iree.patterns.graph import Declined, Graph, expect
from tf2iree.patterns.nests import Nest


def reduce_columns(nest: Nest, graph: Graph, isa: Isa, partial: Array | None = None) -> None:
    """`partial` stands in for the input, where its producer has already reduced runs of lines."""
    outer, count, width = partial.shape if partial is not None else _extents(nest)
    tile = Tile(1, 8, isa.lanes)
    with (
        fused(graph, nest.op, width, f"columns_{count}x{width}", isa) as kernel,
        kernel.workgroups(outer, tile.panel_count(width)) as (row, number),
    ):
        x = kernel.input(graph.array(nest.op.operands[0]) if partial is None else partial)
        epilogue = kernel.epilogue()
        for panel, lanes in tile.panels(width, number, number + 1):
            first = x + row * count * width + panel * tile.width
            totals = fold_lines(nest, first, count, width, lanes)
            for n, (each, total) in enumerate(zip(lanes, totals, strict=True)):
                epilogue(row, panel * tile.width + n * isa.lanes, each, total)


def column_reduction_of(value: ir.Value, graph: Graph, outer: Size, width: Size) -> Nest | None:
    """A user of the value that reduces it to `[outer, width]`."""
    for op in graph.users(value):
        with suppress(Declined):
            nest = Nest.of(op, graph)
            nest.reduction()
            is_near = graph.is_original(op) and op.block == value.owner.operation.block
            if is_near and op.operands[0] == value and _extents(nest)[::2] == (outer, width):
                return nest
    return None


def fold_lines(
    nest: Nest, first: Pointer, count: Size, stride: Size, lanes: Sequence[Lanes]
) -> list[Vector]:
    """Reduces some columns of `count` lines, as the nest does."""
    name, neutral = nest.reduction()

    def add_line(line: Size, totals: list[Vector]) -> list[Vector]:
        return list(map(combiner(name), totals, (first + line * stride).load_row(lanes)))

    return accumulate(0, count, add_line, [lanes[0].splat(neutral)] * len(lanes))


def _extents(nest: Nest) -> Shape:
    reduced = [n for n in nest.moving if n not in nest.kept]
    expect(reduced, "it reduces nothing")
    start, stop = reduced[0], reduced[-1] + 1
    expect(reduced == [n for n in nest.moving if start <= n < stop], "it reduces scattered axes")
    spans = (nest.loops[:start], nest.loops[start:stop], nest.loops[stop:])
    return tuple(map(sizes.product, spans))
