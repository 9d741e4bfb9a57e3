"""`fence-adjacent-fills`: two updates with one number land where they should, in any order."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.arrays.copies import fence_operand
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import aliasing, ops
from tf2iree.passes.workarounds.constants import may_be_constant

_INSERT = "tensor.insert_slice"
_FILLS = ("linalg.fill", "tensor.from_elements", "tensor.splat")


@register_pass
@dataclass(frozen=True)
class FenceAdjacentFills(Pass):
    """Puts a barrier on a filled tensor that may be inserted just ahead of the one before it.

    IREE joins two such updates into one. If the second lies ahead of the first, as in `x[1] = 0`
    and then `x[0] = 0`, it adds their offsets.
    """

    name = "fence-adjacent-fills"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        for insert in filter(_may_be_joined_backwards, ops.host_ops(module.operation)):
            fence_operand(insert, 0)


def _may_be_joined_backwards(second: ir.Operation) -> bool:
    if second.name != _INSERT:
        return False
    first = ops.producer(aliasing.origin(second.operands[1]))
    if first is None or first.name != _INSERT or _is_in_order(first, second):
        return False
    return _may_be_filled(first.operands[0]) and _may_be_filled(second.operands[0])


def _is_in_order(first: ir.Operation, second: ir.Operation) -> bool:
    earlier, later = (list(ops.attribute(op, "static_offsets")) for op in (first, second))
    are_known = all(offset >= 0 for offset in earlier + later)
    return not any(earlier) or (
        are_known and second.operands[1] == first.result and earlier <= later
    )


def _may_be_filled(value: ir.Value) -> bool:
    """Whether IREE may see that all the elements are one number, which the host knows."""
    op = ops.producer(value)
    if op is None or op.name == "flow.tensor.tie_shape":
        return False
    if op.name in aliasing.VIEWS_AND_SLICES:
        return _may_be_filled(op.operands[0])
    is_broadcast = op.name == "linalg.generic" and len(op.operands) == len(op.results)
    return op.name in _FILLS or is_broadcast or may_be_constant(value)
