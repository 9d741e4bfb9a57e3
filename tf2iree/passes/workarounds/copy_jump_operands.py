"""`copy-jump-operands`: each tensor that a jump hands on has no other use."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.arrays.copies import opaque_copy
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops


@register_pass
@dataclass(frozen=True)
class CopyJumpOperands(Pass):
    """Gives each jump its own copy of every tensor that it hands on.

    IREE chooses a kind of memory for each tensor by its uses. It may choose one for a tensor that
    is also returned, say, and another for the block's argument, and then fails with a "type
    mismatch" for that argument or for a variable. `guard-carried-tensors` prevents the common
    cases. This pass runs only after that failure, since a loop then copies all that it carries at
    each step.
    """

    name = "copy-jump-operands"

    def run(self, module: ir.Module) -> None:
        for jump in ops.host_ops(module.operation):
            for position, value in enumerate(jump.operands if len(jump.successors) else ()):
                if isinstance(value.type, ir.RankedTensorType):
                    with jump.location:
                        jump.operands[position] = opaque_copy(value, ir.InsertionPoint(jump))
