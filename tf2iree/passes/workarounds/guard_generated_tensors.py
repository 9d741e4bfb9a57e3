"""`guard-generated-tensors`: a tensor that is computed from no other keeps its values."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.arrays.copies import fence_off, opaque_copy
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import aliasing, ops

_KEEPERS = (*aliasing.FORWARDERS, "func.call", "func.return", "util.global.store")
_INLINED = ("arith.constant", "linalg.fill", "tensor.empty")
"""IREE may copy these into a dispatch, which then does not take them as operands."""


@register_pass
@dataclass(frozen=True)
class GuardGeneratedTensors(Pass):
    """Protects the results of loop nests that read no tensor, such as a range or an identity.

    Where IREE needs a copy of one, it runs the dispatch again, and makes two mistakes. It merges
    the second run with the first, so that an update in place changes both. So an update gets a copy
    of its own. And if the dispatch has several results, as fusion may bring about, it always takes
    the first. So a result that IREE may copy, such as a variable's new value, gets a barrier.
    """

    name = "guard-generated-tensors"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        for function in ops.functions(module).values():
            host_ops = ops.host_ops(function)
            generated: set[ir.Value] = set()
            for op in host_ops:
                if _generates(op, generated):
                    generated.update(op.results)
            for op in host_ops:
                _copy_before_updates(op, generated)
            for op in host_ops:
                for result in () if op.name in aliasing.VIEWS_AND_SLICES else op.results:
                    if result in generated and (len(op.results) > 1 or _is_handed_on(result)):
                        _fence(result)


def _generates(op: ir.Operation, generated: set[ir.Value]) -> bool:
    """Whether the op may end up in a dispatch that takes no tensor."""
    if op.name in aliasing.VIEWS_AND_SLICES:
        return op.operands[0] in generated
    if op.name == "flow.dispatch":
        return not _tensors_of(op)

    def is_free(tensor: ir.Value) -> bool:
        return tensor in generated or ops.is_result_of(aliasing.origin(tensor), *_INLINED)

    if op.name != "linalg.generic" or not all(map(is_free, _tensors_of(op))):
        return False
    return all(is_free(read.operands[0]) for read in ops.walk(op, "tensor.extract"))


def _tensors_of(op: ir.Operation) -> list[ir.Value]:
    return [operand for operand in op.operands if isinstance(operand.type, ir.ShapedType)]


def _copy_before_updates(op: ir.Operation, generated: set[ir.Value]) -> None:
    for use in aliasing.overwritten(op):
        if use.value in generated:
            with op.location:
                copy = opaque_copy(use.value, ir.InsertionPoint(op))
            op.operands[use.position] = copy
            _fence(copy)  # It is generated too, and IREE may give it a second user.


def _is_handed_on(value: ir.Value) -> bool:
    return any(use.op.name in _KEEPERS for use in aliasing.uses(value))


def _fence(result: ir.Value) -> None:
    with result.owner.location:
        fence_off(result, ir.InsertionPoint.after(result.owner))
