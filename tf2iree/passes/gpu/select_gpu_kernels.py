"""`select-gpu-kernels`: what IREE cannot be relied on to compile for a GPU becomes scalar code."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import executables, ops
from tf2iree.passes.gpu.narrowing import narrow_sizes
from tf2iree.passes.gpu.selection import select_kernels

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
    stage = "finish"

    narrow_sizes: bool = False
    """Passes sizes to the kernels in 32 bits, as Vulkan needs."""

    def run(self, module: ir.Module) -> None:
        select_kernels(module)
        kernels = list(filter(executables.has_workers, ops.block_ops(module.body)))
        for kernel in kernels:
            executables.spread_workers(kernel, _THREADS, _MOST_WORKGROUPS)
        if self.narrow_sizes:
            narrow_sizes(module, kernels)
