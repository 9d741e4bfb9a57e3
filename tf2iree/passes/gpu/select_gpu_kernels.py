"""`select-gpu-kernels`: loop nests become kernels for a GPU."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import executables, ops
from tf2iree.passes.gpu.narrowing import narrow_sizes
from tf2iree.passes.gpu.selection import select_kernels
from tf2iree.passes.gpu.workgroups import THREADS

_MOST_WORKGROUPS = 65535
"""Vulkan promises so many along an axis."""


@register_pass
@dataclass(frozen=True)
class SelectGpuKernels(Pass):
    """Turns `linalg.generic`, padding and strided copies into kernels.

    Products and convolutions are computed in tiles, rows are reduced by teams of threads, and a
    long reduction to few results takes two kernels. All else has one thread for each element. A
    kernel takes in the element-wise ops around it.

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
            executables.spread_workers(kernel, THREADS, _MOST_WORKGROUPS)
        if self.narrow_sizes:
            narrow_sizes(module, kernels)
