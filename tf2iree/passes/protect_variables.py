"""`protect-variables`: a call that fails changes no variable."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree.mlir import ops
from tf2iree.passes.base import Pass, register_pass

_VIEWS = (
    "flow.tensor.bitcast",
    "flow.tensor.reshape",
    "tensor.bitcast",
    "tensor.cast",
    "tensor.collapse_shape",
    "tensor.expand_shape",
    "tensor.extract_slice",
    "tensor.reshape",
)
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
    """IREE removes every copy that it can see through, so this one hides behind a select."""
    from tf2iree import arrays as xp  # Slow to import, and seldom needed.

    uses = [(use.owner, use.operand_number) for use in load.result.uses]
    with xp.building(ir.InsertionPoint.after(load)), load.location:
        flag = xp.to_value(xp.constant(np.True_))
        hidden = ops.create("util.optimization_barrier", [flag], [flag.type]).result
        copy = xp.where(xp.from_value(hidden), xp.from_value(load.result), 0)
        value = xp.to_value(copy, load.result.type)
    for user, position in uses:
        user.operands[position] = value
