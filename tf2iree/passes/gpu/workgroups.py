"""Kernels whose threads work together, through shared memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Shape, Size, sizes
from tf2iree.arrays.values import index_array
from tf2iree.mlir import ops, types
from tf2iree.mlir.types import DType
from tf2iree.passes.gpu.tensors import divide

THREADS = 128
"""Vulkan promises workgroups of this size, and 16 KiB of shared memory."""


class Schedule(Protocol):
    """One way to share a computation out among workgroups."""

    @property
    def groups(self) -> Size: ...

    def emit(self, group: Array, thread: Array, out: Buffer) -> None:
        """Emits the work of one thread. All in a workgroup must reach each barrier."""


def by_workgroup(
    name: str, emit: Callable[[Array, Array, Buffer], None], groups: Size, result: Array
) -> Array:
    """Runs `emit(group, thread, out)`, and gives what `out`, which is like `result`, then holds."""

    def work(worker: Array, out: Buffer) -> None:
        axis, index = ir.Attribute.parse("#gpu.dim<x>"), ir.IndexType.get()
        thread = ops.create("gpu.thread_id", [], [index], dimension=axis).result
        emit(divide(worker, THREADS)[0], index_array(thread), out)

    blank = xp.empty(result.shape, result.dtype)
    return xp.procedure(name, work, blank, workers=groups * THREADS)[0]


def shared_buffer(shape: Shape, dtype: DType) -> Buffer:
    """Memory that the threads of a workgroup share."""
    space = ir.Attribute.parse("#gpu.address_space<workgroup>")
    type_ = ir.MemRefType.get([sizes.product(shape)], types.signless_type(dtype), None, space)
    segments = ir.DenseI32ArrayAttr.get([0, 0])
    memory = ops.create("memref.alloc", [], [type_], alignment=16, operandSegmentSizes=segments)
    return Buffer(dtype, shape, memory.result)


def barrier() -> None:
    """Waits for all threads of the workgroup, whose stores to shared memory are then visible."""
    shared = ir.Attribute.parse("[#gpu.address_space<workgroup>]")
    ops.create("gpu.barrier", address_spaces=shared)
