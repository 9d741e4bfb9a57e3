"""Writes a `tf.Example`, with no protobuf library, which the light install lacks."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from typing import Any

_BYTES_LIST, _FLOAT_LIST, _INT64_LIST = 1, 2, 3
_LENGTH_DELIMITED = 2


def serialize_example(features: Mapping[bytes, Sequence[bytes | float]]) -> bytes:
    """A feature's values are all `bytes`, all `int` or all `float`."""
    entries = (_field(1, key) + _field(2, _feature(values)) for key, values in features.items())
    return _field(1, b"".join(_field(1, entry) for entry in entries))


def _feature(values: Sequence[Any]) -> bytes:
    if not values:
        return b""
    if isinstance(values[0], bytes):
        return _field(_BYTES_LIST, b"".join(_field(1, each) for each in values))
    if isinstance(values[0], float):
        return _field(_FLOAT_LIST, _field(1, struct.pack(f"<{len(values)}f", *values)))
    return _field(_INT64_LIST, _field(1, b"".join(_varint(each % 2**64) for each in values)))


def _field(number: int, payload: bytes) -> bytes:
    return _varint(number << 3 | _LENGTH_DELIMITED) + _varint(len(payload)) + payload


def _varint(number: int) -> bytes:
    groups = [number >> shift & 127 for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([*(128 | group for group in groups[:-1]), groups[-1]])
