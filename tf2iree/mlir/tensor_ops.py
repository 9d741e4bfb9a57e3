"""Constants and bitcasts of tensors, in the forms that IREE can compile."""

from __future__ import annotations

import numpy as np
from iree.compiler import ir

from tf2iree.mlir import ops, tensors


def constant_op(value: ir.Attribute) -> ir.Value:
    """Emits a constant tensor. IREE fails on complex ones, so it gets their parts."""
    if not isinstance(value.type.element_type, ir.ComplexType):
        return ops.create("arith.constant", [], [value.type], value=value).result
    array = tensors.tensor_value(value)
    parts = constant_op(tensors.tensor_attribute(np.stack([array.real, array.imag], -1)))
    return _flow_bitcast(parts, value.type)


def hide_constant(op: ir.Operation) -> None:
    """Puts a barrier between a constant and its users, so that IREE cannot fold them."""
    with ir.InsertionPoint.after(op):
        barrier = ops.create("util.optimization_barrier", [op.result], [op.result.type])
    op.result.replace_all_uses_except(barrier.result, barrier)


def change_sign(value: ir.Value, type_: ir.Type) -> ir.Value:
    """The same integers, as a type that is unsigned or signless."""
    # IREE puts a `tensor.bitcast` of one element in a dispatch, which it cannot compile.
    if isinstance(type_, ir.RankedTensorType) and all(size == 1 for size in type_.shape):
        return _flow_bitcast(value, type_)
    return ops.create("tensor.bitcast", [value], [type_]).result


def _flow_bitcast(value: ir.Value, type_: ir.Type) -> ir.Value:
    segments = ir.DenseI32ArrayAttr.get([1, 0, 0])
    return ops.create("flow.tensor.bitcast", [value], [type_], operandSegmentSizes=segments).result
