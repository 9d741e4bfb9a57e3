"""Flat arrays as the nested Python values that TensorFlow would return."""

from __future__ import annotations

import collections
import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tf2iree.artifact.reflection import (
    Constant,
    Dict,
    IndexPath,
    List,
    NamedTuple,
    Structure,
    Tensor,
    Tuple,
    children,
)
from tf2iree.errors import InvalidValueError

Builder = Callable[[Sequence[Any]], Any]


def builder(structure: Structure, paths: Iterable[IndexPath]) -> Builder:
    """A function that nests arrays, which come in the order of `paths`."""
    positions = {path: position for position, path in enumerate(paths)}

    def plan(structure: Structure, path: IndexPath) -> Builder:
        parts = {step: plan(child, (*path, step)) for step, child in children(structure)}
        match structure:
            case Tensor() if path in positions:
                return operator.itemgetter(positions[path])
            case Constant(value):
                return lambda _: value
            case List():
                return lambda arrays: [part(arrays) for part in parts.values()]
            case Tuple():
                return lambda arrays: tuple([part(arrays) for part in parts.values()])
            case NamedTuple(name, fields):
                type_ = named_tuple(name, tuple(fields))
                return lambda arrays: type_._make([part(arrays) for part in parts.values()])
            case Dict():
                return lambda arrays: {key: part(arrays) for key, part in parts.items()}
        raise InvalidValueError(f"the reflection data gives no tensor for {list(path)}")

    return plan(structure, ())


@functools.cache
def named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    type_: Any = collections.namedtuple("Result", fields, rename=True)  # type: ignore[misc]
    type_.__name__ = type_.__qualname__ = name.replace("\0", "")
    return type_
