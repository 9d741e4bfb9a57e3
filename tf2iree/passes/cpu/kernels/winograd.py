"""Winograd's 3x3 convolution: a tile of m by m results takes (m + 2)**2 products, not 9 * m**2.

The input tile and the weights are each transformed, multiplied point by point with a matrix product
over the channels, and transformed back. All but the weights' transform happens in one kernel.
That is done as the model loads, since it makes them four times larger.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.arrays.at_load import computed_at_load
from tf2iree.ir import Declined, Rewriter, expect, pattern
from tf2iree.ir.analysis.exactness import expect_rounding_is_harmless
from tf2iree.ir.analysis.nests import row_major
from tf2iree.passes.cpu.kernels.builder import FLOATS_IN_A_LINE, Kernel
from tf2iree.passes.cpu.kernels.convolution import Operands
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import digits, dot, loop, when
from tf2iree.passes.cpu.kernels.operands import Matrix, Sink
from tf2iree.passes.cpu.kernels.packing import PackedMatrices, Packer
from tf2iree.passes.cpu.kernels.panels import Panels
from tf2iree.passes.cpu.kernels.products import Product
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.sliding import Sliding
from tf2iree.passes.cpu.kernels.tiles import Tile
from tf2iree.passes.cpu.kernels.vectors import Pointer, Vector
from tf2iree.passes.cpu.kernels.weights import Cells, Packed
from tf2iree.passes.cpu.kernels.winograd_guard import Guard

_POINTS = {2: (0.0, 1.0, -1.0), 4: (0.0, 0.625, -0.625, 1.5, -1.5)}
"""Where the polynomials are evaluated, beside infinity."""
_LEAST_CHANNELS = 16
_LEAST_TILES = 36
"""With fewer, reading the larger weights takes longer than the products that are saved."""
_MOST_TILES = 56
_USUAL_SIDE = 128


def matrices(size: int) -> tuple[NDArray[Any], ...]:
    """The transforms of the input, the weights and the result, along one axis."""
    points = np.array(_POINTS[size])
    others = [np.delete(points, n) for n in range(len(points))]
    inputs = [np.append(np.poly(roots)[::-1], 0) for roots in others] + [np.poly(points)[::-1]]
    norms = np.array([np.prod(point - roots) for point, roots in zip(points, others, strict=True)])
    weights = np.vstack([np.vander(points, 3, increasing=True) / norms[:, None], [0, 0, 1]])
    results = np.vstack([np.vander(points, size, increasing=True), np.eye(size)[-1]]).T
    return np.array(inputs), weights, results


@dataclass(frozen=True)
class Plan:
    window: Sliding
    size: int
    """A tile's side, in results."""
    filters: int
    block: int
    """The tiles of a workgroup."""
    run: int
    """The filters of a workgroup."""

    @property
    def side(self) -> int:
        return self.size + 2

    @property
    def grid(self) -> list[Size]:
        """The tiles along the batch, the height and the width."""
        across = (sizes.ceil_divide(n, self.size) for n in self.window.positions)
        return [self.window.x.shape[0], *across]

    def point_stride(self, width: int) -> int:
        """Gives the distance between two points in scratch memory.

        The extra line keeps them out of each other's cache sets.
        """
        return self.block * width + FLOATS_IN_A_LINE


@pattern("nn.conv")
def select_winograd(op: ir.Operation, rewriter: Rewriter, isa: Isa, packer: Packer) -> None:
    conv = Operands.of(op, rewriter, isa)
    plan, window, codes = _plan_for(op, conv, rewriter, isa), conv.window, conv.codes
    assert codes is not None
    tile, runs = Tile.choose(isa, plan.block, plan.run), plan.filters // plan.run
    plain = conv.pack(packer, Guard.tile_for(plan.run, isa.lanes))
    panels = Panels(window.channels, plan.run, tile.width, isa.lanes)
    points = computed_at_load(
        f"{codes.digest()}_{plan.size}_{tile.width}",
        lambda: _transform_weights(plan, plain, panels, isa),
    )
    blocks = sizes.ceil_divide(sizes.product(plan.grid), plan.block)
    name = f"winograd_{plan.size}_{window.channels}x{plan.filters}"
    with (
        fused(rewriter, op, plan.filters, name, isa) as kernel,
        kernel.workgroups(blocks, runs) as (block, run),
    ):
        cells = Cells(kernel.input(points) + run * (points.size // runs), panels)
        sink = kernel.epilogue().sink.moved(run * plan.run)
        direct = plain.bind(kernel).from_column(run * plan.run)
        guard = Guard.open(kernel, window, plan.size, plan.block, direct, plan.run)
        _emit_block(kernel, plan, tile, block * plan.block, cells, sink, guard)


def saves_most(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> bool:
    """Whether `select_winograd` would take the op, with tiles that save three products in four."""
    try:
        return _plan_for(op, Operands.of(op, rewriter, isa), rewriter, isa).size == 4
    except Declined:
        return False


def _plan_for(op: ir.Operation, conv: Operands, rewriter: Rewriter, isa: Isa) -> Plan:
    window, codes = conv.window, conv.codes
    is_plain = {*window.strides, *window.dilations, conv.groups} == {1}
    expect(window.extents == (3, 3) and is_plain, "it is not a plain 3x3 convolution")
    if codes is None or not np.isfinite(weights := codes.widened()[0]).all():
        raise Declined("its weights may change")
    expect(not conv.dot and not codes.bits, "it has codes to multiply, or to unpack")
    plan = _plan(window, conv.filters, isa)
    expect_rounding_is_harmless(op, weights, rewriter)
    return plan


def _transform_weights(plan: Plan, plain: PackedMatrices, panels: Panels, isa: Isa) -> Array:
    """Gives a matrix in panels for each run of filters and each point."""
    (_, matrix, _), channels, runs = matrices(plan.size), panels.depth, plan.filters // plan.run
    kernel, tile = Kernel("winograd_weights", isa), Guard.tile_for(plan.run, isa.lanes)
    with kernel.workgroups(runs, channels) as (run, channel):
        first = kernel.output([runs, plan.side**2, panels.size]) + run * plan.side**2 * panels.size
        weights = plain.bind(kernel).from_column(run * plan.run)
        for start in loop(0, plan.run, tile.width):
            rows = (tap * channels + channel for tap in range(9))
            taps = [weights.reader(row, start, [kernel.lanes] * tile.vectors)(0)[0] for row in rows]
            for n, vectors in enumerate(zip(*taps, strict=True)):
                column = start + n * isa.lanes
                scaled = [weights.finish(0, column, kernel.lanes, each) for each in vectors]
                lines = [_combine(matrix, scaled[3 * i : 3 * i + 3]) for i in range(3)]
                for j, across in enumerate(zip(*lines, strict=True)):
                    for i, vector in enumerate(_combine(matrix, across)):
                        point = first + (i * plan.side + j) * panels.size
                        (point + panels.place(channel, column)).store(vector)
    return kernel.results[0]


def _emit_block(
    kernel: Kernel, plan: Plan, tile: Tile, first: Size, weights: Cells, sink: Sink, guard: Guard
) -> None:
    channels, count, points = plan.window.channels, sizes.product(plan.grid), plan.side**2
    inputs, sums = (kernel.scratch(points * plan.point_stride(n)) for n in (channels, plan.run))
    for n in loop(0, plan.block):  # A ragged last block repeats the last tile.
        number = sizes.minimum(first + n, count - 1)
        _transform_input(kernel, plan, number, inputs + n * channels, guard.of_tile(n))
    for point in loop(0, points):
        Product.whole(tile, plan.block, channels, plan.run, streams_weights=True).emit(
            kernel,
            Matrix(inputs + point * plan.point_stride(channels), channels, channels),
            Packed(Cells(weights.first + point * weights.panels.size, weights.panels)),
            Sink.storing(sums + point * plan.point_stride(plan.run), plan.run),
        )
    for n in loop(0, sizes.minimum(plan.block, count - first)):
        _transform_result(kernel, plan, first + n, sums + n * plan.run, sink)
        guard.of_tile(n).repair(digits(first + n, plan.grid), sums + n * plan.run, sink)


def _plan(window: Sliding, filters: int, isa: Isa) -> Plan:
    channels = window.channels
    expect(min(channels, filters) >= _LEAST_CHANNELS, "it has few channels")
    expect(channels % isa.lanes == filters % isa.lanes == 0, "its channels are ragged")
    sides = [n if isinstance(n, int) else _USUAL_SIDE for n in window.positions]
    counts = {m: math.prod(math.ceil(side / m) for side in sides) for m in (4, 2)}
    expect(counts[2] >= _LEAST_TILES, "its image is small")
    run = next(n for n in range(min(filters, 128), 0, -isa.lanes) if filters % n == 0)
    expect(run >= _LEAST_CHANNELS, "its filters do not divide evenly")
    for size, count in counts.items():
        floats_of_a_tile = (size + 2) ** 2 * (channels + run) + Guard.floats_of_a_tile(size)
        most = min(isa.scratch_floats // floats_of_a_tile - 1, _MOST_TILES)
        if count >= _LEAST_TILES and most >= 12:
            return Plan(window, size, filters, math.ceil(count / math.ceil(count / most)), run)
    raise Declined("its tiles would not fit the cache")


def _transform_input(kernel: Kernel, plan: Plan, tile: Size, points: Pointer, guard: Guard) -> None:
    window, (matrix, _, _) = plan.window, matrices(plan.size)
    image, *corner = digits(tile, plan.grid)
    top, left = window.reads([at * plan.size for at in corner], [0, 0])
    zeros = kernel.input(xp.constant(np.zeros(window.channels, np.float32)))
    stride, (height, width) = plan.point_stride(window.channels), window.space
    for i in loop(0, plan.side):
        line = kernel.input(window.x) + dot([image, top + i, left, 0], row_major(window.x.shape))
        is_outside = (top + i < 0) | (top + i >= height)
        sources = []
        for j in range(plan.side):
            is_padding = is_outside | (left + j < 0) | (left + j >= width)
            sources.append((line + j * window.channels).unless(is_padding, zeros))
        targets = [points + (i * plan.side + j) * stride for j in range(plan.side)]
        next_tile = [line + (plan.side + j) * window.channels for j in range(plan.size)]
        _transform(kernel, matrix, sources, targets, window.channels, next_tile)
        guard.measure(i, sources)
    for across in loop(0, plan.side):
        column = [points + (i * plan.side + across) * stride for i in range(plan.side)]
        _transform(kernel, matrix, column, column, window.channels)


def _transform_result(kernel: Kernel, plan: Plan, tile: Size, points: Pointer, sink: Sink) -> None:
    (_, _, matrix), stride = matrices(plan.size), plan.point_stride(plan.run)
    (image, *corner), (height, width) = digits(tile, plan.grid), plan.window.positions
    top, left = (at * plan.size for at in corner)
    for j in loop(0, plan.side):
        column = [points + (i * plan.side + j) * stride for i in range(plan.side)]
        _transform(kernel, matrix, column, column[: plan.size], plan.run)
    for i in loop(0, sizes.minimum(plan.size, height - top)):
        line = [points + (i * plan.side + j) * stride for j in range(plan.side)]
        first = (image * height + top + i) * width + left
        for channel in loop(0, plan.run, kernel.isa.lanes):
            results = _combine(matrix, [(each + channel).load(kernel.lanes) for each in line])
            for j, vector in enumerate(results):
                sink.prefetch(first + plan.size + j, [channel])
                for _ in when(j == 0 or width % plan.size == 0 or left + j < width):
                    sink.put(first + j, channel, kernel.lanes, vector)


def _transform(
    kernel: Kernel,
    matrix: NDArray[Any],
    sources: Sequence[Pointer],
    targets: Sequence[Pointer],
    width: int,
    needed_next: Sequence[Pointer] = (),
) -> None:
    for channel in loop(0, width, kernel.isa.lanes):
        for place in needed_next:
            (place + channel).prefetch()
        results = _combine(matrix, [(source + channel).load(kernel.lanes) for source in sources])
        for target, vector in zip(targets, results, strict=True):
            (target + channel).store(vector)


def _combine(matrix: NDArray[Any], vectors: Sequence[Vector]) -> list[Vector]:
    results = []
    for row in matrix:
        terms = [(float(factor), x) for factor, x in zip(row, vectors, strict=True) if factor]
        (factor, x), *rest = sorted(terms, key=lambda term: term[0] != 1)
        total = x if factor == 1 else x * factor
        for factor, x in rest:
            total = x.fma(factor, total)
        results.append(total)
    return results
