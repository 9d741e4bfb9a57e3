"""Moves padding with zeros into the window op that reads it."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.arrays.values import is_static
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    expect,
    pattern,
    set_attribute,
)
from tf2iree.ir.analysis.nests import scalar_constant
from tf2iree.ir.analysis.padding import padding_of
from tf2iree.mlir import ops


@pattern("nn.conv", "nn.depthwise", "nn.pool")
def fold_padding(op: ir.Operation, rewriter: Rewriter) -> None:
    source, padding = padding_of(op, rewriter, 0)
    expect(is_static([width for pair in padding for width in pair]), "the widths are unknown")
    if ops.attribute(op, "kind") == "max":
        # A maximum skips its padding, which is the same if every window has something as great.
        reaches = zip(padding, ops.attribute(op, "extents"), strict=True)
        expect(all(max(pair) < extent for pair, extent in reaches), "a window is all padding")
        expect(set(ops.attribute(op, "dilations")) == {1}, "a window may be all padding")
        expect(is_static(rewriter.shape(source)[1:]), "it may be empty")
        expect(_is_rectified(source), "its input may be negative")
    op.operands[0] = source
    set_attribute(op, "padding", padding)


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


@register_pass
class FoldPadding(RewritePass):
    """Folds padding with zeros, such as Keras's `ZeroPadding2D`, into the window op after it.

    A maximum takes it only behind a ReLU, where the zeros cannot change the result.
    """

    name = "fold-padding"
    stage = "optimize"
    patterns = (fold_padding,)
