"""The kernel for `nn.conv`: a matrix product whose rows are gathered from the image on the way."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Size, sizes
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.ir import Rewriter, pattern
from tf2iree.ir.analysis.fusion import prologue
from tf2iree.ir.analysis.groups import Group
from tf2iree.ir.analysis.nests import row_major
from tf2iree.mlir import ops
from tf2iree.passes.cpu.guesses import known_factor
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.formulas import Evaluator, compute_row
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import digits, dot, loop
from tf2iree.passes.cpu.kernels.operands import Matrix, Rows, Weights
from tf2iree.passes.cpu.kernels.products import Product
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.sliding import Sliding
from tf2iree.passes.cpu.kernels.tiles import Tile
from tf2iree.passes.cpu.kernels.vectors import Pointer

_ROWS_AHEAD = 16
_FEW_CHANNELS = 16
"""Below this, finding each tap would cost more than copying the image with its padding."""


@dataclass(frozen=True)
class Patches:
    """A row for each position of the window. A tap in the padding reads from `zeros`."""

    window: Sliding
    first: Pointer
    zeros: Pointer | None
    extents: tuple[int, ...]
    depth: int
    step: int = 1
    first_row: Size = 0

    def from_row(self, row: Size) -> Rows:
        return replace(self, first_row=self.first_row + row)

    @property
    def taps(self) -> int:
        return math.prod(self.extents)

    def start(self, row: Size, tap: Size) -> Pointer:
        grid = [self.window.x.shape[0], *self.window.positions]
        image, *position = digits(self.first_row + row, grid)
        coordinates = self.window.reads(position, digits(tap, self.extents))
        start = self.first + dot([image, *coordinates, 0], row_major(self.window.x.shape))
        if self.zeros is None:
            return start
        return start.unless(self.window.is_outside(coordinates), self.zeros)


@pattern("nn.conv")
def select_convolution(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    expect_float32(op)
    window, groups = Sliding.of(op, rewriter), ops.attribute(op, "groups")
    weights = rewriter.array(op.operands[1])
    channels, filters = window.channels // groups, int(weights.shape[-1])
    rows, columns = window.x.shape[0] * sizes.product(window.positions), filters // groups
    depth = math.prod(window.extents) * channels
    name = f"conv_{window.name}_{window.channels}x{filters}"
    with fused(rewriter, op, filters, name, isa) as kernel:
        window = prepared(window, channels)
        tile = Tile.choose(isa, rows, columns, has_even_rows=window.is_pointwise)
        stride: Size | None = filters
        group_stride: Size = columns
        if weights.is_constant:
            weights = tile.pack(weights.as_numpy().reshape(depth, groups, columns).swapaxes(0, 1))
            stride, group_stride = None, weights.size // groups
        ahead, product = None, Product.with_all_panels(tile, rows, depth, columns)
        if window.is_pointwise and groups == 1 and stride is None and _can_stage(product, isa):
            ahead = prologue(rewriter, op.operands[0], channels, [op])
        if ahead is None:
            product = Product.plan(isa, tile, rows, depth, columns)
        with kernel.workgroups(groups, *product.grid) as (part, block, run):
            if ahead is None:
                left = patches(kernel, window, groups, part)
            else:
                left = _stage(kernel, ahead, product, block)
            right = Weights(kernel.input(weights) + part * group_stride, stride)
            sink = kernel.epilogue().sink.moved(part * columns)
            product.emit(kernel, left, right, sink, block, run)


def prepared(window: Sliding, channels: int) -> Sliding:
    return window.with_padded_input() if channels < _FEW_CHANNELS else window


def patches(kernel: Kernel, window: Sliding, groups: int = 1, part: Size = 0) -> Rows:
    """The rows for one group of the channels."""
    depth, extents = window.channels // groups, window.extents
    first = kernel.input(window.x) + part * depth
    if window.is_pointwise:
        upcoming = first + _ROWS_AHEAD * depth if groups == 1 else None
        return Matrix(first, window.channels, depth, upcoming=upcoming)
    if groups == window.dilations[-1] == 1 and window.padding[-1] == (0, 0):
        depth, extents = depth * extents[-1], (*extents[:-1], 1)  # These taps lie side by side.
    zeros = kernel.input(xp.constant(np.zeros(depth, np.float32))) if window.is_padded else None
    return Patches(window, first, zeros, extents, depth)


def _can_stage(product: Product, isa: Isa) -> bool:
    """Whether a convolution can compute its own input, in scratch memory.

    One workgroup needs all the panels; else each would compute the same rows.
    """
    weights, block = product.depth * product.columns, product.depth * product.block_rows
    return int(weights) <= isa.cache_floats // 2 and int(block) <= isa.cache_floats


def _stage(kernel: Kernel, group: Group, product: Product, block: Size) -> Rows:
    """Computes a block's rows of the input into scratch memory; it is never stored whole."""
    first, count, depth = block * product.block_rows, int(product.block_rows), int(product.depth)
    stop = sizes.minimum(first + count, product.rows)
    if known_factor(product.rows) >= product.tile.rows:  # The last tile may start earlier.
        first = sizes.minimum(first, product.rows - product.tile.rows)
    staged, evaluator = kernel.scratch(count * depth) + -first * depth, Evaluator(kernel, group)
    for row in loop(first, stop):
        compute_row(kernel, evaluator, group.result, depth, row, {}, staged + row * depth)
    next_block = (start + count * depth for start in evaluator.streams(0))
    return Matrix(staged, depth, depth, upcoming=next(next_block, None))
