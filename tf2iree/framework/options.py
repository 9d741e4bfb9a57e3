"""A pass's typed fields to and from the `{name=value ...}` of a pipeline string."""

from __future__ import annotations

import dataclasses
import inspect
import json
import re
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.framework import syntax
from tf2iree.support.spelling import did_you_mean

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Option:
    """One field of a pass: a `bool`, `int`, `float`, `str` or `Literal`, or a tuple of one."""

    field: str
    scalar: Any
    is_list: bool
    default: Any
    """`dataclasses.MISSING` when the option must be given."""

    @property
    def name(self) -> str:
        return self.field.replace("_", "-")

    @property
    def kind(self) -> str:
        """The type, as a manual words it."""
        scalar = " or ".join(typing.get_args(self.scalar)) or self.scalar.__name__
        return f"list of {scalar}" if self.is_list else scalar

    def parse(self, text: str) -> Any:
        text = text[1:-1] if text.startswith("{") and text.endswith("}") else text
        if not self.is_list:
            return self._parse_scalar(text)
        items = syntax.split(text, ",") if text else []
        return tuple(self._parse_scalar(item.strip()) for item in items)

    def spell(self, value: Any) -> str:
        if not self.is_list:
            return _spell_scalar(value)
        return ",".join(map(_spell_scalar, value)) or "{}"

    def admits(self, value: Any) -> bool:
        if value is None:
            return self.default is None
        if self.is_list:
            return isinstance(value, list | tuple) and all(map(self._admits_scalar, value))
        return self._admits_scalar(value)

    def _admits_scalar(self, value: Any) -> bool:
        if choices := typing.get_args(self.scalar):
            return value in choices
        return isinstance(value, int | float if self.scalar is float else self.scalar)

    def _parse_scalar(self, text: str) -> Any:
        if re.fullmatch(syntax.QUOTED, text):
            text = json.loads(text, strict=False) if text.startswith('"') else text[1:-1]
        if self.scalar is bool:
            return _BOOLEANS[text.lower()]
        if choices := typing.get_args(self.scalar):
            return choices[choices.index(text)]
        return self.scalar(text)


def declared(entry: type[Any]) -> dict[str, Option]:
    """The options of a pass or pipeline class, by their names in pipeline strings."""
    hints = typing.get_type_hints(entry)
    found = [_option(entry, field, hints[field.name]) for field in dataclasses.fields(entry)]
    return {option.name: option for option in found}


def check_declared(entry: type[Any]) -> None:
    """Refuses a class whose options a pipeline string could not set."""
    fields = {option.field for option in declared(entry).values()}
    if "__dataclass_fields__" not in vars(entry) and _annotated_fields(entry) - fields:
        raise InvalidTypeError(f"{entry.__name__} has options, so it needs @dataclass(frozen=True)")


def _annotated_fields(entry: type[Any]) -> set[str]:
    annotations = inspect.get_annotations(entry)
    return {name for name, hint in annotations.items() if "ClassVar" not in str(hint)}


def build(entry: type[Any], text: str) -> Any:
    """An instance of a pass or pipeline class, from the text between its braces."""
    options, values = declared(entry), {}
    for assignment in filter(None, syntax.split(text, " \t\r\n")):
        name, has_value, value = assignment.partition("=")
        option = _find(entry, name)
        try:
            is_flag = option.scalar is bool and not has_value
            values[option.field] = option.parse("true" if is_flag else value)
        except (KeyError, ValueError):
            raise InvalidValueError(
                f"option '{name}' of '{entry.name}' takes {option.kind}, not '{value}'"
            ) from None
    for option in options.values():
        if option.default is dataclasses.MISSING and option.field not in values:
            raise InvalidValueError(f"'{entry.name}' needs the option {{{option.name}=...}}")
    return entry(**values)


def changed(instance: Any, values: Mapping[str, Any]) -> Any:
    """A copy of a pass with other values for some options."""
    changes = {}
    for name, value in values.items():
        option = _find(type(instance), name)
        if not option.admits(value):
            raise InvalidTypeError(
                f"option '{name}' of '{instance.name}' takes {option.kind}, not {value!r}"
            )
        changes[option.field] = tuple(value) if isinstance(value, list) else value
    return dataclasses.replace(instance, **changes)


def _find(entry: type[Any], name: str) -> Option:
    """The option of that name, spelled with hyphens or underscores."""
    options = declared(entry)
    if option := options.get(name.replace("_", "-")):
        return option
    hint = did_you_mean(name, options) or f"; it has {', '.join(options) or 'none'}"
    raise InvalidValueError(f"'{entry.name}' has no option '{name}'{hint}")


def spell(instance: Any) -> str:
    """The options that differ from their defaults, in braces; empty if there are none."""
    assignments = [
        f"{option.name}={option.spell(value)}"
        for option in declared(type(instance)).values()
        if (value := getattr(instance, option.field)) != option.default
    ]
    return f"{{{' '.join(assignments)}}}" if assignments else ""


def _option(entry: type[Any], field: dataclasses.Field[Any], hint: Any) -> Option:
    if field.default is None and typing.get_origin(hint) in (typing.Union, types.UnionType):
        hint = typing.get_args(hint)[0]  # `None` is spelled by leaving the option out.
    is_list = typing.get_origin(hint) is tuple
    scalar = typing.get_args(hint)[0] if is_list else hint
    if scalar not in (bool, int, float, str) and typing.get_origin(scalar) is not Literal:
        raise InvalidTypeError(
            f"option '{field.name}' of {entry.__name__} must be a bool, int, float, str or "
            f"Literal of strings, or a tuple of one of these, not {hint}"
        )
    return Option(field.name, scalar, is_list, field.default)


def _spell_scalar(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    return text if re.fullmatch(r"[\w.+:/?$-]+", text) else json.dumps(text)
