"""`tf-thread-variables`: within a function, variables are values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.dialects.tf import functions, handles, regions
from tf2iree.dialects.tf.expressions import Expr, unranked
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir.analysis import effects
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.signatures import match_types, update_type

State = dict[ir.Value, ir.Value]
"""The current value of each variable, by its handle."""


@register_pass
@dataclass(frozen=True)
class ThreadVariables(Pass):
    """Makes each export read its variables on entry, and assign them just before it returns.

    In between, a variable is a value: loops carry it, branches yield it, and functions take and
    return it. IREE miscompiles stores within regions, and a call that fails must change nothing.

    A handle with any user but a read, an assign or a call is left alone. Run `tf-canonicalize`
    first, which stops loops carrying handles, and `tf-decompose-variable-ops`.
    """

    name = "tf-thread-variables"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        threader = _Threader(module)
        for function, _ in exports.exports(module):
            if len(function.regions[0].blocks) == 1:
                threader.thread_export(function)
        if threader.copies:
            functions.erase_unused(module)
        match_types(module)


class _Threader:
    def __init__(self, module: ir.Module) -> None:
        self.copies: dict[tuple[str, tuple[int | None, ...]], tuple[str, list[int]]] = {}
        """For a callee and the places of its variables: the copy, and the arguments it writes."""
        self._functions = functions.defined(module)
        self._symbols = set(exports.symbols(module))

    def thread_export(self, function: ir.Operation) -> None:
        block, reads = ops.body(function), State()
        variables = [each for each in block.arguments if types.resource_content(each.type)]
        chosen = [each for each in variables if ops.is_used(each) and self._can_thread(each)]
        if not chosen:
            return
        original = ops.block_ops(block)
        with ir.InsertionPoint(original[0]), function.location:
            for handle in chosen:
                reads[handle] = handles.read(handle).value
        state = dict(reads)
        self._thread(original, state)
        with ir.InsertionPoint(ops.terminator(block)), function.location:
            for handle in _changed(reads, [state]):
                handles.assign(handle, Expr(state[handle]))
        for value in reads.values():
            if not ops.is_used(value):
                value.owner.erase()

    def _can_thread(self, handle: ir.Value) -> bool:
        for use in handle.uses:
            user = use.owner.operation
            if user.name not in (handles.READ, handles.ASSIGN):
                inner = self._passed_as(user, use.operand_number)
                if inner is None or not self._can_thread(inner):
                    return False
        return True

    def _passed_as(self, call: ir.Operation, position: int) -> ir.Value | None:
        name = call.attributes["f"].value if call.name in effects.CALLS else None
        if name not in self._functions or functions.is_recursive(name, self._functions):
            return None
        return ops.body(self._functions[name]).arguments[position]

    def _thread(self, block: Sequence[ir.Operation], state: State) -> None:
        for op in block:
            name = op.name
            if name == handles.READ and op.operands[0] in state:
                ops.replace(op, [state[op.operands[0]]])
            elif name == handles.ASSIGN and op.operands[0] in state:
                state[op.operands[0]] = op.operands[1]
                op.erase()
            elif name in regions.BRANCHES:
                self._thread_branches(op, state)
            elif name == regions.LOOP:
                self._thread_loop(op, state)
            elif name in effects.CALLS and any(each in state for each in op.operands):
                self._thread_call(op, state)

    def _thread_branches(self, op: ir.Operation, state: State) -> None:
        blocks = ops.blocks(op)
        ends = [dict(state) for _ in blocks]
        for block, end in zip(blocks, ends, strict=True):
            self._thread(ops.block_ops(block), end)
        written = _changed(state, ends)
        for block, end in zip(blocks, ends, strict=True):
            regions.set_yielded(block, [*regions.yielded(block), *(end[each] for each in written)])
        _add_results(op, list(op.operands), written, state)

    def _thread_loop(self, loop: ir.Operation, state: State) -> None:
        condition, body = ops.blocks(loop)
        if self._written(ops.block_ops(condition), state):
            self._thread(regions.rotate(loop), state)
            return
        written = self._written(ops.block_ops(body), state)
        for block in (condition, body):
            inner = dict(state)
            for handle in written:
                inner[handle] = block.add_argument(_any_shape(state[handle]), loop.location)
            self._thread(ops.block_ops(block), inner)
        regions.set_yielded(body, [*regions.yielded(body), *(inner[each] for each in written)])
        _add_results(loop, [*loop.operands, *(state[each] for each in written)], written, state)

    def _written(self, block: Sequence[ir.Operation], state: State) -> list[ir.Value]:
        found = {
            operand
            for outer in block
            for op in (outer, *ops.walk(outer))
            for position, operand in enumerate(op.operands)
            if operand in state and self._writes(op, position)
        }
        return [handle for handle in state if handle in found]

    def _writes(self, op: ir.Operation, position: int) -> bool:
        if (inner := self._passed_as(op, position)) is None:
            return op.name == handles.ASSIGN
        return any(self._writes(use.owner.operation, use.operand_number) for use in inner.uses)

    def _thread_call(self, call: ir.Operation, state: State) -> None:
        operands = list(call.operands)
        places = tuple(operands.index(each) if each in state else None for each in operands)
        values = [state.get(each, each) for each in operands]
        if (key := (call.attributes["f"].value, places)) not in self.copies:
            self.copies[key] = self._copy_callee(*key, values)
        name, written = self.copies[key]
        call.attributes["f"] = ir.FlatSymbolRefAttr.get(name)
        _add_results(call, values, [operands[position] for position in written], state)

    def _copy_callee(
        self, name: str, places: Sequence[int | None], values: Sequence[ir.Value]
    ) -> tuple[str, list[int]]:
        """The callee with values for handles. `places` has the first position of each variable."""
        copy = functions.private_copy(self._functions[name], self._symbols)
        self._symbols.add(ops.symbol_name(copy))
        block = ops.body(copy)
        arguments = list(block.arguments)
        # An argument becomes the variable's first value, which must not be taken for its handle.
        handle_at = {
            first: block.add_argument(arguments[first].type, copy.location)
            for first in dict.fromkeys(places)
            if first is not None
        }
        for argument, first, value in zip(arguments, places, values, strict=True):
            if first is not None:
                argument.replace_all_uses_with(handle_at[first])
                argument.set_type(_any_shape(value))
        initial = {handle: arguments[first] for first, handle in handle_at.items()}
        state = dict(initial)
        self._thread(ops.block_ops(block), state)
        written = _changed(initial, [state])
        regions.set_yielded(block, [*regions.yielded(block), *(state[each] for each in written)])
        for _ in handle_at:
            block.erase_argument(len(arguments))
        if "res_attrs" in copy.attributes:
            del copy.attributes["res_attrs"]
        update_type(copy)
        return ops.symbol_name(copy), [arguments.index(initial[each]) for each in written]


def _changed(before: State, afters: Sequence[Mapping[ir.Value, ir.Value]]) -> list[ir.Value]:
    return [each for each in before if any(after[each] != before[each] for after in afters)]


def _any_shape(value: ir.Value) -> ir.Type:
    return unranked(value.type.element_type)


def _add_results(
    op: ir.Operation, operands: Sequence[ir.Value], written: Sequence[ir.Value], state: State
) -> None:
    """Gives the op a result for each variable that it writes, and makes that its value."""
    old = list(op.results)
    added = [_any_shape(state[handle]) for handle in written]
    results = regions.rebuild(op, operands, range(len(old)), added).results
    state.update(zip(written, list(results)[len(old) :], strict=True))
