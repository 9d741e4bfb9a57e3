"""TensorFlow's bridge to XLA, for whole functions and for single ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from iree.compiler import ir
from numpy.typing import NDArray
from tensorflow.python.eager import context
from tensorflow.python.framework import op_def_library, op_def_registry

from tf2iree.artifact.description import TensorType
from tf2iree.errors import InvalidValueError
from tf2iree.mlir import ops, types
from tf2iree.support.quiet import silenced

Operand = TensorType | NDArray[Any]
"""What is known of an operand: its type, or its values."""

_SAMPLING = ("Random", "Multinomial", "TruncatedNormal", "Shuffle", "Sample", "Rng")
_PROGRAMS = ("XlaCallModule",)
"""They count as stateful, but hold nothing but StableHLO."""


def compile_function(
    function: Any,
    specs: Sequence[Any],
    stage: str,
    device_name: str | None = None,
    platform_name: str | None = None,
) -> bytes:
    """One of XLA's stages of a concrete function. Nothing runs."""
    try:
        with silenced():
            context.ensure_initialized()
            return context.context().get_compiler_ir(
                device_name=device_name or tf.identity(0.0).device,  # Where ops run by default.
                platform_name=platform_name,
                function_name=function.name,
                flat_args=list(specs),
                captured_inputs=function.captured_inputs,
                stage=stage,
            )
    except (ValueError, tf.errors.OpError) as error:
        raise InvalidValueError(f"XLA cannot compile it: {error}") from error


def compile_op(op: ir.Operation, operands: Sequence[Operand]) -> str:
    """The op alone as StableHLO. Its function `main` takes the operands that are only types."""
    definition = op_def_registry.get(op.name.removeprefix("tf."))
    _check_is_harmless(op, definition)
    specs = [tf.TensorSpec(x.shape, x.dtype) for x in operands if isinstance(x, TensorType)]

    def apply(*arguments: Any) -> Any:
        given = iter(arguments)
        flat = [next(given) if isinstance(x, TensorType) else tf.constant(x) for x in operands]
        inputs = _group_inputs(op, definition, flat)
        return op_def_library.apply_op(definition.name, **inputs, **_attributes(op, definition))

    try:
        with silenced():
            function = tf.function(apply, autograph=False).get_concrete_function(*specs)
    except (TypeError, ValueError) as error:
        raise InvalidValueError(f"TensorFlow refuses it: {error}") from error
    return compile_function(function, specs, "stablehlo", "/device:CPU:0").decode()


def _check_is_harmless(op: ir.Operation, definition: Any) -> None:
    """Refuses an op that does more than compute.

    The bridge runs an op whose operands are constant, so it must be mere arithmetic.
    """
    if definition is None:
        raise InvalidValueError("TensorFlow does not know it")
    if any(word in definition.name for word in _SAMPLING):
        raise InvalidValueError("its random numbers are not TensorFlow's")
    if definition.is_stateful and definition.name not in _PROGRAMS:
        raise InvalidValueError("it has side effects")
    for each in definition.attr:
        value = ops.attribute(op, each.name)
        if value and "func" in each.type:
            raise InvalidValueError("it calls a function")
        # XLA's own ops have no kernel to run. In any other, free text may be a path or an address.
        is_free_text = "string" in each.type and not each.HasField("allowed_values")
        if value and is_free_text and not definition.name.startswith("Xla"):
            raise InvalidValueError(f"its attribute '{each.name}' may name a file")


def _group_inputs(op: ir.Operation, definition: Any, flat: Sequence[Any]) -> dict[str, Any]:
    inputs, rest = {}, list(flat)
    lists = [each for each in definition.input_arg if each.number_attr or each.type_list_attr]
    for each in definition.input_arg:
        if each not in lists:
            inputs[each.name] = rest.pop(0)
            continue
        # Without the attribute that says, the lists share the operands equally.
        count = (len(flat) - len(definition.input_arg)) // len(lists) + 1
        if each.type_list_attr and each.type_list_attr in op.attributes:
            count = len(op.attributes[each.type_list_attr])
        elif each.number_attr:
            count = ops.attribute(op, each.number_attr, count)
        inputs[each.name], rest = rest[:count], rest[count:]
    return inputs


def _attributes(op: ir.Operation, definition: Any) -> dict[str, Any]:
    """Gives the attributes that TensorFlow cannot infer from the inputs.

    A result's dtype may stand for one.
    """
    values: dict[str, Any] = {}
    for each, result in zip(definition.output_arg, op.results, strict=False):
        values[each.type_attr] = types.dtype_of(result.type)
    for each in definition.attr:
        if each.name in op.attributes:
            is_bytes = each.type == "string"
            values[each.name] = (
                op.attributes[each.name].value_bytes if is_bytes else ops.attribute(op, each.name)
            )
    inferred = {""}.union(
        *((each.type_attr, each.number_attr, each.type_list_attr) for each in definition.input_arg)
    )
    return {
        name: tf.make_tensor_proto(value) if isinstance(value, np.ndarray) else value
        for name, value in values.items()
        if name not in inferred
    }
