"""Python values to and from MLIR attributes, spelled as TensorFlow's dialect spells them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from iree.compiler import ir

from tf2iree.mlir import tensors, types


def to_attribute(value: Any) -> ir.Attribute:
    """Converts a Python value to an attribute.

    Integers become `i64`, floats `f32`, dtypes types, and arrays tensors.
    """
    match value:
        case ir.Attribute():
            return value
        case ir.Type():
            return ir.TypeAttr.get(value)
        case bool():
            return ir.BoolAttr.get(value)
        case int():
            return ir.IntegerAttr.get(ir.IntegerType.get_signless(64), value)
        case float():
            return ir.FloatAttr.get_f32(value)
        case str() | bytes():
            return ir.StringAttr.get(value)
        case np.dtype():
            return ir.TypeAttr.get(types.element_type(value))
        case np.ndarray():
            return tensors.tensor_attribute(value)
        case Mapping():
            return ir.DictAttr.get({key: to_attribute(item) for key, item in value.items()})
        case Sequence():
            return ir.ArrayAttr.get([to_attribute(item) for item in value])
    raise TypeError(f"no attribute holds a {type(value).__name__}")


def from_attribute(attribute: ir.Attribute) -> Any:
    """The inverse of `to_attribute` and `shape_attribute`. A symbol gives its name.

    An attribute with no Python form, such as a tensor of strings, is returned as it is.
    """
    match attribute:
        case ir.BoolAttr() | ir.IntegerAttr() | ir.FloatAttr() | ir.FlatSymbolRefAttr():
            return attribute.value
        case ir.StringAttr():
            return attribute.value_bytes.decode(errors="replace")
        case ir.UnitAttr():
            return True
        case ir.ArrayAttr():
            return tuple(from_attribute(item) for item in attribute)
        case ir.DenseI64ArrayAttr() | ir.DenseI32ArrayAttr():
            return tuple(attribute)
        case ir.DictAttr():
            return {item.name: from_attribute(item.attr) for item in attribute}
        case ir.TypeAttr() if (dtype := types.dtype_of(attribute.value)) is not None:
            return dtype
        case ir.OpaqueAttr() if attribute.data.startswith(b"shape<"):
            return _parse_shape(attribute.data.decode()[len("shape<") : -1])
    if tensors.is_tensor_attribute(attribute) and types.dtype_of(attribute.type) is not None:
        return tensors.tensor_value(attribute)
    return attribute


def shape_attribute(shape: Sequence[int | None] | None) -> ir.Attribute:
    """`#tf_type.shape<?x3>`, or `#tf_type.shape<*>` for an unknown rank."""
    sizes = "*" if shape is None else "x".join("?" if size is None else str(size) for size in shape)
    return ir.Attribute.parse(f"#tf_type.shape<{sizes}>")


def _parse_shape(text: str) -> tuple[int | None, ...] | None:
    if text == "*":
        return None
    return tuple(None if size == "?" else int(size) for size in text.split("x") if size)
