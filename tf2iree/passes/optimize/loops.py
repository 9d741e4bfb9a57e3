"""Counted loops: what their bodies read at each step, and what can move out of them."""

from __future__ import annotations

import string
from contextlib import suppress

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Size, sizes, symbolic
from tf2iree.dialects import nn
from tf2iree.dialects.nn.contraction import split_subscripts
from tf2iree.ir.rewriter import RESHAPES, Declined, Graph, expect, is_pure
from tf2iree.mlir import ops


def offset_at(index: ir.Value, loop: ir.Operation, graph: Graph, step: Size) -> Size:
    """An `index` of the loop's body, if the loop's own index is `step`."""
    if index == ops.body(loop).arguments[0]:
        return step
    op = ops.producer(index)
    if not ops.is_inside(index, loop) or (op is not None and op.name == "arith.constant"):
        return graph.size(index)
    expect(op is not None and op.name in ("arith.addi", "arith.muli"), "an index is not linear")
    assert op is not None
    parts = (offset_at(operand, loop, graph, step) for operand in op.operands)
    return sizes.total(parts) if op.name == "arith.addi" else sizes.product(parts)


def item_index(op: ir.Operation, whole: ir.Value, graph: Graph) -> ir.Value | int:
    """The index of the one entry along the first axis of `whole` that a slice op takes or puts."""
    operands = 1 + (op.name == "tensor.insert_slice")
    first, *others = ops.attribute(op, "static_offsets")
    count, *box = graph.mixed_sizes(op, "static_sizes", operands + 1)
    is_dense = set(ops.attribute(op, "static_strides")) == {1} and not any(others)
    expect(is_dense and count == 1 and tuple(box) == graph.shape(whole)[1:], "it slices an item")
    return op.operands[operands] if first < 0 else first


def hoist_invariants(loop: ir.Operation, graph: Graph) -> None:
    expect(is_pure(loop), "it has checks")
    for op in ops.block_ops(ops.body(loop))[:-1]:
        used = [value for each in (op, *ops.walk(op)) for value in each.operands]
        if not any(ops.is_inside(value, loop) and not ops.is_inside(value, op) for value in used):
            op.move_before(loop)


def hoist_projections(loop: ir.Operation, graph: Graph) -> None:
    expect(is_pure(loop), "it has checks")
    for op in ops.block_ops(ops.body(loop)):
        if op.name == "nn.contract":
            with suppress(Declined):
                _hoist_projection(op, loop, graph)


def _hoist_projection(op: ir.Operation, loop: ir.Operation, graph: Graph) -> None:
    left, right, output = split_subscripts(ops.attribute(op, "subscripts"))
    expect(not ops.is_inside(op.operands[1], loop), "its weights change")
    read = ops.producer(op.operands[0])
    while read is not None and read.name in RESHAPES:
        read = ops.producer(read.operands[0])
    expect(read is not None and read.name == "tensor.extract_slice", "it reads no sequence")
    assert read is not None
    sequence, item = read.operands[0], graph.shape(op.operands[0])
    index, length = item_index(read, sequence, graph), graph.shape(sequence)[0]
    expect(not ops.is_inside(sequence, loop) and not isinstance(index, int), "it reads no sequence")
    expect(length == graph.size(loop.operands[1]), "the loop may not need the whole sequence")
    expect(item == graph.shape(sequence)[1:], "it reshapes the items")
    time = next(letter for letter in string.ascii_letters if letter not in left + right)
    with graph.before(loop, op.location):
        subscripts = f"{time}{left},{right}->{time}{output}"
        projected = nn.contract(subscripts, graph.array(sequence), graph.array(op.operands[1]))
    with graph.before(op):
        graph.replace(op.result, xp.slice_axis(projected, 0, symbolic.of_value(index), 1))
