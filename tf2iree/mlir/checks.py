"""Run-time errors."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.mlir import ops

_INVALID_ARGUMENT = 3
MAY_WAIT = "tf2iree.may_wait"
"""Marks a check on which no later op relies, so that it may be made later."""


def fail_unless(condition: ir.Value, message: str, *, may_wait: bool = False) -> None:
    """Fails the call with the message, unless the `i1` holds.

    A status that is selected would be shorter, but IREE refuses one that it can prove to be OK.
    """
    check = ops.create("scf.if", [condition], regions=2)
    if may_wait:
        check.attributes[MAY_WAIT] = ir.UnitAttr.get()
    passed, failed = check.regions
    with ir.InsertionPoint(passed.blocks.append()):
        ops.create("scf.yield")
    with ir.InsertionPoint(failed.blocks.append()):
        status = ops.integer(_INVALID_ARGUMENT, ir.IntegerType.get_signless(32))
        ops.create("util.status.check_ok", [status], message=message)
        ops.create("scf.yield")


def is_check(op: ir.Operation) -> bool:
    """Whether the op does nothing but perhaps fail the call."""
    if op.name != "scf.if" or op.results:
        return op.name == "util.status.check_ok"
    inner = [each.name for each in ops.walk(op) if each.name not in ("arith.constant", "scf.yield")]
    return inner == ["util.status.check_ok"]


def steps_from_read(check: ir.Operation) -> list[ir.Operation]:
    """The ops from a read to its check, in order; none if anything else needs them."""
    steps = [check]
    while steps[0].name != "tensor.extract":
        producers = [ops.producer(value) for value in steps[0].operands]
        varying = [op for op in producers if op is None or op.name != "arith.constant"]
        if len(varying) != 1 or (op := varying[0]) is None or op.block != check.block:
            return []
        if len(op.results) != 1 or ops.users(op.result) != steps[:1]:
            return []
        steps.insert(0, op)
    return steps
