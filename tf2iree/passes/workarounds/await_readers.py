"""`await-readers`: a tensor is not overwritten while the device may still be reading it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.arrays.copies import wait_for
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import aliasing, ops
from tf2iree.mlir.aliasing import VIEWS_AND_SLICES, Use, is_tensor

_HOST_STEPS = ("func.call", "scf.", "tensor.extract", "util.")
"""How the names start of the ops at which IREE may end a batch of work."""


@register_pass
@dataclass(frozen=True)
class AwaitReaders(Pass):
    """Makes the host wait for the ops that read a tensor, before another updates it in place.

    IREE sends work to the device in batches, which end where the host has something to do. A batch
    waits only for those whose results it uses. With several threads, an update can thus overtake a
    reader in an earlier batch, and change its answer.
    """

    name = "await-readers"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        for function in ops.functions(module).values():
            updates = [use for op in ops.host_ops(function) for use in aliasing.overwritten(op)]
            for update in updates:
                for reader in _readers_at_risk(update):
                    with update.op.location:
                        wait_for(reader.results[0], ir.InsertionPoint(update.op))


def _readers_at_risk(update: Use) -> list[ir.Operation]:
    tensor = aliasing.origin(update.value)
    if aliasing.is_remade_for_each_write(tensor):
        return []
    readers = dict.fromkeys(_readers(tensor))
    return [each for each in readers if _may_be_overtaken(each, update.op)]


def _readers(tensor: ir.Value) -> Iterator[ir.Operation]:
    """Yields the device's ops that read some of the tensor. A loop nest may gather from it."""
    for user in ops.users(tensor):
        if user.name in VIEWS_AND_SLICES:
            yield from _readers(user.result)
            continue
        op = user
        while not op.parent.name.startswith(("func.", "util.")) and not _is_host_flow(op.parent):
            op = op.parent
        if not _is_host_step(op) and len(op.results) and is_tensor(op.results[0]):
            yield op


def _may_be_overtaken(reader: ir.Operation, update: ir.Operation) -> bool:
    """Whether the reader runs earlier, in another batch, and the update needs nothing of it."""
    outer = update
    while outer.block != reader.block and _is_host_flow(outer.parent):
        outer = outer.parent
    if outer.block != reader.block or not reader.is_before_in_block(outer):
        return False
    if _is_needed_by(reader, update):
        return False
    block = ops.block_ops(reader.block)
    return any(map(_is_host_step, block[block.index(reader) : block.index(outer) + 1]))


def _is_needed_by(reader: ir.Operation, update: ir.Operation) -> bool:
    """Whether elements that the reader gives flow into the update."""
    pending, seen = list(update.operands), set[ir.Value]()
    while pending:
        op = ops.producer(value := pending.pop())
        if op is None or value in seen or not is_tensor(value):
            continue
        seen.add(value)
        if op == reader:
            return True
        if op.block != reader.block or reader.is_before_in_block(op):
            pending += op.operands
    return False


def _is_host_step(op: ir.Operation) -> bool:
    return op.name.startswith(_HOST_STEPS) and op.name != "tensor.extract_slice"


def _is_host_flow(op: ir.Operation) -> bool:
    """A loop within a loop nest is the device's."""
    return op.name.startswith("scf.") and (
        op.parent.name.startswith(("func.", "util.")) or _is_host_flow(op.parent)
    )
