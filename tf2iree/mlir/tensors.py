"""NumPy arrays to and from tensor attributes. Weights are shared with MLIR, never copied."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.errors import InvalidValueError
from tf2iree.mlir import types
from tf2iree.support import packed_strings
from tf2iree.support.dtypes import dtype_named

_LARGEST_INLINE = 256
"""Tensors of more elements become `dense_resource` blobs, which MLIR neither copies nor hashes."""


def tensor_attribute(array: NDArray[Any], *, signless: bool = False) -> ir.Attribute:
    """An attribute with the array's values. The array must not change afterwards.

    An array of objects holds strings, as `bytes`.
    """
    if array.dtype == object:
        return _strings_attribute(array)
    element = (types.signless_type if signless else types.element_type)(array.dtype)
    type_ = types.tensor_type(array.shape, element)
    can_inline = array.dtype.kind != "c"  # The bindings cannot look up an inline complex tensor.
    if can_inline and array.size == 0:
        return ir.Attribute.parse(f"dense<> : {type_}")
    if can_inline and array.size > 1 and not any(array.strides):
        array = array.flat[:1]  # One element stands for a splat.
    if can_inline and array.size <= _LARGEST_INLINE:
        return ir.DenseElementsAttr.get(as_bytes(array), type=type_)
    return blob_attribute(array, type_)


def _strings_attribute(array: NDArray[Any]) -> ir.Attribute:
    type_ = types.tensor_type(array.shape, types.element_type(object))
    if array.size > _LARGEST_INLINE:
        return blob_attribute(packed_strings.pack(array), type_)

    def spell(item: bytes | list[Any]) -> str:
        if isinstance(item, list):
            return f"[{', '.join(map(spell, item))}]"
        return str(ir.StringAttr.get(item))

    return ir.Attribute.parse(f"dense<{spell(array.tolist()) if array.size else ''}> : {type_}")


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def blob_attribute(array: NDArray[Any], type_: ir.Type) -> ir.Attribute:
    """Gives a `dense_resource` with the array's bytes, however few."""
    data = as_bytes(array)
    # Bytecode that asks for more alignment than `malloc` gives fails to parse now and then.
    attribute = ir.DenseResourceElementsAttr.get_from_buffer(data, "weights", type_, alignment=16)
    _blobs(attribute.context)[_blob_name(attribute)] = data
    return attribute


def tensor_value(attribute: ir.Attribute) -> NDArray[Any]:
    """The values of a `dense` or `dense_resource` attribute, as a read-only array."""
    dtype, shape = types.dtype_of(attribute.type), attribute.type.shape
    if dtype is None:
        raise InvalidValueError(f"{attribute.type} is not a numeric tensor")
    if 0 in shape:
        return np.zeros(shape, dtype)
    if not isinstance(attribute, ir.DenseElementsAttr):
        values = _blob_bytes(attribute).view(dtype)
    elif dtype.kind in "biuf":
        values = np.asarray(attribute)
        values = np.array(values.flat[:1] if attribute.is_splat else values, dtype)
    else:
        values = _printed_bfloat16(attribute).view(dtype)
    return np.broadcast_to(values.reshape(shape if values.size > 1 else ()), shape)


def packed_value(attribute: ir.Attribute) -> NDArray[np.uint8]:
    """The strings of an attribute, packed. The bindings give inline ones only as text."""
    printed, shape = str(attribute), attribute.type.shape
    if printed.startswith("dense_resource"):
        return _blob_bytes(attribute)
    literals = re.findall(r'"(?:[^"\\]|\\.)*"', printed)
    items = np.array([ir.Attribute.parse(each).value_bytes for each in literals], object)
    return packed_strings.pack(
        np.broadcast_to(items.reshape(() if items.size == 1 else shape), shape)
    )


def is_tensor_attribute(attribute: ir.Attribute) -> bool:
    if isinstance(attribute, ir.DenseElementsAttr):
        return True
    return str(attribute).startswith("dense_resource")  # The bindings have no class for a blob.


def _blobs(context: ir.Context) -> dict[str, NDArray[np.uint8]]:
    """Gives the bytes of a context's blobs, by name.

    The bindings can write a blob and cannot read it, so each context remembers its own.
    """
    return vars(context).setdefault("tf2iree_blobs", {})


def _blob_bytes(attribute: ir.Attribute) -> NDArray[np.uint8]:
    blobs, name = _blobs(attribute.context), _blob_name(attribute)
    if name not in blobs:
        blobs[name] = _printed_blob(attribute)
    return blobs[name]


def _blob_name(attribute: ir.Attribute) -> str:
    return str(attribute).rpartition(" : ")[0]


def _printed_blob(attribute: ir.Attribute) -> NDArray[np.uint8]:
    """Reads a blob that came from a file, through the only way out: its text."""
    holder = ir.Operation.create(
        "tf.Const", attributes={"value": attribute}, loc=ir.Location.unknown(), ip=False
    )
    digits = re.search(r'"0x([0-9A-F]+)"', holder.get_asm())
    holder.erase()
    if digits is None:
        raise InvalidValueError(f"the data of {attribute} is missing; was it elided from the IR?")
    return np.frombuffer(bytes.fromhex(digits[1]), np.uint8, offset=4)  # Past the alignment.


def _printed_bfloat16(attribute: ir.Attribute) -> NDArray[np.uint16]:
    """Reads the bits of `bfloat16` values, which Python's buffer protocol does not carry."""
    literal = str(attribute).rpartition(" : ")[0].removeprefix("dense<")
    if literal.startswith('"0x'):
        return np.frombuffer(bytes.fromhex(literal[3:-2]), np.uint16)
    bfloat16 = dtype_named("bfloat16").type
    bits = [
        int(number, 16) if "x" in number else bfloat16(float(number)).view(np.uint16)
        for number in re.findall(r"[-+.\w]+", literal)
    ]
    return np.array(bits, np.uint16)
