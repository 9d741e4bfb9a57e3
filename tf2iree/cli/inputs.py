"""The values of the `--input` flags, arranged as the arguments of a call."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from typing import Any

from tf2iree.artifact.description import FunctionDescription
from tf2iree.artifact.reflection import (
    Dict,
    IndexPath,
    Kind,
    List,
    NamedTuple,
    Parameter,
    Structure,
    Tuple,
    children,
)
from tf2iree.cli.string_files import StringFile, in_batch
from tf2iree.cli.values import read_flag
from tf2iree.errors import ArgumentError, InvalidTypeError, InvalidValueError
from tf2iree.runtime.arguments import flatten
from tf2iree.runtime.structures import named_tuple

Arguments = tuple[list[Any], dict[str, Any]]
"""By position, and by keyword."""

_ABSENT = object()
_LARGEST_EXACT = 2**53


def read_arguments(texts: Sequence[str], traces: Sequence[FunctionDescription]) -> Arguments:
    """The arguments, in the containers of the first trace that takes them."""
    names = {parameter.name for trace in traces for parameter in trace.convention.parameters}
    unnamed, named = _read_flags(texts, names)
    if call := _first_fit(traces, unnamed, named):
        return call
    # JSON has one kind of number, so `4.0` may stand for an integer where no trace takes a float.
    call = _first_fit(traces, _with_integers(unnamed), _with_integers(named))
    return call or _arrange(traces[0], unnamed, named)


def _first_fit(
    traces: Sequence[FunctionDescription], unnamed: list[Any], named: dict[str, Any]
) -> Arguments | None:
    for trace in traces:
        call = _arrange(trace, list(unnamed), dict(named))
        with contextlib.suppress(InvalidTypeError):
            flatten(trace, *call)
            return call
    return None


def _read_flags(texts: Sequence[str], names: set[str]) -> Arguments:
    """A dict whose keys are among the parameters' `names` stands for several flags."""
    unnamed: list[Any] = []
    named: dict[str, Any] = {}
    for text in texts:
        name, value = read_flag(text)
        if name is not None:
            entries = {name: value}
        elif isinstance(value, dict) and any({key, key.split(".")[0]} & names for key in value):
            entries = value
        else:
            is_list = isinstance(value, dict) and all(re.fullmatch(r"arr_\d+", k) for k in value)
            unnamed += value.values() if is_list else [value]
            continue
        for key in entries.keys() & named.keys():
            raise InvalidValueError(f"the input {key!r} is given twice")
        named |= entries
    return unnamed, named


def _with_integers(value: Any) -> Any:
    match value:
        case float() if value.is_integer() and abs(value) <= _LARGEST_EXACT:
            return int(value)
        case list():
            return list(map(_with_integers, value))
        case dict():
            return {key: _with_integers(item) for key, item in value.items()}
    return value


def _arrange(trace: FunctionDescription, unnamed: list[Any], named: dict[str, Any]) -> Arguments:
    """What fits no parameter stays in the call, whose error then names it."""
    parameters = trace.convention.parameters
    values = {each.name: _gather(each.value, each.name, named) for each in parameters}
    open_ = [each for each in parameters if values[each.name] is _ABSENT]
    _check_order_is_known(trace.name, open_, len(unnamed))
    for parameter in open_:
        if parameter.kind == Kind.VAR_POSITIONAL:
            values[parameter.name], unnamed = _shape(parameter.value, unnamed), []
        elif unnamed:
            values[parameter.name] = _shape(parameter.value, unnamed.pop(0))

    args: list[Any] = []
    for position, parameter in enumerate(parameters):
        value = values[parameter.name]
        if value is _ABSENT:
            continue
        root = parameter.name if trace.convention.is_signature else position
        value = _with_strings(value, (root,), trace)
        if parameter.kind == Kind.VAR_POSITIONAL and isinstance(value, list | tuple):
            args += value
        elif parameter.kind == Kind.VAR_KEYWORD and isinstance(value, dict):
            named |= value
        elif len(args) == position and parameter.kind != Kind.KEYWORD_ONLY:
            args.append(value)
        else:
            named[parameter.name] = value
    if unnamed:
        raise ArgumentError(f"there are too many inputs for {trace}")
    return args, named


def _with_strings(value: Any, path: IndexPath, trace: FunctionDescription) -> Any:
    """Gives a file or a lone word the rank of its input."""
    if (type_ := trace.inputs.get(path)) is not None:
        if isinstance(value, StringFile):
            return value.value_for(type_)
        return (
            in_batch([value], type_)
            if isinstance(value, str) and type_.dtype == "string"
            else value
        )
    if isinstance(value, dict):
        return {key: _with_strings(item, (*path, key), trace) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_with_strings(item, (*path, n), trace) for n, item in enumerate(value))
    return value.word if isinstance(value, StringFile) else value


def _check_order_is_known(function: str, open_: Sequence[Parameter], count: int) -> None:
    """Refuses unnamed inputs where their order would be a guess.

    A signature's inputs have no order, and a guess could swap two of one shape.
    """
    if count and len(open_) > 1 and open_[0].kind == Kind.KEYWORD_ONLY:
        flags = " ".join(f"--input {each.name}=FILE" for each in open_)
        raise ArgumentError(f"{function!r} takes its inputs by name; give {flags}")


def _gather(structure: Structure, name: str, named: dict[str, Any]) -> Any:
    """Takes the value out of `named`, where it is whole or in parts such as `batch.inputs.0`."""
    if name in named:
        return _shape(structure, named.pop(name))
    steps = list(structure.fields) if isinstance(structure, NamedTuple) else None
    parts = {
        step: _gather(child, f"{name}.{steps[index] if steps else step}", named)
        for index, (step, child) in enumerate(children(structure))
    }
    given = {step: part for step, part in parts.items() if part is not _ABSENT}
    if not given:
        return _ABSENT
    return _shape(structure, given if isinstance(structure, Dict) else list(given.values()))


def _shape(structure: Structure, value: Any) -> Any:
    """Gives nested values the structure of a parameter.

    JSON has no tuples, so its lists and objects become what the function expects.
    """
    match structure, value:
        case Dict(items), dict():
            return value | {key: _shape(items[key], value[key]) for key in items if key in value}
        case NamedTuple(_, fields), dict() if value.keys() == fields.keys():
            return _shape(structure, [value[field] for field in fields])
        case NamedTuple(name, fields), list() if len(value) == len(fields):
            return named_tuple(name, tuple(fields))(*map(_shape, fields.values(), value))
        case List(elements) | Tuple(elements), list() if len(value) == len(elements):
            return (list if isinstance(structure, List) else tuple)(map(_shape, elements, value))
    return value
