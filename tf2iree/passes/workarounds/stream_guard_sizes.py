"""`stream-guard-sizes`: buffers that loops and branches hand on keep their sizes and offsets."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops

_MOST_BYTES = 2**62


@register_pass
@dataclass(frozen=True)
class GuardSizes(Pass):
    """Works round two faults of IREE with the sizes of buffers that pass from block to block.

    - Its range analysis skips a `util.align` whose operand may overflow. The result then keeps
      what it was on the first way in, such as the size of a branch's empty constant, so buffers
      are too small or overlap. The operand gets an upper bound.
    - It asks for the size of a barrier's result at the first jump that hands it on, and uses the
      answer at other jumps, where it "does not dominate this use". The size is asked for at once.

    The pass runs within IREE's `stream` phase, once buffers are laid out.
    """

    name = "stream-guard-sizes"

    def run(self, module: ir.Module) -> None:
        for op in ops.host_ops(module.operation):
            if op.name == "util.align":
                _bound_operand(op)
            elif op.name in ("util.optimization_barrier", "arith.select"):
                for result in op.results:
                    if str(result.type).startswith("!stream.resource"):
                        _state_size(result)


def _bound_operand(align: ir.Operation) -> None:
    size = align.operands[0]
    if isinstance(size.type, ir.IndexType):
        with ir.InsertionPoint(align), align.location:
            bounded = ops.create("arith.minui", [size, ops.integer(_MOST_BYTES)], [size.type])
        align.operands[0] = bounded.result


def _state_size(buffer: ir.Value) -> None:
    """Asks for a buffer's size at once. Its users get a view of the whole, which names the size."""
    uses = [(use.owner, use.operand_number) for use in buffer.uses]
    with ir.InsertionPoint.after(buffer.owner), buffer.location:
        size = ops.create("stream.resource.size", [buffer], [ir.IndexType.get()]).result
        operands = [buffer, size, ops.integer(0), size]
        view = ops.create("stream.resource.subview", operands, [buffer.type]).result
    for user, position in uses:
        user.operands[position] = view
