"""`tf-unwrap-optionals`: what a branch keeps for its gradient becomes a plain result."""

from __future__ import annotations

import numpy as np
from iree.compiler import ir

from tf2iree.dialects.tf import regions
from tf2iree.dialects.tf.expressions import constant
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Declined,
    Rewriter,
    apply_patterns,
    expect,
    pattern,
)
from tf2iree.mlir import ops, types

_WRAP, _NONE = "tf.OptionalFromValue", "tf.OptionalNone"
_PUSH, _POP = "tf.TensorListPushBack", "tf.TensorListPopBack"
_EITHER = "tf.OptionalOfEither"
"""Holds whichever of its operands is asked for. Branches share a slot for values of any kind."""


@pattern("tf.FakeParam")
def fill_fake_param(op: ir.Operation, rewriter: Rewriter) -> None:
    type_ = types.tensor_type(ops.attribute(op, "shape"), op.result.type.element_type)
    expect(_has_filler(type_), "its rank is unknown")
    rewriter.replace(op, _filler(type_, op))


@pattern("tf.OptionalGetValue")
def forward_value(op: ir.Operation, rewriter: Rewriter) -> None:
    contents = _contents(op.operands[0]) or {}
    expect(len(op.results) == 1 and _kind(op.result.type) in contents, "its value is not known")
    rewriter.replace(op, contents[_kind(op.result.type)])


def _kind(type_: ir.Type) -> ir.Type:
    """The type with only its dtype and its rank."""
    shape = () if types.is_variant(type_) else types.shape_of(type_)
    return types.tensor_type(shape and [None] * len(shape), type_.element_type)


def _contents(optional: ir.Value) -> dict[ir.Type, ir.Value] | None:
    """What the optional may hold, by kind; `None` if that is not known."""
    source = ops.producer(optional)
    if source is None or source.name not in (_WRAP, _NONE, _EITHER):
        return None
    if source.name == _WRAP and len(source.operands) != 1:
        return None
    contents = {_kind(value.type): value for value in source.operands}
    return contents if all(map(_has_filler, contents)) else None


def _either(values: list[ir.Value], type_: ir.Type) -> ir.Value:
    return ops.create(_WRAP if len(values) == 1 else _EITHER, values, [type_]).result


@pattern(*regions.BRANCHES)
def unwrap_in_branches(op: ir.Operation, rewriter: Rewriter) -> None:
    """Gives the branches a result for each kind of value that an optional result may hold."""
    changed = False
    for position in range(len(op.results)):
        blocks = ops.blocks(op)
        found = [_contents(regions.yielded(block)[position]) for block in blocks]
        branches = [each for each in found if each is not None]
        examples = {kind: value.type for each in branches for kind, value in each.items()}
        if len(branches) < len(blocks) or not examples or not ops.is_used(op.results[position]):
            continue
        for block, own in zip(blocks, branches, strict=True):
            end = ops.terminator(block)
            added = [
                own[kind] if kind in own else _filler(examples[kind], end) for kind in examples
            ]
            regions.set_yielded(block, [*end.operands, *added])
        count, changed = len(op.results), True
        op = regions.rebuild(op, list(op.operands), range(count), list(examples))
        with ir.InsertionPoint.after(op), op.location:
            either = _either(list(op.results)[count:], op.results[position].type)
        op.results[position].replace_all_uses_with(either)
    expect(changed, "it gives no optional whose contents are known")


@pattern(_POP)
def unwrap_in_list(pop: ir.Operation, rewriter: Rewriter) -> None:
    """Gives the loops that push and pop optionals a list for each kind of value that they hold."""
    item = pop.results[1]
    expect(types.is_variant(item.type) and ops.is_used(item), "it gives no optional")
    if (push := _push_of(pop)) is None:
        raise Declined("its list is not filled by one earlier loop")
    kinds = list(_contents(push.operands[1]) or ())
    expect(kinds, "the contents of its items are not known")
    variant, items = pop.results[0].type, []
    for kind in kinds:
        dtype = {"element_dtype": kind.element_type}
        with ir.InsertionPoint(push.parent), push.location:
            unknown = constant(-1).value  # As the items' shape, and as the greatest length.
            empty = ops.create("tf.EmptyTensorList", [unknown, unknown], [variant], **dtype).result
        value = (_contents(push.operands[1]) or {})[kind]
        full = _carry_beside(push, empty, value, [variant], dtype)[0]
        items.append(_carry_beside(pop, full, unknown, [variant, kind], dtype)[1].results[1])
    with ir.InsertionPoint.after(pop), pop.location:
        item.replace_all_uses_with(_either(items, item.type))


def _push_of(pop: ir.Operation) -> ir.Operation | None:
    """The push in an earlier loop that alone fills the list, if each runs once an iteration."""
    if (position := _carried_position(pop)) is None:
        return None
    full = pop.parent.operands[position]
    if (forward := ops.producer(full)) is None or forward.name != regions.LOOP:
        return None
    position = ir.OpResult(full).result_number
    start = ops.producer(forward.operands[position])
    push = ops.producer(regions.yielded(ops.body(forward, 1))[position])
    if start and start.name == "tf.EmptyTensorList" and push and push.name == _PUSH:
        return push if _carried_position(push) == position else None
    return None


def _carried_position(op: ir.Operation) -> int | None:
    """Where the enclosing loop carries the list that the op alone updates."""
    if op.parent.name != regions.LOOP:
        return None
    body = ops.body(op.parent, 1)
    steps = list(zip(body.arguments, regions.yielded(body), strict=True))
    step = op.operands[0], op.results[0]
    return steps.index(step) if step in steps else None


def _carry_beside(
    op: ir.Operation,
    initial: ir.Value,
    operand: ir.Value,
    results: list[ir.Type],
    attributes: dict[str, ir.Type],
) -> tuple[ir.Value, ir.Operation]:
    """Makes the op's loop carry one more list, with a copy of the op. Gives the last list too."""
    loop = op.parent
    condition, body = ops.blocks(loop)
    condition.add_argument(initial.type, op.location)
    with ir.InsertionPoint(op), op.location:
        current = body.add_argument(initial.type, op.location)
        copy = ops.create(op.name, [current, operand], results, **attributes)
    regions.set_yielded(body, [*regions.yielded(body), copy.results[0]])
    kept = range(len(loop.results))
    return regions.rebuild(loop, [*loop.operands, initial], kept, [initial.type]).results[-1], copy


def _has_filler(type_: ir.Type) -> bool:
    is_plain = types.dtype_of(type_) is not None and types.shape_of(type_) is not None
    return is_plain or types.is_variant(type_)


def _filler(type_: ir.Type, before: ir.Operation) -> ir.Value:
    with ir.InsertionPoint(before), before.location:
        if (dtype := types.dtype_of(type_)) is None:  # Nested conditions nest their optionals.
            return ops.create(_NONE, [], [type_]).result
        shape = [size or 0 for size in types.shape_of(type_) or ()]
        return constant(np.broadcast_to(np.zeros((), dtype), shape), dtype).value


@register_pass
class UnwrapOptionals(RewritePass):
    """Removes the optionals through which `tf.cond` hands values to its gradient.

    One branch yields `tf.OptionalFromValue(%x)` and the other `tf.OptionalNone`. They now yield
    `%x` and zeros that nothing reads, and `tf.OptionalGetValue` gives way to that result.
    A list in which a loop stacks optionals for its gradient becomes lists of what they hold.
    `tf.FakeParam`, which stands for such zeros under `jit_compile`, becomes them.
    """

    name = "tf-unwrap-optionals"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        patterns = [fill_fake_param, unwrap_in_branches, unwrap_in_list, forward_value]
        apply_patterns(module, patterns, backwards=True)
