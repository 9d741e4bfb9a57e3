"""`fold-slices`: a slice of what was just joined reads the parts instead."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays.reshaping import assume_reshape
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import Rewriter, expect, pattern
from tf2iree.ir.analysis.pieces import Piece, are_equal, pieces_of
from tf2iree.mlir import ops


def _slices_an_update(op: ir.Operation) -> bool:
    return ops.is_result_of(op.operands[0], "tensor.insert_slice")


@pattern("tensor.extract_slice", where=_slices_an_update)
def slice_of_joined(op: ir.Operation, rewriter: Rewriter) -> None:
    pieces, shape = pieces_of(op.result, rewriter), rewriter.shape(op.result)
    expect(pieces and pieces[0].source != op.result, "its parts are not known")
    expect(all(each.source != op.operands[0] for each in pieces), "its parts are not known")
    source = pieces[0].source
    if all(_is_in_place(each, source, shape, rewriter) for each in pieces):
        rewriter.replace(op, rewriter.array(source), reshapes=True)
        return
    is_whole = (_has_shape(each.source, each.source_shape, rewriter) for each in pieces)
    expect(all(is_whole), "it would copy parts of parts")
    parts = [assume_reshape(rewriter.array(each.source), each.shape) for each in pieces]
    joined = xp.empty(shape, parts[0].dtype)
    for each, part in zip(pieces, parts, strict=True):
        joined = xp.update_slice(joined, part, each.start)
    rewriter.replace(op, joined, reshapes=True)


def _is_in_place(piece: Piece, source: ir.Value, shape: xp.Shape, rewriter: Rewriter) -> bool:
    """Whether the piece lies where it does in the source, which has this shape."""
    if piece.source != source or not _has_shape(source, shape, rewriter):
        return False
    starts = zip(piece.start, piece.source_start, strict=True)
    axes = enumerate(zip(piece.source_axes, piece.shape, strict=True))
    is_in_order = all(own == axis or length == 1 for axis, (own, length) in axes)
    return is_in_order and all(are_equal(a, b, rewriter) for a, b in starts)


def _has_shape(value: ir.Value, shape: xp.Shape, rewriter: Rewriter) -> bool:
    own = rewriter.shape(value)
    pairs = zip(own, shape, strict=False)
    return len(own) == len(shape) and all(are_equal(a, b, rewriter) for a, b in pairs)


@register_pass
class FoldSlices(RewritePass):
    """Replaces a slice of a concatenation with the parts that it covers.

        concat(cache, new)[:-1]    becomes    cache

    A text generator joins each step's keys to its cache, and cuts the two apart again to update it.
    After this, nothing copies the cache.
    """

    name = "fold-slices"
    stage = "optimize"
    patterns = (slice_of_joined,)
