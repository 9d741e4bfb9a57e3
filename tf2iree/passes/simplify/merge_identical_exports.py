"""`tf-merge-identical-exports`: exports that compute the same share one body."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import attributes
from tf2iree.dialects.tf import handles, regions
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir.analysis import effects
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.signatures import match_types


@register_pass
@dataclass(frozen=True)
class MergeIdenticalExports(Pass):
    """Moves the body of exports that compute the same into one function, which they all call.

    Keras saves `serve` and `signatures/serving_default`, which differ only in how they name and
    order their arguments and results. This compiles and stores their body once. Exports that write
    variables are left alone.
    """

    name = "tf-merge-identical-exports"
    stage = "simplify"
    min_ops: int = 32
    """An export of fewer ops is not worth a call."""

    def run(self, module: ir.Module) -> None:
        numbers: dict[Hashable, int] = {}
        groups = defaultdict(list)
        candidates = [op for op, _ in exports.exports(module) if self._is_candidate(op)]
        if len(candidates) < 2:
            return
        for function in candidates:
            body = _Body(function, numbers)
            groups[body.key].append(body)
        for group in groups.values():
            if len(group) > 1:
                _share(group, exports.unused_symbol("shared_body", exports.symbols(module)))
        match_types(module)

    def _is_candidate(self, function: ir.Operation) -> bool:
        if len(function.regions[0].blocks) != 1 or len(ops.walk(function)) <= self.min_ops:
            return False
        return all(
            user.name == handles.READ and user.parent == function
            for argument in ops.body(function).arguments
            if types.is_resource(argument.type)
            for user in ops.users(argument)
        )


class _Body:
    """Numbers an export's values by how they are computed, whatever the order of its ops."""

    def __init__(self, function: ir.Operation, numbers: dict[Hashable, int]) -> None:
        self.function = function
        self.inputs: dict[int, ir.Value] = {}
        """The arguments and variables' values that it uses, by number."""
        self._numbers = numbers
        self._values: dict[ir.Value, int] = {}
        self._inputs_by_type = Counter[ir.Type]()
        sequence, self.results = self._visit(ops.body(function), 0)
        self.key = sequence, frozenset(self.results), frozenset(self.inputs)

    def _visit(self, block: ir.Block, depth: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The numbers of the block's effects, in order, and of what it yields."""
        for position, argument in enumerate(block.arguments if depth else ()):
            self._values[argument] = self._number(("argument", depth, position))
        sequence: list[int] = []
        for op in ops.block_ops(block)[:-1]:
            if op.name != handles.READ:
                operands = tuple(map(self._value, op.operands))
                inner = tuple(self._visit(each, depth + 1) for each in ops.blocks(op))
                key: Hashable = (effects.computation(op), operands, inner)
                if not inner and not effects.is_pure(op):
                    key = (key, depth, len(sequence))
                number = self._number(key)
                if effects.has_effect(op):
                    sequence.append(number)
                for position, result in enumerate(op.results):
                    self._values[result] = self._number((number, position))
        return tuple(sequence), tuple(map(self._value, regions.yielded(block)))

    def _value(self, value: ir.Value) -> int:
        if value not in self._values:  # An input: they are told apart by their first uses.
            self._inputs_by_type[value.type] += 1
            number = self._number(("input", value.type, self._inputs_by_type[value.type]))
            self._values[value], self.inputs[number] = number, value
        return self._values[value]

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))


def _share(group: Sequence[_Body], symbol: str) -> None:
    first = group[0]
    inputs = list(first.inputs.values())
    results = dict(zip(first.results, regions.yielded(ops.body(first.function)), strict=True))
    result_types = [value.type for value in results.values()]
    with ir.InsertionPoint(first.function), first.function.location:
        flags = {"sym_visibility": "private", f"tf.{attributes.NO_INLINE}": True}
        input_types = [value.type for value in inputs]
        shared = exports.create_function(symbol, input_types, result_types, flags)
        with ir.InsertionPoint(ops.body(shared)):
            end = ops.create("func.return", list(results.values()))
    for op in _computing_ops(first.function):
        op.move_before(end)
    for value, argument in zip(inputs, ops.body(shared).arguments, strict=True):
        value.replace_all_uses_with(argument)

    for body in group:
        block, old = ops.body(body.function), _computing_ops(body.function)
        operands = [body.inputs[number] for number in first.inputs]
        with ir.InsertionPoint(ops.terminator(block)), body.function.location:
            callee = ir.FlatSymbolRefAttr.get(symbol)
            call = ops.create("func.call", operands, result_types, callee=callee)
        given = dict(zip(results, call.results, strict=True))
        regions.set_yielded(block, [given[number] for number in body.results])
        for op in reversed(old):
            op.erase()


def _computing_ops(function: ir.Operation) -> list[ir.Operation]:
    return [op for op in ops.block_ops(ops.body(function))[:-1] if op.name != handles.READ]
