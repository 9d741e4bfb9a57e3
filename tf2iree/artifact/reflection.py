"""What SIP cannot say about a function: parameters, defaults, containers and Python values.

The reader builds one `Convention` for each trace, and stores its `to_json()` in the function's
string attribute `CONVENTION_ATTRIBUTE`. For `f(x, pair, gain=2.0)`, traced with `gain=3.0`:

    Convention(
        parameters=(
            Parameter("x", Tensor()),
            Parameter("pair", Tuple((Constant(None), Tensor()))),
            Parameter("gain", Constant(3.0), default=Constant(2.0)),
        ),
        result=Dict({"y": Tensor(), "kept": Constant(None)}),
    )

Each `Tensor` is one flat argument or result. The flat order is free, because each of them carries
a `tf_saved_model.index_path` that leads to its `Tensor`: here `[0]`, `[1, 1]` and `["y"]`.

- An argument's path starts with its parameter's position, in declaration order, counting those
  that hold no tensor. `*args` is one parameter that holds a `Tuple`, and `**kwargs` one that
  holds a `Dict`. `self` is not a parameter.
- In a signature it starts with the parameter's name instead.
- Lists, tuples and named tuples add a position, and dicts a key.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeAlias, TypeVar

from tf2iree.artifact.sip import MAX_DEPTH
from tf2iree.artifact.sip import IndexPath as IndexPath
from tf2iree.errors import InvalidValueError

CONVENTION_ATTRIBUTE = "tf2iree.convention"
VERSION = 2
"""Of all that tf2iree records in an artifact. Version 2 adds strings."""


@dataclass(frozen=True)
class Tensor:
    """A flat argument or result. Its dtype and shape are in the function's type."""

    name: str | None = None
    """The name of its `tf.TensorSpec`."""


@dataclass(frozen=True)
class Constant:
    """A Python value. As an argument it picks a trace, and as a result it is returned as it is."""

    value: bool | int | float | str | None


@dataclass(frozen=True)
class List:
    items: tuple[Structure, ...]


@dataclass(frozen=True)
class Tuple:
    items: tuple[Structure, ...]


@dataclass(frozen=True)
class NamedTuple:
    name: str
    fields: Mapping[str, Structure]
    """In declaration order."""


@dataclass(frozen=True)
class Dict:
    items: Mapping[str, Structure]


Structure: TypeAlias = Tensor | Constant | List | Tuple | NamedTuple | Dict


class Kind(StrEnum):
    """How a parameter is passed. The names are those of `inspect.Parameter`."""

    POSITIONAL_ONLY = "positional_only"
    POSITIONAL_OR_KEYWORD = "positional_or_keyword"
    VAR_POSITIONAL = "var_positional"
    KEYWORD_ONLY = "keyword_only"
    VAR_KEYWORD = "var_keyword"


@dataclass(frozen=True)
class Parameter:
    name: str
    value: Structure
    """What this trace was made with, be it the default or not."""
    kind: Kind = Kind.POSITIONAL_OR_KEYWORD
    default: Structure | None = None
    """Holds no `Tensor`: an array is a `List` of numbers. `None` means that there is no default."""


@dataclass(frozen=True)
class Convention:
    """How one trace of a function is called."""

    parameters: tuple[Parameter, ...]
    result: Structure
    is_signature: bool = False
    """A signature has one `Tensor` parameter for each input, and returns a `Dict`. The names need
    not be identifiers. The parameters are keyword-only, unless TensorFlow takes them by position.
    """
    casts_arrays: bool = True
    """False for a `tf.function` with no `input_signature`: an array's dtype picks its trace."""

    @property
    def inputs(self) -> Structure:
        """All the arguments as one structure, in which their index paths start."""
        if self.is_signature:
            return Dict({parameter.name: parameter.value for parameter in self.parameters})
        return Tuple(tuple(parameter.value for parameter in self.parameters))

    def to_json(self) -> str:
        return write_json(**self.encode())

    @classmethod
    def from_json(cls, text: str) -> Convention:
        with read_json(text) as data:
            return cls.decode(data)

    def encode(self) -> dict[str, Any]:
        parameters = [
            {"name": each.name, "kind": each.kind, "value": _encode(each.value)}
            | ({} if each.default is None else {"default": _encode(each.default)})
            for each in self.parameters
        ]
        return {
            "parameters": parameters,
            "result": _encode(self.result),
            "is_signature": self.is_signature,
            "casts_arrays": self.casts_arrays,
        }

    @classmethod
    def decode(cls, data: Any) -> Convention:
        parameters = tuple(
            Parameter(
                expect(each["name"], str),
                _decode(each["value"]),
                Kind(each["kind"]),
                _decode(each["default"]) if "default" in each else None,
            )
            for each in expect(data["parameters"], list)
        )
        flags = expect(data["is_signature"], bool), expect(data["casts_arrays"], bool)
        return cls(parameters, _decode(data["result"]), *flags)


def children(structure: Structure) -> list[tuple[int | str, Structure]]:
    """A container's items with their steps in an index path, in the order of `tf.nest.flatten`."""
    match structure:
        case List(items) | Tuple(items):
            return list(enumerate(items))
        case NamedTuple(_, fields):
            return list(enumerate(fields.values()))
        case Dict(items):
            return [(key, items[key]) for key in sorted(items)]
    return []


def tensor_paths(structure: Structure, prefix: IndexPath = ()) -> Iterator[IndexPath]:
    """The index path of each `Tensor`, in the order of `tf.nest.flatten`."""
    if isinstance(structure, Tensor):
        yield prefix
    for step, child in children(structure):
        yield from tensor_paths(child, (*prefix, step))


def _encode(structure: Structure) -> dict[str, Any]:
    match structure:
        case Tensor(name):
            return {"tensor": name}
        case Constant(value):
            return {"constant": value}
        case List(items):
            return {"list": [_encode(item) for item in items]}
        case Tuple(items):
            return {"tuple": [_encode(item) for item in items]}
        case NamedTuple(name, fields):
            return {"namedtuple": name, "fields": {key: _encode(fields[key]) for key in fields}}
        case Dict(items):
            return {"dict": {key: _encode(item) for key, item in items.items()}}


def _decode(data: Any, depth: int = 0) -> Structure:
    if depth > MAX_DEPTH:
        raise ValueError(f"a structure is nested more than {MAX_DEPTH} deep")
    match data:
        case {"tensor": str() | None as name}:
            return Tensor(name)
        case {"constant": bool() | int() | float() | str() | None as value}:
            return Constant(value)
        case {"list": list(items)}:
            return List(tuple(_decode(item, depth + 1) for item in items))
        case {"tuple": list(items)}:
            return Tuple(tuple(_decode(item, depth + 1) for item in items))
        case {"namedtuple": str(name), "fields": dict(fields)}:
            return NamedTuple(name, {key: _decode(fields[key], depth + 1) for key in fields})
        case {"dict": dict(entries)}:
            return Dict({key: _decode(entries[key], depth + 1) for key in entries})
    raise ValueError(f"{data!r:.40} is not a structure")


def write_json(version: int = 1, **fields: Any) -> str:
    """`version` is the lowest that has what the fields use, so that older releases read them."""
    return json.dumps({"version": version, **fields}, separators=(",", ":"))


@contextmanager
def read_json(text: str) -> Iterator[Any]:
    """Gives what `write_json` wrote. A fault in it, or met by the block, is an `Error`."""
    try:
        data = json.loads(text)
        if not 1 <= (version := expect(data["version"], int)) <= VERSION:
            raise ValueError(
                f"it has format version {version}, and this release reads up to version {VERSION}; "
                "upgrade tf2iree, or compile the model again"
            )
        yield data
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InvalidValueError(f"the reflection data cannot be read: {reason}") from error


_T = TypeVar("_T")


def expect(value: object, type_: type[_T]) -> _T:
    if not isinstance(value, type_):
        raise TypeError(f"{value!r:.40} is not a {type_.__name__}")
    return value
