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
}


class Rule:
    """A function of arrays, and how it is called for an op."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        parameters = inspect.signature(function).parameters.values()
        self._keywords = [each for each in parameters if each.kind is each.KEYWORD_ONLY]

    def apply(self, op: ir.Operation, operands: Sequence[Any]) -> list[Any]:
        options = {}
        for keyword in self._keywords:
            if keyword.name in _RESULT_FACTS:
                options[keyword.name] = _RESULT_FACTS[keyword.name](op)
            elif keyword.name in op.attributes:
                options[keyword.name] = ops.attribute(op, keyword.name)
            elif keyword.default is keyword.empty:
                raise InvalidValueError(f"the attribute '{keyword.name}' is missing")
        results = self.function(*operands, **options)
        if results is None:
            return []
        return list(results) if isinstance(results, tuple | list) else [results]


_RULES: dict[str, Rule] = {}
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


def has_rule(op_type: str) -> bool:
    return op_type in rules()


@functools.cache
def _import_built_ins() -> None:
    for module in pkgutil.iter_modules(importlib.import_module(_BUILT_IN_PACKAGE).__path__):
        importlib.import_module(f"{_BUILT_IN_PACKAGE}.{module.name}")
