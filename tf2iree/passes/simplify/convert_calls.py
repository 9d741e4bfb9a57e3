"""`tf-convert-calls`: the calls that were not inlined become `func.call`."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import attributes
from tf2iree.dialects.tf import effects, functions, regions
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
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
        changed = True
        while changed:  # What moves into a function may move on into those that it calls.
            changed = any([*(_move_constants(defined[name], calls[name]) for name in editable)])
        for name in convertible:
            for call in calls[name]:
                _convert(call, exports.function_type(defined[name]).results)
        functions.match_types(module)


def _convert(call: ir.Operation, results: list[ir.Type]) -> None:
    with ir.InsertionPoint(call), call.location:
        new = ops.create("func.call", call.operands, results, callee=call.attributes["f"])
    ops.replace(call, new.results)


def _move_constants(function: ir.Operation, calls: list[ir.Operation]) -> bool:
    block, moved = ops.body(function), set()
    for position, argument in enumerate(block.arguments):
        passed = [call.operands[position] for call in calls]
        is_constant = all(ops.is_result_of(value, "tf.Const") for value in passed)
        if is_constant and len({value.owner.attributes["value"] for value in passed}) == 1:
            copy = passed[0].owner.clone(ir.InsertionPoint.at_block_begin(block))
            argument.replace_all_uses_with(copy.result)
            moved.add(position)
    exports.erase_arguments(function, moved)
    for index, call in enumerate(calls if moved else ()):
        operands = [value for position, value in enumerate(call.operands) if position not in moved]
        calls[index] = regions.rebuild(call, operands, range(len(call.results)))
    return bool(moved)
