"""The kernel for `nn.conv`: a matrix product whose rows are gathered from the image on the way."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Size, sizes
from tf2iree.dialects.nn.codes import Codes
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.ir import Rewriter, pattern
from tf2iree.ir.analysis.fusion import prologue
from tf2iree.ir.analysis.groups import Group
from tf2iree.ir.analysis.nests import row_major
from tf2iree.mlir import ops
from tf2iree.passes.cpu.guesses import known_factor
from tf2iree.passes.cpu.kernels.activations import Activations
from tf2iree.passes.cpu.kernels.builder import Kernel
from tf2iree.passes.cpu.kernels.formulas import Evaluator, compute_row
from tf2iree.passes.cpu.kernels.isa import Dot, Isa
from tf2iree.passes.cpu.kernels.loops import digits, dot, loop
from tf2iree.passes.cpu.kernels.operands import Matrix, Rows
from tf2iree.passes.cpu.kernels.packing import PackedMatrices, Packer, can_dot, can_pack
from tf2iree.passes.cpu.kernels.products import Product
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.sliding import Sliding
from tf2iree.passes.cpu.kernels.tiles import Tile
from tf2iree.passes.cpu.kernels.vectors import Pointer
from tf2iree.passes.cpu.kernels.weights import Packed, RowMajor, Weights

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
    zeros_stride: int = 0
    """From one image's to the next one's."""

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
        zeros = self.zeros + image * self.zeros_stride
        return start.unless(self.window.is_outside(coordinates), zeros)


@dataclass(frozen=True)
class Operands:
    """Those of an `nn.conv`, at the precision in which a kernel takes them."""

    window: Sliding
    groups: int
    filters: int
    codes: Codes | None
    """The weights, if they are known, as `[groups, depth, columns]`."""
    activations: Activations | None

    @classmethod
    def of(cls, op: ir.Operation, rewriter: Rewriter, isa: Isa) -> Operands:
        expect_float32(op)
        window, groups = Sliding.of(op, rewriter), ops.attribute(op, "groups")
        filters, codes = int(rewriter.shape(op.result)[-1]), Codes.of(op.operands[1])
        codes = codes and codes.reshape(-1, groups, filters // groups).transpose(1, 0, 2)
        if codes is None or not can_pack(codes):
            return cls(window, groups, filters, None, None)
        found = Activations.of(op.operands[0], rewriter, isa)
        is_whole = found and window.channels // groups % found.dot.group == 0
        can_take = found and is_whole and found.kept_axes < 2 and can_dot(codes, found)
        return cls(window, groups, filters, codes, found if can_take else None)

    @property
    def dot(self) -> Dot | None:
        return self.activations.dot if self.activations else None

    @property
    def depth(self) -> int:
        """The steps of each sum."""
        products = math.prod(self.window.extents) * self.window.channels // self.groups
        return products // (self.dot.group if self.dot else 1)

    @property
    def name(self) -> str:
        suffix = f"_{self.dot.codes}" if self.dot else ""
        return f"conv_{self.window.name}_{self.window.channels}x{self.filters}{suffix}"

    def input(self) -> Sliding:
        """Emits what the kernel needs to slide over its input."""
        window, codes = self.window, self.activations
        if codes:
            zeros = codes.padding(window.extents[-1]) if window.is_padded else None
            return replace(window, x=codes.words, zeros=zeros)
        has_few = window.channels // self.groups < _FEW_CHANNELS
        return window.with_padded_input() if has_few else window

    def pack(self, packer: Packer, tile: Tile) -> PackedMatrices:
        assert self.codes is not None
        return packer.pack(self.codes, tile, self.dot, run=self.window.channels // self.groups)

    def bind(
        self, kernel: Kernel, packed: PackedMatrices, part: Size = 0, first_row: Size = 0
    ) -> Packed:
        """The weights of one group, for a product whose rows start at `first_row`."""
        positions = sizes.product(self.window.positions)
        return packed.bind(
            kernel, part, self.activations, lambda row: (first_row + row) // positions
        )


@pattern("nn.conv")
def select_convolution(op: ir.Operation, rewriter: Rewriter, isa: Isa, packer: Packer) -> None:
    conv = Operands.of(op, rewriter, isa)
    groups, depth, columns = conv.groups, conv.depth, conv.filters // conv.groups
    rows = conv.window.x.shape[0] * sizes.product(conv.window.positions)
    with fused(rewriter, op, conv.filters, conv.name, isa) as kernel:
        window = conv.input()
        tile = packer.tile_for(
            conv.codes, rows, columns, conv.dot, has_even_rows=window.is_pointwise
        )
        packed = conv.codes and conv.pack(packer, tile)
        ahead, product = None, Product.with_all_panels(tile, rows, depth, columns)
        is_plain = window.is_pointwise and groups == 1 and packed and not conv.dot
        if is_plain and _can_stage(product, isa):
            ahead = prologue(rewriter, op.operands[0], depth, [op])
        if ahead is None:
            product = Product.plan(isa, tile, rows, depth, columns)
        with kernel.workgroups(groups, *product.grid) as (part, block, run):
            if ahead is None:
                left = patches(kernel, window, groups, part)
            else:
                left = _stage(kernel, ahead, product, block)
            right: Weights
            if packed:
                right = conv.bind(kernel, packed, part)
            else:
                first = kernel.input(rewriter.array(op.operands[1]))
                right = RowMajor(first + part * columns, conv.filters)
            sink = kernel.epilogue().sink.moved(part * columns)
            product.emit(kernel, left, right, sink, block, run)


def patches(kernel: Kernel, window: Sliding, groups: int = 1, part: Size = 0) -> Rows:
    """The rows for one group of the channels."""
    depth, extents = window.channels // groups, window.extents
    first = kernel.input(window.x) + part * depth
    if window.is_pointwise:
        upcoming = first + _ROWS_AHEAD * depth if groups == 1 else None
        return Matrix(first, window.channels, depth, upcoming=upcoming)
    if groups == window.dilations[-1] == 1 and window.padding[-1] == (0, 0):
        depth, extents = depth * extents[-1], (*extents[:-1], 1)  # These taps lie side by side.
    if not window.is_padded:
        return Patches(window, first, None, extents, depth)
    zeros = xp.constant(np.zeros((1, depth), np.float32)) if window.zeros is None else window.zeros
    stride = 0 if zeros.shape[0] == 1 else int(zeros.shape[1])
    return Patches(window, first, kernel.input(zeros), extents, depth, zeros_stride=stride)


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
