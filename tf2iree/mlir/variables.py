"""The types of the globals that hold variables."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.description import TensorType
from tf2iree.mlir import types


def variable_type(global_tensor: ir.Operation) -> ir.Type:
    """What the variable may hold. IREE needs a rank, so an unknown one is the initial value's."""
    declared = global_tensor.attributes["type"].value
    if isinstance(declared, ir.RankedTensorType) or "value" not in global_tensor.attributes:
        return declared
    rank = global_tensor.attributes["value"].type.rank
    return types.tensor_type([None] * rank, declared.element_type)


def describe_type(type_: ir.Type) -> TensorType:
    dtype = types.dtype_of(type_)
    name = str(type_.element_type).removeprefix("!tf_type.") if dtype is None else dtype.name
    return TensorType(name, types.shape_of(type_))
