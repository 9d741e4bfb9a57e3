"""Moves padding with zeros into the window op that reads it."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.arrays import Size
from tf2iree.arrays.values import is_static
from tf2iree.ir.analysis.nests import scalar_constant
from tf2iree.ir.rewriter import Graph, expect
from tf2iree.mlir import ops
from tf2iree.mlir.attributes import to_attribute


def padding_of(
    op: ir.Operation, graph: Graph, fill: float
) -> tuple[ir.Value, tuple[tuple[Size, Size], ...]]:
    """A window op's input before it was padded with `fill`, and the widths, with the op's own."""
    pad = ops.producer(op.operands[0])
    expect(pad is not None and pad.name == "tensor.pad", "its input is not padded")
    assert pad is not None
    value = scalar_constant(ops.terminator(ops.body(pad)).operands[0])
    expect(value == fill, f"it does not pad with {fill}")
    sides = graph.mixed_sizes(pad, "static_low", 1), graph.mixed_sizes(pad, "static_high", 2)
    batch, *spatial, channels = zip(*sides, strict=True)
    expect(batch == channels == (0, 0), "it pads the batch or the channels")
    pairs = zip(spatial, ops.attribute(op, "padding"), strict=True)
    return pad.operands[0], tuple((a + c, b + d) for (a, b), (c, d) in pairs)


def fold_padding(op: ir.Operation, graph: Graph) -> None:
    source, padding = padding_of(op, graph, 0)
    expect(is_static([width for pair in padding for width in pair]), "the widths are unknown")
    if ops.attribute(op, "kind") == "max":
        # A maximum skips its padding, which is the same if every window has something as great.
        reaches = zip(padding, ops.attribute(op, "extents"), strict=True)
        expect(all(max(pair) < extent for pair, extent in reaches), "a window is all padding")
        expect(set(ops.attribute(op, "dilations")) == {1}, "a window may be all padding")
        expect(is_static(graph.shape(source)[1:]), "it may be empty")
        expect(_is_rectified(source), "its input may be negative")
    op.operands[0] = source
    op.attributes["padding"] = to_attribute(padding)


def _is_rectified(value: ir.Value) -> bool:
    nest = ops.producer(value)
    if nest is None or nest.name != "linalg.generic":
        return False
    last = ops.producer(ops.terminator(ops.body(nest)).operands[value.result_number])
    return (
        last is not None
        and last.name == "arith.maximumf"
        and scalar_constant(last.operands[1]) == 0
    )
