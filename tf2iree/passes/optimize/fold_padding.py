"""Moves padding with zeros into the window op that reads it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Shape, Size
from tf2iree.arrays.values import is_static
from tf2iree.dialects.nn.pooling import neutral
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    expect,
    pattern,
    set_attribute,
)
from tf2iree.ir.analysis.padding import padding_of
from tf2iree.mlir import ops


@pattern("nn.conv", "nn.depthwise", "nn.pool")
def fold_padding(op: ir.Operation, rewriter: Rewriter) -> None:
    source, padding = padding_of(op, rewriter, 0)
    expect(is_static([width for pair in padding for width in pair]), "the widths are unknown")
    if ops.attribute(op, "kind") == "max":
        reaches = zip(padding, ops.attribute(op, "extents"), strict=True)
        expect(all(max(pair) < extent for pair, extent in reaches), "a window is all padding")
        expect(set(ops.attribute(op, "dilations")) == {1}, "a window may be all padding")
        space = rewriter.shape(source)[1:-1]
        expect(is_static(space) and 0 not in space, "it may be empty")
        _raise_to_zero_at_the_edges(op, rewriter, space, padding)
    op.operands[0] = source
    set_attribute(op, "padding", padding)


def _raise_to_zero_at_the_edges(
    pool: ir.Operation, rewriter: Rewriter, space: Shape, padding: Sequence[tuple[Size, Size]]
) -> None:
    """A maximum skips its own padding, so the zeros must count afterwards."""
    own, strides, extents = (ops.attribute(pool, key) for key in ("padding", "strides", "extents"))
    with xp.building(ir.InsertionPoint.after(pool)):
        y = rewriter.array(pool.result)
        for axis, size in enumerate(space):
            before, after = map(int, padding[axis])
            starts = np.arange(int(y.shape[1 + axis])) * strides[axis] - before
            has_zeros = (starts < 0) & (before > own[axis][0])
            has_zeros |= (starts + extents[axis] > int(size)) & (after > own[axis][1])
            least = np.where(has_zeros, 0, neutral("max", y)).astype(y.dtype)
            if has_zeros.any():
                y = xp.maximum(y, xp.constant(least.reshape(-1, *[1] * (len(space) - axis))))
        rewriter.replace(pool.result, y)


@register_pass
class FoldPadding(RewritePass):
    """Folds padding with zeros, such as Keras's `ZeroPadding2D`, into the window op after it."""

    name = "fold-padding"
    stage = "optimize"
    patterns = (fold_padding,)
