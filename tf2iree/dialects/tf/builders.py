"""Builds any `tf` op from its definition, which gives the results and the defaults."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import DTypeLike

from tf2iree.dialects.tf import expressions
from tf2iree.dialects.tf.definitions import Argument, Attribute, OpDefinition
from tf2iree.dialects.tf.verifier import verify_tf_op
from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.mlir import ops, types
from tf2iree.mlir.attributes import shape_attribute
from tf2iree.support.dtypes import dtype_named
from tf2iree.support.spelling import did_you_mean

_PYTHON_DTYPES = {"i": np.int32, "f": np.float32, "c": np.complex64, "b": np.bool_}


def constant(value: Any, dtype: DTypeLike | None = None) -> ir.Value:
    """Builds a `tf.Const`. Python's numbers are `int32` and `float32`, as in TensorFlow.

    The array is copied only if it is not contiguous, so it must not change afterwards.
    """
    array = np.asarray(value)
    if array.dtype.kind in "OSU":
        raise InvalidTypeError(f"a constant is made of numbers, not of {value!r:.60}")
    if dtype is None:
        dtype = array.dtype if hasattr(value, "dtype") else _PYTHON_DTYPES[array.dtype.kind]
    elif array.size and array.dtype.kind in "fc" and np.dtype(dtype).kind in "biu":
        raise InvalidTypeError(f"{value!r:.60} is not of dtype {np.dtype(dtype)}")
    return expressions.constant(array, dtype).value


def build(definition: OpDefinition, inputs: Sequence[Any], given: dict[str, Any]) -> Any:
    """Gives the op's one result, or else a tuple of them."""
    if len(inputs) != len(definition.inputs):
        names = ", ".join(each.name for each in definition.inputs)
        raise InvalidTypeError(f"tf.{definition.name} takes ({names}), and attributes by keyword")
    if unknown := sorted(given.keys() - definition.attributes.keys()):
        hint = did_you_mean(unknown[0], definition.attributes)
        raise InvalidTypeError(f"tf.{definition.name} has no attribute '{unknown[0]}'{hint}")
    attributes = {name: _convert(definition.attributes[name], x) for name, x in given.items()}
    operands = _operands(definition, inputs, attributes)
    for name, each in definition.attributes.items():
        if name not in attributes and each.default is not None:
            attributes[name] = _convert(each, each.default)
        elif name not in attributes and not each.is_optional:
            raise InvalidTypeError(f"tf.{definition.name} needs the attribute '{name}'")
    elements = [x for output in definition.outputs for x in _element_types(output, attributes)]
    results = [types.tensor_type(None, each) for each in elements]
    op = ops.create(f"tf.{definition.name}", operands, results, **attributes)
    try:
        verify_tf_op(op)
    except InvalidValueError as error:
        raise InvalidValueError(f"tf.{definition.name}: {error}") from None
    is_single = len(definition.outputs) == 1 and not definition.outputs[0].is_list
    return op.result if is_single else tuple(op.results)


def _operands(
    definition: OpDefinition, inputs: Sequence[Any], attributes: dict[str, Any]
) -> list[ir.Value]:
    """Gives the operands, and fills in the attributes that follow from them."""
    groups = [
        (argument, list(given) if argument.is_list else [given])
        for argument, given in zip(definition.inputs, inputs, strict=True)
    ]
    for argument, items in groups:  # Values come first, so that numbers can take their dtypes.
        for item in items:
            if argument.dtype_from and isinstance(item, ir.Value):
                attributes.setdefault(argument.dtype_from, item.type.element_type)
    operands = []
    for argument, items in groups:
        values = [_as_value(item, argument, attributes) for item in items]
        if argument.count_from:
            attributes[argument.count_from] = len(values)
        if argument.dtypes_from:
            attributes[argument.dtypes_from] = [each.type.element_type for each in values]
        operands += values
    return operands


def _as_value(item: Any, argument: Argument, attributes: dict[str, Any]) -> ir.Value:
    if isinstance(item, ir.Value):
        return item
    wanted = (
        _element_type(argument.dtype) if argument.dtype else attributes.get(argument.dtype_from)
    )
    value = constant(item, None if wanted is None else types.dtype_of(wanted))
    if argument.dtype_from:
        attributes.setdefault(argument.dtype_from, value.type.element_type)
    return value


def _element_types(output: Argument, attributes: dict[str, Any]) -> list[ir.Type]:
    if output.dtypes_from:
        return list(attributes[output.dtypes_from])
    element = _element_type(output.dtype) if output.dtype else attributes[output.dtype_from]
    return [element] * (attributes[output.count_from] if output.count_from else 1)


def _convert(attribute: Attribute, value: Any) -> Any:
    """The value, in the form that `ops.create` takes for an attribute of that kind."""
    match attribute.kind:
        case _ if isinstance(value, ir.Attribute):
            return value
        case "type":
            return _element_type(value)
        case "list(type)":
            return [_element_type(each) for each in value]
        case "shape":
            return shape_attribute(value)
        case "float" if isinstance(value, int | np.number):
            return float(value)
        case "list(int)":
            return [int(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _element_type(dtype: Any) -> ir.Type:
    if isinstance(dtype, ir.Type):
        return dtype
    if dtype in ("string", "resource", "variant"):
        return ir.Type.parse(f"!tf_type.{dtype}")
    return types.element_type(dtype_named(dtype) if isinstance(dtype, str) else dtype)
