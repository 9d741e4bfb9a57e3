"""TensorFlow's dtypes, shapes, tensors and attributes, in the spelling of its MLIR dialect."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.artifact.description import TensorType
from tf2iree.errors import InvalidValueError
from tf2iree.frontend import schema
from tf2iree.mlir import tensors, types
from tf2iree.mlir.attributes import shape_attribute, to_attribute
from tf2iree.support.dtypes import dtype_named

Shape = tuple[int | None, ...] | None

_MAX_CONSTANT_BYTES = 2**31
_SPELLED_OTHERWISE = {"half": "float16", "float": "float32", "double": "float64"}
_LISTS = {
    "bool": ("bool_val", "bool"),
    "float16": ("half_val", "uint16"),
    "bfloat16": ("half_val", "uint16"),
    "float32": ("float_val", "float32"),
    "float64": ("double_val", "float64"),
    "complex64": ("scomplex_val", "float32"),
    "complex128": ("dcomplex_val", "float64"),
    "int64": ("int64_val", "int64"),
    "uint32": ("uint32_val", "uint32"),
    "uint64": ("uint64_val", "uint64"),
}
"""The field of a `TensorProto` for each dtype but the smaller integers, and what its items are."""
_INT32_LISTS = ("int_val", "half_val")


def dtype_name(enum: int) -> str:
    """Gives NumPy's name for one of TensorFlow's dtypes.

    A reference to a TF1 variable has the dtype of its contents, and `qint8` is `int8`.
    """
    name = schema.DATA_TYPES.values_by_number[enum or -1].name.lower()
    name = name.removeprefix("dt_").removesuffix("_ref").removeprefix("q")
    return _SPELLED_OTHERWISE.get(name, name)


def shape(proto: Any) -> Shape:
    if proto.unknown_rank:
        return None
    return tuple(axis.size if axis.size >= 0 else None for axis in proto.dim)


def output_shapes(attributes: Mapping[str, Any]) -> Sequence[Any]:
    """The shapes that TensorFlow inferred for a node or an argument, if it saved them."""
    return attributes["_output_shapes"].list.shape if "_output_shapes" in attributes else ()


def spec_type(spec: Any) -> TensorType:
    """The type of any message with a `dtype` and a `shape`."""
    return TensorType(dtype_name(spec.dtype), shape(spec.shape))


def info_type(info: Any) -> TensorType:
    """The type of any message with a `dtype` and a `tensor_shape`."""
    return TensorType(dtype_name(info.dtype), shape(info.tensor_shape))


def element_type(dtype: str) -> ir.Type:
    if dtype in types.DTYPE_NAMES:
        return types.element_type(dtype_named(dtype))
    return ir.Type.parse(f"!tf_type.{dtype}")


def tensor_type(type_: TensorType) -> ir.Type:
    return types.tensor_type(type_.shape, element_type(type_.dtype))


def array(tensor: Any) -> NDArray[Any]:
    """The values of a `TensorProto`. If it lists too few, the last stands for the rest."""
    sizes, dtype = (
        [axis.size for axis in tensor.tensor_shape.dim],
        dtype_named(dtype_name(tensor.dtype)),
    )
    check_constant_size(sizes, 1 if dtype.hasobject else dtype.itemsize)
    if content := tensor.tensor_content:
        return np.frombuffer(content, dtype).reshape(sizes)
    values = listed_values(tensor, tensor.dtype)
    if not values.size:
        return np.full(sizes, b"" if dtype.hasobject else 0, dtype)
    return np.pad(values, (0, math.prod(sizes) - values.size), "edge").reshape(sizes)


def listed_values(tensor: Any, enum: int) -> NDArray[Any]:
    if (name := dtype_name(enum)) == "string":
        return np.array(list(tensor.string_val), object)
    field, held = _LISTS.get(name, ("int_val", name))
    items = np.array(list(getattr(tensor, field)), np.int32 if field in _INT32_LISTS else held)
    return items.astype(held, copy=False).view(dtype_named(name))


def check_constant_size(sizes: Sequence[int], element_bytes: int) -> None:
    """A few bytes of a graph can claim any size."""
    if math.prod(sizes) * element_bytes > _MAX_CONSTANT_BYTES:
        raise InvalidValueError(f"a constant of shape {sizes} is larger than the limit of 2 GiB")


def attribute(value: Any) -> ir.Attribute:
    """An `AttrValue`. A function becomes a reference to its symbol."""
    kind = value.WhichOneof("value")
    if kind not in (None, "list"):
        return _scalar_attribute(kind, getattr(value, kind))
    items = [(field.name, item) for field, items in value.list.ListFields() for item in items]
    return ir.ArrayAttr.get([_scalar_attribute(kind, item) for kind, item in items])


def function_names(value: Any) -> list[str]:
    """The functions that an `AttrValue` refers to."""
    return [function.name for function in (value.func, *value.list.func) if function.name]


def _scalar_attribute(kind: str, value: Any) -> ir.Attribute:
    match kind:
        case "type":
            return ir.TypeAttr.get(element_type(dtype_name(value)))
        case "shape":
            return shape_attribute(shape(value))
        case "func":
            return ir.FlatSymbolRefAttr.get(value.name)
        case "tensor":
            return _tensor_attribute(value)
    return to_attribute(value)


def _tensor_attribute(tensor: Any) -> ir.Attribute:
    dtype = dtype_name(tensor.dtype)
    if dtype in (*types.DTYPE_NAMES, "string"):
        return tensors.tensor_attribute(array(tensor))
    # Nothing can be computed from a constant variant.
    return ir.Attribute.parse('#tf_type<tensor_proto : "">')
