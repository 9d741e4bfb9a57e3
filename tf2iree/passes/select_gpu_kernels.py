"""`select-gpu-kernels`: what IREE cannot be relied on to compile for a GPU becomes scalar code."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.mlir import executables, ops
from tf2iree.passes.base import Pass, register_pass

_THREADS = 128
"""Vulkan promises workgroups of this size."""
_MOST_WORKGROUPS = 4096


@register_pass
@dataclass(frozen=True)
class SelectGpuKernels(Pass):
    """Turns `linalg.generic`, padding and strided copies into kernels of one thread per element.

    Element-wise producers are fused into each kernel, and a long reduction to few results is split
    in two stages. Matrix products and convolutions whose sizes are all known stay `linalg`, with
    their biases and activations, because IREE tiles those well.

    The workers of every procedure, the lowering's own included, are then spread over threads.
    """

    name = "select-gpu-kernels"

    def run(self, module: ir.Module) -> None:
        from tf2iree.gpu.selection import select_kernels  # The array layer is slow to import.

        for function in ops.functions(module).values():
            select_kernels(function)
        for op in ops.block_ops(module.body):
            if executables.has_workers(op):
                executables.spread_workers(op, _THREADS, _MOST_WORKGROUPS)
