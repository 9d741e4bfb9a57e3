"""Lets the large tensors between kernels take turns in a few buffers.

IREE reuses the memory of a tensor of unknown size only for one of the very same size. And with
threads it maps all its temporaries anew at each call, once they pass 64 MiB. These buffers come
from the device's allocator instead, which keeps them.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from iree.compiler import ir

from tf2iree.arrays import Size, sizes
from tf2iree.arrays.size_values import index_value
from tf2iree.kernels.tiles import typical
from tf2iree.mlir import ops, storage, types
from tf2iree.mlir.device import allocate
from tf2iree.mlir.executables import Dispatch
from tf2iree.patterns.graph import Graph, is_pure

_LEAST_FLOATS = 2**13
"""A smaller tensor is not worth an allocation."""


@dataclass
class _Buffer:
    tenants: dict[ir.Value, Size] = field(default_factory=dict)
    """The tensors that it holds in turn, each with its length."""
    readers: int = 0
    """The ops that read the last of them, as a bit for each."""

    @property
    def guess(self) -> int:
        return max(map(typical, self.tenants.values()))


def share_buffers(module: ir.Module) -> None:
    graph = Graph(module)
    for function in ops.functions(module).values():
        for block in function.regions[0].blocks:
            for is_run, run in itertools.groupby(ops.block_ops(block), is_pure):
                valued = [op for op in run if is_run and len(op.results)]
                if buffers := _plan(valued, graph):
                    _move([op for op in valued if op.name == "flow.dispatch"], buffers, graph)
    graph.sweep()


def _plan(run: Sequence[ir.Operation], graph: Graph) -> list[_Buffer]:
    """A kernel takes over a buffer only if it waits for all its readers anyway."""
    first = next((op for op in run if op.name == "flow.dispatch"), None)
    bits = {op.results[0]: 1 << n for n, op in enumerate(run) if op.name == "flow.dispatch"}
    awaited: dict[ir.Value, int] = {}
    buffers: list[_Buffer] = []
    for op in run:
        value = op.results[0]
        before = _union([awaited.get(operand, 0) for operand in op.operands])
        awaited.update(dict.fromkeys(op.results, before | bits.get(value, 0)))
        if value not in bits or not _is_movable(op, first, bits):
            continue
        length = _length(op, graph)
        if typical(length) < _LEAST_FLOATS:
            continue
        free = [each for each in buffers if each.readers & before == each.readers]
        buffer = min(free, key=lambda each: _misfit(each.guess, typical(length)), default=None)
        if buffer is None:
            buffers.append(buffer := _Buffer())
        buffer.tenants[value] = length
        buffer.readers = _union([bits[use.op.results[0]] for use in storage.uses(value)])
    return buffers


def _is_movable(op: ir.Operation, first: ir.Operation, kernels: dict[ir.Value, int]) -> bool:
    """Whether only this run's kernels read its first result, whose size is known at `first`."""
    parts = Dispatch.of(op)
    type_, unknown = parts.results[0]
    return (
        max(parts.tied) < 0
        and types.dtype_of(type_) == "float32"
        and all(_precedes(size, first) for size in unknown)
        and all(
            next(iter(use.op.results), None) in kernels and use not in storage.overwritten(use.op)
            for use in storage.uses(op.results[0])
        )
    )


def _length(op: ir.Operation, graph: Graph) -> Size:
    type_, unknown = Dispatch.of(op).results[0]
    return sizes.product([*(n for n in type_.shape if n >= 0), *map(graph.size, unknown)])


def _misfit(room: int, length: int) -> tuple[int, int]:
    """First how much a buffer must grow, and then how much of it would lie idle."""
    return max(length - room, 0), room


def _move(dispatches: Sequence[ir.Operation], buffers: Sequence[_Buffer], graph: Graph) -> None:
    """A result's binding comes right after the arguments, so a last argument takes its place."""
    homes = {value: n for n, buffer in enumerate(buffers) for value in buffer.tenants}
    with graph.before(dispatches[0]):
        distinct = (dict.fromkeys(buffer.tenants.values()) for buffer in buffers)
        lengths = [index_value(functools.reduce(sizes.maximum, each)) for each in distinct]
        contents = list(map(allocate, lengths))
    for op in dispatches:
        parts, home = Dispatch.of(op), homes.get(op.results[0])
        for position, (value, _) in enumerate(parts.arguments):
            if (source := homes.get(storage.origin(value))) is not None:
                parts.arguments[position] = contents[source], [lengths[source]]
        if home is not None:
            parts.tied[0] = len(parts.arguments)
            parts.arguments.append((contents[home], [lengths[home]]))
            parts.results[0] = contents[home].type, [lengths[home]]
        with graph.before(op):
            twin = parts.create()
        for old, new in zip(op.results, twin.results, strict=True):
            if old in homes:
                contents[homes[old]] = new
            else:
                old.replace_all_uses_with(new)


def _union(masks: Sequence[int]) -> int:
    return functools.reduce(int.__or__, masks, 0)


def _precedes(value: ir.Value, op: ir.Operation) -> bool:
    source = ops.producer(value)
    if source is None or source.block != op.block or source.is_before_in_block(op):
        return True
    return source.name in ("arith.muli", "arith.constant") and all(
        _precedes(operand, op) for operand in source.operands
    )
