"""Copies that IREE keeps."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.arrays import symbolic
from tf2iree.arrays.array import Array, from_sizes
from tf2iree.arrays.formulas import map_elements
from tf2iree.arrays.logic import where
from tf2iree.arrays.scopes import building
from tf2iree.arrays.size_values import index_value
from tf2iree.arrays.symbolic import Size
from tf2iree.arrays.values import fenced, from_value, to_value
from tf2iree.mlir import ops


def opaque_copy(value: ir.Value, point: ir.InsertionPoint) -> ir.Value:
    """Copies a tensor.

    IREE removes, merges and hoists the copies that it can see; this one hides in a select.
    """
    with building(point):
        one = ops.integer(1)
        hidden = ops.create("util.optimization_barrier", [one], [one.type]).result
        flag, x = from_sizes(symbolic.of_value(hidden, 0, 1), "int32"), from_value(value)
        copy = map_elements(lambda each: where(flag != 0, each, flag.astype(x.dtype)), [x])
        return to_value(copy, value.type)


def opaque_size(size: Size) -> Size:
    """Gives a size that IREE cannot compute ahead. It would make a constant of unknown shape."""
    if isinstance(size, int):
        return size
    value = index_value(size)
    hidden = ops.create("util.optimization_barrier", [value], [value.type]).result
    return symbolic.of_value(hidden, *symbolic.bounds(size))


def sealed_copy(value: ir.Value, point: ir.InsertionPoint) -> ir.Value:
    """A copy whose users say nothing about the original's shape."""
    copy = opaque_copy(value, point)
    with building(point):
        return fenced(copy)


def kept_in_branch(x: Array) -> Array:
    """Copies a tensor so that its new shape holds only inside the current branch.

    IREE would move a change of shape out of its branch, to where the sizes need not fit.
    """
    return Array(x.dtype, x.shape, value=sealed_copy(to_value(x), ir.InsertionPoint.current))


def fence_off(tensor: ir.Value, point: ir.InsertionPoint) -> None:
    """Puts a barrier between the tensor and all its users. Nothing is copied."""
    uses = [(use.owner, use.operand_number) for use in tensor.uses]
    with building(point):
        hidden = fenced(tensor)
    for user, position in uses:
        user.operands[position] = hidden


def fence_operand(op: ir.Operation, position: int) -> None:
    """Puts a barrier between a tensor and one of its users."""
    with building(ir.InsertionPoint(op)), op.location:
        op.operands[position] = fenced(op.operands[position])


def wait_for(tensor: ir.Value, point: ir.InsertionPoint) -> None:
    """Makes the host wait until the device has computed the tensor."""
    with point:
        ops.create("util.optimization_barrier", [tensor], [tensor.type])
