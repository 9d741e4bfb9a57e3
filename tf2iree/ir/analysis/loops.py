"""What the body of a counted loop reads at each step."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.arrays import Size, sizes
from tf2iree.ir.matching import expect, expect_producer
from tf2iree.ir.rewriter import Rewriter
from tf2iree.mlir import ops


def offset_at(index: ir.Value, loop: ir.Operation, rewriter: Rewriter, step: Size) -> Size:
    """An `index` of the loop's body, if the loop's own index is `step`."""
    if index == ops.body(loop).arguments[0]:
        return step
    if not ops.is_inside(index, loop) or ops.is_result_of(index, "arith.constant"):
        return rewriter.size(index)
    op = expect_producer(index, "arith.addi", "arith.muli", otherwise="an index is not linear")
    parts = (offset_at(operand, loop, rewriter, step) for operand in op.operands)
    return sizes.total(parts) if op.name == "arith.addi" else sizes.product(parts)


def item_index(op: ir.Operation, whole: ir.Value, rewriter: Rewriter) -> ir.Value | int:
    """The index of the one entry along the first axis of `whole` that a slice op takes or puts."""
    operands = 2 if op.name == "tensor.insert_slice" else 1
    first, *others = ops.attribute(op, "static_offsets")
    count, *box = rewriter.mixed_sizes(op, "static_sizes", operands + 1)
    is_dense = set(ops.attribute(op, "static_strides")) == {1} and not any(others)
    expect(is_dense and count == 1 and tuple(box) == rewriter.shape(whole)[1:], "it slices an item")
    return op.operands[operands] if first < 0 else first
