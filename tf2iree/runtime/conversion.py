"""One argument as an array, cast where TensorFlow casts and refused where it refuses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact.description import TensorType
from tf2iree.errors import ArgumentError, OutOfMemoryError
from tf2iree.support.dtypes import dtype_name, dtype_named

_LEVELS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
"""Python's numbers convert to their own level and to those above."""


def to_array(value: Any, type_: TensorType, where: str, *, casts_arrays: bool) -> NDArray[Any]:
    try:
        if type_.dtype == "string":
            return _to_strings(value, type_, where)
        return _convert(value, type_, where, casts_arrays=casts_arrays)
    except MemoryError as error:
        raise OutOfMemoryError(f"{where} does not fit in memory as {type_}: {error}") from None


def _convert(value: Any, type_: TensorType, where: str, *, casts_arrays: bool) -> NDArray[Any]:
    dtype = dtype_named(type_.dtype)
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            array = np.array(array.tolist())
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{where} must be {type_}, and is no array: {error}") from None

    if array.dtype != dtype:
        level = _level(array.dtype)
        if level is None:
            what = f"{outline(value)}{', which is not all numbers' * bool(array.ndim)}"
            raise ArgumentError(f"{where} must be {type_}, not {what}")
        if not hasattr(value, "__array__"):
            may_cast = not array.size or level <= (_level(dtype) or 0)
        else:
            is_tensor = type(value).__module__.startswith("tensorflow")
            may_cast = (casts_arrays and not is_tensor) or array.dtype.name == dtype.name
        if not may_cast:
            raise ArgumentError(f"{where} must be {type_}, not {_type_of(array)}")
        with np.errstate(all="ignore"):
            array = (array if dtype.kind in "bc" else array.real).astype(dtype)
    if not type_.admits(array.shape):
        raise ArgumentError(f"{where} must be {type_}, not {_type_of(array)}")
    return array


def _to_strings(value: Any, type_: TensorType, where: str) -> NDArray[Any]:
    """Gives an object array of `bytes`."""
    try:
        array = np.asarray(value, object)
        if not {*map(type, array.ravel().tolist())} <= {bytes}:
            array = np.array([*map(_to_bytes, array.flat)], object).reshape(array.shape)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{where} must be {type_}, and is no array of text: {error}") from None
    if not type_.admits(array.shape):
        raise ArgumentError(f"{where} must be {type_}, not {_type_of(array)}")
    return array


def _to_bytes(item: Any) -> bytes:
    if not isinstance(item, str | bytes):
        raise TypeError(f"it holds {outline(item)}")
    return item.encode() if isinstance(item, str) else bytes(item)


def outline(value: Any) -> str:
    """A few words on one line, for a value that does not fit."""
    if isinstance(value, Mapping):
        return f"a dict with the keys {list(value)}"
    if isinstance(value, np.ndarray | np.generic):
        return str(_type_of(value))
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)}"
    is_plain = value is None or isinstance(value, str | bytes | int | float | complex)
    return f"{value!r:.60}" if is_plain else f"a {type(value).__name__}"


def _level(dtype: np.dtype[Any]) -> int | None:
    return _LEVELS.get(dtype.kind, _LEVELS["f"] if dtype.name == "bfloat16" else None)


def _type_of(array: NDArray[Any] | np.generic) -> TensorType:
    return TensorType(dtype_name(array.dtype), array.shape)
