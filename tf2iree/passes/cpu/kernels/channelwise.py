"""The kernels whose lanes run along the channels: depthwise, narrow groups, and pooling."""

from __future__ import annotations

import math
from dataclasses import replace

from iree.compiler import ir

from tf2iree.arrays import sizes
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.ir.analysis.nests import row_major
from tf2iree.mlir import ops
from tf2iree.passes.cpu.guesses import typical
from tf2iree.passes.cpu.kernels.isa import Isa
from tf2iree.passes.cpu.kernels.loops import digits, loop
from tf2iree.passes.cpu.kernels.rewriting import fused
from tf2iree.passes.cpu.kernels.sliding import Sliding
from tf2iree.passes.cpu.kernels.stencils import Lines, Stencil

_WIDEST_WINDOW = 32
_WORK_OF_A_WORKGROUP = 2**18


@pattern("nn.depthwise", "nn.pool")
def select_channelwise(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    expect_float32(op)
    window, kind = Sliding.of(op, rewriter), ops.attribute(op, "kind")
    name = f"{kind}_pool" if kind else "depthwise"
    _select(op, rewriter, isa, name, Stencil(window, is_max=kind == "max"))


@pattern("nn.conv")
def select_narrow_groups(op: ir.Operation, rewriter: Rewriter, isa: Isa) -> None:
    """Selects the kernel for a convolution that has several groups to a vector."""
    expect_float32(op)
    window, groups = Sliding.of(op, rewriter), ops.attribute(op, "groups")
    depth, filters = window.channels // groups, int(rewriter.shape(op.result)[-1]) // groups
    is_narrow = groups > 1 and depth <= filters < isa.lanes and isa.lanes % filters == 0
    expect(is_narrow, "its groups do not divide a vector")
    expect(depth * window.extents[-1] <= _WIDEST_WINDOW, "its window is too wide to unroll")
    _select(op, rewriter, isa, "grouped", Stencil(window, depth=depth, filters=filters))


def _select(op: ir.Operation, rewriter: Rewriter, isa: Isa, name: str, stencil: Stencil) -> None:
    window, width = stencil.window, stencil.width
    expect(window.extents[-1] <= _WIDEST_WINDOW, "its window is too wide to unroll")
    with fused(rewriter, op, width, f"{name}_{window.name}_{width}", isa) as kernel:
        grid = [window.x.shape[0], *window.positions[:-1]]
        work = typical(window.positions[-1]) * width * stencil.depth * math.prod(window.extents)
        lines, band = sizes.product(grid), max(_WORK_OF_A_WORKGROUP // work, 1)
        image_stride, *strides, _ = row_major(window.x.shape)
        with kernel.workgroups(sizes.ceil_divide(lines, band)) as (block,):
            if op.name != "nn.pool":
                stencil = replace(stencil, weights=kernel.input(rewriter.array(op.operands[1])))
            sink = kernel.epilogue().sink
            for number in loop(block * band, sizes.minimum((block + 1) * band, lines)):
                batch, *outer = digits(number, grid)
                image = Lines(kernel.input(window.x) + batch * image_stride, tuple(strides))
                stencil.emit_line(kernel, image, number, outer, (0, width), sink)
