"""Editing `tf.IfRegion`, `tf.CaseRegion` and `tf.WhileRegion`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from iree.compiler import ir

from tf2iree.mlir import ops

MAX_DEPTH = 64
"""Of control flow and calls within one another."""

BRANCHES = ("tf.IfRegion", "tf.CaseRegion")
LOOP = "tf.WhileRegion"
CONTROL_FLOW = (*BRANCHES, LOOP)


@contextmanager
def new_block(region: ir.Region, types: Sequence[ir.Type] = ()) -> Iterator[list[ir.Value]]:
    """Inserts into a new block of the region, and gives its arguments."""
    block = region.blocks.append(*types)
    with ir.InsertionPoint(block):
        yield list(block.arguments)


def yielded(block: ir.Block) -> list[ir.Value]:
    return list(ops.terminator(block).operands)


def set_yielded(block: ir.Block, values: Sequence[ir.Value]) -> None:
    end = ops.terminator(block)
    with ir.InsertionPoint(end), end.location:
        ops.create(end.name, values)
    end.erase()


def rebuild(
    op: ir.Operation,
    operands: Sequence[ir.Value],
    kept: Sequence[int],
    added: Sequence[ir.Type] = (),
) -> ir.Operation:
    """Replaces the op by one with its regions, the results in `kept`, and then `added` ones."""
    results = list(op.results)
    new = ir.Operation.create(
        op.name,
        [*(results[position].type for position in kept), *added],
        list(operands),
        dict(op.attributes),
        regions=len(op.regions),
        loc=op.location,
        ip=ir.InsertionPoint(op),
    ).operation
    ops.move_regions(op, new)
    for position, result in zip(kept, new.results, strict=False):
        results[position].replace_all_uses_with(result)
    op.erase()
    return new


def splice(block: ir.Block, op: ir.Operation) -> list[ir.Operation]:
    """Replaces the op by the block's ops, and its results by what the block yields."""
    *moved, end = ops.block_ops(block)
    for inner in moved:
        inner.move_before(op)
    values = list(end.operands)
    end.erase()
    ops.replace(op, values)
    return moved


def rotate(loop: ir.Operation) -> list[ir.Operation]:
    """Moves a loop's condition to before the loop and to the end of its body.

    The loop then carries the condition's value. Returns the ops that stand for the old loop.
    """
    condition, body = ops.blocks(loop)

    def evaluate(
        values: Sequence[ir.Value], before: ir.Operation
    ) -> tuple[list[ir.Operation], ir.Value]:
        copy = loop.clone(ir.InsertionPoint(loop)).operation
        block = ops.body(copy)
        for argument, value in zip(block.arguments, values, strict=True):
            argument.replace_all_uses_with(value)
        *moved, end = ops.block_ops(block)
        for op in moved:
            op.move_before(before)
        result = end.operands[0]
        copy.erase()
        return moved, result

    moved, first = evaluate(list(loop.operands), loop)
    _, following = evaluate(yielded(body), ops.terminator(body))
    set_yielded(body, [*yielded(body), following])
    body.add_argument(first.type, loop.location)
    set_yielded(condition, [condition.add_argument(first.type, loop.location)])
    for op in reversed(ops.block_ops(condition)[:-1]):
        op.erase()
    kept = range(len(loop.results))
    return [*moved, rebuild(loop, [*loop.operands, first], kept, [first.type])]
