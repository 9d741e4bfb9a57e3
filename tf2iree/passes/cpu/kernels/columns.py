"""The kernel that reduces `[outer, count, width]` to `[outer, width]`, as global pooling does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.arrays.reshaping import assume_reshape
from tf2iree.ir import Declined, Rewriter, expect
from tf2iree.ir.analysis.nests import PlainNest
from tf2iree.passes.cpu.guesses import typical
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import accumulate
from tf2iree.passes.cpu.kernels.operands import Sink
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.tiles import Tile
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector, combiner

_LEAST_LINES = 8
_REDUCERS = {"arith.addf": xp.sum, "arith.maximumf": xp.max, "arith.minimumf": xp.min}


def reduce_columns(
    nest: PlainNest, rewriter: Rewriter, isa: Isa, partial: Array | None = None
) -> None:
    """Replaces a reduction over a middle axis with a kernel.

    `partial` stands in for the input, where its producer has already reduced runs of lines.
    """
    _, count, width = shape = _extents(nest) if partial is None else partial.shape
    with fused(rewriter, nest.op, width, f"columns_{count}x{width}", isa) as kernel:
        x = rewriter.array(nest.op.operands[0]) if partial is None else partial
        _emit(kernel, nest, x, shape, lambda: kernel.epilogue().sink)


def reduce_in_two_steps(nest: PlainNest, rewriter: Rewriter, isa: Isa) -> None:
    """Reduces axes on both sides of a kept one, as in group norm.

    IREE gets the small second step.
    """
    reduced = [n for n in nest.moving if n not in nest.kept]
    start, stop = reduced[0], min(n for n in nest.moving if n in nest.kept and n > reduced[0])
    outer, count, width = _products(nest.loops, start, stop)
    expect(typical(count) >= _LEAST_LINES, "its first step would be short")
    with rewriter.before(nest.op):
        kernel, x = Kernel("columns_ahead", isa), rewriter.array(nest.op.operands[0])

        def open_sink() -> Sink:
            return Sink.storing(kernel.output([outer, width]), width)

        _emit(kernel, nest, x, (outer, count, width), open_sink)
        shape = [1 if start <= n < stop else size for n, size in enumerate(nest.loops)]
        partial = assume_reshape(kernel.results[0], tuple(shape))
        rewriter.replace(
            nest.op.result, _REDUCERS[nest.reduction()[0]](partial, reduced), reshapes=True
        )


def column_reduction_of(
    value: ir.Value, rewriter: Rewriter, outer: Size, width: Size
) -> PlainNest | None:
    """A user of the value that reduces it to `[outer, width]`."""
    for op in rewriter.users(value):
        with suppress(Declined):
            nest = PlainNest.of(op, rewriter)
            nest.reduction()
            is_near = rewriter.is_original(op) and op.block == value.owner.operation.block
            if is_near and op.operands[0] == value and _extents(nest)[::2] == (outer, width):
                return nest
    return None


def fold_lines(
    nest: PlainNest, first: Pointer, count: Size, stride: Size, lanes: Sequence[Lanes]
) -> list[Vector]:
    """Reduces some columns of `count` lines, as the nest does."""
    name, neutral = nest.reduction()

    def add_line(line: Size, totals: list[Vector]) -> list[Vector]:
        return list(map(combiner(name), totals, (first + line * stride).load_row(lanes)))

    return accumulate(0, count, add_line, [lanes[0].splat(neutral)] * len(lanes))


def _emit(
    kernel: Kernel, nest: PlainNest, x: Array, shape: Shape, open_sink: Callable[[], Sink]
) -> None:
    (outer, count, width), tile = shape, Tile(1, 8, kernel.isa.lanes)
    with kernel.workgroups(outer, tile.panel_count(width)) as (row, number):
        first, sink = kernel.input(x) + row * count * width, open_sink()
        for panel, lanes in tile.panels(width, number, number + 1):
            totals = fold_lines(nest, first + panel * tile.width, count, width, lanes)
            for n, (each, total) in enumerate(zip(lanes, totals, strict=True)):
                sink.put(row, panel * tile.width + n * each.total, each, total)


def _extents(nest: PlainNest) -> Shape:
    reduced = [n for n in nest.moving if n not in nest.kept]
    expect(reduced, "it reduces nothing")
    start, stop = reduced[0], reduced[-1] + 1
    expect(reduced == [n for n in nest.moving if start <= n < stop], "it reduces scattered axes")
    return _products(nest.loops, start, stop)


def _products(loops: Shape, start: int, stop: int) -> Shape:
    return tuple(map(sizes.product, (loops[:start], loops[start:stop], loops[stop:])))
