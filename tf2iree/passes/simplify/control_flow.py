"""Simplifies branches and loops. Each function says whether it changed one."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.dialects.tf import effects, regions
from tf2iree.dialects.tf.expressions import constant_value
from tf2iree.mlir import ops


def prune(block: ir.Block) -> bool:
    """Erases dead ops. More may be dead after a branch or loop has lost a value."""
    changed = False
    for op in reversed(ops.block_ops(block)[:-1]):
        if not any(map(ops.is_used, op.results)) and not effects.has_effect(op):
            op.erase()
        elif op.name in regions.CONTROL_FLOW:
            for inner in ops.blocks(op):
                changed |= prune(inner)
            drop = _drop_unused_carried_values if op.name == regions.LOOP else _drop_unused_results
            changed |= drop(op)
    return changed


def fold_branches(op: ir.Operation) -> bool:
    """Keeps only the branch that a constant takes; forwards what all branches yield alike."""
    blocks = ops.blocks(op)
    if (selector := constant_value(op.operands[0])) is not None and selector.size == 1:
        index = int(not selector.item()) if op.name == "tf.IfRegion" else selector.item()
        regions.splice(blocks[index if 0 <= index < len(blocks) else -1], op)
        return True
    changed = False
    for result, first, *others in zip(op.results, *map(regions.yielded, blocks), strict=True):
        if others and all(other == first for other in others) and ops.is_used(result):
            result.replace_all_uses_with(first)
            changed = True
    return changed


def forward_invariants(loop: ir.Operation) -> bool:
    """Uses the initial value in place of one that the loop passes on unchanged."""
    condition, body = ops.blocks(loop)
    if len(ending := regions.yielded(condition)) > 1:  # The rest repeat the block's arguments.
        regions.set_yielded(condition, ending[:1])
    changed = False
    for initial, following, *aliases in zip(
        list(loop.operands),
        regions.yielded(body),
        body.arguments,
        condition.arguments,
        loop.results,
        strict=True,
    ):
        if following in (aliases[0], initial):
            for alias in filter(ops.is_used, aliases):
                alias.replace_all_uses_with(initial)
                changed = True
    return changed


def _drop_unused_results(op: ir.Operation) -> bool:
    """Of branches. The caller then removes the ops that computed them."""
    kept = [position for position, result in enumerate(op.results) if ops.is_used(result)]
    if len(kept) == len(op.results):
        return False
    for block in ops.blocks(op):
        values = regions.yielded(block)
        regions.set_yielded(block, [values[position] for position in kept])
    regions.rebuild(op, list(op.operands), kept)
    return True


def _drop_unused_carried_values(loop: ir.Operation) -> bool:
    """Those that no result, condition or effect needs, even through other carried values."""
    kept = sorted(_needed_positions(loop))
    if len(kept) == len(loop.results):
        return False
    condition, body = ops.blocks(loop)
    initial, following = list(loop.operands), regions.yielded(body)
    regions.set_yielded(body, [following[position] for position in kept])
    for position in sorted(set(range(len(initial))).difference(kept), reverse=True):
        for block in (condition, body):
            # Only dead ops still use it.
            block.arguments[position].replace_all_uses_with(initial[position])
            block.erase_argument(position)
    regions.rebuild(loop, [initial[position] for position in kept], kept)
    return True


def _needed_positions(loop: ir.Operation) -> set[int]:
    condition, body = ops.blocks(loop)
    following = regions.yielded(body)
    positions = {argument: position for position, argument in enumerate(body.arguments)}
    producers = {result: op for op in ops.block_ops(body) for result in op.results}
    unvisited = [
        argument
        for argument, *others in zip(body.arguments, condition.arguments, loop.results, strict=True)
        if any(map(ops.is_used, others))
    ]
    for op in filter(effects.has_effect, ops.block_ops(body)):
        unvisited += _inputs(op)
    needed, visited = set(), set()
    while unvisited:
        value = unvisited.pop()
        if value in positions and positions[value] not in needed:
            needed.add(positions[value])
            unvisited.append(following[positions[value]])
        elif value in producers and producers[value] not in visited:
            visited.add(producers[value])
            unvisited += _inputs(producers[value])
    return needed


def _inputs(op: ir.Operation) -> list[ir.Value]:
    return [operand for each in (op, *ops.walk(op)) for operand in each.operands]
