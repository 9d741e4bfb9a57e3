"""Writes TensorFlow's op definitions in the form that `dialects/tf/` reads.

python -m tf2iree.tf_bridge.op_definitions > tf2iree/dialects/tf/op_definitions.json
"""

from __future__ import annotations

import json
import math
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.op_def_pb2 import OpList
from tensorflow.python.client import pywrap_tf_session

_NOTICE = (
    "Generated from the op definitions of TensorFlow. Copyright The TensorFlow Authors. Licensed "
    "under the Apache License, Version 2.0: http://www.apache.org/licenses/LICENSE-2.0"
)


def registered_ops() -> Any:
    return OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList()))


def generate() -> str:
    """One line of JSON for each op that `tf.raw_ops` has."""
    public = sorted(
        (op for op in registered_ops().op if hasattr(tf.raw_ops, op.name)), key=lambda op: op.name
    )
    lines = [f"{json.dumps(op.name)}:{json.dumps(_op(op), separators=(',', ':'))}" for op in public]
    return f'{{"notice": {json.dumps(_NOTICE)},\n"ops": {{\n' + ",\n".join(lines) + "\n}}\n"


def _op(op: Any) -> dict[str, Any]:
    return {
        "inputs": [_argument(each) for each in op.input_arg],
        "outputs": [_argument(each) for each in op.output_arg],
        "attributes": [_attribute(each) for each in op.attr],
    }


def _argument(argument: Any) -> dict[str, Any]:
    fields = {
        "name": argument.name,
        "dtype": argument.type and _dtype(argument.type),
        "dtype_from": argument.type_attr,
        "count_from": argument.number_attr,
        "dtypes_from": argument.type_list_attr,
    }
    return {key: value for key, value in fields.items() if value}


def _attribute(attribute: Any) -> dict[str, Any]:
    fields = {"name": attribute.name, "kind": attribute.type}
    if attribute.HasField("default_value"):
        fields["is_optional"] = True
        if (default := _plain_value(attribute.default_value)) is not None:
            fields["default"] = default
    if attribute.type == "string" and attribute.allowed_values.list.s:
        fields["choices"] = [each.decode() for each in attribute.allowed_values.list.s]
    return fields


def _plain_value(value: Any) -> Any:
    """Gives an attribute's value for JSON; `None` for a tensor, an infinity and their like."""
    match value.WhichOneof("value"):
        case "b" | "i" as field:
            return getattr(value, field)
        case "f" if math.isfinite(value.f):
            return value.f
        case "s":
            return value.s.decode()
        case "type":
            return _dtype(value.type) if value.type else None
        case "list" if value.list.i or not value.list.ListFields():
            return list(value.list.i)
    return None


def _dtype(enum: int) -> str:
    """The IR spells `qint8` as `int8`."""
    return tf.as_dtype(enum).name.removeprefix("q")


if __name__ == "__main__":
    print(generate(), end="")
