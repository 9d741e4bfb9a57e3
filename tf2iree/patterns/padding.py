"""Moves padding with zeros into the window op that reads it."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.mlir import ops
from tf2iree.mlir.attributes import to_attribute
from tf2iree.patterns.graph import Graph, expect
from tf2iree.patterns.nests import scalar_constant


def fold_padding(op: ir.Operation, graph: Graph) -> None:
    pad = ops.producer(op.operands[0])
    expect(pad is not None and pad.name == "tensor.pad", "its input is not padded")
    assert pad is not None
    expect(len(pad.operands) == 1, "the widths are unknown")
    expect(
        scalar_constant(ops.terminator(ops.body(pad)).operands[0]) == 0, "it does not pad with 0"
    )
    widths = zip(ops.attribute(pad, "static_low"), ops.attribute(pad, "static_high"), strict=True)
    batch, *spatial, channels = widths
    expect(batch == channels == (0, 0), "it pads the batch or the channels")
    own = ops.attribute(op, "padding")
    padding = [(a + c, b + d) for (a, b), (c, d) in zip(spatial, own, strict=True)]
    if ops.attribute(op, "kind") == "max":
        # A maximum skips its padding, which is the same if every window has something as great.
        reaches = zip(padding, ops.attribute(op, "extents"), strict=True)
        expect(all(max(pair) < extent for pair, extent in reaches), "a window is all padding")
        expect(set(ops.attribute(op, "dilations")) == {1}, "a window may be all padding")
        expect(all(isinstance(n, int) for n in graph.shape(pad.operands[0])[1:]), "it may be empty")
        expect(_is_rectified(pad.operands[0]), "its input may be negative")
    op.operands[0] = pad.operands[0]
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
