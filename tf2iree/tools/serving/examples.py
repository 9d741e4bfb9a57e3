"""JSON objects as `tf.Example`s."""

from __future__ import annotations

from typing import Any

from tf2iree.errors import InvalidValueError
from tf2iree.support.examples import serialize_example
from tf2iree.tools.serving import tensors


def serialized(example: object) -> bytes:
    if not isinstance(example, dict):
        raise InvalidValueError(f"an example is an object, not {tensors.shown(example)}")
    return serialize_example(
        {tensors.to_bytes(name, "an example"): _feature(x, name) for name, x in example.items()}
    )


def _feature(value: Any, name: str) -> list[Any]:
    """Its kind is that of its JSON: 1 is an integer, and 1.0 a float."""
    items = value if isinstance(value, list) else [value]
    if list in (kinds := {*map(type, items)}):
        raise InvalidValueError(f"the feature {name!r} is a value or a list, not a list of lists")
    if kinds <= {bool, int}:
        return tensors.from_json(list(map(int, items)), "int64", name).tolist()
    return tensors.from_json(items, "float32" if float in kinds else "string", name).tolist()
