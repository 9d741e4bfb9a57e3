"""`fence-updates`: a tensor's old elements are read before it is updated in place."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.arrays.copies import fence_operand
from tf2iree.framework.base import Pass
from tf2iree.framework.native import run_native
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import aliasing, ops
from tf2iree.mlir.aliasing import Use, is_remade_for_each_write

_INSERT = "tensor.insert_slice"


@register_pass
@dataclass(frozen=True)
class FenceUpdates(Pass):
    """Puts a barrier on a value that is inserted into a tensor with other uses.

    IREE has a dispatch write its result straight to where it is inserted, even if that dispatch or
    a later one still reads the old elements, as in `x[1] = x[1, ::-1]`. To that end it also moves
    ahead all that the tensor is made from. So the value gets a barrier too where an update among
    those ops could pass one of its readers.
    """

    name = "fence-updates"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        targets = (aliasing.origin(insert.operands[1]) for insert in ops.walk(module, _INSERT))
        if not all(ops.is_result_of(x, _INSERT) or is_remade_for_each_write(x) for x in targets):
            run_native("func.func(cse)", module)  # IREE will merge equal values too.
        for function in ops.functions(module).values():
            for insert in dict.fromkeys([*_inserts_at_risk(function), *_hasty_inserts(function)]):
                fence_operand(insert, 0)


def _inserts_at_risk(function: ir.Operation) -> list[ir.Operation]:
    """The inserts into a tensor that has other uses, and those that go on from one of them.

    IREE moves a whole chain of inserts ahead, to where the last one's value is computed.
    """
    found: dict[ir.Value, ir.Operation] = {}
    for insert in (op for op in ops.host_ops(function) if op.name == _INSERT):
        if aliasing.origin(insert.operands[1]) in found or _other_uses(Use(insert, 1)):
            found[insert.result] = insert
    return [insert for insert in found.values() if not _is_dispatched_alone(insert)]


def _hasty_inserts(function: ir.Operation) -> Iterator[ir.Operation]:
    """Yields the inserts that would take an update with them as they move, but not its readers."""
    inserts = [op for op in ops.host_ops(function) if op.name == _INSERT]
    for block in dict.fromkeys(insert.block for insert in inserts):
        block_ops = ops.block_ops(block)
        bits = {op: 1 << n for n, op in enumerate(block_ops)}  # A set of ops is a sum of these.
        needs: dict[ir.Value, int] = {}
        at_risk = 0
        for op in block_ops:
            needed = functools.reduce(int.__or__, (needs.get(x, 0) for x in ops.used_values(op)), 0)
            needs.update(dict.fromkeys(op.results, needed | bits[op]))
            moved = needed & ~needs.get(op.operands[0], 0) if op.name == _INSERT else 0
            if moved & at_risk and not _is_dispatched_alone(op):
                yield op
            readers = [use.op for each in aliasing.overwritten(op) for use in _other_uses(each)]
            if any(not bits.get(reader, 0) & needed for reader in readers):
                at_risk |= bits[op]


def _other_uses(target: Use) -> list[Use]:
    tensor = aliasing.origin(target.value)
    uses = () if is_remade_for_each_write(tensor) else aliasing.uses(tensor)
    return [use for use in uses if use != target and use.op.name != "util.optimization_barrier"]


def _is_dispatched_alone(insert: ir.Operation) -> bool:
    """Whether a kernel's result goes into some columns of several rows, which takes a dispatch."""
    if not ops.is_result_of(aliasing.origin(insert.operands[0]), "flow.dispatch"):
        return False
    part, whole = ops.attribute(insert, "static_sizes"), insert.result.type.shape
    return any(size > 1 for size in part[:-1]) and 0 <= part[-1] < whole[-1]
