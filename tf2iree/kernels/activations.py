"""Lets the tensors between kernels take turns in a few buffers, which then stay in the cache.

IREE reuses the memory of a tensor of unknown size only for one of the very same size. A kernel sees
its buffers as flat, so each short-lived one can be given the size of the largest.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence

from iree.compiler import ir

from tf2iree.arrays import Size, sizes
from tf2iree.arrays.size_values import index_value
from tf2iree.mlir import ops, storage, types
from tf2iree.mlir.executables import Dispatch
from tf2iree.patterns.graph import Graph, is_pure

_LONGEST_LIFE = 8
"""In dispatches. It bounds the number of buffers."""


def share_buffers(module: ir.Module) -> None:
    graph = Graph(module)
    for function in ops.functions(module).values():
        for block in function.regions[0].blocks:
            for _, batch in itertools.groupby(ops.block_ops(block), is_pure):
                dispatches = [op for op in batch if op.name == "flow.dispatch" and len(op.results)]
                _share(dispatches, graph)
    graph.sweep()


def _share(dispatches: Sequence[ir.Operation], graph: Graph) -> None:
    numbers = {op.results[0]: n for n, op in enumerate(dispatches) if max(Dispatch.of(op).tied) < 0}
    counts: dict[ir.Value, Size] = {}
    for value, number in numbers.items():
        type_, unknown = Dispatch.of(value.owner).results[0]
        count = sizes.product([*(n for n in type_.shape if n >= 0), *map(graph.size, unknown)])
        lives = (
            numbers.get(next(iter(use.op.results), None), _LONGEST_LIFE * 2 + number) - number
            for use in storage.uses(value)
        )
        is_known_early = all(_precedes(size, dispatches[0]) for size in unknown)
        if (
            unknown
            and types.dtype_of(type_) == "float32"
            and is_known_early
            and max(lives, default=0) <= _LONGEST_LIFE
        ):
            counts[value] = count
    if len(set(counts.values())) < 2:
        return
    with graph.before(dispatches[0]):
        largest = [index_value(functools.reduce(sizes.maximum, dict.fromkeys(counts.values())))]
    flat = types.tensor_type([None], ir.F32Type.get())
    moved: dict[ir.Value, ir.Value] = {}
    for op in dispatches:
        parts = Dispatch.of(op)
        for position, (value, _) in enumerate(parts.arguments):
            if storage.origin(value) in moved:
                parts.arguments[position] = moved[storage.origin(value)], largest
        if op.results[0] in counts:
            parts.results[0] = flat, largest
        with graph.before(op):
            twin = parts.create()
        for old, new in zip(op.results, twin.results, strict=True):
            if old in counts:
                moved[old] = new
            else:
                old.replace_all_uses_with(new)


def _precedes(value: ir.Value, op: ir.Operation) -> bool:
    source = ops.producer(value)
    if source is None or source.block != op.block or source.is_before_in_block(op):
        return True
    return source.name in ("arith.muli", "arith.constant") and all(
        _precedes(operand, op) for operand in source.operands
    )
