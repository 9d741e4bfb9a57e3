"""The kernel that reduces rows as it looks them up, as a bag of embeddings does."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from iree.compiler import ir

from tf2iree.arrays import Size, sizes
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.ir.analysis.nests import PlainNest
from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.lookup import Row, looks_up
from tf2iree.passes.cpu.kernels.lookups import Lookup
from tf2iree.passes.cpu.kernels.loops import accumulate, digits
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.tiles import Tile
from tf2iree.passes.cpu.kernels.vectors import Lanes, Vector, combiner


def _follows_a_lookup(op: ir.Operation) -> bool:
    rows = op.operands[0]
    return ops.is_result_of(rows, "linalg.generic") and looks_up(rows.owner.operation)


@pattern("linalg.generic", where=_follows_a_lookup)
def select_bag(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    nest, source = PlainNest.of(op, rewriter), op.operands[0].owner.operation
    (name, neutral), lookup = nest.reduction(), Lookup.of(source, rewriter)
    *outer, count, width = lookup.nest.loops
    expect(nest.kept == (*range(len(outer)), len(outer) + 1), "it reduces other axes")
    expect(rewriter.users(source.result) == [op], "the rows have another use")
    expect(rewriter.is_original(source) and source.block == op.block, "the lookup is not near")
    tile = Tile(1, 8, isa.lanes)

    def add_row(
        place: Sequence[Size],
        columns: Sequence[tuple[Size, Lanes]],
        position: Size,
        totals: list[Vector],
    ) -> list[Vector]:
        row = Row(kernel, lookup, rewriter, [*place, position])
        return list(map(combiner(name), totals, (row.at(*each) for each in columns)))

    with (
        fused(rewriter, op, width, f"bag_{count}x{width}", isa) as kernel,
        kernel.workgroups(sizes.product(outer), tile.panel_count(width)) as (bag, number),
    ):
        place, sink = digits(bag, outer), kernel.epilogue().sink
        for panel, lanes in tile.panels(width, number, number + 1):
            columns = [(panel * tile.width + n * each.total, each) for n, each in enumerate(lanes)]
            step = functools.partial(add_row, place, columns)
            totals = accumulate(0, count, step, [lanes[0].splat(neutral)] * len(lanes))
            for (column, each), total in zip(columns, totals, strict=True):
                sink.put(bag, column, each, total)
