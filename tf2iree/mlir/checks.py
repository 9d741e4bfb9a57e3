"""Run-time errors."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.mlir import ops

_INVALID_ARGUMENT = 3


def fail_unless(condition: ir.Value, message: str) -> None:
    """Fails the call with the message, unless the `i1` holds.

    A status that is selected would be shorter, but IREE refuses one that it can prove to be OK.
    """
    passed, failed = ops.create("scf.if", [condition], regions=2).regions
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
