"""The rule for each op type: built-in ones and plug-ins'."""

from __future__ import annotations

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from iree.compiler import ir

from tf2iree.errors import InvalidValueError
from tf2iree.mlir import ops, types

Function = TypeVar("Function", bound=Callable[..., Any])

_BUILT_IN_PACKAGE = "tf2iree.passes.lower.rules"
_RESULT_FACTS: dict[str, Callable[[ir.Operation], Any]] = {
    "result_dtype": lambda op: types.dtype_of(op.results[0].type),
    "result_dtypes": lambda op: tuple(types.dtype_of(result.type) for result in op.results),
    "result_count": lambda op: len(op.results),
    "_expected_rank": lambda op: _expected_rank(op.results[0]),
}
ANY_RANK = -1


def _expected_rank(result: ir.Value) -> int | None:
    """The rank that the graph states for a result, or `ANY_RANK` if it is only reshaped."""
    users = ops.users(result)
    ensured = [ops.attribute(each, "shape") for each in users if each.name == "tf.EnsureShape"]
    for shape in (types.shape_of(result.type), *ensured):
        if shape is not None:
            return len(shape)
    return ANY_RANK if all(each.name == "tf.Reshape" for each in users) else None


class Rule:
    """A function of arrays, and how it is called for an op."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        parameters = inspect.signature(function).parameters.values()
        self._keywords = [each for each in parameters if each.kind is each.KEYWORD_ONLY]

    def apply(self, op: ir.Operation, operands: Sequence[Any], **instead: Any) -> list[Any]:
        """`instead` stands in for the op's attributes of those names."""
        options = {}
        for keyword in self._keywords:
            if keyword.name in instead:
                options[keyword.name] = instead[keyword.name]
            elif keyword.name in _RESULT_FACTS:
                options[keyword.name] = _RESULT_FACTS[keyword.name](op)
            elif keyword.name in op.attributes and keyword.annotation in ("bytes", "list[bytes]"):
                options[keyword.name] = _as_bytes(op.attributes[keyword.name])
            elif keyword.name in op.attributes:
                options[keyword.name] = ops.attribute(op, keyword.name)
            elif keyword.default is keyword.empty:
                raise InvalidValueError(f"the attribute '{keyword.name}' is missing")
        results = self.function(*operands, **options)
        if results is None:
            return []
        return list(results) if isinstance(results, tuple | list) else [results]


def _as_bytes(attribute: ir.Attribute) -> Any:
    return (
        [*map(_as_bytes, attribute)]
        if isinstance(attribute, ir.ArrayAttr)
        else attribute.value_bytes
    )


_RULES: dict[str, Rule] = {}
_STRING_RULES: dict[str, Rule] = {}
_is_importing_built_ins = False


def rule(*op_types: str, override: bool = False) -> Callable[[Function], Function]:
    """Makes a function the lowering of these op types, named as TensorFlow does: `"Conv2D"`.

    The function takes the op's operands as `Array`s, and returns one array for each result. Its
    keyword-only parameters take the attributes of those names, or else `result_dtype`,
    `result_dtypes` and `result_count`. A rule named after a function's `_implements` attribute
    replaces each call to it. An op that has a rule already is an error, unless `override` is set.
    """

    def register(function: Function) -> Function:
        known = rules()  # The built-in ones come first, so that a clash is the plug-in's error.
        if not override and (taken := [name for name in op_types if name in known]):
            raise InvalidValueError(
                f"'{taken[0]}' has a rule already; replace it with "
                f'@tf2iree.rule("{taken[0]}", override=True)'
            )
        _RULES.update(dict.fromkeys(op_types, Rule(function)))
        return function

    if not op_types or not all(isinstance(name, str) for name in op_types):
        raise InvalidValueError('a rule needs the name of its op: @tf2iree.rule("MyOp")')
    return register


def rules() -> Mapping[str, Rule]:
    global _is_importing_built_ins
    if not _is_importing_built_ins:
        _is_importing_built_ins = True
        try:
            _import_built_ins()
        finally:
            _is_importing_built_ins = False
    return _RULES


def string_rule(*op_types: str) -> Callable[[Function], Function]:
    """Like `rule`, for when the op takes or gives strings. Those come and go as `Strings`."""

    def register(function: Function) -> Function:
        _STRING_RULES.update(dict.fromkeys(op_types, Rule(function)))
        return function

    return register


def string_rules() -> Mapping[str, Rule]:
    rules()
    return _STRING_RULES


def has_rule(op_type: str) -> bool:
    return op_type in rules()


@functools.cache
def _import_built_ins() -> None:
    folders = importlib.import_module(_BUILT_IN_PACKAGE).__path__
    for module in pkgutil.walk_packages(folders, f"{_BUILT_IN_PACKAGE}."):
        importlib.import_module(module.name)
