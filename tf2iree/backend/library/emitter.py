"""Writes the functions of a library, in `func`, `cf`, `arith` and `llvm` ops."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from iree.compiler import ir

from tf2iree.mlir import exports, ops

INVALID_ARGUMENT = 1
"""A status, as the header has it."""


def pointer_type() -> ir.Type:
    return ir.Type.parse("!llvm.ptr")


def buffer_type() -> ir.Type:
    return ir.Type.parse("!llvm.struct<(ptr, ptr, i64)>")


def integer_type(bits: int = 64) -> ir.Type:
    return ir.IntegerType.get_signless(bits)


class Unit:
    """The module that becomes the library. It starts as the support code."""

    def __init__(self, module: ir.Module) -> None:
        self.module = module
        self.signatures = {n: exports.function_type(op) for n, op in ops.functions(module).items()}
        self._failures: dict[str, str] = {}

    def failure(self, message: str) -> str:
        """Gives the symbol of an invalid argument's failure."""
        if message not in self._failures:
            self._failures[message] = name = f"failure.{len(self._failures)}"
            text = ir.StringAttr.get(bytes([INVALID_ARGUMENT, *message.encode(), 0]))
            ops.prepend(self.module, f"llvm.mlir.global internal constant @{name}({text})")
        return self._failures[message]


class Emitter:
    """Appends ops to one function. Where an operand is an `int`, it is a constant of 64 bits."""

    def __init__(
        self, unit: Unit, name: str, inputs: Sequence[ir.Type], results: Sequence[ir.Type]
    ) -> None:
        self.unit = unit
        with ir.InsertionPoint(unit.module.body):
            function = exports.create_function(name, inputs, results, {"sym_visibility": "private"})
        unit.signatures[name] = exports.function_type(function)
        self._region, self.block = function.regions[0], ops.body(function)
        self.arguments = list(self.block.arguments)

    def new_block(self, *types: ir.Type) -> ir.Block:
        return self._region.blocks.append(*types)

    def create(
        self, name: str, operands: Iterable[ir.Value | int], *types: ir.Type, **attributes: Any
    ) -> Any:
        """Gives the op's result, if it has one, and else the list of them."""
        values = list(map(self._value, operands))
        with ir.InsertionPoint(self.block):
            results = list(ops.create(name, values, types, **attributes).results)
        return results[0] if len(results) == 1 else results

    def call(self, name: str, *operands: ir.Value | int) -> Any:
        results = self.unit.signatures[name].results
        return self.create("func.call", operands, *results, callee=ir.FlatSymbolRefAttr.get(name))

    def zero(self, type_: ir.Type) -> ir.Value:
        return self.create("llvm.mlir.zero", [], type_)

    def integer(self, number: int, bits: int = 64) -> ir.Value:
        with ir.InsertionPoint(self.block):
            return ops.integer(number, integer_type(bits))

    def address_of(self, symbol: str) -> ir.Value:
        name = ir.FlatSymbolRefAttr.get(symbol)
        return self.create("llvm.mlir.addressof", [], pointer_type(), global_name=name)

    def on_stack(self, type_: ir.Type, count: int) -> ir.Value:
        return self.create("llvm.alloca", [count], pointer_type(), elem_type=type_)

    def element(self, first: ir.Value, type_: ir.Type, number: int) -> ir.Value:
        """Gives the address of an element of an array."""
        indices = ir.DenseI32ArrayAttr.get([number])
        return self.create(
            "llvm.getelementptr", [first], first.type, rawConstantIndices=indices, elem_type=type_
        )

    def load(self, address: ir.Value, type_: ir.Type) -> ir.Value:
        return self.create("llvm.load", [address], type_)

    def store(self, address: ir.Value, value: ir.Value | int) -> None:
        self.create("llvm.store", [value, address])

    def compare(self, predicate: int, a: ir.Value, b: ir.Value | int) -> ir.Value:
        return self.create("arith.cmpi", [a, b], integer_type(1), predicate=predicate)

    def jump(
        self,
        name: str,
        operands: Sequence[ir.Value],
        targets: Sequence[ir.Block],
        **attributes: Any,
    ) -> None:
        point = ir.InsertionPoint(self.block)
        ir.Operation.create(name, [], list(operands), attributes, list(targets), ip=point)

    def leave_unless(self, condition: ir.Value, exit_block: ir.Block, failure: ir.Value) -> None:
        """Goes on in a new block if the condition holds, and else hands the failure to the exit."""
        rest, segments = self.new_block(), ir.DenseI32ArrayAttr.get([1, 0, 1])
        self.jump(
            "cf.cond_br", [condition, failure], [rest, exit_block], operandSegmentSizes=segments
        )
        self.block = rest

    def _value(self, operand: ir.Value | int) -> ir.Value:
        return self.integer(operand) if isinstance(operand, int) else operand
