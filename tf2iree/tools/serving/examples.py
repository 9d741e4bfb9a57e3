"""Writes JSON objects as `tf.Example`s, since the light install has no protobuf library."""

from __future__ import annotations

from typing import Any

from tf2iree.errors import InvalidValueError
from tf2iree.tools.serving import tensors

_BYTES_LIST, _FLOAT_LIST, _INT64_LIST = 1, 2, 3
_LENGTH_DELIMITED = 2


def serialized(example: object) -> bytes:
    if not isinstance(example, dict):
        raise InvalidValueError(f"an example is an object, not {tensors.shown(example)}")
    entries = (
        _field(1, tensors.to_bytes(name, "an example")) + _field(2, _feature(value, name))
        for name, value in example.items()
    )
    return _field(1, b"".join(_field(1, entry) for entry in entries))


def _feature(value: Any, name: str) -> bytes:
    """Its kind is that of its JSON: 1 is an integer, and 1.0 a float."""
    items = value if isinstance(value, list) else [value]
    kinds = {*map(type, items)}
    if not items:
        return b""
    if list in kinds:
        raise InvalidValueError(f"the feature {name!r} is a value or a list, not a list of lists")
    if kinds <= {bool, int}:
        numbers = tensors.from_json(list(map(int, items)), "int64", name).view("uint64")
        return _field(_INT64_LIST, _field(1, b"".join(map(_varint, numbers.tolist()))))
    if float in kinds:
        return _field(_FLOAT_LIST, _field(1, tensors.from_json(items, "float32", name).tobytes()))
    return _field(_BYTES_LIST, b"".join(_field(1, tensors.to_bytes(item, name)) for item in items))


def _field(number: int, payload: bytes) -> bytes:
    return _varint(number << 3 | _LENGTH_DELIMITED) + _varint(len(payload)) + payload


def _varint(number: int) -> bytes:
    groups = [number >> shift & 127 for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([*(128 | group for group in groups[:-1]), groups[-1]])
