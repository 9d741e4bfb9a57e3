"""A call's nested arguments as the flat arrays of one trace."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from tf2iree.artifact.composites import composite_of
from tf2iree.artifact.description import FunctionDescription
from tf2iree.artifact.reflection import (
    Constant,
    Dict,
    IndexPath,
    Kind,
    List,
    NamedTuple,
    Parameter,
    Structure,
    Tensor,
    Tuple,
    children,
)
from tf2iree.errors import ArgumentError, InvalidTypeError
from tf2iree.runtime import composites
from tf2iree.runtime.conversion import outline, to_array
from tf2iree.runtime.structures import builder
from tf2iree.support.spelling import did_you_mean

_POSITIONAL = (Kind.POSITIONAL_ONLY, Kind.POSITIONAL_OR_KEYWORD)
_NAMED = (Kind.POSITIONAL_OR_KEYWORD, Kind.KEYWORD_ONLY)


def choose_trace(
    traces: Sequence[FunctionDescription], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[int, list[NDArray[Any]]]:
    """The index of the first trace that fits, as in TensorFlow, and its flat arguments."""
    refusals = []
    for index, trace in enumerate(traces):
        try:
            return index, flatten(trace, args, kwargs)
        except InvalidTypeError as error:
            refusals.append(f"  {trace}\n    {error}")
    name = traces[0].name
    subject = repr(name) if len(traces) == 1 else f"any trace of {name!r}"
    raise ArgumentError("\n".join([f"the arguments do not fit {subject}", *refusals]))


def flatten(
    trace: FunctionDescription, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> list[NDArray[Any]]:
    """The arrays in the order of the flat arguments, or an error if the call does not fit."""
    convention = trace.convention
    arrays: dict[IndexPath, NDArray[Any]] = {}

    def visit(structure: Structure, value: Any, path: IndexPath, where: str) -> None:
        if isinstance(structure, Tensor):
            arrays[path] = to_array(
                value, trace.inputs[path], where, casts_arrays=convention.casts_arrays
            )
            return
        if composite := composite_of(structure):
            given = composites.parts(composite, value, where)
            for (step, child), field, part in zip(
                children(structure), composite.fields, given, strict=True
            ):
                visit(child, part, (*path, step), f"{where}.{field}")
            composites.check(composite, arrays, path, where)
            return
        items = _items(structure, value, where)
        for step, child in children(structure):
            visit(child, items[step], (*path, step), f"{where}[{step!r}]")

    values = _bind(convention.parameters, args, kwargs)
    for position, parameter in enumerate(convention.parameters):
        root = parameter.name if convention.is_signature else position
        visit(parameter.value, values[position], (root,), parameter.name)
    return [arrays[path] for path in trace.inputs]


def _bind(
    parameters: Sequence[Parameter], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> list[Any]:
    """The value of each parameter, by Python's rules. `inspect` would want identifiers."""
    values: list[Any] = []
    missing: list[str] = []
    rest, named = list(args), dict(kwargs)
    for parameter in parameters:
        if parameter.kind == Kind.VAR_POSITIONAL:
            values.append(tuple(rest))
            rest = []
        elif parameter.kind == Kind.VAR_KEYWORD:
            values.append(named)
            named = {}
        elif rest and parameter.kind in _POSITIONAL:
            if parameter.name in named and parameter.kind in _NAMED:
                raise InvalidTypeError(f"it got two values for {parameter.name!r}")
            values.append(rest.pop(0))
        elif parameter.name in named and parameter.kind in _NAMED:
            values.append(named.pop(parameter.name))
        elif parameter.default is not None:
            values.append(builder(parameter.default, ())([]))
        else:
            missing.append(parameter.name)

    if rest:
        most = len(args) - len(rest)
        limit = f"at most {most}" if most else "no"
        raise InvalidTypeError(f"it takes {limit} arguments by position, and got {len(args)}")
    for name in named:
        hint = did_you_mean(name, [parameter.name for parameter in parameters])
        raise InvalidTypeError(f"it has no parameter {name!r}{hint}")
    if missing:
        raise InvalidTypeError(f"it needs a value for {', '.join(map(repr, missing))}")
    return values


def _items(structure: Structure, value: Any, where: str) -> Any:
    """What `value` holds, by step, if it is the container or constant that the trace expects."""
    match structure:
        case Constant(constant):
            if not hasattr(value, "__array__") and value == constant:
                return None
            expected = repr(constant)
        case List(items) | Tuple(items):
            container = list if isinstance(structure, List) else tuple
            if isinstance(value, container) and len(value) == len(items):
                return value
            expected = f"a {container.__name__} of {len(items)}"
        case NamedTuple(_, fields):
            if isinstance(value, tuple) and {*getattr(value, "_fields", ())} == fields.keys():
                return [getattr(value, field) for field in fields]
            expected = f"a named tuple with the fields {list(fields)}"
        case Dict(entries):
            if isinstance(value, Mapping) and value.keys() == entries.keys():
                return value
            expected = f"a dict with the keys {sorted(entries)}"
    raise ArgumentError(f"{where} must be {expected}, not {outline(value)}")
