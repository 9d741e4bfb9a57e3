"""The calling convention of a saved function, from its `StructuredValue`s."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tf2iree.artifact.description import TensorType
from tf2iree.artifact.reflection import (
    Constant,
    Dict,
    Kind,
    List,
    NamedTuple,
    Parameter,
    Structure,
    Tensor,
    Tuple,
)
from tf2iree.artifact.sip import MAX_DEPTH, IndexPath
from tf2iree.errors import InvalidValueError
from tf2iree.frontend import composites, protos

_SPECS = ("tensor_spec_value", "bounded_tensor_spec_value")


def structure(value: Any, depth: int = 1) -> Structure:
    if depth >= MAX_DEPTH:
        raise InvalidValueError(f"its arguments or results are nested more than {MAX_DEPTH} deep")
    kind = value.WhichOneof("kind") or "none_value"
    content = getattr(value, kind)
    items = {step: structure(child, depth + 1) for step, child in _children(value)}
    match kind:
        case "tensor_spec_value" | "bounded_tensor_spec_value":
            return Tensor(content.name or None)
        case "list_value":
            return List(tuple(items.values()))
        case "tuple_value":
            return Tuple(tuple(items.values()))
        case "dict_value":
            return Dict({str(key): item for key, item in items.items()})
        case "named_tuple_value":
            fields = [pair.key for pair in content.values]
            return NamedTuple(content.name, dict(zip(fields, items.values(), strict=True)))
        case "none_value":
            return Constant(None)
        case "tensor_dtype_value":
            return Constant(protos.dtype_name(content))
        case "tensor_shape_value":
            return _plain(protos.shape(content))
        case "tensor_value" | "numpy_value":
            return _plain(protos.array(content).tolist())
        case "type_spec_value":
            return composites.components(content)[0]
    return Constant(content)


def tensor_types(value: Any, prefix: IndexPath = ()) -> Iterator[tuple[IndexPath, TensorType]]:
    """Each tensor with its index path, in the order of `tf.nest.flatten`."""
    if (kind := value.WhichOneof("kind")) in _SPECS:
        yield prefix, protos.spec_type(getattr(value, kind))
    elif kind == "type_spec_value":
        _, types = composites.components(value.type_spec_value)
        yield from (((*prefix, *path), type_) for path, type_ in types.items())
    for step, child in _children(value):
        yield from tensor_types(child, (*prefix, step))


class Signature:
    """A function's Python parameters."""

    def __init__(self, function_spec: Any) -> None:
        pairs = function_spec.fullargspec.named_tuple_value.values
        fields = {pair.key: pair.value for pair in pairs}

        def items(field: str) -> list[tuple[int | str, Any]]:
            return _children(fields[field]) if field in fields else []

        def name(field: str) -> str:
            return fields[field].string_value if field in fields else ""

        names = [value.string_value for _, value in items("args")]
        is_method = function_spec.is_method or names[:1] == ["self"]
        self._positional = names[is_method:]
        self._keyword_only = [value.string_value for _, value in items("kwonlyargs")]
        self._varargs, self._varkw = name("varargs"), name("varkw")
        last = [value for _, value in reversed(items("defaults"))]
        self._defaults = dict([*zip(reversed(names), last, strict=False), *items("kwonlydefaults")])

    def default(self, name: str) -> Structure | None:
        return structure(self._defaults[name]) if name in self._defaults else None

    def bind(self, call: Any) -> tuple[tuple[Parameter, ...], dict[IndexPath, TensorType]]:
        """The parameters of a trace made with `(args, kwargs)`, and its flat inputs."""
        args, kwargs = (value for _, value in _children(call))
        positional = [structure(value) for _, value in _children(args)]
        keywords = {str(key): structure(value) for key, value in _children(kwargs)}
        parameters, places = self._match(positional, keywords)
        inputs = {(*places[path[1]], *path[2:]): type_ for path, type_ in tensor_types(call)}
        return tuple(parameters), inputs

    def _match(
        self, positional: Sequence[Structure], keywords: Mapping[str, Structure]
    ) -> tuple[list[Parameter], dict[int | str, IndexPath]]:
        """Also gives the index path at which each position and keyword lands."""
        parameters: list[Parameter] = []
        places: dict[int | str, IndexPath] = {}
        given = dict[int | str, Structure]([*enumerate(positional), *keywords.items()])

        def add(name: str, key: int | str, kind: Kind) -> None:
            places[key], default = (len(parameters),), self.default(name)
            if (value := given.get(key, default)) is not None:
                parameters.append(Parameter(name, value, kind, default))

        for position, name in enumerate(self._positional):
            add(name, position if position in given else name, Kind.POSITIONAL_OR_KEYWORD)
        extra = range(len(self._positional), len(positional))
        if self._varargs or extra:
            places |= {key: (len(parameters), step) for step, key in enumerate(extra)}
            rest = Tuple(tuple(given[key] for key in extra))
            parameters.append(Parameter(self._varargs or "args", rest, Kind.VAR_POSITIONAL))
        for name in self._keyword_only:
            add(name, name, Kind.KEYWORD_ONLY)
        others = {key: value for key, value in keywords.items() if key not in places}
        if self._varkw or others:
            places |= {key: (len(parameters), key) for key in others}
            parameters.append(Parameter(self._varkw or "kwargs", Dict(others), Kind.VAR_KEYWORD))
        return parameters, places


def _children(value: Any) -> list[tuple[int | str, Any]]:
    match value.WhichOneof("kind"):
        case "list_value":
            return list(enumerate(value.list_value.values))
        case "tuple_value":
            return list(enumerate(value.tuple_value.values))
        case "named_tuple_value":
            return list(enumerate(pair.value for pair in value.named_tuple_value.values))
        case "dict_value":
            return [(key, value.dict_value.fields[key]) for key in sorted(value.dict_value.fields)]
    return []


def _plain(value: Any) -> Structure:
    if isinstance(value, list | tuple):
        return List(tuple(_plain(item) for item in value))
    return Constant(str(value) if isinstance(value, bytes | complex) else value)
