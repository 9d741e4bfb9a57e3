"""The only two ops on variables that outlast `tf-decompose-variable-ops`."""

from __future__ import annotations

from iree.compiler import ir
from numpy.typing import DTypeLike

from tf2iree.dialects.tf.expressions import Expr, unranked
from tf2iree.mlir import ops, types

READ = "tf.ReadVariableOp"
ASSIGN = "tf.AssignVariableOp"


def read(handle: ir.Value, dtype: DTypeLike | ir.Type | None = None) -> Expr:
    """The variable's value. `dtype` serves where the handle's type does not say what it holds."""
    type_ = types.resource_content(handle.type) or unranked(dtype)
    return Expr(ops.create(READ, [handle], [type_]).result)


def assign(handle: ir.Value, value: Expr) -> None:
    ops.create(ASSIGN, [handle, value.value])
