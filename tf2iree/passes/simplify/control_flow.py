"""The patterns that simplify the branches and loops of `tf` IR."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.dialects.tf import regions
from tf2iree.ir import (
    Rewriter,
    expect,
    expect_constant,
    pattern,
)
from tf2iree.ir.analysis import effects
from tf2iree.mlir import ops


@pattern(*regions.BRANCHES)
def take_constant_branch(op: ir.Operation, rewriter: Rewriter) -> None:
    blocks = ops.blocks(op)
    selector = expect_constant(op.operands[0], "its condition is not constant")
    expect(selector.size == 1, "its condition is not a scalar")
    index = int(not selector.item()) if op.name == "tf.IfRegion" else selector.item()
    regions.splice(blocks[index if 0 <= index < len(blocks) else -1], op)


@pattern(*regions.BRANCHES)
def forward_common_results(op: ir.Operation, rewriter: Rewriter) -> None:
    """Uses the outer value in place of a result that all branches yield alike."""
    rows = zip(op.results, *map(regions.yielded, ops.blocks(op)), strict=True)
    common = {
        result: first
        for result, first, *others in rows
        if others and all(other == first for other in others) and ops.is_used(result)
    }
    expect(common, "its branches differ in every result")
    for result, value in common.items():
        result.replace_all_uses_with(value)


@pattern(regions.LOOP)
def forward_invariants(loop: ir.Operation, rewriter: Rewriter) -> None:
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
    expect(changed, "it changes all that it carries")


@pattern(*regions.BRANCHES)
def drop_unused_results(op: ir.Operation, rewriter: Rewriter) -> None:
    kept = [position for position, result in enumerate(op.results) if ops.is_used(result)]
    expect(len(kept) < len(op.results), "all its results are used")
    for block in ops.blocks(op):
        values = regions.yielded(block)
        regions.set_yielded(block, [values[position] for position in kept])
    regions.rebuild(op, list(op.operands), kept)


@pattern(regions.LOOP)
def drop_unused_carried_values(loop: ir.Operation, rewriter: Rewriter) -> None:
    """Drops those that no result, condition or effect needs, even through other carried values."""
    kept = sorted(_needed_positions(loop))
    expect(len(kept) < len(loop.results), "all that it carries is needed")
    condition, body = ops.blocks(loop)
    initial, following = list(loop.operands), regions.yielded(body)
    regions.set_yielded(body, [following[position] for position in kept])
    for position in sorted(set(range(len(initial))).difference(kept), reverse=True):
        for block in (condition, body):
            # Only dead ops still use it.
            block.arguments[position].replace_all_uses_with(initial[position])
            block.erase_argument(position)
    regions.rebuild(loop, [initial[position] for position in kept], kept)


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
        unvisited += ops.used_values(op)
    needed, visited = set(), set()
    while unvisited:
        value = unvisited.pop()
        if value in positions and positions[value] not in needed:
            needed.add(positions[value])
            unvisited.append(following[positions[value]])
        elif value in producers and producers[value] not in visited:
            visited.add(producers[value])
            unvisited += ops.used_values(producers[value])
    return needed
