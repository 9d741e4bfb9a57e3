"""`fence-nested-pads`: a padded tensor is in memory before it is padded again."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.arrays.values import fenced
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Declined,
    Rewriter,
    expect,
    pattern,
)
from tf2iree.mlir import aliasing, ops


@pattern("tensor.pad", "tensor.insert_slice")
def fence_inner_pad(outer: ir.Operation, rewriter: Rewriter) -> None:
    inner = _origin(outer)
    if inner is None or not _pads(outer) or not _pads(inner):
        raise Declined("it does not pad a padded tensor")
    expect(_computes(_origin(inner)), "that tensor is not computed")
    outer.operands[0] = fenced(outer.operands[0])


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


@register_pass
class FenceNestedPads(RewritePass):
    """Puts a barrier between two pads, or slices written into a constant, of a computed tensor.

    IREE merges both into the dispatch that computes the tensor, and then fails to compile it.
    """

    name = "fence-nested-pads"
    stage = "finish"
    patterns = (fence_inner_pad,)
