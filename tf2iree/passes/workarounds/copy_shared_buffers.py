"""`copy-shared-buffers`: an update in a loop or after a branch changes no other value."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.arrays.copies import opaque_copy
from tf2iree.framework.base import Pass
from tf2iree.framework.native import run_native
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import aliasing, ops
from tf2iree.mlir.aliasing import Use, is_remade_for_each_write
from tf2iree.passes.workarounds.constants import may_be_constant


@register_pass
@dataclass(frozen=True)
class CopySharedBuffers(Pass):
    """Copies a tensor that is updated in place while another value may share its buffer.

    IREE overwrites a value at its last use, and does not see that the use may run again, or that
    a loop or a branch has given the buffer a second name. It then answers wrongly. The copy is made
    once, where the value enters the loop or leaves the branch. A constant is copied at each step.
    """

    name = "copy-shared-buffers"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        functions = [
            each for each in ops.functions(module).values() if aliasing.tensor_control_flow(each)
        ]
        if functions:
            run_native("func.func(cse)", module)  # IREE will merge equal values too.
        for function in functions:
            _copy_where_shared(function)


def _copy_where_shared(function: ir.Operation) -> None:
    pending = [use for op in ops.walk(function) for use in aliasing.overwritten(op)]
    followed: set[ir.Value] = set()
    while pending:
        use = pending.pop()
        origin = aliasing.origin(use.value)
        if _is_shared(origin, use):
            with use.op.location:
                use.op.operands[use.position] = opaque_copy(use.value, ir.InsertionPoint(use.op))
        elif origin not in followed:
            followed.add(origin)
            pending += aliasing.sources(origin)


def _is_shared(origin: ir.Value, use: Use) -> bool:
    """Whether another name may still need the buffer that `use` spoils.

    `use` overwrites the value, or forwards it to where it will be overwritten.
    """
    producer = ops.producer(origin)
    maker = producer or origin.owner.owner.operation
    is_forwarded = use.op.name in aliasing.FORWARDERS
    if is_remade_for_each_write(origin):
        return is_forwarded
    # IREE moves a constant out of its loop, so that all the steps get the same copy.
    if any(op.name in aliasing.LOOPS for op in _nesting(use.op)[:-1]) and may_be_constant(origin):
        return True
    # IREE may yet find a fresh value equal to another, after it has simplified both.
    if is_forwarded and not _continues_a_buffer(origin):
        return True
    scope = maker if producer is None else maker.parent
    around = _nesting(use.op)[len(_nesting(scope)) : -1]
    if any(op.name in aliasing.LOOPS for op in around):
        return True
    for other in aliasing.uses(origin):
        is_earlier = None if other == use else _runs_earlier(other.op, use.op)
        if is_earlier and other.op.name in aliasing.FORWARDERS:
            return True
        if is_forwarded and is_earlier is not None and not (is_earlier and _waits_for(use, other)):
            return True
    return False


def _continues_a_buffer(value: ir.Value) -> bool:
    """Whether it is carried by a loop or a branch, or is an update of another value."""
    op = ops.producer(value)
    updated = [use.value for use in aliasing.overwritten(op)] if op is not None else []
    is_update = not all(map(is_remade_for_each_write, updated))
    return is_update or bool(aliasing.sources(value))


def _waits_for(forwarding: Use, reader: Use) -> bool:
    """Whether the use is a region's terminator, and so comes after a reader in that region.

    The device may delay any other reader until after the update.
    """
    is_exit = forwarding.op.name not in aliasing.LOOPS
    return is_exit and forwarding.op.parent in _nesting(reader.op)


def _nesting(op: ir.Operation) -> list[ir.Operation]:
    """The function, the ops within it that hold `op`, and `op` itself."""
    return [op] if op.name == "func.func" else [*_nesting(op.parent), op]


def _runs_earlier(first: ir.Operation, second: ir.Operation) -> bool | None:
    """Whether `first` runs ahead of `second`; `None` if they lie in different branches."""
    for a, b in zip(_nesting(first), _nesting(second), strict=False):
        if a != b:
            if a.block == b.block:
                return bool(a.is_before_in_block(b))
            return None if a.parent.name == "scf.if" else False
    return False
