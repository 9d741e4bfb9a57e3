"""Tensors as TensorFlow Serving writes them in JSON: nested lists, with `b64` for bytes."""

from __future__ import annotations

import base64
import itertools
import json
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from tf2iree.errors import InvalidValueError
from tf2iree.support.dtypes import dtype_named

_MOST_AXES = 32
_ACCEPTED: dict[str, set[type]] = {"b": {bool}, "i": {int}, "u": {int}, "c": set()}
"""By a dtype's kind. Floats take integers too."""
_BINARY_SUFFIX = "_bytes"


def is_binary(value: object) -> bool:
    return isinstance(value, dict) and value.keys() == {"b64"}


def from_json(value: Any, dtype_name: str, name: str) -> NDArray[Any]:
    shape, items = _flattened(value, name)
    if dtype_name == "string":
        return np.array([to_bytes(item, name) for item in items], object).reshape(shape)
    dtype = dtype_named(dtype_name)
    if strays := {*map(type, items)} - _ACCEPTED.get(dtype.kind, {int, float}):
        stray = next(item for item in items if type(item) in strays)
        raise InvalidValueError(f"{name!r} is of {dtype_name}, and cannot hold {shown(stray)}")
    try:
        with np.errstate(over="ignore"):
            return (
                np.array(items, float if dtype.kind == "V" else dtype).astype(dtype).reshape(shape)
            )
    except OverflowError:
        raise InvalidValueError(f"{name!r} has a number beyond the range of {dtype_name}") from None


def to_bytes(item: object, name: str) -> bytes:
    try:
        if isinstance(item, str):
            return item.encode()
        if isinstance(item, dict) and is_binary(item):
            text = "".join(item["b64"].split())  # The `base64` command wraps its lines.
            return base64.b64decode(text + "=" * (-len(text) % 4), b"-_", validate=True)
    except (ValueError, AttributeError):
        kind = "UTF-8" if isinstance(item, str) else "base64"
        raise InvalidValueError(f"{name!r} has a string that is not valid {kind}") from None
    raise InvalidValueError(f"{name!r} holds strings, and cannot hold {shown(item)}")


def to_json(array: NDArray[Any], name: str = "") -> Any:
    """Gives what `orjson` can write."""
    array = np.asarray(array, object if isinstance(array, bytes) else None)
    if array.dtype == object:
        items = [_text(item, name) for item in array.flat]
        return np.array(items, object).reshape(array.shape).tolist()
    if array.dtype.kind == "c":
        raise InvalidValueError(f"{name!r} is of {array.dtype}, which JSON cannot hold")
    if array.dtype.name in ("float16", "bfloat16"):
        array = array.astype(np.float32)
    if not np.isfinite(array).all():  # `orjson` would write null.
        return orjson.Fragment(json.dumps(array.tolist()))
    return array[()] if array.size else array.tolist()


def shown(value: object) -> str:
    return "a list or an object" if isinstance(value, list | dict) else json.dumps(value)[:40]


def _text(item: bytes, name: str) -> str | dict[str, str]:
    """JSON cannot hold other bytes than UTF-8, so those are binary under any name."""
    text = item.decode(errors="replace")
    is_plain = not name.endswith(_BINARY_SUFFIX) and text.encode() == item
    return text if is_plain else {"b64": base64.b64encode(item).decode()}


def _flattened(value: Any, name: str) -> tuple[list[int], list[Any]]:
    shape, items = list[int](), [value]
    while items and isinstance(items[0], list):
        if {*map(type, items)} != {list} or len(lengths := {*map(len, items)}) > 1:
            raise InvalidValueError(f"the lists of {name!r} differ in length, on axis {len(shape)}")
        if len(shape) == _MOST_AXES:
            raise InvalidValueError(f"{name!r} has more than {_MOST_AXES} axes")
        shape.append(lengths.pop())
        items = list(itertools.chain.from_iterable(items))
    return shape, items
