"""Lets the large tensors between kernels take turns in a few buffers.

IREE reuses the memory of a tensor of unknown size only for one of the very same size. And with
threads it maps all its temporaries anew at each call, once they pass 64 MiB. These buffers come
from the device's allocator instead, which keeps them.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from iree.compiler import ir

from tf2iree.arrays import Size, sizes, symbolic
from tf2iree.arrays.size_values import index_value
from tf2iree.ir.rewriter import Graph, is_pure
from tf2iree.mlir import aliasing, ops, types
from tf2iree.mlir.device import allocate
from tf2iree.mlir.executables import Dispatch, Sized

_LEAST_FLOATS = 2**13
"""A smaller tensor is not worth an allocation."""
_USUAL_SEQUENCE = 128
_SIZE_OPS = ("arith.", "tensor.dim")


@dataclass
class _Buffer:
    first: ir.Operation
    """The kernel that is the first to fill it."""
    tenants: dict[ir.Value, Size] = field(default_factory=dict)
    """The tensors that it holds in turn, each with its length."""
    readers: int = 0
    """The kernels that read the last of them, as a bit for each."""

    def misfit(self, length: Size) -> tuple[int, int]:
        """First how much it would have to grow, and then how much of it might lie idle."""
        room = max(map(_guess, self.tenants.values()))
        return max(_guess(length) - room, 0), room


def share_buffers(module: ir.Module) -> None:
    graph = Graph(module)
    for function in ops.functions(module).values():
        for block in function.regions[0].blocks:
            for is_run, run in itertools.groupby(ops.block_ops(block), is_pure):
                valued = [op for op in run if is_run and len(op.results)]
                kernels = [op for op in valued if op.name == "flow.dispatch"]
                if kernels:
                    _hoist_sizes(valued, kernels[0])
                    _move(kernels, _plan(valued, graph), graph)
    graph.sweep()


def _hoist_sizes(run: Sequence[ir.Operation], first: ir.Operation) -> None:
    """A buffer must have room for all its tenants from the start."""
    late: set[ir.Value] = set()
    for op in run[run.index(first) :]:
        is_scalar = not isinstance(op.results[0].type, ir.ShapedType)
        if is_scalar and op.name.startswith(_SIZE_OPS) and late.isdisjoint(op.operands):
            op.move_before(first)
        else:
            late.update(op.results)


def _guess(length: Size) -> int:
    """One unknown factor is taken for a batch of one, and each other for a sequence."""
    terms = symbolic.terms(length).items()
    return sum(factor * _USUAL_SEQUENCE ** max(len(atoms) - 1, 0) for atoms, factor in terms)


def _plan(run: Sequence[ir.Operation], graph: Graph) -> list[_Buffer]:
    """A kernel takes over a buffer only if it waits for all its readers anyway."""
    bits = {op.results[0]: 1 << n for n, op in enumerate(run) if op.name == "flow.dispatch"}
    awaited: dict[ir.Value, int] = {}
    buffers: list[_Buffer] = []
    for op in run:
        value = op.results[0]
        before = _union([awaited.get(operand, 0) for operand in op.operands])
        awaited.update(dict.fromkeys(op.results, before | bits.get(value, 0)))
        if value not in bits or not _is_large(op, graph) or not _stays_among(value, bits):
            continue
        length, (_, unknown) = _length(op, graph), Dispatch.of(op).results[0]
        free = [
            each
            for each in buffers
            if each.readers & before == each.readers
            and all(_precedes(size, each.first) for size in unknown)
        ]
        buffer = min(free, key=lambda each: each.misfit(length), default=None)
        if buffer is None:
            buffers.append(buffer := _Buffer(op))
        buffer.tenants[value] = length
        buffer.readers = _union([bits[use.op.results[0]] for use in aliasing.uses(value)])
    return buffers


def _is_large(op: ir.Operation, graph: Graph) -> bool:
    """Whether the kernel's first result is, and needs a buffer of floats."""
    is_fresh = max(Dispatch.of(op).tied) < 0 and types.dtype_of(op.results[0].type) == "float32"
    return is_fresh and _guess(_length(op, graph)) >= _LEAST_FLOATS


def _stays_among(value: ir.Value, kernels: Collection[ir.Value]) -> bool:
    """Only a kernel sees its buffers as flat, and does not mind one that is too long."""
    return all(
        next(iter(use.op.results), None) in kernels and use not in aliasing.overwritten(use.op)
        for use in aliasing.uses(value)
    )


def _is_only_returned(value: ir.Value) -> bool:
    return [use.op.name for use in aliasing.uses(value)] == ["func.return"]


def _length(op: ir.Operation, graph: Graph) -> Size:
    type_, unknown = Dispatch.of(op).results[0]
    return sizes.product([*(n for n in type_.shape if n >= 0), *map(graph.size, unknown)])


def _move(kernels: Sequence[ir.Operation], buffers: Sequence[_Buffer], graph: Graph) -> None:
    homes = {value: n for n, buffer in enumerate(buffers) for value in buffer.tenants}
    contents: dict[int, Sized] = {}
    for op in kernels:
        parts, home = Dispatch.of(op), homes.get(op.results[0])
        for position, (value, _) in enumerate(parts.arguments):
            if (source := homes.get(aliasing.origin(value))) is not None:
                parts.arguments[position] = contents[source]
        with graph.before(op):
            if home is not None:
                parts.write_into(contents.get(home) or _allocate_flat(buffers[home]))
            elif _is_large(op, graph) and _is_only_returned(op.results[0]):
                type_, unknown = parts.results[0]
                parts.write_into(
                    (allocate(type_, unknown, index_value(_length(op, graph))), unknown)
                )
            twin = parts.create()
        for old, new, (_, unknown) in zip(op.results, twin.results, parts.results, strict=True):
            if old in homes:
                contents[homes[old]] = new, unknown
            else:
                old.replace_all_uses_with(new)


def _allocate_flat(buffer: _Buffer) -> Sized:
    length = index_value(functools.reduce(sizes.maximum, dict.fromkeys(buffer.tenants.values())))
    return allocate(types.tensor_type([None], ir.F32Type.get()), [length], length), [length]


def _union(masks: Sequence[int]) -> int:
    return functools.reduce(int.__or__, masks, 0)


def _precedes(value: ir.Value, op: ir.Operation) -> bool:
    source = ops.producer(value)
    return source is None or source.block != op.block or bool(source.is_before_in_block(op))
