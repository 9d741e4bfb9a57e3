"""Constants of any dialect and size, as NumPy arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.mlir import ops, tensors, types
from tf2iree.mlir.types import DType

_BITCASTS = ("tensor.bitcast", "flow.tensor.bitcast")


def constant_value(value: ir.Value) -> NDArray[Any] | None:
    """Gives the elements of a numeric constant, read-only; `None` for any other value.

    A weight of any size is shared, not copied.
    """
    op, dtype = ops.producer(value), dtype_of(value)
    if op is None or dtype is None:
        return None
    if op.name in _BITCASTS:  # How lowered IR spells unsigned and complex constants.
        bits = constant_value(op.operands[0])
        if bits is None:
            return None
        return np.ascontiguousarray(bits).view(dtype).reshape(value.type.shape)
    if op.name not in ("tf.Const", "arith.constant"):
        return None
    if isinstance(value.type, ir.ShapedType):
        return tensors.tensor_value(op.attributes["value"])
    return np.asarray(ops.attribute(op, "value"), dtype)


def dtype_of(value: ir.Value) -> DType | None:
    """Gives the NumPy dtype of a value; `None` for a string, a resource or a tensor list."""
    return (
        np.dtype(np.int64) if isinstance(value.type, ir.IndexType) else types.dtype_of(value.type)
    )
