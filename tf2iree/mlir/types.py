"""MLIR types to and from NumPy dtypes and shapes. An unknown size or rank is `None`."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import DTypeLike

from tf2iree.artifact.description import TensorType
from tf2iree.support.dtypes import dtype_named

DType = np.dtype[Any]

_SPELLINGS = {
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
}
_NAMES = {spelling: name for name, spelling in _SPELLINGS.items()}

DTYPE_NAMES = frozenset(_SPELLINGS)
"""The dtypes that IREE can hold."""


def is_supported(dtype: DTypeLike) -> bool:
    return _name(np.dtype(dtype)) in DTYPE_NAMES


def element_type(dtype: DTypeLike) -> ir.Type:
    """The type as TensorFlow spells it: `ui8` is unsigned, and `i8` is signed."""
    if np.dtype(dtype) == object:
        return ir.Type.parse("!tf_type.string")
    return ir.Type.parse(_SPELLINGS[_name(np.dtype(dtype))])


def signless_type(dtype: DTypeLike) -> ir.Type:
    """The type that `arith`, `linalg` and globals take: their integers have no sign."""
    return ir.Type.parse(_SPELLINGS[_name(np.dtype(dtype))].removeprefix("u"))


def dtype_of(type_: ir.Type) -> DType | None:
    """The dtype of a tensor or element type; `None` for strings, resources and the like."""
    name = _NAMES.get(str(type_.element_type if isinstance(type_, ir.ShapedType) else type_))
    return dtype_named(name) if name else None


def tensor_type(shape: Sequence[int | None] | None, element: ir.Type) -> ir.Type:
    if shape is None:
        return ir.UnrankedTensorType.get(element)
    unknown = ir.ShapedType.get_dynamic_size()
    return ir.RankedTensorType.get([unknown if size is None else size for size in shape], element)


def shape_of(type_: ir.Type) -> tuple[int | None, ...] | None:
    if not isinstance(type_, ir.RankedTensorType):
        return None
    return tuple(size if size >= 0 else None for size in type_.shape)


def describe(type_: ir.Type) -> TensorType:
    dtype = dtype_of(type_)
    name = str(type_.element_type).removeprefix("!tf_type.") if dtype is None else dtype.name
    return TensorType(name, shape_of(type_))


def packed_strings_type() -> ir.Type:
    return tensor_type([None], element_type(np.uint8))


def resource_type(content: ir.Type) -> ir.Type:
    """The type of a handle to a variable that holds `content`."""
    return ir.Type.parse(f"tensor<!tf_type.resource<{content}>>")


def is_resource(type_: ir.Type) -> bool:
    return _opaque_element(type_).startswith("resource")


def resource_content(type_: ir.Type) -> ir.Type | None:
    """What the variable behind a handle holds, if the handle's type says."""
    data = _opaque_element(type_)
    return ir.Type.parse(data[len("resource<") : -1]) if data.startswith("resource<") else None


def is_variant(type_: ir.Type) -> bool:
    return _opaque_element(type_).startswith("variant")


def is_string(type_: ir.Type) -> bool:
    return _opaque_element(type_) == "string"


def holds_data(type_: ir.Type) -> bool:
    """Whether the elements are numbers or strings, and not handles or tensor lists."""
    return dtype_of(type_) is not None or is_string(type_)


def _opaque_element(type_: ir.Type) -> str:
    element = type_.element_type if isinstance(type_, ir.ShapedType) else type_
    return element.data if isinstance(element, ir.OpaqueType) else ""


@functools.cache
def _name(dtype: DType) -> str:
    return dtype.name  # NumPy works it out anew each time.
