"""`tf-convert-calls`: the calls that were not inlined become `func.call`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import attributes
from tf2iree.dialects.tf import functions, regions
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    apply_patterns,
    expect,
    pattern,
)
from tf2iree.ir.analysis import effects
from tf2iree.mlir import exports, ops, types


@register_pass
@dataclass(frozen=True)
class ConvertCalls(Pass):
    """Turns `tf.PartitionedCall` and its like into `func.call`, which the lowering takes.

    A constant that every call passes moves into the function, where weights can be packed and axes
    must be known. A function with `tf._implements` keeps its arguments, for its rule. Recursive
    calls and those that pass resources are left alone.
    """

    name = "tf-convert-calls"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        defined = functions.defined(module)
        calls = defaultdict(list)
        for call in ops.walk(module.operation, *effects.CALLS):
            calls[call.attributes["f"].value].append(call)
        convertible = [
            name
            for name in calls
            if name in defined
            and not any(map(types.is_resource, exports.function_type(defined[name]).inputs))
            and not functions.is_recursive(name, defined)
        ]
        references = Counter(functions.referenced_symbols(module.operation) if convertible else ())
        references.update(ops.symbol_name(function) for function, _ in exports.exports(module))
        editable = [
            name
            for name in convertible
            if references[name] == len(calls[name])
            and f"tf.{attributes.IMPLEMENTS}" not in defined[name].attributes
        ]
        movable = {name: calls[name] for name in editable}
        if movable:
            apply_patterns(module, [move_constants.with_options(calls_by_name=movable)])
        if convertible:
            callees = {name: defined[name] for name in convertible}
            apply_patterns(module, [convert_call.with_options(callees=callees)], once=True)


@pattern(*effects.CALLS)
def convert_call(
    call: ir.Operation, rewriter: Rewriter, callees: Mapping[str, ir.Operation]
) -> None:
    symbol = call.attributes["f"]
    expect(symbol.value in callees, "it is recursive, passes a resource, or has no function")
    results = exports.function_type(callees[symbol.value]).results
    rewriter.replace(call, ops.create("func.call", call.operands, results, callee=symbol).results)


@pattern("func.func")
def move_constants(
    function: ir.Operation, rewriter: Rewriter, calls_by_name: Mapping[str, list[ir.Operation]]
) -> None:
    """What moves into a function may move on, in the next round, into those that it calls."""
    calls = calls_by_name.get(ops.symbol_name(function), [])
    expect(calls, "its arguments cannot be changed")
    block, moved = ops.body(function), set()
    for position, argument in enumerate(block.arguments):
        passed = [call.operands[position] for call in calls]
        is_constant = all(ops.is_result_of(value, "tf.Const") for value in passed)
        if is_constant and len({value.owner.attributes["value"] for value in passed}) == 1:
            copy = passed[0].owner.clone(ir.InsertionPoint.at_block_begin(block))
            argument.replace_all_uses_with(copy.result)
            moved.add(position)
    expect(moved, "its calls share no constant")
    exports.erase_arguments(function, moved)
    for index, call in enumerate(calls):
        operands = [value for position, value in enumerate(call.operands) if position not in moved]
        calls[index] = regions.rebuild(call, operands, range(len(call.results)))
