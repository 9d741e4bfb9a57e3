"""The explicit padding ahead of an op with a window."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.arrays import Size
from tf2iree.ir.analysis.nests import scalar_constant
from tf2iree.ir.matching import expect, expect_producer
from tf2iree.ir.rewriter import Rewriter
from tf2iree.mlir import ops


def padding_of(
    op: ir.Operation, rewriter: Rewriter, fill: float
) -> tuple[ir.Value, tuple[tuple[Size, Size], ...]]:
    """A window op's input before it was padded with `fill`, and the widths, with the op's own."""
    pad = expect_producer(op.operands[0], "tensor.pad", otherwise="its input is not padded")
    value = scalar_constant(ops.terminator(ops.body(pad)).operands[0])
    expect(value == fill, f"it does not pad with {fill}")
    sides = rewriter.mixed_sizes(pad, "static_low", 1), rewriter.mixed_sizes(pad, "static_high", 2)
    batch, *spatial, channels = zip(*sides, strict=True)
    expect(batch == channels == (0, 0), "it pads the batch or the channels")
    pairs = zip(spatial, ops.attribute(op, "padding"), strict=True)
    return pad.operands[0], tuple((a + c, b + d) for (a, b), (c, d) in pairs)
