"""What host code asks of the sole device, through IREE's HAL."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from iree.compiler import ir

from tf2iree.mlir import ops

_DEVICE_LOCAL = 0x30
_FOR_TRANSFERS_AND_DISPATCHES = 0xC03


def allocate(type_: ir.Type, unknown_sizes: Sequence[ir.Value], floats: ir.Value) -> ir.Value:
    """A tensor that holds anything, from the device's allocator."""
    allocator = _create("hal.device.allocator", [_device()], "!hal.allocator")
    any_queue = ops.integer(-1, ir.IntegerType.get_signless(64))
    kind = (_DEVICE_LOCAL, _FOR_TRANSFERS_AND_DISPATCHES)
    flags = [ops.integer(bits, ir.IntegerType.get_signless(32)) for bits in kind]
    some = _create("arith.maxui", [floats, ops.integer(1)], "index")
    size = _create("arith.muli", [some, ops.integer(4)], "index")
    buffer = _create("hal.allocator.allocate", [allocator, any_queue, *flags, size], "!hal.buffer")
    return ops.create(
        "hal.tensor.import",
        [buffer, *unknown_sizes],
        [type_],
        target_encoding=type_,
        consume=ir.UnitAttr.get(),
        operandSegmentSizes=ir.DenseI32ArrayAttr.get([1, len(unknown_sizes), 0, 0]),
    ).result


def worker_count() -> ir.Value:
    """The threads that run workgroups. The current function asks once, as it starts."""
    function = ir.InsertionPoint.current.block.owner.operation
    while function.name != "func.func":
        function = function.parent
    entry = ops.body(function)
    for op in entry.operations:
        if op.name == "hal.device.query" and ops.attribute(op, "key") == "concurrency":
            return op.results[1]
    with ir.InsertionPoint.at_block_begin(entry):
        answers = [ir.IntegerType.get_signless(1), ir.IndexType.get()]
        query = ops.create(
            "hal.device.query", [_device()], answers, category="hal.dispatch", key="concurrency"
        )
    return query.results[1]


def _device() -> ir.Value:
    return _create("hal.devices.get", [ops.integer(0)], "!hal.device")


def _create(name: str, operands: Sequence[ir.Value], type_: str, **attributes: Any) -> ir.Value:
    return ops.create(name, operands, [ir.Type.parse(type_)], **attributes).result
