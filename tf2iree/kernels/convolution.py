"""The kernel for `nn.conv`: a matrix product whose rows are gathered from the image on the way."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Size, sizes
from tf2iree.kernels.builder import Kernel
from tf2iree.kernels.formulas import Epilogue
from tf2iree.kernels.isa import Isa
from tf2iree.kernels.loops import digits, dot
from tf2iree.kernels.products import Matrix, Product, Rows, Weights
from tf2iree.kernels.rewriting import fused
from tf2iree.kernels.sliding import Sliding
from tf2iree.kernels.tiles import Tile
from tf2iree.kernels.vectors import Lanes, Pointer, Vector
from tf2iree.mlir import ops
from tf2iree.patterns.graph import Graph
from tf2iree.patterns.nests import row_major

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

    @property
    def taps(self) -> int:
        return math.prod(self.extents)

    def start(self, row: Size, tap: Size) -> Pointer:
        image, *position = digits(row, [self.window.x.shape[0], *self.window.positions])
        coordinates = self.window.reads(position, digits(tap, self.extents))
        start = self.first + dot([image, *coordinates, 0], row_major(self.window.x.shape))
        if self.zeros is None:
            return start
        return start.unless(self.window.is_outside(coordinates), self.zeros)


def is_pointwise(window: Sliding) -> bool:
    return {*window.extents, *window.strides} == {1} and not window.is_padded


def select_convolution(op: ir.Operation, graph: Graph, isa: Isa) -> None:
    window, groups = Sliding.of(op, graph), ops.attribute(op, "groups")
    weights = graph.array(op.operands[1])
    channels, filters = window.channels // groups, int(weights.shape[-1])
    rows, columns = window.x.shape[0] * sizes.product(window.positions), filters // groups
    depth = math.prod(window.extents) * channels
    name = f"conv_{window.name}_{window.channels}x{filters}"
    with fused(graph, op, filters, name, isa) as (kernel, group):
        if channels < _FEW_CHANNELS:
            window = window.with_padded_input(0)
        tile = Tile.choose(isa, rows, columns, has_even_rows=is_pointwise(window))
        if is_packed := weights.is_constant:
            weights = tile.pack(weights.as_numpy().reshape(depth, groups, columns).swapaxes(0, 1))
        product = Product.plan(isa, tile, rows, depth, columns)
        with kernel.workgroups(groups, *product.grid) as (part, block, run):
            epilogue, first = Epilogue(kernel, group), kernel.input(window.x) + part * channels

            def finish(row: Size, column: Size, lanes: Lanes, vector: Vector) -> None:
                epilogue(row, part * columns + column, lanes, vector)

            left: Rows
            if is_pointwise(window):
                left = Matrix(first, window.channels, channels)
            elif groups == window.dilations[-1] == 1 and window.padding[-1] == (0, 0):
                *outer, last = window.extents  # The last axis's taps lie side by side.
                zeros = _zeros(kernel, window, last * channels)
                left = Patches(window, first, zeros, (*outer, 1), last * channels)
            else:
                left = Patches(
                    window, first, _zeros(kernel, window, channels), window.extents, channels
                )
            right = (
                Weights(kernel.input(weights) + part * (weights.size // groups))
                if is_packed
                else Weights(kernel.input(weights) + part * columns, filters)
            )
            product.emit(
                kernel, left, right, finish, block=block, run=run, has_long_finish=epilogue.is_long
            )


def _zeros(kernel: Kernel, window: Sliding, count: int) -> Pointer | None:
    return kernel.input(xp.constant(np.zeros(count, np.float32))) if window.is_padded else None
