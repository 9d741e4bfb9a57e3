"""Keeps the types of functions, calls and returns in step with their values."""

from __future__ import annotations

from collections.abc import Sequence

from iree.compiler import ir

from tf2iree.mlir import exports, ops
from tf2iree.mlir.attributes import to_attribute


def update_type(function: ir.Operation) -> None:
    """Makes the function's type that of its block's arguments and of what it returns."""
    block = ops.body(function)
    results = [value.type for value in ops.terminator(block).operands]
    type_ = ir.FunctionType.get(list(block.arguments.types), results)
    function.attributes["function_type"] = to_attribute(type_)


def match_types(module: ir.Module) -> None:
    """Mends calls and returns, whose types are checked, after values have been replaced.

    The types of `tf` ops are only hints, so passes replace one value by another freely.
    """
    functions = {name: op for name, op in ops.functions(module).items() if ops.blocks(op)}
    calls = [op for op in ops.host_ops(module.operation) if op.name == "func.call"]
    for call in calls:
        if callee := functions.get(ops.attribute(call, "callee")):
            _cast_operands(call, exports.function_type(callee).inputs)
    called = {ops.attribute(call, "callee") for call in calls}
    for name, function in functions.items():
        if len(function.regions[0].blocks) > 1:
            continue
        if name in called:
            end = ops.terminator(ops.body(function))
            _cast_operands(end, exports.function_type(function).results)
        update_type(function)


def _cast_operands(op: ir.Operation, wanted: Sequence[ir.Type]) -> None:
    for position, (operand, type_) in enumerate(zip(list(op.operands), wanted, strict=True)):
        if operand.type != type_:
            with ir.InsertionPoint(op), op.location:
                op.operands[position] = ops.create("tf.Identity", [operand], [type_]).result
