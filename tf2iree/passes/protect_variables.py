"""`protect-variables`: a call that fails changes no variable."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.mlir import ops, storage
from tf2iree.passes.base import Pass, register_pass

_VIEWS = (*storage.VIEWS, "tensor.extract_slice")
_READERS = ("func.return", "tensor.dim", "tensor.extract", "tensor.pad", "util.global.store")


@register_pass
@dataclass(frozen=True)
class ProtectVariables(Pass):
    """Copies a variable if it may be updated in place before a run-time check has passed.

    IREE writes `tensor.insert_slice`, scatters and loop results straight into a loaded global,
    ahead of the store. A check that failed after that would leave the variable changed. Where all
    checks come first, as they do for most updates, nothing is copied.
    """

    name = "protect-variables"

    def run(self, module: ir.Module) -> None:
        for function in ops.functions(module).values():
            body = ops.block_ops(ops.body(function)) if len(function.regions[0].blocks) else []
            stored = {ops.attribute(op, "global") for op in body if op.name == "util.global.store"}
            last_check = next(filter(_may_fail, reversed(body)), None) if stored else None
            if last_check is None:
                continue
            early = body[: body.index(last_check) + 1]
            at_risk = {*early, *(inner for op in early for inner in ops.walk(op))}
            loads = [op for op in early if op.name == "util.global.load"]
            exposed = [op for op in loads if not at_risk.isdisjoint(_writers(op.result))]
            for load in exposed:
                if ops.attribute(load, "global") in stored:
                    _copy(load)


def _may_fail(op: ir.Operation) -> bool:
    return any(each.name in ("util.status.check_ok", "func.call") for each in (op, *ops.walk(op)))


def _writers(value: ir.Value) -> Iterator[ir.Operation]:
    """The ops that may overwrite the value's storage."""
    for use in value.uses:
        user = use.owner.operation
        if user.name in _VIEWS:
            yield from _writers(user.result)
        elif not _only_reads(user, use.operand_number):
            yield user


def _only_reads(op: ir.Operation, operand: int) -> bool:
    if op.name.startswith("linalg.") and "operandSegmentSizes" in op.attributes:
        return operand < ops.attribute(op, "operandSegmentSizes")[0]
    if op.name == "tensor.insert_slice":
        return operand == 0
    return op.name in _READERS or op.name.startswith("nn.")


def _copy(load: ir.Operation) -> None:
    from tf2iree.arrays.copies import opaque_copy  # Slow to import, and seldom needed.

    uses = [(use.owner, use.operand_number) for use in load.result.uses]
    with load.location:
        value = opaque_copy(load.result, ir.InsertionPoint.after(load))
    for user, position in uses:
        user.operands[position] = value
