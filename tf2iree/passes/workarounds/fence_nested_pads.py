"""`fence-nested-pads`: a padded tensor is in memory before it is padded again."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import aliasing, ops


@register_pass
@dataclass(frozen=True)
class FenceNestedPads(Pass):
    """Puts a barrier between two pads, or slices written into a constant, of a computed tensor.

    IREE merges both into the dispatch that computes the tensor, and then fails to compile it.
    """

    name = "fence-nested-pads"

    def run(self, module: ir.Module) -> None:
        from tf2iree import arrays  # Slow to import.

        for outer in list(ops.host_ops(module.operation)):
            inner = _origin(outer) if _pads(outer) else None
            if inner is not None and _pads(inner) and _computes(_origin(inner)):
                with arrays.building(ir.InsertionPoint(outer)), outer.location:
                    outer.operands[0] = arrays.values.fenced(outer.operands[0])


def _origin(op: ir.Operation, operand: int = 0) -> ir.Operation | None:
    """The op that makes an operand, whatever shapes it takes on the way."""
    origin = ops.producer(op.operands[operand])
    return _origin(origin) if origin is not None and origin.name in aliasing.VIEWS else origin


def _pads(op: ir.Operation | None) -> bool:
    if op is not None and op.name == "tensor.insert_slice":
        whole = _origin(op, 1)
        return whole is not None and whole.name in ("arith.constant", "linalg.fill", "tensor.splat")
    return op is not None and op.name == "tensor.pad"


def _computes(op: ir.Operation | None) -> bool:
    return op is not None and (op.name.startswith("linalg.") or _pads(op))
