"""A convolution with so few filters that they would leave most lanes idle.

The lanes run along the window instead, and are added up at the end.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Size, sizes
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.convolution import patches
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import accumulate, loop
from tf2iree.passes.cpu.kernels.operands import Rows
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.sliding import Sliding
from tf2iree.passes.cpu.kernels.vectors import Lanes, Pointer, Vector, totals_of

_TILES_OF_A_WORKGROUP = 64


@pattern("nn.conv")
def select_narrow(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    expect_float32(op)
    window, weights = Sliding.of(op, rewriter), rewriter.array(op.operands[1])
    filters, depth = int(weights.shape[-1]), window.extents[-1] * window.channels
    is_plain = window.dilations[-1] == ops.attribute(op, "groups") == 1 and weights.is_constant
    expect(2 * filters <= isa.lanes and is_plain, "it is not a plain convolution with few filters")
    taps, chunks = math.prod(window.extents[:-1]), math.ceil(depth / isa.lanes)
    expect(filters * (taps * chunks + 4) < 0.75 * taps * depth, "its window is small")
    padded = np.zeros((taps, chunks * isa.lanes, filters), np.float32)
    padded[:, :depth] = weights.as_numpy().reshape(taps, depth, filters)
    packed = xp.constant(padded.reshape(-1, isa.lanes, filters).swapaxes(1, 2).copy())
    rows = window.x.shape[0] * sizes.product(window.positions)
    height = min((isa.registers - 1) // (filters + 1), 8)
    block_rows = height * _TILES_OF_A_WORKGROUP
    name = f"narrow_conv_{window.name}_{window.channels}x{filters}"
    with fused(rewriter, op, filters, name, isa) as kernel:
        window = window.with_padded_input()
        with kernel.workgroups(sizes.ceil_divide(rows, block_rows)) as (block,):
            left, epilogue = patches(kernel, window), kernel.epilogue()
            stop = sizes.minimum((block + 1) * block_rows, rows)
            for first in loop(block * block_rows, stop, height):
                tile = [sizes.minimum(first + n, rows - 1) for n in range(height)]
                sums = _sums(kernel, left, tile, kernel.input(packed), filters)
                for n, row in enumerate(tile):
                    totals = totals_of(sums[n * filters : (n + 1) * filters])
                    epilogue(row, 0, Lanes(isa.lanes, filters), totals)


def _sums(
    kernel: Kernel, left: Rows, tile: Sequence[Size], weights: Pointer, filters: int
) -> list[Vector]:
    depth = int(left.depth)
    tap_stride = math.ceil(depth / kernel.isa.lanes) * kernel.isa.lanes * filters

    def add_tap(tap: Size, sums: list[Vector]) -> list[Vector]:
        starts = [left.start(row, tap) for row in tile]
        return _add_products(sums, starts, weights + tap * tap_stride, depth)

    return accumulate(0, left.taps, add_tap, [kernel.lanes.splat(0.0)] * (len(tile) * filters))


def _add_products(
    sums: list[Vector], rows: Sequence[Pointer], weights: Pointer, depth: int
) -> list[Vector]:
    lanes, filters = sums[0].lanes, len(sums) // len(rows)

    def advance(k: Size, sums: list[Vector], used: Lanes = lanes) -> list[Vector]:
        inputs, sums = [(row + k).load(used) for row in rows], list(sums)
        for column in range(filters):
            weight = (weights + k * filters + column * lanes.total).load(lanes)
            for n, x in enumerate(inputs):
                sums[n * filters + column] = x.fma(weight, sums[n * filters + column])
        return sums

    whole = depth - depth % lanes.total
    sums = accumulate(0, whole, advance, sums, lanes.total)
    return advance(whole, sums, Lanes(lanes.total, depth - whole)) if whole < depth else sums
