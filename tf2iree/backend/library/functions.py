"""Lowers one function of the host: its blocks, its scalars, and the references to its buffers.

The new function takes the context, a pointer to each result, and then the arguments. It gives a
failure. The caller hands it one reference to each argument, and gets one to each result.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import TypeAlias

from iree.compiler import ir

from tf2iree.backend.library.emitter import Emitter, Unit, buffer_type, integer_type, pointer_type
from tf2iree.backend.library.lifetimes import Lifetimes, in_order, is_buffer
from tf2iree.backend.library.program import Program, lowered_type
from tf2iree.errors import CompileError
from tf2iree.mlir import exports, ops

Rule: TypeAlias = Callable[..., Sequence[ir.Value | None] | None]
"""Takes the function, an op and its new operands. It gives the op's first results."""

_MOST_ARGUMENTS = 256
"""Of a kernel: its words, and its bindings. IREE allows 64."""


def body_name(function: ir.Operation) -> str:
    return f"body.{ops.symbol_name(function)}"


def signature_of(function: ir.Operation) -> tuple[list[ir.Type], list[ir.Type]]:
    """The new function's arguments and results. A buffer view is followed by its sizes' address."""
    results = exports.function_type(function).results if function.name == "util.func" else []
    inputs = [pointer_type()] * (1 + sum(len(_expanded(type_)) for type_ in results))
    inputs += [each for type_ in ops.body(function).arguments.types for each in _expanded(type_)]
    return inputs, [pointer_type()]


class Function(Emitter):
    def __init__(
        self,
        unit: Unit,
        program: Program,
        source: ir.Operation,
        name: str,
        rules: Mapping[str, Rule],
    ) -> None:
        super().__init__(unit, name, *signature_of(source))
        self.program, self.context = program, self.arguments[0]
        self.values: dict[ir.Value, ir.Value | None] = {}
        """The new value for each old one."""
        self.shapes: dict[ir.Value, list[ir.Value]] = {}
        """The sizes of each buffer view."""
        self._source, self._rules = source, rules
        self._lifetimes = Lifetimes(source, program.variables)
        self._exit = self.new_block(pointer_type())
        self._slots = self.on_stack(buffer_type(), len(self._lifetimes.slots))
        self.call("make_places", self._slots, len(self._lifetimes.slots))
        self.words = self.on_stack(integer_type(32), _MOST_ARGUMENTS)
        self.bindings = self.on_stack(pointer_type(), _MOST_ARGUMENTS)

    def lower(self, ranks: Iterable[int] = ()) -> None:
        """Emits the function. `ranks` are those of the arguments that are buffer views."""
        self._ranks = iter(ranks)
        first, *others = in_order(self._source)
        self._blocks = {
            block: self.new_block(*filter(None, map(lowered_type, block.arguments.types)))
            for block in others
        }
        count = sum(len(_expanded(type_)) for type_ in first.arguments.types)
        self._outputs = self.arguments[1 : len(self.arguments) - count]
        self._lower_block(first, self.arguments[len(self.arguments) - count :])
        for block in others:
            self.block = self._blocks[block]
            self._lower_block(block, self.block.arguments)
        self.block = self._exit
        self.call("clear_all", self.context, self._slots, len(self._lifetimes.slots))
        self.create("func.return", self._exit.arguments)

    def lower_ops(self, block: ir.Block, arguments: Iterable[ir.Value | None]) -> list[ir.Value]:
        """Inlines the one block of a region, and gives the operands of its terminator."""
        self.values.update(zip(block.arguments, arguments, strict=False))
        *body, end = ops.block_ops(block)
        for op in body:
            self._lower_op(op)
        return [self.values[each] for each in end.operands]

    def slot_of(self, holder: ir.Value) -> ir.Value:
        return self.element(self._slots, buffer_type(), self._lifetimes.slots[holder])

    def output_for(self, result: ir.Value) -> ir.Value:
        """Gives memory in which a callee may leave one of its results."""
        if result in self._lifetimes.slots:
            return self.slot_of(result)
        with ir.InsertionPoint.at_block_begin(ops.body(self.block.owner.operation)):
            one, type_ = ops.integer(1, integer_type()), lowered_type(result.type)
            return ops.create("llvm.alloca", [one], [pointer_type()], elem_type=type_).result

    def require(self, condition: ir.Value, failure: ir.Value) -> None:
        self.leave_unless(condition, self._exit, failure)

    def _lower_block(self, block: ir.Block, arguments: Iterable[ir.Value]) -> None:
        remaining = iter(arguments)
        for old in block.arguments:
            self.values[old] = new = next(remaining) if lowered_type(old.type) else None
            if is_buffer(old.type):
                self.store(self.slot_of(old), new)
            if _is_view(old.type):
                sizes, type_ = next(remaining), integer_type()
                places = (self.element(sizes, type_, axis) for axis in range(next(self._ranks)))
                self.shapes[old] = [self.load(place, type_) for place in places]
        *body, end = ops.block_ops(block)
        *ends, last = self._lifetimes.ends_within(block)
        for op, slots in zip(body, ends, strict=True):
            self._clear(slots)
            self._lower_op(op)
        self._clear(last)
        if end.name == "util.return":
            self._return(list(end.operands))
        else:
            self._branch(block, end)

    def _lower_op(self, op: ir.Operation) -> None:
        rule = self._rules.get(op.name) or self._rules.get(op.name.partition(".")[0])
        if rule is None:
            raise unsupported(op)
        results = iter(rule(self, op, *(self.values[each] for each in op.operands)) or ())
        self.values.update((old, next(results, None)) for old in op.results)

    def _clear(self, slots: Iterable[int]) -> None:
        for slot in sorted(slots):
            self.call("clear", self.context, self.element(self._slots, buffer_type(), slot))

    def _return(self, results: Sequence[ir.Value]) -> None:
        outputs = iter(self._outputs)
        for old in results:
            if is_buffer(old.type):
                self.call("put", self.context, next(outputs), self.values[old])
            elif lowered_type(old.type):
                self.store(next(outputs), self.values[old])
            if _is_view(old.type):
                sizes = next(outputs)
                for axis, size in enumerate(self.shapes[old]):
                    self.store(self.element(sizes, integer_type(), axis), size)
        self.jump("cf.br", [self.zero(pointer_type())], [self._exit])

    def _branch(self, block: ir.Block, op: ir.Operation) -> None:
        """Each edge gets a block, which moves references from the old holders to the new."""
        if op.name not in ("cf.br", "cf.cond_br", "cf.switch"):
            raise unsupported(op)
        edges, operands = [self.new_block() for _ in op.successors], iter(op.operands)
        attributes = {name: op.attributes[name] for name in op.attributes}
        if op.name != "cf.br":
            attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get([1, 0, 0])
        if op.name == "cf.switch":
            attributes["case_operand_segments"] = ir.DenseI32ArrayAttr.get([0] * (len(edges) - 1))
        choosers = [self.values[each] for each in islice(operands, op.name != "cf.br")]
        self.jump(op.name, choosers, edges, **attributes)
        for edge, successor in zip(edges, op.successors, strict=True):
            self.block, passed = edge, list(islice(operands, len(successor.arguments)))
            for value in passed:
                if _is_view(value.type):
                    raise unsupported(op)
                if is_buffer(value.type):
                    self.call("retain", self.values[value])
            self._clear(self._lifetimes.ends_between(block, successor))
            values = [self.values[each] for each in passed if lowered_type(each.type)]
            self.jump("cf.br", values, [self._blocks[successor]])


def unsupported(op: ir.Operation) -> CompileError:
    problem = ops.diagnose(op, "only IREE's runtime has it; use the target cpu")
    return CompileError("a library cannot hold this op of the host's program", [problem])


def _is_view(type_: ir.Type) -> bool:
    return str(type_) == "!hal.buffer_view"


def _expanded(type_: ir.Type) -> list[ir.Type]:
    lowered = lowered_type(type_)
    return [lowered, pointer_type()] if _is_view(type_) else [lowered] if lowered else []
