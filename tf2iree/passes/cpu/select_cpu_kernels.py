"""The pass that puts generated kernels in the place of heavy ops."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Literal

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops


@register_pass
@dataclass(frozen=True)
class SelectCpuKernels(Pass):
    """Replaces `float32` products, windows, reductions and recurrent loops with vector kernels.

    Each kernel takes in the element-wise ops that follow, and has its constant weights packed. What
    no kernel takes is left for `nn-expand-to-linalg` and IREE. The result compiles for CPUs only.
    """

    name = "select-cpu-kernels"

    isa: Literal["avx512", "avx2", "neon"] = "avx2"
    """The registers to tile for."""
    winograd: bool = True
    """Computes 3x3 convolutions with a quarter of the multiplications, and more rounding error."""
    explain: bool = False
    """Prints why each pattern that declines does so."""

    def run(self, module: ir.Module) -> None:
        from tf2iree.passes.cpu.kernels.selection import select_kernels

        select_kernels(module, self.isa, self.winograd, self._explain)

    def _explain(self, op: ir.Operation, pattern: str, reason: str) -> None:
        if self.explain:
            place = ops.diagnose(op, reason).place
            print(f"no {pattern} kernel for {op.name} at {place!r}: {reason}", file=sys.stderr)
