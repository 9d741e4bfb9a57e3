"""`plan-cpu-buffers`: the large tensors between kernels share a few buffers."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from iree.compiler import ir

from tf2iree.arrays import Size, sizes
from tf2iree.arrays.size_values import index_value
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    apply_patterns,
    expect,
    pattern,
)
from tf2iree.ir.analysis.effects import is_pure
from tf2iree.mlir import aliasing, ops, types
from tf2iree.mlir.device import allocate
from tf2iree.mlir.executables import Dispatch, Sized
from tf2iree.passes.cpu.guesses import typical_elements

_LEAST_FLOATS = 2**13
"""A smaller tensor is not worth an allocation."""
_SIZE_OPS = ("arith.", "tensor.dim")


@dataclass
class _Buffer:
    first: ir.Operation
    """The kernel that is the first to fill it."""
    tensors: dict[ir.Value, Size] = field(default_factory=dict)
    """The tensors that it holds in turn, each with its length."""
    readers: int = 0
    """The kernels that read the last of them, as a bit for each."""

    def misfit(self, length: Size) -> tuple[int, int]:
        """Ranks the buffer for a tensor: by how much it must grow, and then by its size."""
        room = max(map(typical_elements, self.tensors.values()))
        return max(typical_elements(length) - room, 0), room


@register_pass
class PlanCpuBuffers(Pass):
    """Lets the large tensors between kernels take turns in a few buffers.

    IREE reuses the memory of a tensor of unknown size only for one of the very same size. And with
    threads it maps all its temporaries anew at each call, once they pass 64 MiB. These buffers come
    from the device's allocator instead, which keeps them.
    """

    name = "plan-cpu-buffers"
    stage = "kernels"

    def run(self, module: ir.Module) -> None:
        apply_patterns(module, [share_buffers], once=True)


@pattern("func.func")
def share_buffers(function: ir.Operation, rewriter: Rewriter) -> None:
    runs = [run for block in ops.blocks(function) for run in _pure_runs(block) if _kernels(run)]
    expect(runs, "it has no kernels")
    for run in runs:
        _hoist_sizes(run, _kernels(run)[0])
        _move(_kernels(run), _plan(run, rewriter), rewriter)


def _pure_runs(block: ir.Block) -> list[list[ir.Operation]]:
    """The sequences of ops that no check or other effect interrupts."""
    groups = itertools.groupby(ops.block_ops(block), is_pure)
    return [[op for op in run if len(op.results)] for are_pure, run in groups if are_pure]


def _kernels(run: Sequence[ir.Operation]) -> list[ir.Operation]:
    return [op for op in run if op.name == "flow.dispatch"]


def _hoist_sizes(run: Sequence[ir.Operation], first: ir.Operation) -> None:
    """Moves the arithmetic on sizes ahead of the first kernel.

    A buffer must have room for all its tensors from the start.
    """
    late: set[ir.Value] = set()
    for op in run[run.index(first) :]:
        is_scalar = not isinstance(op.results[0].type, ir.ShapedType)
        if is_scalar and op.name.startswith(_SIZE_OPS) and late.isdisjoint(op.operands):
            op.move_before(first)
        else:
            late.update(op.results)


def _plan(run: Sequence[ir.Operation], rewriter: Rewriter) -> list[_Buffer]:
    """Assigns the large results to buffers.

    A kernel takes over a buffer only if it waits for all its readers anyway.
    """
    bits = {op.results[0]: 1 << n for n, op in enumerate(run) if op.name == "flow.dispatch"}
    awaited: dict[ir.Value, int] = {}
    buffers: list[_Buffer] = []
    for op in run:
        value = op.results[0]
        before = _union([awaited.get(operand, 0) for operand in op.operands])
        awaited.update(dict.fromkeys(op.results, before | bits.get(value, 0)))
        if value not in bits or not _is_large(op, rewriter) or not _stays_among(value, bits):
            continue
        length, (_, unknown) = _length(op, rewriter), Dispatch.of(op).results[0]
        free = [
            each
            for each in buffers
            if each.readers & before == each.readers
            and all(_precedes(size, each.first) for size in unknown)
        ]
        buffer = min(free, key=lambda each: each.misfit(length), default=None)
        if buffer is None:
            buffers.append(buffer := _Buffer(op))
        buffer.tensors[value] = length
        buffer.readers = _union([bits[use.op.results[0]] for use in aliasing.uses(value)])
    return buffers


def _is_large(op: ir.Operation, rewriter: Rewriter) -> bool:
    """Whether the kernel's first result is, and needs a buffer of floats."""
    is_fresh = max(Dispatch.of(op).tied) < 0 and types.dtype_of(op.results[0].type) == "float32"
    return is_fresh and typical_elements(_length(op, rewriter)) >= _LEAST_FLOATS


def _stays_among(value: ir.Value, kernels: Collection[ir.Value]) -> bool:
    """Whether only these kernels use the value.

    Only a kernel sees its buffers as flat, and does not mind one that is too long.
    """
    return all(
        next(iter(use.op.results), None) in kernels and use not in aliasing.overwritten(use.op)
        for use in aliasing.uses(value)
    )


def _is_only_returned(value: ir.Value) -> bool:
    return [use.op.name for use in aliasing.uses(value)] == ["func.return"]


def _length(op: ir.Operation, rewriter: Rewriter) -> Size:
    type_, unknown = Dispatch.of(op).results[0]
    return sizes.product([*(n for n in type_.shape if n >= 0), *map(rewriter.size, unknown)])


def _move(kernels: Sequence[ir.Operation], buffers: Sequence[_Buffer], rewriter: Rewriter) -> None:
    homes = {value: n for n, buffer in enumerate(buffers) for value in buffer.tensors}
    contents: dict[int, Sized] = {}
    for op in kernels:
        parts, home = Dispatch.of(op), homes.get(op.results[0])
        for position, (value, _) in enumerate(parts.arguments):
            if (source := homes.get(aliasing.origin(value))) is not None:
                parts.arguments[position] = contents[source]
        with rewriter.before(op):
            if home is not None:
                parts.write_into(contents.get(home) or _allocate_flat(buffers[home]))
            elif _is_large(op, rewriter) and _is_only_returned(op.results[0]):
                type_, unknown = parts.results[0]
                parts.write_into(
                    (allocate(type_, unknown, index_value(_length(op, rewriter))), unknown)
                )
            moved = parts.create()
        for old, new, (_, unknown) in zip(op.results, moved.results, parts.results, strict=True):
            if old in homes:
                contents[homes[old]] = new, unknown
            else:
                old.replace_all_uses_with(new)


def _allocate_flat(buffer: _Buffer) -> Sized:
    length = index_value(functools.reduce(sizes.maximum, dict.fromkeys(buffer.tensors.values())))
    return allocate(types.tensor_type([None], ir.F32Type.get()), [length], length), [length]


def _union(masks: Sequence[int]) -> int:
    return functools.reduce(int.__or__, masks, 0)


def _precedes(value: ir.Value, op: ir.Operation) -> bool:
    source = ops.producer(value)
    return source is None or source.block != op.block or bool(source.is_before_in_block(op))
