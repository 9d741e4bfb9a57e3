"""`vulkan-guard-empty-bindings`: empty tensors on Vulkan."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import global_ops, ops

_SPARE = "__spare_buffer"
_SPARE_SIZE = 256
_DEFINITION = f"""
util.global private @{_SPARE} : !hal.buffer
util.initializer {{
  %first = arith.constant 0 : index
  %any_queue = arith.constant -1 : i64
  %size = arith.constant {_SPARE_SIZE} : index
  %device = hal.devices.get %first : !hal.device
  %allocator = hal.device.allocator<%device : !hal.device> : !hal.allocator
  %type = hal.memory_type<"DeviceVisible|DeviceLocal"> : i32
  %usage = hal.buffer_usage<"DispatchStorage"> : i32
  %buffer = hal.allocator.allocate<%allocator : !hal.allocator> affinity(%any_queue)
      type(%type) usage(%usage) : !hal.buffer{{%size}}
  util.global.store %buffer, @{_SPARE} : !hal.buffer
  util.return
}}
"""


@register_pass
@dataclass(frozen=True)
class GuardEmptyBindings(Pass):
    """Binds a spare buffer to a dispatch wherever one of its own turns out to be empty.

    Vulkan refuses an empty binding, and the dispatch cannot just be skipped: a sum over no
    elements still has zeros to write. The pass runs after IREE's `hal` phase, where a choice of
    buffer costs the host a comparison and does not split the command buffer.
    """

    name = "vulkan-guard-empty-bindings"

    def run(self, module: ir.Module) -> None:
        guarded = [_guard(op) for op in ops.walk(module.operation, "hal.command_buffer.dispatch")]
        if any(guarded):
            ops.prepend(module, _DEFINITION)


def _guard(dispatch: ir.Operation) -> bool:
    """Guards the bindings of one dispatch.

    The last operands are the bindings' buffers, then their offsets, then their lengths.
    """
    count = ops.attribute(dispatch, "operandSegmentSizes")[-1]
    operands = list(dispatch.operands)
    is_changed = False
    for length in range(len(operands) - count, len(operands)):
        offset, buffer = length - count, length - 2 * count
        size = operands[length]
        if ops.is_result_of(size, "arith.constant") and ops.attribute(size.owner, "value"):
            continue
        with ir.InsertionPoint(dispatch), dispatch.location:
            zero = ops.integer(0)
            is_empty = ops.equal(size, zero)
            spare = global_ops.load(_SPARE, operands[buffer].type)
            for at, value in ((buffer, spare), (offset, zero), (length, ops.integer(_SPARE_SIZE))):
                choice = ops.create("arith.select", [is_empty, value, operands[at]], [value.type])
                dispatch.operands[at] = choice.result
        is_changed = True
    return is_changed
