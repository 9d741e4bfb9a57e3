"""`tf-inline`: calls give way to the bodies of their functions."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import attributes
from tf2iree.dialects.tf import functions, regions
from tf2iree.errors import CompileError
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir.analysis import effects
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.signatures import match_types

_MAX_OPS = 1_000_000
"""In a module. A few functions that each call the next twice can stand for any number."""
_NEED_THEIR_EXPORT = ("tf.LookupTable", "tf.InitializeTable", "tf.TensorArray", "tf.VariableShape")


@register_pass
@dataclass(frozen=True)
class TfInline(Pass):
    """Inlines the calls of every export, also those within regions.

    - A call of a function whose `tf.api_preferred_device` is not the CPU goes to the function for
      the CPU that has the same `tf.api_implements`.
    - A call stays if a rule is registered for the function's `tf._implements`.
    - A call stays if the function has `tf._noinline`, unless it passes tensor lists or strings,
      returns a resource, or leads to a stateful random op, a table, a `VariableShape` or a TF1
      `TensorArray`. `jit_compile` sets it only for XLA's sake, so such a function is inlined.
    - A recursive call stays, and the lowering refuses it.
    """

    name = "tf-inline"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        inliner = _Inliner(functions.defined(module))
        roots = [ops.symbol_name(function) for function, _ in exports.exports(module)]
        inliner.check_size(roots)
        for name in roots:
            inliner.expand(name)
        match_types(module)


@dataclass(frozen=True)
class _Summary:
    """The size and the needs of a function, together with all that it calls."""

    size: int
    depth: int
    needs_export: bool


class _Inliner:
    def __init__(self, defined: Mapping[str, ir.Operation]) -> None:
        self._functions = defined
        self._summaries: dict[str, _Summary] = {}
        self._recursive: set[str] = set()
        self._expanded: set[str] = set()
        self._implementation = functools.cache(self._find_implementation)

    def check_size(self, roots: list[str]) -> None:
        if sum(self._summarise(name, ()).size for name in roots) > _MAX_OPS:
            raise CompileError(
                f"the model has more than {_MAX_OPS:,} ops once its calls are inlined"
            )

    def expand(self, name: str) -> None:
        """Inlines from the top down, so that each op is copied once for each place it ends up."""
        if name in self._expanded or name not in self._functions:
            return
        self._expanded.add(name)
        calls = _calls(self._functions[name])
        while calls:
            call = calls.pop()
            callee = self._implementation(functions.callee_name(call))
            if callee not in self._functions or callee in self._recursive:
                continue
            if self._stays(callee):
                key = "callee" if call.name == "func.call" else "f"
                call.attributes[key] = ir.FlatSymbolRefAttr.get(callee)
                self.expand(callee)
            else:
                calls += inline_call(call, self._functions[callee])

    def _stays(self, name: str) -> bool:
        function = self._functions[name]
        if len(function.regions[0].blocks) > 1:
            return True
        if implements := ops.attribute(function, f"tf.{attributes.IMPLEMENTS}"):
            from tf2iree.passes.lower.registry import has_rule

            if has_rule(implements):
                return True
        is_jitted = ops.attribute(function, f"tf.{attributes.XLA_COMPILE}")
        if is_jitted or not ops.attribute(function, f"tf.{attributes.NO_INLINE}"):
            return False
        type_ = exports.function_type(function)
        inputs = [each for each in type_.inputs if not types.is_resource(each)]
        is_numeric = all(types.dtype_of(each) is not None for each in (*inputs, *type_.results))
        is_bound = bool(exports.bound_inputs(function))
        return is_numeric and not is_bound and not self._summaries[name].needs_export

    def _summarise(self, name: str, callers: tuple[str, ...]) -> _Summary:
        if name in callers:
            self._recursive.update(callers[callers.index(name) :])
        if name in callers or name not in self._functions:
            return _Summary(0, 0, needs_export=False)
        if name not in self._summaries and len(callers) <= regions.MAX_DEPTH:
            own = ops.walk(self._functions[name])
            inner = [
                self._summarise(self._implementation(callee), (*callers, name))
                for callee in filter(None, map(functions.callee_name, own))
            ]
            self._summaries[name] = _Summary(
                len(own) + sum(each.size for each in inner),
                1 + max((each.depth for each in inner), default=0),
                any(each.needs_export for each in inner) or any(map(_needs_export, own)),
            )
        if name not in self._summaries or self._summaries[name].depth > regions.MAX_DEPTH:
            raise CompileError(
                f"calls and control flow are nested more than {regions.MAX_DEPTH} deep"
            )
        return self._summaries[name]

    def _find_implementation(self, name: str) -> str:
        """The portable form of a function that was written for another device."""
        if name not in self._functions or _device(function := self._functions[name]) == "CPU":
            return name
        portable = (
            symbol
            for symbol, other in self._functions.items()
            if _device(other) == "CPU" and _interface(other) == _interface(function)
        )
        return next(portable, name)


def _device(function: ir.Operation) -> str:
    return ops.attribute(function, f"tf.{attributes.API_PREFERRED_DEVICE}", "CPU")


def _interface(function: ir.Operation) -> object:
    """The halves of a gradient share a name with the function, but pass private values."""
    halves = (attributes.FORWARD_FUNCTION, attributes.BACKWARD_FUNCTION)
    name = ops.attribute(function, f"tf.{attributes.API_IMPLEMENTS}")
    if name is None or any(f"tf.{half}" in function.attributes for half in halves):
        return function
    type_ = exports.function_type(function)
    return name, [[each.element_type for each in side] for side in (type_.inputs, type_.results)]


def _needs_export(op: ir.Operation) -> bool:
    return op.name in effects.RANDOM or op.name.startswith(_NEED_THEIR_EXPORT)


def _calls(op: ir.Operation) -> list[ir.Operation]:
    return ops.walk(op, "func.call", *effects.CALLS)


def inline_call(call: ir.Operation, callee: ir.Operation) -> list[ir.Operation]:
    """Puts a copy of the callee's body in a call's place, and returns the calls within it."""
    type_ = exports.function_type(callee)
    if (len(call.operands), len(call.results)) != (len(type_.inputs), len(type_.results)):
        why = f"its operands or results are not those of '{ops.symbol_name(callee)}'"
        raise CompileError("the graph is corrupt", [ops.diagnose(call, why)])
    copy = callee.clone(ir.InsertionPoint(callee)).operation
    calls = _calls(copy)
    for argument, operand in zip(ops.body(copy).arguments, call.operands, strict=True):
        argument.replace_all_uses_with(operand)
    regions.splice(ops.body(copy), call)
    copy.erase()
    return calls
