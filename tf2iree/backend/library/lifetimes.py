"""Finds where a function of the host lets go of each buffer.

A holder is a value that has a reference of its own: an argument of a block, an allocation, or what
a call or a variable gave. Any other buffer is a view, which keeps its holders alive.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from iree.compiler import ir

from tf2iree.mlir import global_ops, ops

_BUFFER_TYPES = ("!stream.resource", "!stream.file", "!hal.buffer", "!util.buffer")
_GIVING_HOLDERS = (
    "hal.allocator.allocate",
    "stream.resource.alloc",
    "stream.resource.alloca",
    "util.call",
)
_RENAMING = ("stream.timepoint.await", "util.optimization_barrier")
"""Each result of these is the operand in the same position."""


def is_buffer(type_: ir.Type) -> bool:
    return str(type_).startswith(_BUFFER_TYPES)


def in_order(function: ir.Operation) -> list[ir.Block]:
    """The blocks that can be reached, each after all that dominate it."""
    found: dict[ir.Block, None] = {}
    pending = [ops.body(function)]
    while pending:
        if (block := pending.pop()) not in found:
            found[block] = None
            pending += ops.terminator(block).successors
    return list(found)


class Lifetimes:
    def __init__(self, function: ir.Operation, variables: Collection[str]) -> None:
        """Analyses a function. `variables` are the globals that may change."""
        self.slots: dict[ir.Value, int] = {}
        """Numbers the holders."""
        self._holders: dict[ir.Value, frozenset[int]] = defaultdict(frozenset)
        self._variables, blocks = variables, in_order(function)
        own = {block: self._find_holders(block) for block in blocks}
        used = {block: self._used_by(ops.block_ops(block)) for block in blocks}
        self._live_in = {block: used[block] - own[block] for block in blocks}
        has_changed = True
        while has_changed:
            has_changed = False
            for block in reversed(blocks):
                if passing := self._live_out(block) - own[block] - self._live_in[block]:
                    self._live_in[block] |= passing
                    has_changed = True

    def ends_within(self, block: ir.Block) -> list[set[int]]:
        """For each op of a block, the slots to clear ahead of it."""
        body = ops.block_ops(block)[:-1]
        live, ends = self.held_at_end(block), []
        for op in reversed(body):
            touched = self._used_by([op]) | self._slots_of(op.results)
            ends.append(touched - live)
            live |= touched
        return [self._slots_of(block.arguments) - live, *reversed(ends)]

    def held_at_end(self, block: ir.Block) -> set[int]:
        return self._live_out(block) | self._used_by([ops.terminator(block)])

    def ends_between(self, block: ir.Block, successor: ir.Block) -> set[int]:
        return self.held_at_end(block) - self._live_in[successor]

    def _live_out(self, block: ir.Block) -> set[int]:
        return {slot for each in ops.terminator(block).successors for slot in self._live_in[each]}

    def _used_by(self, users: Iterable[ir.Operation]) -> set[int]:
        needing = (op for op in users if op.name != "stream.resource.dealloca")
        return {slot for op in needing for value in op.operands for slot in self._holders[value]}

    def _slots_of(self, values: Iterable[ir.Value]) -> set[int]:
        return {self.slots[value] for value in values if value in self.slots}

    def _find_holders(self, block: ir.Block) -> set[int]:
        first = len(self.slots)
        self._hold(block.arguments)
        for op in ops.block_ops(block):
            is_load = op.name == "util.global.load"
            if op.name in _GIVING_HOLDERS or (
                is_load and global_ops.accessed(op) in self._variables
            ):
                self._hold(op.results)
                continue
            for position, result in enumerate(op.results):
                if is_buffer(result.type):
                    sources = [op.operands[position]] if op.name in _RENAMING else op.operands
                    self._holders[result] = frozenset().union(
                        *map(self._holders.__getitem__, sources)
                    )
        return set(range(first, len(self.slots)))

    def _hold(self, values: Iterable[ir.Value]) -> None:
        for value in values:
            if is_buffer(value.type):
                self.slots[value] = len(self.slots)
                self._holders[value] = frozenset([self.slots[value]])
